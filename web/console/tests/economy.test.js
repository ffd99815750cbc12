// Editing and publishing the economy.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { button, counts, ECONOMY, link, loseReply, openForm, reads, region } from "./console.js";
import { returnToTab, signIn, start } from "./console.js";

const ORIGINAL = readFileSync(ECONOMY, "utf8");

const editor = (page) => page.getByRole("textbox", { name: "Economy file" });
const rules = (server) => server.call("GET", "/economy");

async function retype(page, line, text) {
  await editor(page).locator(".cm-line", { hasText: line }).click();
  await page.keyboard.press("End");
  await page.keyboard.press("Shift+Home");
  await page.keyboard.insertText(text);
}

test("the console shows an economy's mistake at its line, publishes the fix, and goes back", async (t) => {
  const { server, page } = await start(t);
  await signIn(page, server, "economy");
  const changes = region(page, "What would change");

  await retype(page, "initial = 80", "initail = 90");
  const marked = page.locator("[data-mistake]");
  await reads(marked, /^initail = 90$/);
  const note = await marked.evaluate((line) => getComputedStyle(line, "::after").content);
  assert.match(note, /Unknown key “initail”. Did you mean “initial”/);
  assert.ok(await button(page, "Publish").isDisabled());
  await button(changes, "Line 7, column 1").click();
  await page.keyboard.press("Shift+End");
  await page.keyboard.type("initial = 90");
  await reads(changes, /Stat gems changed.* -initial = 80 \+initial = 90/);
  await counts(marked, 0);

  await loseReply(page, "PUT", "**/admin/economy");
  const form = await openForm(page, "Publish");
  await button(form, "Publish").click();
  await button(form, "Try again").click();
  await reads(page.getByRole("status"), /Published version 2/);
  assert.equal((await rules(server)).stats.gems.initial, 90);
  await reads(region(page, "Versions"), /Version 2 Live admin .* Version 1 the system/);

  await link(page, "Version 1").click();
  await openForm(page, "Go back to this version");
  await reads(form, /-initial = 90 \+initial = 80/);
  await server.call("PUT", "/admin/economy", ORIGINAL.replace("= 80", "= 70"));
  await button(form, "Publish").click();
  await reads(form, /-initial = 70 \+initial = 80.* someone else just did/);
  await button(form, "Publish").click();
  await reads(region(page, "Versions"), /Version 4 Live/);
  assert.equal((await rules(server)).stats.gems.initial, 80);
});

test("the editor points at the column of a mistake inside a formula", async (t) => {
  const { server, page } = await start(t);
  await signIn(page, server, "economy");
  const changes = region(page, "What would change");
  await retype(page, "cost = { gems = 50 }", 'cost = { gems = "50 + 2 * glod" }');
  await reads(page.locator(".mistake"), /^glod$/);
  await reads(changes, /Did you mean “gold”/);
  await button(changes, "Line 16, column 27").click();
  for (let n = 0; n < 4; n++) await page.keyboard.press("Delete");
  await page.keyboard.type("gold");
  await reads(changes, /\+cost = { gems = "50 \+ 2 \* gold" }/);
  await counts(page.locator(".mistake"), 0);

  await retype(page, "cost = { gems", 'cost = { "💎" = 1, gems = "glod" }');
  await reads(page.locator(".mistake").last(), /^glod$/);
});

test("an unpublished edit outlasts moving around, a reload and someone else's publish", async (t) => {
  const { server, page } = await start(t);
  page.on("dialog", (leaving) => leaving.accept());
  await signIn(page, server, "economy");
  await retype(page, "initial = 80", "initial = 90");
  await link(page, "Log").click();
  await reads(page.locator("h1"), /^Log$/);
  await page.reload();
  await link(page, "Economy").click();
  await reads(editor(page), /initial = 90/);

  const form = await openForm(page, "Publish");
  await server.call("PUT", "/admin/economy", `${ORIGINAL}\n[stats.theirs]\n`);
  await button(form, "Publish").click();
  await reads(form.getByRole("alert"), /someone else published first. Your edit is kept/);
  assert.equal((await rules(server)).version, 2);
  await button(form, "Close").click();
  await reads(region(page, "What would change"), /Version 2 was published .* Stat theirs removed/);
  assert.ok(await button(page, "Publish").isDisabled());

  await button(page, "Continue with my edit").click();
  await openForm(page, "Publish");
  await button(form, "Publish").click();
  await reads(page.getByRole("status"), /Published version 3/);
  assert.equal((await rules(server)).stats.gems.initial, 90);

  await retype(page, "initial = 90", "initial = 1");
  await openForm(page, "Discard");
  await button(form, "Discard").click();
  await reads(editor(region(page, "Version 3")), /initial = 90/);
});

test("the economy's pages stop calling a version live once it is replaced", async (t) => {
  const { server, page } = await start(t);
  await signIn(page, server, "economy");
  await reads(region(page, "Version 1"), /Live now/);
  await server.call("PUT", "/admin/economy", ORIGINAL.replace("= 80", "= 70"));
  await returnToTab(page);
  await reads(editor(region(page, "Version 2")), /initial = 70/);
  await reads(region(page, "Versions"), /Version 2 Live/);

  await link(page, "Version 2").click();
  await reads(page.getByRole("main"), /This version is live/);
  await server.call("PUT", "/admin/economy", ORIGINAL);
  await returnToTab(page);
  await reads(page.getByRole("main"), /Version 3 is live/);
});

test("undo does not bring back an edit that was discarded", async (t) => {
  const { server, page } = await start(t);
  await signIn(page, server, "economy");
  await retype(page, "initial = 80", "initial = 90");
  await server.call("PUT", "/admin/economy", `${ORIGINAL}\n[stats.theirs]\n`);
  await button(await openForm(page, "Discard"), "Discard").click();
  await reads(editor(region(page, "Version 2")), /theirs/);
  await editor(page).focus();
  for (let press = 0; press < 3; press++) await page.keyboard.press("Control+z");
  assert.match(await editor(page).innerText(), /initial = 80.*theirs/s);
  await counts(region(page, "Unpublished edit"), 0);
});

test("an unpublished edit waits for its author, and does not pass to the next person", async (t) => {
  const { server, page } = await start(t);
  await signIn(page, server, "economy");
  await retype(page, "initial = 80", "initial = 90");
  await button(page, "Sign out").click();
  await signIn(page, server, "economy", await server.newKey("carol", "admin"));
  await reads(editor(region(page, "Version 1")), /initial = 80/);
  await button(page, "Sign out").click();
  await signIn(page, server, "economy");
  await reads(editor(region(page, "Unpublished edit")), /initial = 90/);
});

test("the editor finds text that is far out of sight", async (t) => {
  const { server, page } = await start(t);
  await server.call("PUT", "/admin/economy", `${ORIGINAL}${"# A note.\n".repeat(900)}[stats.last]`);
  await signIn(page, server, "economy");
  await button(page, "Find").click();
  await page.keyboard.type("stats.last");
  await page.keyboard.press("Enter");
  await reads(page.locator(".cm-searchMatch-selected"), /^stats\.last$/);
});

test("the server's warning about a pool that is added again is shown before publishing", async (t) => {
  const { server, page } = await start(t);
  await server.call(
    "PUT",
    "/admin/economy",
    ORIGINAL.replace("[pools.swords]\ninitial = 100", "# Here"),
  );
  await signIn(page, server, "economy");
  await retype(page, "# Here", "[pools.swords]\ninitial = 500");
  await reads(region(page, "What would change").getByRole("alert"), /swords/);
  await reads((await openForm(page, "Publish")).getByRole("alert"), /swords/);
});

test("the buttons to publish stay in sight under a long difference", async (t) => {
  const { server, page } = await start(t, { viewport: { width: 360, height: 640 } });
  await signIn(page, server, "economy");
  const stats = Array.from({ length: 60 }, (_, number) => `[stats.ore${number}]`);
  await retype(page, "[stats.gold]", ["[stats.gold]", ...stats].join("\n"));
  const form = await openForm(page, "Publish");
  await reads(form, /ore59/);
  await form.evaluate((dialog) => dialog.scrollTo(0, 0));
  const { y, height } = await button(form, "Publish").boundingBox();
  assert.ok(y + height <= 640, `the button ends at ${y + height}`);
});
