// The overview, pools and counters, small screens, and the API's docs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, counts, field, group, link, loseReply, openForm, reads } from "./console.js";
import { region, signIn, start } from "./console.js";

test("the overview sums actions and refusals, and what creates and drains each stat", async (t) => {
  const { server, page } = await start(t);
  await signIn(page, server, "overview");
  await reads(page.getByRole("main"), /Nothing happened/);
  await server.play("alice", "quest", "quest");
  await server.advance("2d");
  await server.play("bob", "quest", "dragon_egg", "dragon_egg");
  await button(page, "Refresh").click();

  await reads(group(page, "Applied"), /^Applied 3$/);
  await reads(group(page, "Share refused"), /25\.0%$/);
  await reads(region(page, "By action"), /dragon_egg 1 1 Not enough \(1\)/);
  await reads(
    region(page, "gems"),
    /Net \+30 Created 80 Starting amount 80 Drained 50 dragon_egg 50$/,
  );
  const chart = region(page, "Actions and refusals");
  await chart.locator("rect.applied").last().hover();
  await reads(chart, /3 applied, 1 refused in the hour from Jan 7, 2026, 12:00/);

  await field(page, "Period").selectOption("Last 7 days");
  await reads(group(page, "New players"), / 2$/);
  await reads(region(page, "gold"), /Created 30 quest 30 Drained 0$/);
});

test("pools and counters are adjusted once from the console, and the log says by whom", async (t) => {
  const { server, page } = await start(t);
  await signIn(page, server, "totals", await server.newKey("helpdesk", "support"));
  const [pool, counter] = [group(page, "swords"), group(page, "views")];

  const form = await openForm(pool, "Adjust", {
    Change: "Take away",
    Amount: "101",
    Reason: "Prizes",
  });
  await button(form, "Adjust").click();
  await reads(form.getByRole("alert"), /needed 101, had 100/);
  await field(form, "Amount").fill("10");
  await loseReply(page, "POST", "**/adjustments");
  await button(form, "Adjust").click();
  await button(form, "Try again").click();
  await reads(pool, /^swords 90 left/);

  await field(counter, "Key, if any").fill("level 1&2");
  await openForm(counter, "Adjust", { Amount: "1200", Reason: "Import" });
  await button(form, "Adjust").click();
  await reads(counter, /^views 1,200 /);
  await field(counter, "Key, if any").fill("");
  await reads(counter, /^views 0 /);

  await link(page, "Log").click();
  const rows = page.locator("tbody tr");
  await reads(rows.first(), /counter views \+1200 for key "level 1&2": Import helpdesk/);
  await reads(rows.nth(1), /pool swords -10: Prizes helpdesk/);
  await counts(rows, 4);
});

test("every page of the console fits a phone, even with the longest names", async (t) => {
  const { server, page } = await start(t, { viewport: { width: 360, height: 740 } });
  const [name, player] = ["W".repeat(64), "W".repeat(128)];
  const economy = `[stats.${name}]\n[stats.constructor]\n[pools.${name}]\ninitial = 1
    [counters.${name}]\n[actions.${name}]\nreward = { ${name} = 9007199254740991, constructor = 1 }`;
  await server.call("PUT", "/admin/economy", economy);
  await server.play(player, name);
  await signIn(page, server, "", await server.newKey(name, "admin"));

  for (const [route, loaded] of [
    ["players", /WWW/],
    [`players/${player}`, /Lowest.* Player created/],
    ["overview", /constructor Net \+1 /],
    ["economy", /Version 1.* \[stats.constructor/],
    ["totals", /1 left.* 0 Key/],
    ["keys", /Revoke/],
    ["log", /Created the key/],
  ]) {
    await page.goto(`${server.url}/admin#/${route}`);
    await reads(page.locator("main, .cm-content"), loaded);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, route);
  }
});

test("a form in the console opens, closes and gives the focus back by keyboard alone", async (t) => {
  const { server, page } = await start(t);
  await server.create("alice");
  await signIn(page, server, "players/alice");
  await reads(group(page, "gems"), /80/);
  await reads(page.locator("h1:focus"), /^alice$/);
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  await counts(page.locator("dialog select:focus"), 1);
  await page.keyboard.press("Escape");
  await counts(page.locator("dialog"), 0);
  await reads(page.locator(":focus"), /^Adjust$/);

  await page.keyboard.press("Enter");
  await page.keyboard.type("ge");
  for (const key of ["Tab", "Tab", "7", "Tab", "x", "Enter"]) await page.keyboard.press(key);
  await reads(group(page, "gems"), /^gems 87$/);
  await reads(page.locator(":focus"), /^Adjust$/);
});

test("/docs/ renders in Chromium with nothing from another server", async (t) => {
  const { server, page } = await start(t);
  await page.goto(`${server.url}/docs`);
  await page.getByText("Reverse a receipt").click();
  await page.getByText("Undoes, once, what an action").waitFor();
  await reads(page.locator(".opblock.is-open"), /"partial"/);
});
