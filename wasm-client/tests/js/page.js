// Drives the package in a page.

import assert from "node:assert/strict";
import { eventually } from "../../../web/testing/server.js";

/** Loads the page afresh and connects. With `token`, the game's backend hands out `window.token`. */
export async function connectIn(page, { token, site, url }) {
  await page.goto(`${site}/blank`);
  return page.evaluate(
    async ({ url, token }) => {
      const { connect } = await import("/index.js");
      window.token = token;
      const backend = () => window.token || Promise.reject(new TypeError("Failed to fetch"));
      window.ledger = await connect({ url, token: token === undefined ? undefined : backend });
      window.results = [];
      window.ledger.onResult((result) => window.results.push(result));
      return window.ledger.player;
    },
    { url, token },
  );
}

export const perform = (page, ...actions) =>
  page.evaluate((all) => all.map((action) => window.ledger.perform(action).id), actions);

/** Waits until the view has these values, which are stats' amounts or fields of the view. */
export function shows(page, expected) {
  return eventually(async () => {
    const view = await page.evaluate(() => window.ledger.view);
    const shown = Object.keys(expected).map((name) => [
      name,
      view.stats[name]?.amount ?? view[name],
    ]);
    assert.deepEqual(Object.fromEntries(shown), expected);
  });
}

/** Runs a request on an object store of the package's database, as another release would. */
export function inStore(page, store, method, ...args) {
  return page.evaluate(
    async ([store, method, args]) => {
      const done = (request) =>
        new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const database = await done(indexedDB.open("statledger"));
      const records = database.transaction(store, "readwrite").objectStore(store);
      const result = await done(records[method](...args));
      database.close();
      return result;
    },
    [store, method, args],
  );
}
