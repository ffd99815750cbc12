// Editing and publishing the economy.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { button, counts, ECONOMY, link, loseReply, openForm, reads, region } from "./console.js";
import { signIn, start } from "./console.js";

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
  await button(changes, "Line 7").click();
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
