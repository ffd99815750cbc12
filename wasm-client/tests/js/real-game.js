// The interface of `statledger/testing` on a real server, so that one script can play on both.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { connect, LedgerError } from "statledger";
import { ADMIN_KEY, eventually, startServer } from "../../../web/testing/server.js";
import { hideDevClock } from "./dev-clock.js";

/** The economy must have the value `age`, which shows whether a ledger has heard of the time. */
export async function createRealGame(t, economy, start) {
  const server = await startServer(economy, ["--dev-clock", start]);
  let now = Date.parse(start);
  // A device's clocks must keep pace with the dev clock, for a ledger that is offline above all.
  t.mock.method(performance, "now", () => now);
  t.mock.method(Date, "now", () => now);
  // Node has no `online` event, and a ledger on a clock that stands still would never retry.
  const network = new EventTarget();
  globalThis.addEventListener = network.addEventListener.bind(network);
  const [ledgers, offline, lines] = [[], new Set(), new Map()];
  t.after(async () => {
    ledgers.forEach((ledger) => ledger.close());
    delete globalThis.addEventListener;
    await server.stop();
  });
  // Tokens expire by real time.
  const token = (player) => server.token(player, ((new Date().getTime() - now) / 1000 + 3600) | 0);
  const path = (player) => `/players/${encodeURIComponent(player)}`;

  /** Waits until each ledger that is online shows the server's state. */
  const settle = () =>
    eventually(async () => {
      network.dispatchEvent(new Event("online"));
      for (const { player, view } of ledgers) {
        if (offline.has(player)) {
          assert.equal(view.status, "offline");
          continue;
        }
        const { version, economy, values } = await server.player(player);
        const { status, pending } = view;
        assert.deepEqual(
          [status, pending, view.version, view.economy, view.values.age],
          ["online", 0, version, economy, values.age],
        );
      }
    });

  async function call(method, route, body, headers) {
    await settle();
    const response = await fetch(`${server.url}/v1${route}`, {
      method,
      headers: {
        authorization: `Bearer ${ADMIN_KEY}`,
        "content-type": typeof body === "string" ? "application/toml" : "application/json",
        ...headers,
      },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const answer = await response.json();
    now = answer.now_ms ?? now;
    await settle();
    if (response.ok || answer.receipt) return answer;
    throw new LedgerError(answer.code, answer.detail);
  }

  async function command(route, { idempotencyKey, maxCost, ...fields } = {}) {
    const reason = route.startsWith("/admin") ? "testing" : undefined;
    const body = { reason, max_cost: maxCost, ...fields };
    const answer = await call("POST", route, body, {
      "idempotency-key": idempotencyKey ?? randomUUID(),
    });
    const receipt = answer.receipt ?? answer;
    const { id, outcome, refusal } = receipt;
    return { id, outcome, ...(refusal && { refusal }), receipt };
  }
  const endHold = (end) => (player, hold, options) =>
    command(`${path(player)}/holds/${hold}/${end}`, options);
  const adjustTotal = (route, adjustment) =>
    call("POST", `/admin/${route}/adjustments`, {
      id: randomUUID(),
      reason: "test",
      ...adjustment,
    });

  return {
    token,
    async connect(player) {
      lines.set(player, new AbortController());
      const ledger = await connect({
        url: server.url,
        token: player && token(player),
        fetch: (url, init) => cuttable(url, init, lines.get(player).signal),
      });
      ledgers.push(ledger);
      return ledger;
    },
    async goOffline(player) {
      await settle();
      offline.add(player);
      lines.get(player).abort();
      await settle();
    },
    goOnline(player) {
      offline.delete(player);
      lines.set(player, new AbortController());
      return settle();
    },
    async advance(by) {
      await call("POST", "/admin/clock", { advance: by });
      // The sweeper would do the same within a second.
      for (const player of offline) await server.player(player);
      return now;
    },
    publish: async (toml) => (await call("PUT", "/admin/economy", toml)).version,
    perform: (player, action, options) =>
      command(`${path(player)}/actions`, { action, create: true, ...options }),
    commit: endHold("commit"),
    release: endHold("release"),
    forfeit: endHold("forfeit"),
    adjust: (player, adjustment) =>
      command(`/admin${path(player)}/adjustments`, { create: true, ...adjustment }),
    transfer: (from, to, amounts) => command("/admin/transfers", { from, to, amounts }),
    reverse: (player, receipt, options) =>
      command(`/admin${path(player)}/reversals`, { receipt, ...options }),
    freeze: (player) => command(`/admin${path(player)}/freeze`),
    unfreeze: (player) => command(`/admin${path(player)}/unfreeze`),
    receipts: async (player) =>
      (await call("GET", `${path(player)}/receipts?limit=500`)).receipts.reverse(),
    pool: async (name) => (await call("GET", `/pools/${name}`)).remaining,
    counter: async (name, key = "") => (await call("GET", `/counters/${name}?key=${key}`)).value,
    adjustPool: async (name, change) => (await adjustTotal(`pools/${name}`, change)).remaining,
    adjustCounter: async (name, change) => (await adjustTotal(`counters/${name}`, change)).value,
  };
}

/** A request that fails once `line` is aborted, also in the middle of an event stream. */
function cuttable(url, init, line) {
  return hideDevClock()(url, { ...init, signal: AbortSignal.any([init.signal, line]) });
}
