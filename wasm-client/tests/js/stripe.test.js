// Stripe's webhook, with events that Stripe's own library signs.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { startServer, WEBHOOK_SECRETS } from "../../../web/testing/server.js";
import { payment, sendEvent } from "../../../web/testing/stripe.js";

const server = await startServer("examples/town.toml");
after(() => server.stop());

let buyers = 0;
async function buyer(more) {
  const name = `pi_${buyers++}`;
  await server.call("PUT", `/admin/players/${name}`);
  const { tag } = await server.call("GET", `/players/${name}/profile`);
  return {
    name,
    events: payment(name, tag, more),
    gems: async () => (await server.player(name)).stats.gems.amount,
  };
}

function* permutations(items) {
  if (items.length === 0) yield [];
  for (const [at, first] of items.entries())
    for (const rest of permutations(items.toSpliced(at, 1))) yield [first, ...rest];
}

/** What is left of the 500 gems once these events have come. */
function gemsAfter(heard) {
  const refunds = heard.has("refundedMore") ? 300 : heard.has("refunded") ? 100 : 0;
  const disputes =
    (heard.has("disputed") && !heard.has("won") ? 1000 : 0) +
    (heard.has("disputedAgain") ? 500 : 0);
  return heard.has("paid") ? 500 - Math.min(refunds + disputes, 1000) / 2 : 0;
}

test("after each event, in every order and with repeats, the player has what was not returned", async () => {
  const orders = [
    ...permutations(["unpaid", "paid", "refunded", "refundedMore"]),
    ...permutations(["paid", "refundedMore", "disputed", "won", "disputedAgain"]),
  ];
  await Promise.all(
    orders.map(async (order) => {
      const [{ events, gems }, heard] = [await buyer(), new Set()];
      for (const event of [...order, ...order.slice(0, 2)]) {
        assert.equal(await sendEvent(server, events[event]), 200);
        assert.equal(await gems(), gemsAfter(heard.add(event)), `${order} at ${event}`);
      }
    }),
  );
});

test("a refund that fails gives back what it took", async () => {
  for (const order of permutations(["paid", "refundedMore", "refundFailed"])) {
    const { events, gems } = await buyer();
    for (const event of order) await sendEvent(server, events[event]);
    assert.equal(await gems(), 450, `${order}`);
  }
});

test("a forged, stale or altered event grants nothing, and either secret of a rotation works", async () => {
  const { events, gems } = await buyer();
  for (const options of [
    { secret: "whsec_forged" },
    { timestamp: Math.floor(Date.now() / 1000) - 400 },
    { scheme: "v0" },
    { edit: (body) => body.replace("1000", "1") },
  ])
    assert.equal(await sendEvent(server, events.paid, options), 400);
  assert.equal(await gems(), 0);
  assert.equal(await sendEvent(server, events.paid, { secret: WEBHOOK_SECRETS[1] }), 200);
  assert.equal(await gems(), 500);
});

test("a free session grants, another shop's is ignored, and one without a tag waits", async () => {
  const free = await buyer({
    payment_status: "no_payment_required",
    payment_intent: null,
    amount_total: 0,
  });
  const [foreign, lost] = [
    await buyer({ metadata: {} }),
    await buyer({ client_reference_id: null }),
  ];
  for (const { events } of [free, foreign, lost])
    assert.equal(await sendEvent(server, events.completed), 200);
  assert.deepEqual([await free.gems(), await foreign.gems(), await lost.gems()], [500, 0, 0]);
  const order = (name) => server.call("GET", `/admin/orders/${name}`);
  assert.equal((await order(`cs_${free.name}`)).status, "granted");
  await assert.rejects(order(foreign.name), /not_found/);
  assert.equal((await order(lost.name)).why, "unknown_player");

  await sendEvent(server, lost.events.refunded);
  await server.call("POST", `/admin/orders/${lost.name}/grant`, {
    reason: "They wrote in",
    player: lost.name,
  });
  await sendEvent(server, lost.events.completed);
  assert.equal(await lost.gems(), 450);
});

test("a tag reaches a guest who is linked since, and an erased buyer's order waits", async () => {
  const { player } = await (await fetch(`${server.url}/v1/guests`, { method: "POST" })).json();
  const headers = { authorization: `Bearer ${server.token(player)}` };
  const { tag } = await (
    await fetch(`${server.url}/v1/players/${player}/profile`, { headers })
  ).json();
  await server.call("POST", `/admin/players/${player}/link`, {
    id: crypto.randomUUID(),
    reason: "a test",
    account: "ada",
  });
  await sendEvent(server, payment("pi_linked", tag).paid);
  assert.equal((await server.player("ada")).stats.gems.amount, 500);
  await server.call("DELETE", "/admin/players/ada");
  for (const event of [payment("pi_linked", tag).disputed, payment("pi_erased", tag).paid])
    assert.equal(await sendEvent(server, event), 200);
  assert.equal((await server.call("GET", "/admin/orders/pi_erased")).status, "waiting");
});

test("the database keeps no name or address of a buyer", async () => {
  await sendEvent(server, (await buyer()).events.paid);
  const folder = dirname(server.database.slice("sqlite://".length));
  const stored = readdirSync(folder)
    .map((file) => readFileSync(join(folder, file), "latin1"))
    .join();
  assert.match(stored, /pi_/);
  assert.doesNotMatch(stored, /zebediah/i);
});
