// Times `check` and `perform` with 100 commands pending, a shop of 1,000 members, and a return to the
// colony. It fails if a median is over its limit in docs/performance.md. `cargo xtask bench -- browser` runs it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { connect } from "statledger";
import { eventually, startServer } from "../web/testing/server.js";
import { initSync, Machine } from "./build/machine.js";

const GAMES = [
  // The demo's quest has a cost and two rewards, one of them scaled.
  { economy: "web/game/economy.toml", action: "quest", set: { energy: 1000 } },
  // Each field has a higher price, changes a rate, and is rehearsed on a copy of the player.
  {
    economy: "tests/economies/village.toml",
    action: "plough",
    set: { barns: 100_000, wood: 20_000_000, farmers: 2, lumberjacks: 2 },
  },
];
const ROUNDS = 60;
const LIMITS_MS = {
  check: 1,
  perform: 1,
  "view with nothing pending": 0.2,
  offers: 5,
  "offers that read total(item)": 5,
  "first view after 12 hours in the colony": 50,
  "later views": 0.2,
};

const rows = [];
for (const { economy, action, set } of GAMES) {
  const server = await startServer(economy);
  for (const [stat, amount] of Object.entries(set))
    await server.adjust("runner", { create: true, set: { [stat]: amount } });
  for (const status of ["online", "offline"]) {
    const samples = { check: [], perform: [], view: [] };
    for (let round = 0; round < ROUNDS; round++) {
      const ledger = await open(server, status, action);
      // Nothing is sent before this round yields, so all of them stay pending.
      for (let queued = ledger.view.pending; queued < 100; queued++) ledger.perform(action);
      if (ledger.view.pending < 100) throw new Error(`${action} cannot be performed 100 times`);
      for (const [name, times] of Object.entries(samples)) {
        const start = performance.now();
        void (name === "view" ? ledger.view : ledger[name](action));
        times.push(performance.now() - start);
      }
      ledger.close();
    }
    for (const [call, times] of Object.entries(samples)) {
      rows.push({ economy, status, call, ...summary(call, times) });
    }
  }
  await server.stop();
}
const shopRows = [...(await shop()), ...(await colony())];
console.table(rows);
console.table(shopRows);
if ([...rows, ...shopRows].some((row) => row.met === false)) process.exitCode = 1;

/** 10,000 kinds in all, of which the player owns 500 and the shop lists 1,000. */
async function shop() {
  const server = await startServer("examples/collector.toml");
  const members = (count) =>
    Array.from({ length: count }, (_, n) => `n${n} = { price = ${n}, meta = { name = "N ${n}" } }`);
  const buy = 'args = { it = "item" }\ncost = { gold = "$it.price" }\nreward = { "item.$it" = 1 }';
  const rules = [
    ...["[stats.gold]", "initial = 500", "[actions.buy]", buy],
    ...["[actions.buy_if_room]", buy, 'when = "total(item) < 600"'],
    ...["[families.item.members]", ...members(1000), "[families.relic.members]", ...members(9000)],
  ];
  await server.call("PUT", "/admin/economy", rules.join("\n"));
  const owned = Array.from({ length: 500 }, (_, n) => [`item.n${2 * n}`, 1]);
  await server.adjust("runner", { create: true, add: Object.fromEntries(owned) });
  const ledger = await open(server, "online");
  assert.equal(ledger.offers("buy").length, 1000);
  const calls = {
    offers: () => ledger.offers("buy"),
    "offers that read total(item)": () => ledger.offers("buy_if_room"),
    "view with nothing pending": () => ledger.view,
  };
  const rows = Object.entries(calls).map(([call, run]) => {
    const times = Array.from({ length: ROUNDS }, () => {
      const start = performance.now();
      run();
      return performance.now() - start;
    });
    return { call, ...summary(call, times) };
  });
  ledger.close();
  await server.stop();
  return rows;
}

/** The state machine alone, as it starts from what a page stored 12 hours ago. */
async function colony() {
  const server = await startServer("examples/colony.toml");
  const rules = await server.call("GET", "/economy");
  const assign = { id: crypto.randomUUID(), action: "assign", args: { hunters: 2, tanners: 1 } };
  await server.call("POST", "/players/runner/actions", { ...assign, create: true });
  const { state, ...view } = await server.call("GET", "/players/runner");
  await server.stop();
  initSync({ module: readFileSync("wasm-client/build/machine_bg.wasm") });
  const kept = { offset_ms: 0, player: JSON.stringify(state), view: JSON.stringify(view) };
  const start = { economy: JSON.stringify(rules), state: JSON.stringify(kept), commands: [] };
  const samples = { "first view after 12 hours in the colony": [], "later views": [] };
  for (let round = 0; round < ROUNDS; round++) {
    const machine = new Machine(0, view.now_ms + 12 * 3_600_000, 1n);
    const calls = [() => machine.handle(JSON.stringify({ start })), () => machine.view()];
    Object.values(samples).forEach((times, index) => {
      const begun = performance.now();
      calls[index]();
      times.push(performance.now() - begun);
    });
    assert.equal(JSON.parse(machine.view()).away.ran.gather, 4320);
  }
  return Object.entries(samples).map(([call, times]) => ({ call, ...summary(call, times) }));
}

function summary(call, times) {
  const ms = (rank) => Number(times.toSorted((a, b) => a - b)[rank].toFixed(3));
  const [median, limit] = [ms(ROUNDS / 2), LIMITS_MS[call]];
  const verdict = limit && { "limit ms": limit, met: median <= limit };
  return { "least ms": ms(0), "median ms": median, ...verdict };
}

/** Offline costs more, since a second prediction finds the countdowns that cannot run. */
async function open(server, status, action) {
  let reachable = true;
  const ledger = await connect({
    url: server.url,
    token: server.token("runner"),
    fetch: (url, init) => (reachable ? fetch(url, init) : Promise.reject(new TypeError("offline"))),
  });
  if (status === "offline") {
    reachable = false;
    ledger.perform(action);
    await eventually(() => assert.equal(ledger.view.status, "offline"));
  }
  return ledger;
}
