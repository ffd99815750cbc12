// Prices that change, and rules that are too new for the package. In Node, against a real server.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { connect } from "statledger";
import { eventually, startServer } from "../../../web/testing/server.js";

const ECONOMY = "wasm-client/tests/economy.toml";
const server = await startServer(ECONOMY);
after(() => server.stop());

async function open(t, options = {}) {
  const ledger = await connect({ url: server.url, token: server.token(randomUUID()), ...options });
  t.after(() => ledger.close());
  return ledger;
}

async function ownServer(t, options) {
  const own = await startServer(ECONOMY, [], options);
  t.after(() => own.stop());
  return own;
}

const priceQuest = (own, energy) =>
  own.call(
    "PUT",
    "/admin/economy",
    readFileSync(ECONOMY, "utf8").replace("energy = 25", `energy = ${energy}`),
  );

/** The quest's price as a button that is drawn by a listener would show it. */
function button(ledger) {
  const shown = {};
  ledger.subscribe(({ economy }) =>
    Object.assign(shown, { economy, price: ledger.price("quest") }),
  );
  return shown;
}

/** A `fetch` that passes every object in the server's answers, streams included, through `edit`. */
function rewriting(edit) {
  const revive = (_, value) => (value?.constructor === Object && edit(value), value);
  const rewrite = (json) => JSON.stringify(JSON.parse(json, revive));
  return async (url, init) => {
    const response = await fetch(url, init);
    const { status } = response;
    if (!url.endsWith("/events")) return new Response(rewrite(await response.text()), { status });
    let rest = "";
    const lines = new TransformStream({
      transform(text, stream) {
        const whole = (rest + text).split("\n");
        rest = whole.pop();
        for (const line of whole)
          stream.enqueue(`${line.replace(/(?<=^data: ).*/, (json) => rewrite(json))}\n`);
      },
    });
    const text = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(lines);
    return new Response(text.pipeThrough(new TextEncoderStream()), { status });
  };
}

test("with no countdown running, listeners hear of a new price", async (t) => {
  const own = await ownServer(t);
  const shown = button(await open(t, { url: own.url }));
  await priceQuest(own, 70);
  await eventually(() => assert.deepEqual(shown, { economy: 2, price: { energy: 70 } }));
});

test("maxCost refuses a higher price, and admits a rise that stays under it", async (t) => {
  const own = await ownServer(t);
  const ledger = await open(t, {
    url: own.url,
    fetch: (url, init) => (url.endsWith("/events") ? new Promise(() => {}) : fetch(url, init)),
  });
  for (const maxCost of [{ energy: 24 }, {}]) {
    const { refusal, receipt } = await ledger.perform("quest", { maxCost });
    assert.deepEqual([refusal?.code, receipt], ["price_changed", undefined]);
    assert.equal(ledger.check("quest", { maxCost }).code, "price_changed");
  }
  await priceQuest(own, 30);
  assert.equal((await ledger.perform("quest", { maxCost: { energy: 30 } })).outcome, "applied");
  assert.equal(ledger.view.stats.energy.amount, 45);
  for (const maxCost of [25, [25], new Map(), { energy: -1 }, { energy: 1.5 }, { energy: "25" }])
    await assert.rejects(ledger.perform("quest", { maxCost }), { message: /^maxCost/ });
});

test("an action that does not exist has no price, and a free one has an empty price", async (t) => {
  const ledger = await open(t);
  assert.deepEqual([ledger.price("nope"), ledger.price("dig")], [null, {}]);
});

test("another database's rules under the same version replace those that are held", async (t) => {
  const lost = await ownServer(t);
  await priceQuest(lost, 5);
  const restored = await ownServer(t);
  await priceQuest(restored, 40);
  let url = lost.url;
  const ledger = await open(t, {
    url,
    fetch: (target, init) => fetch(target.replace(lost.url, url), init),
  });
  const shown = button(ledger);
  url = restored.url;
  await lost.stop();
  await eventually(() => assert.deepEqual(shown.price, { energy: 40 }));
  assert.equal((await ledger.perform("quest")).outcome, "applied");
});

for (const [form, garble] of [
  ["cannot be parsed", (it) => Object.assign(it, it.calendar ? { actions: 0.5 } : { state: [] })],
  ["parse but mean something else", (it) => it.calendar && (it.actions = {})],
]) {
  test(`under rules of a higher level that ${form}, the server alone judges`, async (t) => {
    const sent = [];
    const later = rewriting((object) => {
      if (object.calendar) object.level = 1000;
      if (object.calendar ?? object.state) garble(object);
    });
    const ledger = await open(t, {
      fetch(url, init) {
        if (init.body) sent.push(...JSON.parse(init.body).commands);
        return later(url, init);
      },
    });
    assert.deepEqual([ledger.check("chest"), ledger.price("quest")], [{ ok: true }, null]);
    const pending = ledger.perform("dungeon");
    const { stats, predicted } = ledger.view;
    assert.deepEqual([stats.energy.amount, ledger.view.pending, predicted], [75, 1, false]);
    assert.equal((await pending).outcome, "applied");
    assert.deepEqual([ledger.view.stats.energy.held, ledger.view.holds[0].id], [10, pending.id]);
    assert.equal("max_cost" in sent[0], false);

    const refused = [await ledger.perform("chest"), await ledger.perform("quest", { maxCost: {} })];
    assert.deepEqual(
      refused.map(({ receipt }) => receipt.refusal.code),
      ["insufficient", "price_changed"],
    );
    await ledger.commit(pending.id);
    const { nextInMs } = ledger.view.stats.energy;
    await eventually(() => assert.ok(ledger.view.stats.energy.nextInMs < nextInMs));
    await server.adjust(ledger.player, { add: { gold: 7 } });
    await eventually(() => assert.equal(ledger.view.stats.gold.amount, 37));
  });
}

test("prediction stops when rules of a higher level are published, and resumes after them", async (t) => {
  const own = await ownServer(t);
  const fetch = rewriting((it) => it.calendar && it.version === 2 && (it.level = 1000));
  const shown = button(await open(t, { url: own.url, fetch }));
  await priceQuest(own, 70);
  await eventually(() => assert.deepEqual(shown, { economy: 2, price: null }));
  await priceQuest(own, 3);
  await eventually(() => assert.deepEqual(shown, { economy: 3, price: { energy: 3 } }));
});

test("a refusal code, a kind and a cause that the package does not know pass through", async (t) => {
  const ledger = await open(t, {
    fetch: rewriting((object) => {
      if (object.code) object.code = "new_code";
      if (object.kind) object.kind = "new_kind";
      if (object.cause) object.cause = "new_cause";
    }),
  });
  const [{ receipt }, { refusal }] = await Promise.all([1, 2].map(() => ledger.perform("crown")));
  assert.deepEqual(
    [receipt.kind, receipt.changes[0].cause, refusal.code],
    ["new_kind", "new_cause", "new_code"],
  );
});
