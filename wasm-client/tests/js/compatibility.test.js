// What each release left in a browser must open in this one. `WRITE_FIXTURES=1` adds this
// version's storage to tests/fixtures.

import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { launch, newProfile, serveFiles } from "../../../web/testing/browser.js";
import { eventually, startServer } from "../../../web/testing/server.js";
import { inStore } from "./page.js";

const files = await serveFiles("wasm-client/dist");
const server = await startServer("wasm-client/tests/economy.toml", ["--cors-origin", files.url]);
const rules = ["economy", "formulas"].map((name) => readFileSync(`wasm-client/tests/${name}.toml`));
await server.call("PUT", "/admin/economy", `offline = "8h"\n${rules.join("\n")}`);
const browser = await launch();
after(() => Promise.all([browser.close(), server.stop(), files.stop()]));

async function enter(profile) {
  const page = await profile.newPage();
  await page.goto(`${files.url}/blank`);
  const player = await page.evaluate(async (url) => {
    window.ledger = await (await import("/index.js")).connect({ url });
    return window.ledger.player;
  }, server.url);
  return { page, player };
}

/** A guest with each kind of command queued. The addresses, which differ by run, are left open. */
async function leaveBehind(t) {
  const profile = await newProfile(t, browser);
  const { page, player } = await enter(profile);
  await profile.setOffline(true);
  const ids = await page.evaluate(() => {
    const [quest, hold] = [window.ledger.perform("quest"), window.ledger.perform("dungeon")];
    const bet = window.ledger.perform("bet", { args: { stake: 2 } });
    return [quest.id, hold.id, bet.id, window.ledger.forfeit(hold.id).id];
  });
  const text = await eventually(async () => {
    const storage = await profile.storageState({ indexedDB: true });
    const text = JSON.stringify({ player, ids, storage }, null, 2);
    assert.equal(text.split(ids.at(-1)).length, 4);
    return text;
  });
  await page.close();
  return text.replaceAll(files.url, "PAGE_URL").replaceAll(server.url, "SERVER_URL") + "\n";
}

/**
 * Runs in the page. Playwright's own `storageState` option closes its page without waiting for the
 * transaction to commit, which on a busy machine leaves the database empty.
 */
async function restore({ name, version, stores }) {
  const opening = indexedDB.open(name, version);
  opening.onupgradeneeded = () => {
    for (const { name, autoIncrement, indexes, records } of stores) {
      const store = opening.result.createObjectStore(name, { autoIncrement });
      for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
      for (const { key, value } of records) store.add(value, key);
    }
  };
  await new Promise((onsuccess, onerror) => Object.assign(opening, { onsuccess, onerror }));
  opening.result.close();
}

async function comeBack(t, text) {
  const left = JSON.parse(
    text.replaceAll("PAGE_URL", files.url).replaceAll("SERVER_URL", server.url),
  );
  const profile = await newProfile(t, browser);
  const earlier = await profile.newPage();
  await earlier.goto(`${files.url}/blank`);
  await earlier.evaluate(restore, left.storage.origins[0].indexedDB[0]);
  const { page, player } = await enter(profile);
  assert.equal(player, left.player);
  await page.waitForFunction(() => window.ledger.view.pending === 0);
  const receipts = (await server.receipts(player)).slice(1);
  assert.deepEqual(
    receipts.map(({ id, outcome }) => [id, outcome]),
    left.ids.map((id) => [id, "applied"]),
  );
}

test("a guest's queue is sent from a copy of the browser's storage", async (t) => {
  const text = await leaveBehind(t);
  if (process.env.WRITE_FIXTURES) {
    const { version } = JSON.parse(readFileSync("wasm-client/package.json"));
    writeFileSync(`tests/fixtures/${version}/browser.json`, text, { flag: "wx" });
  } else {
    await comeBack(t, text);
  }
});

test("rules that another release stored are read again, though their version is the same", async (t) => {
  const profile = await newProfile(t, browser);
  const { page, player } = await enter(profile);
  await page.evaluate(() => window.ledger.close());
  const stale = await server.call("GET", "/economy");
  stale.actions.quest.cost.energy = 1;
  const key = [JSON.stringify([server.url, player]), "economy"];
  await inStore(page, "values", "put", JSON.stringify(stale), key);
  const later = (await enter(profile)).page;
  const price = () => later.evaluate(() => window.ledger.price("quest"));
  await eventually(async () => assert.deepEqual(await price(), { energy: 25 }));
});

for (const release of readdirSync("tests/fixtures")) {
  test(`the guest and the queue that ${release} stored are taken up`, (t) =>
    comeBack(t, readFileSync(`tests/fixtures/${release}/browser.json`, "utf8")));
}
