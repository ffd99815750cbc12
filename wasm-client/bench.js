// Times `check` and `perform` with 100 commands pending. After `cargo xtask dist`:
//
//   TEST_SERVER=target/debug/statledger node wasm-client/bench.js

import { connect } from "statledger";
import { startServer } from "../web/testing/server.js";

// The demo's quest has a cost and two rewards, one of them scaled.
const action = "quest";
const server = await startServer("web/game/economy.toml");
await server.adjust("runner", { create: true, set: { energy: 1000 } });
const samples = { check: [], perform: [], view: [] };

for (let round = 0; round < 60; round++) {
  const ledger = await connect({ url: server.url, token: server.token("runner") });
  // Nothing is sent before this round yields, so all of them stay pending.
  for (let queued = 0; queued < 100; queued++) ledger.perform(action);
  if (ledger.view.pending < 100) throw new Error(`${action} cannot be performed 100 times`);
  for (const [name, times] of Object.entries(samples)) {
    const start = performance.now();
    void (name === "view" ? ledger.view : ledger[name](action));
    times.push(performance.now() - start);
  }
  ledger.close();
}
await server.stop();
for (const [name, times] of Object.entries(samples)) {
  console.log(`${name}: ${times.sort((a, b) => a - b)[times.length / 2].toFixed(3)} ms, median`);
}
