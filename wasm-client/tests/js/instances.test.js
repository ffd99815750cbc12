// Instances in the package, against a test game and real servers.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { connect } from "statledger";
import { createGame } from "statledger/testing";
import { eventually, startServer } from "../../../web/testing/server.js";

const FORGE = "examples/forge.toml";
const RULES = readFileSync(FORGE, "utf8");

test("the view has each instance with its timers, and offers list them", async () => {
  const game = await createGame(RULES);
  const ledger = await game.connect("alice");
  await ledger.perform("forge", { args: { it: "sword" } });
  await game.adjust("alice", { make: { gear: { of: "axe", set: { level: 2 } } } });
  await eventually(() => assert.equal(ledger.view.instances.gear.length, 2));
  const [sword, axe] = ledger.view.instances.gear;
  assert.deepEqual(
    ledger.offers("upgrade").map(({ args, cost, meta }) => [args.g, cost.gold, meta.name]),
    [
      [sword.id, 50, "Sword"],
      [axe.id, 100, "Axe"],
    ],
  );
  assert.equal(ledger.offers("merge").length, 2);
  assert.equal(ledger.view.instances, ledger.view.instances);

  await ledger.perform("expedition", { args: { g: axe.id } });
  await ledger.perform("plant", { args: { c: "wheat" } });
  await game.advance("30s");
  const { instances, timers } = ledger.view;
  assert.deepEqual(
    instances.gear.map(({ busy }) => busy),
    [false, true],
  );
  assert.deepEqual([instances.field[0].timers, timers], [{ growing: { endsInMs: 90_000 } }, {}]);
  assert.equal(ledger.check("scrap", { args: { g: axe.id } }).code, "instance_busy");
  assert.equal(ledger.check("harvest", { args: { f: instances.field[0].id } }).readyInMs, 90_000);
  assert.deepEqual(ledger.view.holds[0].args, { g: axe.id });
  assert.deepEqual(ledger.economy.instances[0], { name: "gear", of: "item", meta: {} });
});

test("an instance that is made offline can be used at once, and keeps its id across a link", async (t) => {
  const server = await startServer(FORGE);
  t.after(() => server.stop());
  await server.call(
    "PUT",
    "/admin/economy",
    `offline = "8h"\n${RULES.replace("random(5, 9)", "7")}`,
  );
  let isOffline = false;
  const ledger = await connect({
    url: server.url,
    fetch: (url, init) =>
      isOffline && url.includes("/sync")
        ? Promise.reject(new TypeError("offline"))
        : fetch(url, init),
  });
  t.after(() => ledger.close());

  for (const [index, it] of ["sword", "axe"].entries()) {
    isOffline = true;
    const forged = ledger.perform("forge", { args: { it } });
    const { id } = ledger.view.instances.gear[index];
    const upgraded = ledger.perform("upgrade", { args: { g: id } });
    assert.equal(ledger.view.instances.gear[index].stats.level, 2);
    isOffline = false;
    if (index === 0) await ledger.link(server.token("alice"));
    assert.deepEqual((await forged).receipt.made, [{ id, instance: "gear", of: it }]);
    assert.equal((await upgraded).outcome, "applied");
  }
  const { instances } = await server.player("alice");
  assert.deepEqual(instances.gear, ledger.view.instances.gear);
});
