// Values, rates, timers, arguments and conditions on a player's page.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { eventually } from "../../testing/server.js";
import { button, counts, entries, field, group, loseReply, openForm, reads } from "./console.js";
import { region, returnToTab, SEASON, signIn, start, VILLAGE } from "./console.js";

const HOUR_MS = 3_600_000;

test("a player's values, rates and a max that is a formula follow the rules and the time", async (t) => {
  const { server, page } = await start(t, { economy: VILLAGE });
  await server.play("alice", "hire_lumberjack");
  await signIn(page, server, "players/alice");
  await reads(group(page, "wood"), /^wood 20 \/ 250 \+3 a minute Full in 1h 16m$/);
  await reads(group(page, "grain"), /^grain 50 \/ 250 −1.5 a minute$/);
  await reads(region(page, "Values").locator("dl"), /^effort 1 storage 250 unemployed 3$/);

  await server.adjust("alice", { add: { barns: 9 }, start: { feast: "1h" } });
  await returnToTab(page);
  await reads(group(page, "wood"), /^wood 20 \/ 2,500 \+6 a minute$/);
  await server.advance("13h");
  await returnToTab(page);
  await reads(group(page, "wood"), /^wood 2,360 \/ 2,500 Its rate is 0$/);
  await reads(region(page, "Values"), /effort 1 storage 2,500/);
});

test("a value keeps its fraction, and one without a value says so", async (t) => {
  const { server, page } = await start(t);
  const values = { a: "1 / gold", b: "0.0004", c: "1e40", d: "9007199254740991", e: "-1234.5" };
  const lines = Object.entries(values).map(([name, formula]) => `${name} = "${formula}"`);
  await server.call("PUT", "/admin/economy", `[stats.gold]\n[values]\n${lines.join("\n")}`);
  await server.create("alice");
  await signIn(page, server, "players/alice");
  await reads(
    region(page, "Values").locator("dl"),
    /^a No value b 0.0004 c 1e\+40 d 9,007,199,254,740,991 e -1,234.5$/,
  );
  await counts(region(page, "Timers"), 0);
});

test("a timer counts down, and the page reads the player again as it ends", async (t) => {
  const { server, page } = await start(t, { economy: VILLAGE });
  await server.play("alice", "hire_lumberjack");
  await server.adjust("alice", { start: { feast: "3s" } });
  await signIn(page, server, "", await server.newKey("vera", "viewer"));
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(60_000);
  await page.goto(`${server.url}/admin#/players/alice`);
  const timers = region(page, "Timers");
  // Effects wait for a frame, which a paused clock never gives.
  await eventually(async () => {
    await page.clock.runFor(20);
    assert.match(
      await timers.innerText({ timeout: 100 }),
      /building Not running\s+feast [23]s left/,
    );
  });
  await counts(timers.getByRole("button"), 0);
  await server.advance("3s");
  await page.clock.runFor(3200);
  await reads(timers, /feast Not running$/);
  await reads(group(page, "wood"), /\+3 a minute/);
});

test("countdowns end while the server is out of reach", async (t) => {
  const { server, page } = await start(t, { economy: SEASON });
  await server.play("alice", "match");
  await server.adjust("alice", { start: { pass: "10m" } });
  await page.clock.install();
  await signIn(page, server, "players/alice");
  const [holds, timers] = [region(page, "Open holds"), region(page, "Timers")];
  await reads(holds, /match 5 energy In (30|2\d)s Forfeited in 1[45]m/);
  await reads(timers, /pass (10|9)m \d\ds left Ends on Jan 5, 2026, 12:10:00 PM/);

  await page.route("**/v1/players/alice", (route) => route.abort("connectionreset"));
  await page.clock.fastForward("00:31");
  await reads(holds, /match 5 energy Now Forfeited in 14m/);
  await page.clock.fastForward("15:00");
  await reads(holds, /No longer Timed out$/);
  await reads(timers, /pass Not running/);
  await reads(page.getByRole("alert"), /may be out of date/);
});

test("support starts, lengthens, takes back and stops a timer, each once", async (t) => {
  const { server, page } = await start(t, { economy: VILLAGE });
  const { now_ms } = await server.create("alice");
  const hoursLeft = async () =>
    ((await server.player("alice")).timers.feast?.until_ms - now_ms) / HOUR_MS;
  await signIn(page, server, "players/alice", await server.newKey("sam", "support"));

  const form = await openForm(page, "Start: feast", { Amount: "1.5", Reason: "A lost feast" });
  await button(form, "Give time").click();
  await reads(form.getByRole("alert"), /whole number/);
  await field(form, "Amount").fill("4");
  await reads(form, /It is not running. It will end in 4h 00m, on Jan 5, 2026, 4:00:00 PM/);
  await loseReply(page, "POST", "**/adjustments");
  await button(form, "Give time").click();
  await button(form, "Try again").click();
  await reads(page.getByRole("status"), /Gave 4h 00m to the timer feast/);
  assert.equal(await hoursLeft(), 4);

  await openForm(page, "Add time: feast", { Amount: "30", Unit: "Minutes", Reason: "More" });
  await reads(form, /It runs until Jan 5, 2026, 4:00:00 PM. It will end in 4h 30m/);
  await button(form, "Give time").click();
  await openForm(page, "Reverse #2", { Reason: "Too much" });
  await reads(form, /Took 4h 00m from the timer feast, to end on Jan 5, 2026, 12:30:00 PM/);
  await button(form, "Reverse").click();
  await counts(entries(page), 4);
  assert.equal(await hoursLeft(), 0.5);

  await openForm(page, "Stop: feast", { Reason: "Enough" });
  await reads(form, /It will end now/);
  await button(form, "Stop").click();
  await reads(entries(page).first(), /^Adjustment Enough Stopped the timer feast. #5/);
  await reads(region(page, "Timers"), /feast Not running Start$/);
  assert.deepEqual((await server.player("alice")).timers, {});
});

test("an action that stopped a timer is reversed without a refund", async (t) => {
  const { server, page } = await start(t, { economy: VILLAGE });
  await server.create("alice");
  await server.adjust("alice", { set: { wood: 150 } });
  await server.play("alice", "start_barn", "hurry");
  await signIn(page, server, "players/alice");
  await reads(
    entries(page).nth(1),
    /Gave 10m 00s to the timer building, to end on Jan 5, 2026, 12:10/,
  );
  await reads(entries(page).first(), /^hurry Stopped the timer building. −2 gems/);
  const form = await openForm(page, "Reverse #4", { Reason: "A test" });
  await reads(form, /its cost is not given back.* No balance changes/);
  await counts(field(form, "Give back the cost"), 0);
  await button(form, "Reverse").click();
  await reads(page.getByRole("status"), /Reversed #4/);
  assert.equal(await server.amount("alice", "gems"), 8);
});

test("the history explains arguments, conditions, prizes, sets, rates and resets", async (t) => {
  const { server, page } = await start(t);
  await server.call(
    "PUT",
    "/admin/economy",
    `[stats.best]\nreset = "day"
    [stats.gold]\nrate = { amount = 1, per = "1h" }
    [actions.score]\nargs = { points = { max = 99 } }\nset = { best = "$points" }
    [actions.boast]\nwhen = { champion = "best > 50" }
    [actions.crate]\nrolls = 2\nloot = [{ name = "nugget", weight = 1, reward = { gold = 1 } }]
    [actions.divide]\nreward = { gold = "1 / (best - best)" }
    [actions.race]\nhold = { timeout = "9d", ready_after = "1m" }`,
  );
  const [score, race] = [(points) => ({ action: "score", args: { points } }), randomUUID()];
  await server.play("alice", score(7), score(100), "boast", "crate", "divide");
  await server.play("alice", { id: race, action: "race" }, { hold: race, end: "commit" });
  await server.advance("1d");
  await server.play("alice", score(1));
  await signIn(page, server, "players/alice");
  for (const pattern of [
    /score Sent with points = 7. \+7 best set by the action, leaving 7/,
    /score Refused The argument points was missing, unknown, out of range or named twice. Sent with points = 100/,
    /boast Refused The condition champion was not met/,
    /crate Won nugget × 2. \+2 gold loot/,
    /divide Refused The formula \w+\.\w+ = ".+" had no value/,
    /Refused Too early to commit. Possible from Jan 5, 2026, 12:01:00 PM/,
    /−7 best reset, leaving 0 \+24 gold over time, leaving 26 \+1 best set/,
  ]) {
    await reads(entries(page), pattern);
  }
  // What it set was reset since, which counts as spent.
  await reads(await openForm(page, "Reverse #2"), /would be refused. Not enough best: needed 7/);
});
