// The overview, pools and counters, small screens, and the API's docs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, counts, field, group, link, loseReply, openForm, reads } from "./console.js";
import { region, returnToTab, signIn, start } from "./console.js";

test("the overview sums actions and refusals, and what creates and drains each stat", async (t) => {
  const { server, page } = await start(t);
  await signIn(page, server, "overview");
  await reads(page.getByRole("main"), /Nothing happened/);
  await server.play("alice", "quest", "quest");
  await server.advance("2d");
  await server.play("bob", "quest", "dragon_egg", "dragon_egg");
  await button(page, "Refresh").click();

  await reads(group(page, "Applied"), /^Applied 2$/);
  await reads(group(page, "Share refused"), /33\.3%$/);
  await reads(region(page, "By action"), /dragon_egg 1 1 Not enough \(1\)/);
  await reads(
    region(page, "gems"),
    /Net \+30 Created 80 Starting amount 80 Drained 50 dragon_egg 50$/,
  );
  const chart = region(page, "Actions and refusals");
  await chart.locator("rect.series-0").last().hover();
  await reads(chart, /2 applied, 1 refused in the hour from Jan 7, 2026, 12:00/);

  await field(page, "Period").selectOption("Last 7 days");
  await reads(group(page, "New players"), / 2$/);
  await reads(region(page, "gold"), /Created 30 quest 30 Drained 0$/);
});

test("the overview covers 24 whole hours, and counts only commands, each once", async (t) => {
  const { server, page } = await start(t);
  await server.call(
    "PUT",
    "/admin/economy",
    `[stats.gems]\ninitial = 9
    [actions.raid]\ncost = { gems = 1 }\nhold = { timeout = "1m" }`,
  );
  await server.advance("59m");
  await server.play("alice", "raid");
  await server.create("bob");
  const transfer = { id: crypto.randomUUID(), reason: "A gift", amounts: { gems: 1 } };
  await server.call("POST", "/admin/transfers", { ...transfer, from: "alice", to: "bob" });
  await server.advance("1386m");
  await server.player("alice");
  await signIn(page, server, "overview");

  await reads(page.locator(".tiles"), /^Applied 2 Refused 0 .* New players 2 Holds timed out 1$/);
  await reads(region(page, "By action").locator("tbody"), /^Transfer 1 0 raid 1 0$/);
  await reads(page.getByRole("main"), /from Jan 5, 2026, 12:00:00 PM to Jan 6, 2026, 12:05:00 PM/);
});

test("pools and counters follow what others do", async (t) => {
  const { server, page } = await start(t);
  await signIn(page, server, "totals");
  await reads(page.locator(".tile"), /100 left.* views 0/);
  for (const total of ["pools/swords", "counters/views"]) {
    const body = { id: crypto.randomUUID(), reason: "More", add: 5 };
    await server.call("POST", `/admin/${total}/adjustments`, body);
  }
  await reads(page.locator(".tile"), /105 left.* views 5/);
  await server.call("PUT", "/admin/economy", "[stats.gold]\n[pools.crowns]\ninitial = 3");
  await returnToTab(page);
  await reads(page.locator(".tile"), /^crowns 3 left Adjust$/);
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
    [values]\n${"V".repeat(64)} = "1 / 3"\n[timers.${"T".repeat(64)}]
    [windows.${name}]\n[counters.${name}]\n[actions.${name}]\nreward = { ${name} = 9007199254740991, constructor = 1 }`;
  await server.call("PUT", "/admin/economy", economy);
  await server.play(player, name);
  await server.adjust(player, { start: { ["T".repeat(64)]: "1h" } });
  await signIn(page, server, "", await server.newKey(name, "admin"));

  for (const [route, loaded] of [
    ["players", /WWW/],
    [`players/${player}`, /VVV.* TTT.* Lowest.* Player created/],
    ["overview", /constructor Net \+1 /],
    ["economy", /Version 1.* \[stats.constructor/],
    ["calendar", /Never closes.* all day/],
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
  await reads(page.locator(".opblock.is-open"), /"reason": "Granted by mistake"/);
});
