// What `statledger/testing` promises beyond giving a server's receipts.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { LedgerError } from "statledger";
import { createGame, EconomyError } from "statledger/testing";
import { setting } from "../../../web/testing/server.js";

const TOML = readFileSync("wasm-client/tests/economy.toml", "utf8");

async function start(options) {
  const game = await createGame(TOML, options);
  return { game, ledger: await game.connect("alice") };
}

const fails = (code, message) => (error) => {
  assert.ok(error instanceof LedgerError, error);
  assert.equal(error.code, code);
  assert.match(error.message, message);
  return true;
};

test("a ledger predicts first, and its listeners then hear the answer", async () => {
  const { game, ledger } = await start();
  const [views, results] = [[], []];
  ledger.subscribe(({ stats, pending }) => views.push([stats.gold.amount, pending]));
  ledger.onResult(({ id }) => results.push(id));
  const pending = ledger.perform("quest");
  assert.equal(ledger.view.pending, 1);
  assert.equal((await pending).receipt.seq, 2);
  await game.adjust("alice", { add: { gold: 5 } });
  assert.deepEqual(views, [
    [0, 0],
    [10, 1],
    [10, 0],
    [15, 0],
  ]);
  assert.deepEqual(results, [pending.id]);
});

test("advance moves views and countdowns, and real time does not", async (t) => {
  const { game, ledger } = await start();
  await ledger.perform("quest");
  const waits = [];
  ledger.subscribe(({ stats: { energy } }) => waits.push([energy.amount, energy.nextInMs]));
  const [before, later] = [ledger.view, Date.now() + 3_600_000];
  t.mock.method(Date, "now", () => later);
  t.mock.method(performance, "now", () => later);
  assert.deepEqual(ledger.view, before);

  await game.advance("1s");
  await game.advance("1h30m");
  await game.advance(ledger.view.stats.energy.nextInMs);
  assert.deepEqual(waits, [
    [50, 300_000],
    [50, 299_000],
    [68, 299_000],
    [69, 300_000],
  ]);
  assert.equal(game.now, Date.parse("2026-01-05T13:35:00Z"));
});

test("calls that are not awaited keep their order, and show at once", async () => {
  const { game, ledger } = await start();
  const started = game.now;
  ledger.perform("dungeon");
  game.advance("2m");
  assert.deepEqual([ledger.view.holds, ledger.view.version], [[], 3]);
  const jackpot = game.perform("alice", "jackpot");
  assert.equal(ledger.view.stats.gold.amount, 1000);
  const receipts = await game.receipts("alice");
  assert.deepEqual(
    receipts.map(({ kind, at_ms }) => [kind, at_ms - started]),
    [
      ["create", 0],
      ["action", 0],
      ["timeout", 60_000],
      ["action", 120_000],
    ],
  );
  assert.equal(receipts[3].id, jackpot.id);
});

test("a hold times out and returns its stock although its player is gone", async () => {
  const game = await createGame(readFileSync("wasm-client/tests/game.toml", "utf8"));
  await game.perform("alice", "crown");
  await game.advance("5m");
  assert.equal((await game.perform("bob", "crown")).outcome, "applied");
});

test("a player's two ledgers follow each other, also when a listener acts", async () => {
  const { game, ledger } = await start();
  const other = await game.connect("alice");
  const stop = other.subscribe(({ stats }) => {
    if (stats.gold.amount === 0) return;
    stop();
    game.perform("alice", "jackpot");
  });
  await ledger.perform("quest");
  assert.deepEqual([ledger.view.stats.gold.amount, other.view], [1010, ledger.view]);
});

test("the seed decides the dice, and games share nothing", async () => {
  async function play(options) {
    const { game, ledger } = await start(options);
    await game.perform("alice", "jackpot", { claim: "order-1" });
    await Promise.all([ledger.perform("crown"), ledger.count("views")]);
    assert.deepEqual([await game.pool("crowns"), await game.counter("views")], [0, 1]);
    for (let chests = 0; chests < 30; chests++) await ledger.perform("chest");
    await game.advance("1d");
    const receipts = await game.receipts("alice");
    assert.ok(receipts.every(({ outcome }) => outcome === "applied"));
    return receipts;
  }
  const [first, again, other] = await Promise.all([play(), play({ seed: 1 }), play({ seed: 2 })]);
  const rolls = (receipts) => receipts.flatMap(({ loot }) => loot ?? []);
  assert.deepEqual(again, first);
  assert.notDeepEqual(rolls(other), rolls(first));
  assert.deepEqual(new Set(rolls(first)), new Set([0, 1]));
});

test("the start may be a date, milliseconds or an instant with its offset", async () => {
  const ms = Date.UTC(2026, 10, 27);
  for (const now of [new Date(ms), ms, "2026-11-27", "2026-11-27T01:00:00+01:00"]) {
    const { game } = await start({ now });
    assert.deepEqual([game.now, (await game.receipts("alice"))[0].at_ms], [ms, ms]);
  }
});

test("a mistake has the place, the message and the help of economy check", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "statledger-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const files = [
    '\ufefftimezone = "Europe/Berln"\r\n[stats.gold]\r\ninitail = 5\r\n[actions."é"]\r\n',
    '[stats.gold]\n[actions.dig]\nreward = { gold = "1 + glod" }\n',
    "[stats.gold\n",
    `[stats.gold]\nmax = "${"(".repeat(300)}1${")".repeat(300)}"\n`,
    `[stats.gold]\nmeta = ${"[".repeat(5000)}\n`,
    "",
  ];
  for (const toml of files) {
    writeFileSync(join(folder, "economy.toml"), toml);
    const options = { cwd: folder, encoding: "utf8" };
    const check = spawnSync(setting("TEST_SERVER"), ["economy", "check", "economy.toml"], options);
    const findings = (text) => text.match(/economy\.toml:\d+:\d+: .*|help: .*/g);
    const error = await createGame(toml).catch((error) => error);
    assert.ok(error instanceof EconomyError && error instanceof LedgerError, error);
    assert.deepEqual(findings(error.message), findings(check.stderr));
    assert.ok(check.stderr.includes(`:${error.errors[0].column}: ${error.errors[0].message}`));
  }
});

test("every example starts, and offers its actions", async () => {
  for (const name of readdirSync("examples").filter((name) => name.endsWith(".toml"))) {
    const game = await createGame(`\ufeff${readFileSync(join("examples", name), "utf8")}`);
    const ledger = await game.connect("alice");
    await game.advance("400d");
    // In the forge every action takes an argument.
    const offers = name === "forge.toml" ? ledger.offers("forge") : ledger.offers();
    assert.ok(ledger.view.predicted && offers.length > 0, name);
  }
});

test("bad input is named, and changes nothing", async () => {
  const { game, ledger } = await start();
  const before = [game.now, ledger.view];
  for (const [call, message] of [
    [() => createGame(Buffer.from(TOML)), /the text of its file/],
    [() => createGame(TOML, 7), /options must be an object/],
    [() => createGame(TOML, { sede: 1 }), /unknown option `sede`/],
    [() => createGame(TOML, { seed: 0.5 }), /seed must be a whole number/],
    [() => createGame(TOML, { now: "2026-01-05T12:00:00" }), /now must be/],
    [() => createGame(TOML, { now: new Date(NaN) }), /now must be/],
    [() => createGame(TOML, { now: -1 }), /1970 to 2199/],
    [() => game.advance("5 minutes"), /not by "5 minutes"/],
    [() => game.advance(-1), /not by -1/],
    [() => game.advance(null), /`duration` is missing/],
    [() => game.advance("36500d36500d"), /1970 to 2199/],
    [() => game.connect(""), /1 to 128 characters/],
    [() => game.connect(7), /player must be a string/],
    [() => game.adjust("alice", { add: { gold: 1.5 } }), /`add`.*1\.5/],
    [() => game.adjust("alice", { add: { gold: NaN } }), /`gold` must be a whole number/],
    [() => game.adjust("alice", { add: { gold: 1 }, sett: {} }), /unknown option `sett`/],
    [() => game.perform("alice", "jackpot", { quantity: 0 }), /quantity must be/],
    [() => game.perform("alice", "jackpot", { meta: { a: "a".repeat(1024) } }), /1 KiB/],
    [() => game.commit("alice", "dungeon"), /`hold`/],
  ])
    await assert.rejects(call, fails("bad_request", message));
  assert.deepEqual([game.now, ledger.view], before);
});

test("a player who is offline cannot connect, and others play on", async () => {
  const { game, ledger } = await start();
  await game.goOffline("bob");
  await assert.rejects(game.connect("bob"), fails("unavailable", /bob is offline/));
  assert.equal((await ledger.perform("quest")).outcome, "applied");
});

test("closing a game closes its ledgers, also one that is still connecting", async () => {
  const { game, ledger } = await start();
  const [pending, connecting] = [ledger.perform("quest"), game.connect("bob")];
  game.close();
  game.close();
  for (const call of [pending, connecting, game.advance("1s"), game.connect("carol")])
    await assert.rejects(call, fails("closed", /is closed/));
});

test("an open game sets no timer, asks for no network or storage, and lets Node end", () => {
  const script = `
    import { createGame } from "statledger/testing";
    const toml = ${JSON.stringify(TOML)};
    await createGame(toml);
    for (const name of ["fetch", "indexedDB", "BroadcastChannel", "setTimeout", "setInterval"])
      Object.defineProperty(globalThis, name, { get: () => console.log("used", name) });
    const game = await createGame(toml);
    const ledger = await game.connect("alice");
    ledger.subscribe(() => {});
    await ledger.perform("dungeon");
    await game.advance("1s");
    const { receipts } = await ledger.history();
    await game.goOffline("alice");
    ledger.perform("quest");
    console.log(receipts.length);`;
  const options = { input: script, encoding: "utf8", timeout: 120_000 };
  const { status, stdout, stderr } = spawnSync("node", ["--input-type=module"], options);
  assert.deepEqual([status, stdout + stderr], [0, "2\n"]);
});
