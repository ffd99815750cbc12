// Formulas, arguments, timers and windows against a real server, in Node and in Chromium.
//
// The server's clock stands still and the package's does not, so no assertion is about a thing that
// changes within a few seconds.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { connect } from "statledger";
import { launch, newProfile, serveFiles } from "../../../web/testing/browser.js";
import { eventually, startServer } from "../../../web/testing/server.js";
import { connectIn, inStore, shows } from "./page.js";

const MINUTE_MS = 60_000;
const files = await serveFiles("wasm-client/dist");
const browser = await launch();
after(() => Promise.all([browser.close(), files.stop()]));

async function serve(t, economy, now) {
  const server = await startServer(economy, ["--dev-clock", now, "--cors-origin", files.url]);
  t.after(() => server.stop());
  return { ...server, advance: (advance) => server.call("POST", "/admin/clock", { advance }) };
}

/** With the actions `bet` and `raid`, which take arguments. */
async function serveArguments(t) {
  const parts = ["wasm-client/tests/economy.toml", "wasm-client/tests/formulas.toml"];
  const server = await serve(t, parts[0], "2026-01-05T12:00:00Z");
  await server.call("PUT", "/admin/economy", parts.map((it) => readFileSync(it, "utf8")).join(""));
  return server;
}

async function open(t, server, options) {
  const ledger = await connect({ url: server.url, token: server.token(randomUUID()), ...options });
  t.after(() => ledger.close());
  return ledger;
}

const minutes = (ms) => Math.ceil(ms / MINUTE_MS);

test("a village is built, hurried and left to work, and the view agrees with the server", async (t) => {
  const server = await serve(t, "tests/economies/village.toml", "2026-01-05T12:00:00Z");
  const ledger = await open(t, server);
  const applies = async (...command) =>
    assert.equal((await ledger.perform(...command)).outcome, "applied", command[0]);
  assert.deepEqual(ledger.view.values, { effort: 1, storage: 250, unemployed: 4 });

  const gathering = applies("gather");
  assert.equal(ledger.view.stats.wood.amount, 20, "the dice are not predicted");
  await gathering;
  assert.ok(ledger.view.stats.wood.amount >= 28);
  assert.equal(minutes(ledger.view.cooldowns.gather), 1);

  await server.adjust(ledger.player, { set: { wood: 250, grain: 250 } });
  await eventually(() => assert.equal(ledger.view.stats.wood.amount, 250));
  assert.deepEqual(ledger.price("plough", { quantity: 3 }), { wood: 10 + 12 + 13 });
  await applies("plough", { quantity: 3 });
  await applies("start_barn");
  assert.equal(minutes(ledger.view.timers.building.endsInMs), 10);
  const { condition, readyInMs } = ledger.check("finish_barn");
  assert.deepEqual([condition, minutes(readyInMs)], ["built", 10]);
  assert.deepEqual(ledger.price("hurry"), { gems: 2 });
  await Promise.all([applies("hurry"), applies("finish_barn"), applies("hold_feast")]);
  assert.deepEqual([Object.keys(ledger.view.timers), ledger.view.stats.wood.max], [["feast"], 500]);

  const hires = Promise.all(
    ["hire_farmer", "hire_farmer", "hire_lumberjack", "hire_lumberjack"].map((it) => applies(it)),
  );
  const { wood, grain } = ledger.view.stats;
  assert.deepEqual([wood.ratePerS, grain.ratePerS], [0.2, 0.54]);
  assert.deepEqual(ledger.check("hire_farmer"), {
    ok: false,
    code: "condition_not_met",
    condition: "free_bed",
    readyInMs: null,
  });
  await hires;

  let shown;
  ledger.subscribe((view) => (shown = view));
  await server.advance("5h");
  const truth = await server.player(ledger.player);
  await eventually(() => assert.deepEqual([shown.timers, shown.values], [{}, truth.values]));
  for (const [name, stat] of Object.entries(truth.stats)) {
    const { amount, ratePerS } = shown.stats[name];
    assert.deepEqual([amount, ratePerS], [stat.amount, stat.rate_per_s ?? null], name);
  }
});

test("a purchase in flight when a sale ends is refused as price_changed", async (t) => {
  // The winter fair ends at midnight in Berlin.
  const server = await serve(t, "examples/season.toml", "2026-01-18T22:50:00Z");
  const ledger = await open(t, server, {
    async fetch(url, init) {
      if (url.endsWith("/sync")) await server.advance("10m");
      return fetch(url, init);
    },
  });
  await server.adjust(ledger.player, { set: { gems: 50, energy: 0 } });
  await eventually(() => assert.equal(ledger.view.stats.gems.amount, 50));
  assert.deepEqual(ledger.price("refill_energy"), { gems: 7 });

  const { code, need, have } = (await ledger.perform("refill_energy")).receipt.refusal;
  assert.deepEqual([code, need, have], ["price_changed", 10, 7]);
  assert.deepEqual(
    [ledger.view.stats.gems.amount, ledger.price("refill_energy")],
    [50, { gems: 10 }],
  );
});

test("a season's windows, streak and matches show in a page", async (t) => {
  // A Friday, an hour before the weekend's first game day.
  const server = await serve(t, "examples/season.toml", "2026-01-10T02:00:00Z");
  const page = await (await newProfile(t, browser)).newPage();
  const player = await connectIn(page, { site: files.url, url: server.url });
  await page.evaluate(() => void window.ledger.subscribe((view) => (window.shown = view)));
  const shown = () => page.evaluate(() => window.shown);
  const { open, opensInMs, closesInMs } = (await shown()).windows.weekend;
  assert.deepEqual([open, minutes(opensInMs), minutes(closesInMs)], [false, 60, 49 * 60]);

  const again = await page.evaluate(async () => {
    await window.ledger.perform("daily");
    return window.ledger.check("daily");
  });
  assert.deepEqual([again.condition, minutes(again.readyInMs)], ["new_day", 60]);
  await server.advance("1h");
  await eventually(async () => assert.equal((await shown()).windows.weekend.open, true));

  const { receipt } = await page.evaluate(() => {
    window.ledger.perform("daily");
    return window.ledger.perform("match");
  });
  await shows(page, { streak: 2, gold: 30 });
  assert.equal(minutes((await shown()).holds[0].readyInMs), 1);
  await server.advance("30s");
  await eventually(async () => assert.equal((await shown()).holds[0].readyInMs, 0));
  await server.call("POST", `/players/${player}/holds/${receipt.id}/commit`, {
    id: randomUUID(),
    args: { score: 2000 },
  });
  await shows(page, { xp: 400, values: { bonus: 2, level: 3, sale: 1 } });
});

test("arguments queued offline show in another tab, and are sent after a reload", async (t) => {
  const server = await serveArguments(t);
  const profile = await newProfile(t, browser);
  const [first, second] = [await profile.newPage(), await profile.newPage()];
  const enter = (page) => connectIn(page, { site: files.url, url: server.url });
  const player = await enter(first);
  await enter(second);
  const hold = await first.evaluate(async () => (await window.ledger.perform("raid")).id);
  await server.advance("5s");
  await first.waitForFunction(() => window.ledger.view.holds[0].readyInMs === 0);

  await profile.route(`${server.url}/**`, (route) => route.abort());
  await first.evaluate((hold) => {
    window.ledger.perform("bet", { args: { stake: 4 } });
    window.ledger.commit(hold, { args: { score: 10 } });
  }, hold);
  await shows(second, { gold: 38, pending: 2 });
  assert.equal(await inStore(first, "commands", "count"), 2);
  await Promise.all([first.close(), second.close()]);

  await profile.unrouteAll();
  const later = await profile.newPage();
  await enter(later);
  await shows(later, { gold: 38, pending: 0 });
  const sent = (await server.receipts(player)).slice(-2).map((it) => [it.outcome, it.args]);
  assert.deepEqual(sent, [
    ["applied", { stake: 4 }],
    ["applied", { score: 10 }],
  ]);
});

test("arguments that no economy takes are an error, and those that this one does not a refusal", async (t) => {
  const ledger = await open(t, await serveArguments(t));
  const error = { name: "LedgerError", code: "bad_request" };
  const values = [1.5, NaN, 2 ** 53, null, true, [1], "\ud800"].map((stake) => ({ stake }));
  for (const args of [4, [4], new Map(), ...values]) {
    assert.throws(() => ledger.check("bet", { args }), error);
    assert.throws(() => ledger.price("bet", { args }), error);
    await assert.rejects(ledger.perform("bet", { args }), error);
    await assert.rejects(ledger.commit(randomUUID(), { args }), error);
  }
  for (const stake of [undefined, -1, 11, "4"]) {
    const { refusal } = await ledger.perform("bet", { args: { stake } });
    assert.deepEqual(refusal, { code: "bad_argument", argument: "stake" });
    assert.equal(ledger.check("bet", { args: { stake } }).argument, "stake");
  }
  assert.deepEqual(ledger.price("bet", { args: { stake: 4 } }), { energy: 4 });
});

test("the methods that end a hold can be passed to map", async (t) => {
  const ledger = await open(t, await serveArguments(t));
  const holds = [1, 2].map(() => ledger.perform("dungeon").id);
  await Promise.all(holds.map(ledger.commit));
  assert.equal(ledger.view.stats.gold.amount, 60);
});
