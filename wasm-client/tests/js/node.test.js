// The public API, in Node, against a real server.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { connect, LedgerError } from "statledger";
import { eventually, startServer } from "../../../web/testing/server.js";

const ECONOMY = "wasm-client/tests/economy.toml";
const server = await startServer(ECONOMY);
after(() => server.stop());

async function open(t, options = {}) {
  const ledger = await connect({ url: server.url, token: server.token(randomUUID()), ...options });
  t.after(() => ledger.close());
  return ledger;
}

async function ownServer(t, ...flags) {
  const own = await startServer(ECONOMY, flags);
  t.after(() => own.stop());
  return own;
}

test("a guest spends at once, and the receipt follows", async (t) => {
  const ledger = await open(t, { token: undefined });
  assert.match(ledger.player, /^guest:/);
  const pending = ledger.perform("quest", { quantity: 2 });
  const { stats, ...rest } = ledger.view;
  assert.deepEqual([stats.energy.amount, stats.gold.amount], [25, 20]);
  assert.deepEqual([rest.pending, rest.status, rest.durable], [1, "online", false]);

  const { id, outcome, receipt } = await pending;
  assert.deepEqual([id, outcome, receipt.quantity], [pending.id, "applied", 2]);
  assert.deepEqual(receipt, (await server.receipts(ledger.player)).at(-1));
  assert.equal(ledger.view.pending, 0);
});

test("three fast spends never show the bar rising, and a fourth is refused locally", async (t) => {
  const ledger = await open(t);
  const seen = [];
  ledger.subscribe(
    ({ stats }) => seen.at(-1) !== stats.energy.amount && seen.push(stats.energy.amount),
  );
  const results = await Promise.all([1, 2, 3, 4].map(() => ledger.perform("quest")));
  assert.deepEqual(seen, [75, 50, 25, 0]);
  assert.deepEqual([results[3].refusal.code, "receipt" in results[3]], ["insufficient", false]);
  const { readyInMs, ...check } = ledger.check("quest");
  assert.deepEqual(check, { ok: false, code: "insufficient", stat: "energy", short: 25 });
  assert.equal(Math.ceil(readyInMs / 300_000), 25);
});

test("the last item of a pool goes to one player, and the other's view rolls back", async (t) => {
  const [first, second] = [await open(t), await open(t)];
  assert.equal(await first.pool("crowns"), 1);
  await first.perform("crown");
  const pending = second.perform("crown");
  assert.equal(second.view.stats.energy.amount, 74);
  const { refusal, receipt } = await pending;
  assert.deepEqual([refusal.code, receipt.outcome], ["sold_out", "refused"]);
  assert.equal(second.view.stats.energy.amount, 75);
});

test("holds are committed, released and forfeited by the id that started them", async (t) => {
  const ledger = await open(t);
  const holds = [1, 2, 3].map(() => ledger.perform("dungeon").id);
  assert.deepEqual(
    ledger.view.holds.map((hold) => hold.id),
    holds,
  );
  const results = await Promise.all([
    ledger.commit(holds[0]),
    ledger.release(holds[1]),
    ledger.forfeit(holds[2]),
  ]);
  assert.deepEqual(
    results.map((result) => result.receipt.kind),
    ["commit", "release", "forfeit"],
  );
  const { energy, gold } = ledger.view.stats;
  assert.deepEqual([energy.amount, energy.held, gold.amount], [55, 0, 30]);
});

test("history pages back, and counters count by key, for a player id that needs escaping", async (t) => {
  const ledger = await open(t, { token: server.token("auth0|zoë/42?#") });
  await Promise.all([ledger.perform("dig"), ledger.perform("dig")]);
  const first = await ledger.history({ limit: 2 });
  const second = await ledger.history({ before: first.next });
  assert.deepEqual(
    [first, second].map((page) => page.receipts.map((it) => it.seq)),
    [[3, 2], [1]],
  );
  assert.equal(second.next, null);

  await ledger.count("views", "a b&c");
  await eventually(async () => assert.equal(await ledger.counter("views", "a b&c"), 1));
  assert.equal(await ledger.counter("views"), 0);
  await assert.rejects(ledger.pool("typo"), { name: "LedgerError", code: "not_found" });
});

test("a grant, a new economy and the dev clock show up unasked", async (t) => {
  const own = await ownServer(t, "--dev-clock", "2026-01-05T12:00:00Z");
  const ledger = await open(t, { url: own.url });
  await own.adjust(ledger.player, { set: { energy: 7 } });
  await eventually(() => assert.equal(ledger.view.stats.energy.amount, 7));
  await own.call("POST", "/admin/clock", { advance: "1h" });
  await eventually(() => assert.equal(ledger.view.stats.energy.amount, 19));

  const cheaper = readFileSync(ECONOMY, "utf8").replace("energy = 25", "energy = 3");
  await own.call("PUT", "/admin/economy", `${cheaper}\n[stats.gems]\ninitial = 4\n`);
  await eventually(() => assert.deepEqual(ledger.price("quest"), { energy: 3 }));
  assert.equal(ledger.view.stats.gems.amount, 4);
});

test("under a dev clock the ledger's time is the server's, whatever the device's does", async (t) => {
  const own = await ownServer(t, "--dev-clock", "2026-01-05T12:00:00Z");
  const ledger = await open(t, { url: own.url });
  await ledger.perform("quest");
  const later = performance.now() + 60_000;
  const steady = t.mock.method(performance, "now", () => later);
  assert.equal(ledger.view.stats.energy.nextInMs, 300_000);
  steady.mock.restore();
  await own.call("POST", "/admin/clock", { advance: "1s" });
  await eventually(() => assert.equal(ledger.view.stats.energy.nextInMs, 299_000));
});

test("whatever a proxy answers in the server's place is `unavailable`, and costs no guest", async (t) => {
  let page;
  const ledger = await open(t, {
    token: undefined,
    fetch: async (url, init) => page?.(url) ?? fetch(url, init),
  });
  const guest = ledger.token();
  for (const [status, body] of [
    [403, "<h1>Forbidden</h1>"],
    [401, '{"code":"unauthenticated"}'],
    [200, '{"ok":true}'],
    [200, ""],
  ]) {
    page = () => new Response(body, { status });
    for (const call of [
      ledger.history,
      () => ledger.pool("crowns"),
      () => ledger.link(server.token("x")),
    ])
      await assert.rejects(call(), { code: "unavailable" });
  }
  page = (url) => new Response("{}", { status: url.endsWith("/renew") ? 200 : 401 });
  await assert.rejects(ledger.history(), { code: "unavailable" });
  assert.equal(ledger.token(), guest);

  page = () => new Response("<h1>Forbidden</h1>", { status: 403 });
  const pending = ledger.perform("dig");
  await eventually(() => assert.equal(ledger.view.status, "offline"));
  page = undefined;
  assert.equal((await pending).outcome, "applied");
});

test("a backlog gets through the rate limit, in order", async (t) => {
  const own = await ownServer(t, "--rate-limit", "50");
  const ledger = await open(t, { url: own.url });
  const ids = Array.from({ length: 300 }, () => ledger.perform("dig").id);
  await eventually(() => assert.equal(ledger.view.pending, 0));
  assert.equal((await own.player(ledger.player)).stats.gold.amount, 300);
  assert.deepEqual(
    (await own.receipts(ledger.player)).slice(1).map((it) => it.id),
    ids,
  );
});

test("a lost reply is asked for again, and the command counts once", async (t) => {
  const bodies = [];
  const ledger = await open(t, {
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (url.endsWith("/sync") && bodies.push(init.body) === 1) throw new TypeError("lost");
      return response;
    },
  });
  assert.equal((await ledger.perform("quest")).outcome, "applied");
  assert.deepEqual(bodies, [bodies[0], bodies[0]]);
  assert.equal((await server.player(ledger.player)).stats.energy.amount, 50);
});

test("connecting takes one round trip", async (t) => {
  // No reply is let through until all that a view needs has been asked for.
  const asked = new Set();
  const ledger = await open(t, {
    token: server.token("carol"),
    async fetch(url, init) {
      asked.add(url.split("/").at(-1));
      await eventually(() => assert.ok(asked.has("economy") && asked.has("carol")));
      return fetch(url, init);
    },
  });
  assert.equal(ledger.view.stats.energy.amount, 75);
});

test("where streams do not get through, the view is kept fresh by reading", async (t) => {
  const blocked = new Response(null, { status: 502 });
  const ledger = await open(t, {
    fetch: async (url, init) => (url.endsWith("/events") ? blocked : fetch(url, init)),
  });
  await server.adjust(ledger.player, { add: { gold: 9 } });
  await eventually(() => assert.equal(ledger.view.stats.gold.amount, 9));
});

test("another player's token is never used for this player's commands", async (t) => {
  const player = randomUUID();
  let [token, expired] = [server.token(player), false];
  const used = new Set();
  const ledger = await open(t, {
    token: () => token,
    fetch(url, init) {
      used.add(init.headers.authorization);
      const headers = { ...init.headers, authorization: `Bearer ${server.token(player, -600)}` };
      return fetch(url, expired ? { ...init, headers } : init);
    },
  });
  [token, expired] = [server.token("mallory"), true];
  const pending = ledger.perform("dig");
  await eventually(() => assert.equal(ledger.view.status, "unauthenticated"));
  assert.equal(used.size, 1);
  expired = false;
  assert.equal((await pending).outcome, "applied");
});

test("a token function that keeps failing is called ever less often, until the close", async (t) => {
  const player = randomUUID();
  let [calls, expired] = [0, false];
  const ledger = await open(t, {
    token: () => (calls++ ? Promise.reject(new Error("down")) : server.token(player)),
    fetch: (url, init) => fetch(url, expired ? { ...init, headers: {} } : init),
  });
  const { setTimeout } = globalThis;
  const [pauses, cleared] = [[], t.mock.method(globalThis, "clearTimeout")];
  // The pauses between calls are the only timers of these lengths.
  t.mock.method(globalThis, "setTimeout", (run, ms) => {
    const isPause = ms === 300 * 2 ** pauses.length;
    const timer = setTimeout(run, isPause && pauses.length < 4 ? 0 : ms);
    if (isPause) pauses.push(timer);
    return timer;
  });
  expired = true;
  await assert.rejects(ledger.history(), { code: "unauthenticated" });
  await eventually(() => assert.equal(pauses.length, 5));
  await assert.rejects(ledger.history(), { code: "unauthenticated" });
  assert.equal(calls, 6);
  ledger.close();
  await eventually(() => assert.ok(cleared.mock.calls.some((it) => it.arguments[0] === pauses[4])));
  assert.equal(calls, 6);
});

test("an erased player's commands are dropped with the code", async (t) => {
  const ledger = await open(t);
  await server.call("DELETE", `/admin/players/${ledger.player}`);
  await assert.rejects(ledger.perform("dig"), { name: "LedgerError", code: "player_erased" });
  const { pending, erased, stats } = ledger.view;
  assert.deepEqual([pending, erased, stats.energy.amount], [0, true, 0]);
  assert.deepEqual([ledger.check("dig").code, ledger.offers()], ["player_erased", []]);
});

test("close rejects what waits and what follows, and leaves the view readable", async (t) => {
  const ledger = await open(t);
  const waiting = ledger.perform("quest");
  ledger.perform("dig");
  ledger.close();
  for (const promise of [waiting, ledger.perform("dig"), ledger.history()]) {
    await assert.rejects(
      promise,
      (error) => error instanceof LedgerError && error.code === "closed",
    );
  }
  assert.equal(ledger.view.pending, 2);
});

test("a listener may perform, throw or leave without disturbing the others", async (t) => {
  const ledger = await open(t);
  const reported = t.mock.method(console, "error", () => {});
  const seen = [];
  const leave = ledger.subscribe(({ stats }) => {
    if (stats.gold.amount !== 1) return;
    leave();
    ledger.perform("dig");
    throw new Error("a bug in the game");
  });
  ledger.subscribe(({ stats }) => seen.push(stats.gold.amount));
  await ledger.perform("dig");
  assert.deepEqual(seen.slice(0, 3), [0, 1, 2]);
  assert.equal(reported.mock.callCount(), 1);
});

test("bad input gets an error that names the cause", async (t) => {
  const ledger = await open(t);
  for (const quantity of [0, -1, 1.5, NaN, "2", 2 ** 53]) {
    await assert.rejects(ledger.perform("quest", { quantity }), {
      code: "bad_request",
      message: /quantity/,
    });
  }
  await assert.rejects(ledger.perform("quest", 2), { message: /options must be/ });
  await assert.rejects(ledger.commit(Promise.resolve()), { message: /hold must be a string/ });
  await assert.rejects(ledger.perform("\ud800"), { code: "bad_request" });
  assert.deepEqual(ledger.check("typo"), { ok: false, code: "unknown_action", readyInMs: null });
  assert.equal(ledger.view.pending, 0);

  await assert.rejects(connect({ url: "localhost:8080" }), { message: /url must be/ });
  await assert.rejects(open(t, { token: "an-api-key" }), { message: /must be a JWT/ });
  await assert.rejects(open(t, { token: server.token("bob", -600) }), { code: "unauthenticated" });
  const fetch = () => Promise.reject(new TypeError("offline"));
  await assert.rejects(open(t, { fetch }), { code: "unavailable", message: /cannot reach/ });
});

test("offline, countdowns that wait for a queued spend are null", async (t) => {
  const ledger = await open(t, {
    fetch: (url, init) =>
      url.endsWith("/sync") ? Promise.reject(new TypeError()) : fetch(url, init),
  });
  ledger.perform("quest", { quantity: 3 });
  await eventually(() => assert.equal(ledger.view.status, "offline"));
  assert.deepEqual(
    [ledger.view.stats.energy.nextInMs, ledger.check("quest").readyInMs],
    [null, null],
  );
});
