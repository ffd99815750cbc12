// Plays one player through a browser package, for packages.rs.
//
//   node package.js PACKAGE_FOLDER TOKEN NEWCOMER_TOKEN
//
// Each line of its input lists the servers that run, and the end of the input ends the game. It
// prints each command that a server judged, with its receipt.

import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { eventually } from "../../../../web/testing/server.js";

const [folder, token, newcomerToken] = process.argv.slice(2);
const { connect } = await import(pathToFileURL(join(folder, "dist/index.js")));
const pick = (among) => among[Math.floor(Math.random() * among.length)];

let servers;
let isOver = false;
const input = createInterface(process.stdin);
input.on("line", (line) => (servers = JSON.parse(line)));
input.on("close", () => (isOver = true));
await once(input, "line");

// A load balancer that goes on sending requests to servers that are not ready.
const url = servers[0];
const balanced = (to, init) => fetch(to.replace(url, pick(servers)), init);
const ledger = await connect({ url, token, fetch: balanced });

async function report(pending, path, body) {
  const { id, receipt } = await pending;
  if (receipt) console.log(JSON.stringify({ path, body: { id, ...body }, receipt }));
  return receipt;
}

async function play(action) {
  const started = await report(ledger.perform(action), "actions", { action });
  if (started?.hold) {
    const end = pick(["commit", "release"]);
    await report(ledger[end](started.hold), `holds/${started.hold}/${end}`, {});
  }
}

while (!isOver) {
  await Promise.all([play("quest"), play(pick(["buy", "gift", "relic", "raid"])), sleep(100)]);
}

// The view follows what others did to the player, on whichever server is left.
await eventually(async () => {
  const headers = { authorization: `Bearer ${token}` };
  const state = await (await balanced(`${url}/v1/players/${ledger.player}`, { headers })).json();
  const { version, stats, pending } = ledger.view;
  assert.deepEqual(
    [version, stats.gold.amount, pending],
    [state.version, state.stats.gold.amount, 0],
  );
});
ledger.close();

// Someone who comes after the upgrade has only the new server's rules to predict by.
const newcomer = await connect({ url, token: newcomerToken, fetch: balanced });
const bought = newcomer.perform("buy");
assert.deepEqual([newcomer.view.stats.gold.amount, newcomer.check("relic").short], [15, 11]);
assert.equal((await bought).outcome, "applied");
newcomer.close();
