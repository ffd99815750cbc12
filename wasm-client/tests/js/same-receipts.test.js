// One suite, played on `statledger/testing` and on a real server, must see the same on both.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createGame } from "statledger/testing";
import { createRealGame } from "./real-game.js";

const ECONOMY = "wasm-client/tests/game.toml";
const TOML = readFileSync(ECONOMY, "utf8");
/** The day before the clocks change in Berlin. */
const START = "2026-03-28T12:00:00Z";

/** Ids become their order of appearance, and each side's API key loses its name. */
function comparable(seen) {
  const ids = new Map();
  const number = (id) => ids.get(id) ?? ids.set(id, `id-${ids.size}`).get(id);
  const sorted = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
  const json = JSON.stringify(seen, sorted)
    .replace(/[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}/g, number)
    .replace(/(?<="(from|to)":")[A-Z\d]{10}/g, "TAG")
    .replace(/"key:[^"]+"/g, '"key:NAME"');
  return JSON.parse(json);
}

/** A server's page has further fields, which the package's types leave out. */
async function page(ledger, options) {
  const { receipts, next } = await ledger.history(options);
  return { receipts, next };
}

/**
 * `script` passes each step to `step`, with the outcome that it expects if any: `applied`, the code
 * of a refusal or an error, or a number. Both sides must give the same results, views and receipts.
 */
function onBoth(name, script) {
  async function play(game) {
    const [alice, bob] = [await game.connect("alice"), await game.connect("bob")];
    const seen = [];
    const step = async (promise, expected) => {
      const got = await promise.catch(({ code }) => ({ refusal: { code } }));
      if (expected !== undefined) assert.equal(got?.refusal?.code ?? got?.outcome ?? got, expected);
      seen.push(got ?? null);
      return got;
    };
    await script({ game, alice, bob, step });
    for (const ledger of [alice, bob])
      seen.push(await game.receipts(ledger.player), await page(ledger), ledger.view);
    return comparable(seen);
  }
  test(`a game and a server agree on ${name}`, { timeout: 120_000 }, async (t) => {
    const inMemory = await play(await createGame(TOML, { now: START }));
    assert.deepEqual(inMemory, await play(await createRealGame(t, ECONOMY, START)));
  });
}

onBoth("actions, families and the passing of time", async ({ game, alice, step }) => {
  await step(alice.perform("quest", { quantity: 4 }), "applied");
  await step(alice.perform("quest"), "insufficient");
  await step(game.perform("alice", "quest"), "insufficient");
  await step(alice.perform("purchase"), "not_allowed");
  await step(alice.perform("boost"), "applied");
  await step(alice.perform("daily"), "applied");
  await step(game.advance("5h"), Date.parse(START) + 5 * 3_600_000);
  await step(alice.perform("quest"), "applied");
  await step(alice.perform("buy", { args: { it: "sword" }, quantity: 2 }), "applied");
  await step(alice.perform("chest"), "applied");
  await step(game.perform("alice", "daily"), "limit_reached");
  await step(game.advance("10h"));
  await step(alice.perform("daily"), "applied");
  const { next } = await step(page(alice, { limit: 3 }));
  await step(page(alice, { before: next }));
  await step(alice.history({ limit: 0 }), "bad_request");
  assert.deepEqual(alice.view.families.item, { potion: 1, sword: 2 });
});

onBoth("holds, their timeouts and a pool", async ({ game, alice, bob, step }) => {
  const raid = await step(alice.perform("raid"), "applied");
  await step(game.commit("alice", raid.id, { args: { score: 9 } }), "not_ready");
  await step(game.advance("30s"));
  await step(alice.commit(raid.id, { args: { score: 100 } }), "not_allowed");
  await step(game.commit("alice", raid.id, { args: { score: 9 } }), "applied");
  for (const end of ["release", "forfeit"])
    await step(game[end]("bob", (await step(game.perform("bob", "raid"))).id), "applied");

  const crown = await step(alice.perform("crown"), "applied");
  await step(bob.perform("crown"), "sold_out");
  await step(bob.pool("crowns"), 0);
  await step(alice.perform("dungeon"), "applied");
  await step(game.advance("11m"));
  await step(game.pool("crowns"), 1);
  await step(game.commit("alice", crown.id), "unknown_hold");
  await step(bob.commit((await step(bob.perform("crown"))).id), "applied");
  await step(game.adjustPool("crowns", { add: -1 }), "insufficient");
  await step(game.adjustPool("crowns", { add: 2 }), 2);
  await step(alice.pool("crown"), "not_found");
  await step(game.advance("9h"));
});

onBoth("what a backend does", async ({ game, alice, step }) => {
  const order = { claim: "order-1", idempotencyKey: "a", reason: "Paid", meta: { shop: "web" } };
  const paid = await step(game.perform("alice", "purchase", order), "applied");
  assert.deepEqual(await game.perform("alice", "purchase", order), paid);
  await step(game.perform("alice", "quest", order), "id_reused");
  await step(game.adjust("bob", { add: { gold: 1 }, claim: "order-1" }), "already_claimed");
  await step(game.adjust("carol", { set: { "item.sword": 3 }, start: { boost: "1h" } }), "applied");
  await step(game.adjust("alice", { add: { glod: 1 } }), "unknown_stat");
  await step(game.adjust("alice", {}), "bad_request");
  await step(game.perform("alice", "quest", { claim: "" }), "bad_request");
  await step(game.perform("alice", "quest", { maxCost: { energy: 4 } }), "price_changed");
  await step(game.transfer("carol", "bob", { "item.sword": 2 }), "applied");
  await step(game.transfer("alice", "bob", { gold: 550 }), "applied");
  await step(game.transfer("alice", "nobody", { gold: 1 }), "unknown_player");
  await step(game.reverse("alice", paid.id), "insufficient");
  await step(game.reverse("alice", paid.id, { partial: true }), "applied");
  await step(game.reverse("alice", paid.id, { partial: true }), "already_reversed");
  await step(game.freeze("alice"), "applied");
  await step(alice.perform("quest"), "frozen");
  await step(alice.count("views"), "frozen");
  await step(game.unfreeze("alice"), "applied");
  await step(game.receipts("carol"));
  await step(game.receipts("nobody"), "unknown_player");
});

onBoth("counters", async ({ game, alice, bob, step }) => {
  await Promise.all([alice.perform("quest", { quantity: 2 }), bob.perform("quest")]);
  await step(alice.counter("quests"), 3);
  for (const key of ["a", "a", "b"]) await alice.count("views", key);
  await step(bob.counter("views", "a"), 2);
  await step(game.adjustCounter("views", { key: "b", add: 4 }), 5);
  await step(game.adjustCounter("views", { add: -1 }), "insufficient");
  await step(alice.count("views", "\n"), "bad_request");
  await step(alice.count("reports"), "forbidden");
  await step(alice.counter("reports"), "forbidden");
  await step(game.counter("reports"), 0);
  await step(alice.counter("view"), "not_found");
});

onBoth("play without a network", async ({ game, alice, step }) => {
  await game.goOffline("alice");
  const dungeon = alice.perform("dungeon");
  const queued = [dungeon, alice.perform("quest", { quantity: 3 })];
  await game.advance("9m");
  queued.push(alice.commit(dungeon.id));
  await game.advance("1h");
  queued.push(alice.perform("quest", { quantity: 3 }));
  await step(alice.perform("daily"), "needs_network");
  await step(alice.pool("crowns"), "unavailable");
  await game.advance("2h");
  await step(Promise.resolve(alice.view));
  await game.goOnline("alice");
  for (const pending of queued) await step(pending, "applied");
  const { at_ms, arrived_at_ms } = (await queued.at(-1)).receipt;
  assert.equal(arrived_at_ms - at_ms, 2 * 3_600_000);

  await game.goOffline("alice");
  const sword = alice.perform("buy", { args: { it: "sword" } });
  await game.adjust("alice", { set: { gold: 0 } });
  await game.goOnline("alice");
  await step(sword, "insufficient");
});

onBoth("a new version of the economy", async ({ game, alice, step }) => {
  const raid = await step(alice.perform("raid"), "applied");
  await step(game.adjustPool("crowns", { add: 4 }), 5);
  await game.advance("1m");
  const next = TOML.replace('"$score"', '"2 * $score"')
    .replace("[stats.wood]", '[stats.timber]\nwas = "wood"')
    .replace("cost = { energy = 5 }", "cost = { energy = 6 }");
  await step(game.publish(TOML), 1);
  await step(game.publish("[stats.gold"), "bad_request");
  await step(game.publish(next), 2);
  assert.deepEqual(alice.price("quest"), { energy: 6 });
  await game.advance("5m");
  await step(game.commit("alice", raid.id, { args: { score: 50 } }), "applied");
  assert.equal(alice.view.stats.gold.amount, 150);
  await step(game.pool("crowns"), 5);
});

onBoth("a guest who gets an account", async ({ game, step }) => {
  const guest = await game.connect();
  assert.match(guest.player, /^guest:/);
  await step(guest.perform("quest"), "applied");
  await step(game.perform("bob", "quest"), "applied");
  await step(guest.link(game.token("bob")), "account_in_use");
  await step(guest.link(game.token("zoë")), "applied");
  await step(game.perform("zoë", "purchase"), "applied");
  assert.deepEqual([guest.player, guest.view.stats.gold.amount], ["zoë", 610]);
  await step(guest.perform("quest"), "applied");
  await step(game.receipts("zoë"));
});

onBoth("a seeded run of whatever players do", async ({ game, alice, bob, step }) => {
  let state = 17;
  const pick = (items) => items[(state = (state * 48_271) % 2_147_483_647) % items.length];
  const actions = ["quest", "daily", "boost", "chest", "dungeon", "raid", "crown"];
  const moves = [
    (ledger) => ledger.perform(pick(actions)),
    (ledger) => ledger.perform("buy", { args: { it: pick(["potion", "sword"]) } }),
    (ledger) => ledger[pick(["commit", "release"])](ledger.view.holds[0]?.id ?? "none"),
    (ledger) => game.perform(ledger.player, pick(actions)),
    (ledger) => game.transfer(ledger.player, pick(["alice", "bob"]), { gold: 20 }),
    () => game.advance(pick(["20s", "4m", "3h", "1d"])),
  ];
  for (let turn = 0; turn < 80; turn++) await step(pick(moves)(pick([alice, bob])));
  assert.ok(alice.view.version + bob.view.version > 40);
});
