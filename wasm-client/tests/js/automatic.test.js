// Automatic actions in the package, against a test game and a real server.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { connect } from "statledger";
import { createGame } from "statledger/testing";
import { eventually, startServer } from "../../../web/testing/server.js";

const COLONY = "examples/colony.toml";
const MONDAY = "2026-01-05T12:00:00Z";

test("a returning player is told what happened, and then what the dice did", async () => {
  const game = await createGame(readFileSync(COLONY, "utf8"), { now: MONDAY });
  const first = await game.connect("alice");
  await first.perform("assign", { args: { hunters: 3, tanners: 1 } });
  assert.deepEqual(first.view.periods, { season: { number: 12, endsInMs: 3_600_000 } });
  assert.deepEqual(first.check("tan"), { ok: false, code: "not_allowed", readyInMs: null });
  assert.deepEqual(
    first.offers().map(({ action }) => action),
    ["build_hut", "hurry"],
  );
  first.close();

  await game.advance("13h");
  const ledger = await game.connect("alice");
  await eventually(() => assert.equal(ledger.view.away.mayChange, false));
  const { forMs, ran, won, changes } = ledger.view.away;
  assert.deepEqual([forMs, ran.gather, ran.raiders], [13 * 3_600_000, 4320, 1]);
  assert.equal(changes.leather, won.raid ? 1000 : 2000);
  assert.equal((await ledger.history()).receipts[0].kind, "auto");

  await ledger.perform("assign", { args: { hunters: 0, tanners: 0 } });
  assert.deepEqual(ledger.view.away, { forMs: 0, ran: {}, won: {}, changes: {}, mayChange: false });
});

test("ticks show with no request, and only a run with dice asks the server", async (t) => {
  const server = await startServer(COLONY);
  t.after(() => server.stop());
  const tick = 'stats.wood = {}\nactions.chop = { auto.every = "1s", reward.wood = 1 }\n';
  await server.call("PUT", "/admin/economy", tick);
  const syncs = [];
  const ledger = await connect({
    url: server.url,
    token: server.token("alice"),
    fetch: (url, init) => (url.includes("/sync") && syncs.push(init.body), fetch(url, init)),
  });
  t.after(() => ledger.close());
  const seen = new Set();
  ledger.subscribe(({ stats }) => seen.add(stats.wood.amount));
  await eventually(() => assert.ok(seen.size >= 3));
  assert.deepEqual([syncs, ledger.view.version], [[], 1]);

  const luck = 'stats.gems = {}\nactions.luck = { auto.every = "1s", set.gems = "random(5, 1e9)" }';
  await server.call("PUT", "/admin/economy", tick + luck);
  await eventually(() => assert.ok(ledger.view.stats.gems?.amount > 5));
  assert.equal(syncs[0], '{"commands":[]}');
});
