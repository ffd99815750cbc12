// Parcels, leaderboards and products in the package, against a test game and a real server.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { connect } from "statledger";
import { createGame } from "statledger/testing";
import { eventually, startServer } from "../../../web/testing/server.js";

const TOWN = "examples/town.toml";
const RULES = readFileSync(TOWN, "utf8");

/** A real server behind the methods of a test game. */
async function realGame(t) {
  const server = await startServer(TOWN, ["--dev-clock", "2026-01-05T12:00:00Z"]);
  t.after(() => server.stop());
  const post = (path, body) => server.call("POST", path, { id: randomUUID(), ...body });
  return {
    async connect(player) {
      const ledger = await connect({ url: server.url, token: server.token(player) });
      t.after(() => ledger.close());
      return ledger;
    },
    adjust: server.adjust,
    advance: (advance) => server.call("POST", "/admin/clock", { advance }),
    perform: (player, action, { args }) => post(`/players/${player}/actions`, { action, args }),
    sendParcel: (parcel) => post("/admin/parcels", { reason: "a test", ...parcel }),
    withdrawParcel: (id) => server.call("DELETE", `/admin/parcels/${id}`),
    order: (name, statement) => server.call("PUT", `/admin/orders/${name}`, statement),
  };
}

const gold = (ledger, amount) =>
  eventually(() => assert.equal(ledger.view.stats.gold.amount, amount));

/** Gives a function that waits until `onInbox` has told of so many parcels. */
function watch(ledger) {
  let latest;
  ledger.onInbox(({ parcels }) => (latest = parcels));
  return (count) => eventually(() => (assert.equal(latest?.length, count), latest));
}

for (const [where, start] of [
  ["a test game", () => createGame(RULES)],
  ["a server", realGame],
]) {
  test(`a gift, a sale, mail and a code arrive in ${where}`, async (t) => {
    const game = await start(t);
    const [alice, bob] = [await game.connect("alice"), await game.connect("bob")];
    const [inbox, { tag }] = [watch(bob), await bob.profile()];
    await inbox(0);
    await alice.setName("Alice");
    await game.adjust("alice", { add: { gold: 100, "item.potion": 2 } });
    await gold(alice, 100);

    const giving = alice.perform("give", { args: { friend: tag.toLowerCase(), gold: 60 } });
    assert.deepEqual([alice.view.stats.gold.held, alice.view.holds], [60, []]);
    const [gift] = await inbox(1);
    assert.deepEqual([gift.id, gift.from.name], [(await giving).receipt.parcel, "Alice"]);
    assert.deepEqual(await bob.profile(gift.from.tag), gift.from);
    assert.equal((await alice.sent()).parcels[0].to.tag, tag);
    assert.equal((await bob.accept(gift.id)).outcome, "applied");
    assert.equal(bob.view.stats.gold.amount, 60);
    await inbox(0);
    assert.equal((await bob.accept(gift.id)).refusal.code, "unknown_parcel");
    assert.equal((await bob.decline("nonsense")).refusal.code, "unknown_parcel");

    const list = (price) => alice.perform("list", { args: { it: "potion", n: 1, price } });
    await Promise.all([list(50), list(20)]);
    const { parcels } = await bob.market("item.potion");
    await bob.accept(parcels[0].id);
    await gold(alice, 59);
    await alice.release(parcels[1].id);
    assert.deepEqual(alice.view.families.item, { potion: 1 });

    const mail = await game.sendParcel({ all: true, message: "Hello" });
    assert.equal((await inbox(1))[0].message, "Hello");
    await game.withdrawParcel(mail.id);
    await inbox(0);
    const { codes } = await game.sendParcel({ codes: 2, contents: { gold: 5 } });
    await bob.redeem(codes[0]);
    assert.equal((await bob.redeem(codes[1])).refusal.code, "already_claimed");
    await gold(bob, 45);
  });

  test(`a week's winner gets the prize, and a product is sold once, in ${where}`, async (t) => {
    const game = await start(t);
    const [alice, bob] = [await game.connect("alice"), await game.connect("bob")];
    const [inbox, { tag }] = [watch(bob), await bob.profile()];
    await game.perform("alice", "report_match", { args: { won: 3 } });
    await game.perform("bob", "report_match", { args: { won: 7 } });
    await eventually(async () => {
      const { entries, me, players } = await alice.leaderboard("weekly", { tags: [tag] });
      assert.deepEqual(
        [entries, me?.rank, players],
        [[{ rank: 1, score: 7, tag, name: null }], 2, 2],
      );
    });
    await game.advance("7d");
    await bob.accept((await inbox(1))[0].id);
    assert.equal(bob.view.stats.gems.amount, 500);
    assert.equal((await bob.leaderboard("weekly", { round: "last" })).me.rank, 1);

    const products = () =>
      bob
        .offers()
        .filter((it) => it.product)
        .map((it) => it.check.code ?? it.action);
    assert.deepEqual(products(), ["gem_pack", "starter_pack"]);
    assert.equal(
      await bob.checkoutUrl("gem_pack"),
      `https://buy.stripe.com/test_123?client_reference_id=${tag}`,
    );
    await assert.rejects(bob.checkoutUrl("buy_lives"), { code: "bad_request" });
    assert.equal((await bob.perform("gem_pack")).refusal.code, "not_allowed");
    await game.order("o", { player: "bob", action: "starter_pack", amount: 99, currency: "usd" });
    await eventually(() => assert.deepEqual(products(), ["gem_pack", "limit_reached"]));
  });
}

test("without a network nothing is sent or accepted, and the inbox catches up afterwards", async () => {
  const game = await createGame(`offline = "8h"\n${RULES}`);
  const [alice, bob] = [await game.connect("alice"), await game.connect("bob")];
  const [inbox, { tag }] = [watch(alice), await bob.profile()];
  await inbox(0);
  await game.goOffline("alice");
  const { id } = await game.sendParcel({ player: "alice", contents: { gold: 1 } });
  for (const result of [
    alice.accept(id),
    alice.redeem("A"),
    alice.perform("send_life", { args: { friend: tag } }),
  ])
    assert.equal((await result).refusal.code, "needs_network");
  await game.goOnline("alice");
  await inbox(1);
  assert.throws(() => alice.offers("send_life"), /args.friend .* a player/);
});

test("a test game settles a batch, and grants an order that waits", async () => {
  const game = await createGame(RULES);
  const [alice] = [await game.connect("alice"), await game.connect("bob")];
  const settle = async (gold) => {
    const { results } = await game.batch([
      { player: "alice", action: "report_match", args: { won: 1 } },
      { player: "bob", add: { gold } },
    ]);
    return results.map(({ status }) => status);
  };
  assert.deepEqual(
    [await settle(-1), await settle(1)],
    [
      [409, 409],
      [200, 200],
    ],
  );
  const waiting = await game.order("o", {
    player: "alcie",
    action: "gem_pack",
    amount: 1,
    currency: "usd",
  });
  assert.equal(waiting.why, "unknown_player");
  await game.grantOrder("o", { player: "alice" });
  assert.deepEqual([alice.view.stats.gold.amount, alice.view.stats.gems.amount], [100, 500]);
});

test("onInbox reads again after the server has turned a read away", async (t) => {
  const server = await startServer(TOWN);
  t.after(() => server.stop());
  let isBusy = false;
  const ledger = await connect({
    url: server.url,
    token: server.token("alice"),
    fetch(url, init) {
      if (!isBusy || !url.includes("/parcels")) return fetch(url, init);
      isBusy = false;
      return Promise.resolve(Response.json({ code: "rate_limited", detail: "" }, { status: 429 }));
    },
  });
  t.after(() => ledger.close());
  const inbox = watch(ledger);
  const mail = () =>
    server.call("POST", "/admin/parcels", {
      id: randomUUID(),
      reason: "r",
      player: "alice",
      message: "Hello",
    });
  await mail();
  await inbox(1);
  isBusy = true;
  await mail();
  await inbox(2);
});
