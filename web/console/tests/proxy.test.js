// The server behind the shipped nginx configuration, which has TLS and a path prefix.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { after, test } from "node:test";
import { createSecureContext } from "node:tls";
import { newProfile } from "../../testing/browser.js";
import { startNginx } from "../../testing/nginx.js";
import { ADMIN_KEY, eventually, startServer } from "../../testing/server.js";
import { browser, ECONOMY, field, reads, signIn } from "./console.js";

const server = await startServer(ECONOMY, ["--trusted-proxy", "127.0.0.1"]);
const nginx = await startNginx(server.url);
after(() => Promise.all([nginx.stop(), server.stop()]));

const secureContext = createSecureContext({ ca: nginx.certificate });

async function send(method, path, { body, ...options } = {}) {
  const sent = request(`${nginx.url}${path}`, { method, secureContext, ...options });
  const [response] = await once(sent.end(body), "response");
  return response;
}

test("each event comes through nginx at once, also for an id with a slash", async () => {
  const player = "team/a b?";
  const headers = { authorization: `Bearer ${server.token(player)}`, "accept-encoding": "gzip" };
  const stream = await send("GET", `/v1/players/${encodeURIComponent(player)}/events`, { headers });
  let events = "";
  stream.on("data", (text) => (events += text));
  await eventually(() => assert.match(events, /"player":"team\/a b\?","version":1/));
  await server.adjust(player, { add: { gems: 1 } });
  await eventually(() => assert.match(events, /"version":2/));
  stream.destroy();
});

test("one worker of nginx takes more streams than it does as it comes", async (t) => {
  const streams = [];
  t.after(() => streams.forEach((stream) => stream.destroy()));
  for (let number = 0; number < 42; number++) {
    const headers = { authorization: `Bearer ${server.token(`fan${number}`)}` };
    const open = () => send("GET", `/v1/players/fan${number}/events`, { headers });
    streams.push(...(await Promise.all(Array.from({ length: 10 }, open))));
  }
  assert.deepEqual(new Set(streams.map((stream) => stream.statusCode)), new Set([200]));
});

test("behind nginx each address has its own limit, and cannot claim another's", async () => {
  let sent = 0;
  const newGuest = async (localAddress) => {
    const headers = { "x-forwarded-for": `10.0.${sent >> 8}.${sent++ & 255}` };
    return (await send("POST", "/v1/guests", { localAddress, headers })).resume().statusCode;
  };
  while ((await newGuest("127.0.0.2")) === 201) assert.ok(sent < 1000, "there is no limit");
  assert.ok(sent > 200);
  assert.equal(await newGuest("127.0.0.3"), 201);
});

test("nginx passes on the largest economy", async () => {
  const rules = readFileSync(ECONOMY, "utf8");
  const body = `${rules}#${"-".repeat(4 * 2 ** 20 - Buffer.byteLength(rules) - 1)}`;
  const headers = { authorization: `Bearer ${ADMIN_KEY}` };
  const checked = await send("POST", "/v1/admin/economy/check", { headers, body });
  assert.equal(checked.resume().statusCode, 200);
});

test("the console and the API's docs work under a path prefix", async (t) => {
  const profile = await newProfile(t, browser, { ignoreHTTPSErrors: true });
  const strays = [];
  profile.on("response", (response) => {
    if (!response.url().startsWith(`${nginx.url}/`) || response.status() >= 400)
      strays.push(response.url());
  });
  const page = await profile.newPage();
  await server.call("PUT", "/admin/players/alice");
  await signIn(page, nginx, "players");
  await field(page, "Player id").fill("alice");
  await page.keyboard.press("Enter");
  await reads(page.locator("main"), /Player created/);

  await page.goto(`${nginx.url}/docs`);
  await page.getByText("Check that the process runs").click();
  await page.getByRole("button", { name: "Try it out" }).click();
  await page.getByRole("button", { name: "Execute" }).click();
  await reads(page.locator(".live-responses-table"), /"status": "ok"/);
  assert.deepEqual(strays, []);
});
