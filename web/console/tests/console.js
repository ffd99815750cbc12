// The console in Chromium, with a server of its own for each test. Game time stands still.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after } from "node:test";
import { launch, newProfile } from "../../testing/browser.js";
import { ADMIN_KEY, eventually, startServer } from "../../testing/server.js";

export const ECONOMY = "web/console/tests/economy.toml";

export const VILLAGE = "tests/economies/village.toml";
export const SEASON = "examples/season.toml";

export const browser = await launch();
after(() => browser.close());

/** Gives a server, and a page that fails the test on an error or a breach of the policy. */
export async function start(t, { economy = ECONOMY, flags = [], ...options } = {}) {
  const server = await startServer(economy, [
    ...["--dev-clock", "2026-01-05T12:00:00Z", "--rate-limit", "0"],
    ...flags,
  ]);
  const faults = [];
  const profile = await browser.newContext({ timezoneId: "UTC", locale: "en-US", ...options });
  t.after(async () => {
    await profile.close();
    await server.stop();
    assert.deepEqual(faults, []);
  });
  profile.on("weberror", (event) => faults.push(event.error()));
  profile.on("console", (message) => {
    // Chromium logs each refusal by the API, and each reply that a test drops.
    const fromApi = message.location().url.startsWith(`${server.url}/v1/`);
    const routine = fromApi && /status of 4\d\d|ERR_CONNECTION_RESET/.test(message.text());
    if (message.type() === "error" && !routine) faults.push(message.text());
  });
  profile.on("request", (request) => {
    const url = request.url();
    if (!url.startsWith(`${server.url}/`) || /sl_|an-admin-key/.test(url)) faults.push(url);
  });
  await profile.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) => console.error(event.violatedDirective));
    // Loopback is a secure context, and a server on plain HTTP elsewhere is not.
    delete Crypto.prototype.randomUUID;
  });

  const path = (player) => `/players/${encodeURIComponent(player)}`;
  server.create = (player) => server.call("PUT", `/admin${path(player)}`);
  server.newKey = async (name, role) =>
    (await server.call("POST", "/admin/keys", { name, role })).key;
  server.advance = (advance) => server.call("POST", "/admin/clock", { advance });
  server.amount = async (player, stat) => (await server.player(player)).stats[stat].amount;
  /** As the player, who may be refused. An action is its name, or its command without an id. */
  server.play = async (player, ...actions) => {
    const commands = actions.map((action) => ({
      id: randomUUID(),
      ...(typeof action === "string" ? { action } : action),
    }));
    const response = await fetch(`${server.url}/v1${path(player)}/sync`, {
      method: "POST",
      headers: {
        authorization: `Bearer ${server.token(player)}`,
        "content-type": "application/json",
      },
      body: JSON.stringify({ commands }),
    });
    assert.equal(response.status, 200, await response.text());
  };
  return { server, page: await profile.newPage() };
}

export async function signIn(page, server, route = "", key = ADMIN_KEY) {
  await page.goto(`${server.url}/admin#/${route}`);
  await field(page, "API key").fill(key);
  await page.keyboard.press("Enter");
  await page.getByRole("navigation").waitFor();
}

/** A page of another site, such as a game. */
export async function otherPage(t, url) {
  const page = await (await newProfile(t, browser)).newPage();
  await page.goto(url);
  return page;
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const link = (within, name) => within.getByRole("link", { name, exact: true });
export const field = (within, name) => within.getByLabel(name, { exact: true });
export const group = (within, name) => within.getByRole("group", { name, exact: true });
export const region = (within, name) => within.getByRole("region", { name, exact: true });
export const entries = (page) => region(page, "History").getByRole("listitem");

/** Presses a button, fills in the form that it opens, and gives that form. */
export async function openForm(within, name, values = {}) {
  await button(within, name).click();
  const form = (within.page?.() ?? within).getByRole("dialog");
  for (const [label, value] of Object.entries(values)) {
    const isList = ["Stat", "Change", "Role", "Action", "Unit"].includes(label);
    await field(form, label)[isList ? "selectOption" : "fill"](value);
  }
  return form;
}

/** Waits until the text matches. Any white space counts as one space. */
export function reads(locator, pattern) {
  return eventually(async () => {
    const text = (await locator.allInnerTexts()).join(" | ").replace(/\s+/g, " ").trim();
    assert.match(text, pattern);
  });
}

export function counts(locator, count) {
  return eventually(async () => assert.equal(await locator.count(), count));
}

/**
 * The next request with this method and path reaches the server, and its reply is lost. With a
 * `status`, a proxy answers with that in its place.
 */
export async function loseReply(page, method, path, status) {
  let lost = false;
  await page.route(path, async (route) => {
    if (lost || route.request().method() !== method) return route.fallback();
    lost = true;
    await route.fetch();
    await (status ? route.fulfill({ status }) : route.abort("connectionreset"));
  });
}

/** Does what coming back to the tab does, which spares waiting for the next refresh. */
export function returnToTab(page) {
  return page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
}
