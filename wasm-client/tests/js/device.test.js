// Who a device plays as, and what becomes of its queue. In a browser.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import { launch, newProfile, serveFiles } from "../../../web/testing/browser.js";
import { eventually, startServer } from "../../../web/testing/server.js";
import { connectIn, inStore, perform, shows } from "./page.js";

const files = await serveFiles("wasm-client/dist");
const server = await startServer("wasm-client/tests/economy.toml", ["--cors-origin", files.url]);
const browser = await launch();
after(() => Promise.all([browser.close(), server.stop(), files.stop()]));

const enter = (page, token) => connectIn(page, { site: files.url, url: server.url, token });

/** A page that has connected once, with a switch for the way to the server. */
async function device(t, token) {
  const profile = await newProfile(t, browser);
  const page = await profile.newPage();
  const player = await enter(page, token);
  const cut = () => profile.route(`${server.url}/**`, (route) => route.abort());
  return { profile, page, player, cut, mend: () => profile.unrouteAll() };
}

const stored = (page, count) =>
  eventually(async () => assert.equal(await inStore(page, "commands", "count"), count));

/** Waits until `onResult` has heard these ids, each with its error's code and its action. */
function hearsDropped(page, expected) {
  const read = () => window.results.map((it) => [it.id, it.error?.code, it.command?.action]);
  return eventually(async () => assert.deepEqual(await page.evaluate(read), expected));
}

test("signOut drops the queue, closes every tab, and leaves nobody to fall back on", async (t) => {
  const token = server.token(randomUUID());
  const { profile, page, player, cut, mend } = await device(t, token);
  const other = await profile.newPage();
  await enter(other, token);
  await cut();
  const ids = await perform(page, "quest", "dig");
  await shows(other, { pending: 2 });
  assert.equal(await page.evaluate(() => window.ledger.signOut()), 2);
  await hearsDropped(page, [
    [ids[0], "signed_out", "quest"],
    [ids[1], "signed_out", "dig"],
  ]);
  await shows(other, { status: "unauthenticated", pending: 0 });
  const late = () => window.ledger.perform("dig").catch((error) => error.code);
  assert.equal(await other.evaluate(late), "signed_out");
  assert.deepEqual(await inStore(page, "values", "getAll"), []);

  await assert.rejects(enter(page, null), /Failed to fetch/);
  await mend();
  await enter(page, token);
  await shows(page, { pending: 0, status: "online" });
  assert.equal((await server.player(player)).version, 1);
});

test("a guest who signs out, even after closing, is followed by a new one", async (t) => {
  const { page, player } = await device(t);
  await inStore(page, "values", "put", server.token(`guest:${randomUUID()}`), [
    server.url,
    "former-guest",
  ]);
  await page.evaluate(() => window.ledger.close());
  assert.equal(await page.evaluate(() => window.ledger.signOut()), 0);
  assert.deepEqual(await inStore(page, "values", "getAll"), []);
  assert.notEqual(await enter(page), player);
});

test("after an account's sign-out, the guest who played before it is not back", async (t) => {
  const { page, player: guest } = await device(t);
  const kept = await page.evaluate(() => window.ledger.token());
  await enter(page, server.token(randomUUID()));
  await page.evaluate(() => window.ledger.signOut());
  assert.deepEqual(await inStore(page, "values", "getAll"), []);
  assert.notEqual(await enter(page), guest);
  const bring = async (options) => (await (await import("/index.js")).connect(options)).player;
  assert.equal(await page.evaluate(bring, { url: server.url, guest: kept }), guest);
});

test("only a server on another origin, with a network, may lack --cors-origin", async (t) => {
  const { profile, page, cut } = await device(t);
  const failure = (url) =>
    page.evaluate(async (url) => {
      const { connect } = await import("/index.js");
      return connect({ url, fetch: () => Promise.reject(new TypeError()) }).catch(String);
    }, url);
  await cut();
  assert.match(await failure(`${server.url}/other`), /--cors-origin/);
  assert.match(await failure("/"), /cannot reach [^ ]+$/);
  await profile.setOffline(true);
  assert.match(await failure(`${server.url}/other`), /cannot reach [^ ]+$/);
});

test("with the server in reach, a token function that fails connects as nobody", async (t) => {
  const { page, cut } = await device(t, server.token(randomUUID()));
  await assert.rejects(enter(page, null), /Failed to fetch/);
  await cut();
  await assert.rejects(enter(page, null), /Failed to fetch/);
});

test("a command from before a reload that the server drops reaches onResult", async (t) => {
  const { page, player } = await device(t);
  const id = randomUUID();
  const command = JSON.stringify({ id, action: "quest", quantity: 0 });
  const scope = JSON.stringify([server.url, player]);
  await inStore(page, "commands", "add", { format: 1, scope, id, command });
  await enter(page);
  await hearsDropped(page, [[id, "bad_request", "quest"]]);
  const [{ outcome, refusal }] = await page.evaluate(() => window.results);
  assert.deepEqual([outcome, refusal], ["refused", { code: "bad_request" }]);
});

test("the guest who follows an erased one hears what became of the queue", async (t) => {
  const { page, player, cut, mend } = await device(t);
  await cut();
  const [id] = await perform(page, "quest");
  await stored(page, 1);
  await page.goto("about:blank");
  await server.call("DELETE", `/admin/players/${player}`);
  await mend();
  await enter(page);
  await hearsDropped(page, [[id, "player_erased", "quest"]]);
  await stored(page, 0);
});

test("an erased player's click throws nothing, and does not bring them online", async (t) => {
  const { page, player } = await device(t, server.token(randomUUID()));
  await server.call("DELETE", `/admin/players/${player}`);
  await perform(page, "quest");
  await shows(page, { pending: 0 });
  assert.equal(await page.evaluate(() => window.ledger.view.status), "unauthenticated");
});

test("after the browser has closed the database, commands are still stored in order", async (t) => {
  const profile = await newProfile(t, browser);
  await profile.addInitScript(() => {
    const { transaction } = IDBDatabase.prototype;
    IDBDatabase.prototype.transaction = function (...args) {
      window.connection = this;
      return transaction.apply(this, args);
    };
  });
  const page = await profile.newPage();
  const player = await enter(page);
  await profile.route(`${server.url}/**`, (route) => route.abort());
  await page.evaluate(() => window.connection.close());
  const ids = await perform(page, "quest", "dig", "quest");
  await stored(page, 3);
  await shows(page, { durable: true });
  await page.goto("about:blank");
  await profile.unrouteAll();
  await enter(page);
  await shows(page, { energy: 25, pending: 0 });
  assert.deepEqual(
    (await server.receipts(player)).slice(1).map((it) => it.id),
    ids,
  );
});
