// A guest who gets an account, or moves to another device, in Chromium.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { launch, newProfile, serveFiles } from "../../../web/testing/browser.js";
import { eventually, startServer } from "../../../web/testing/server.js";
import { connectIn, inStore, perform, shows } from "./page.js";

const files = await serveFiles("wasm-client/dist");
const server = await startServer("wasm-client/tests/economy.toml", ["--cors-origin", files.url]);
const browser = await launch();
after(() => Promise.all([browser.close(), server.stop(), files.stop()]));

const enter = (page, token) => connectIn(page, { site: files.url, url: server.url, token });
const link = (page, token) =>
  page.evaluate((token) => {
    window.token = token;
    return window.ledger.link(() => window.token).catch((error) => error.code);
  }, token);
const blockSyncs = (profile) => profile.route("**/sync", (route) => route.abort());
const kinds = async (player) => (await server.receipts(player)).map((it) => it.action ?? it.kind);

async function guest(t) {
  const profile = await newProfile(t, browser);
  const page = await profile.newPage();
  return { profile, page, id: await enter(page), account: randomUUID() };
}

test("a link keeps the queue, also across a reload, and a sign-out leaves nothing", async (t) => {
  const { profile, page, id, account } = await guest(t);
  await blockSyncs(profile);
  await perform(page, "quest");
  assert.equal((await link(page, server.token(account))).player, id);
  assert.equal(await page.evaluate(() => window.ledger.player), account);
  assert.equal((await link(page, server.token(account))).seq, 2);
  assert.equal(await link(page, server.token("another")), "already_linked");
  await perform(page, "dig");
  await eventually(async () => assert.equal(await inStore(page, "commands", "count"), 2));

  await page.goto("about:blank");
  await profile.unrouteAll();
  await enter(page, server.token(account));
  await shows(page, { pending: 0, version: 4 });
  assert.deepEqual(await kinds(account), ["create", "link", "quest", "dig"]);
  await page.evaluate(() => window.ledger.signOut());
  assert.equal(await inStore(page, "values", "count"), 0);
});

test("other tabs follow the link, and get new tokens from the tab that made it", async (t) => {
  const { profile, page, account } = await guest(t);
  const other = await profile.newPage();
  await enter(other);
  const first = server.token(account, 3);
  await link(page, first);
  await page.evaluate((token) => (window.token = token), server.token(account));
  const state = () => other.evaluate(() => [window.ledger.player, window.ledger.token()]);
  await eventually(async () => assert.equal((await state())[0], account));
  await eventually(async () => {
    await other.evaluate(() => window.ledger.history());
    assert.notEqual((await state())[1], first);
  });
  await page.close();
  await perform(other, "quest");
  await shows(other, { pending: 0, version: 3, status: "online" });
});

test("a queue follows a link that this device never heard of", async (t) => {
  const { profile, page, id, account } = await guest(t);
  await blockSyncs(profile);
  await perform(page, "quest");
  await eventually(async () => assert.equal(await inStore(page, "commands", "count"), 1));
  await page.goto("about:blank");
  await profile.unrouteAll();
  await enter(page, server.token("a-stranger"));
  assert.deepEqual(await kinds("a-stranger"), ["create"]);

  // A proxy's 200 is no sign that the guest is this account.
  const headers = { "access-control-allow-origin": "*" };
  await profile.route(`**/players/${id}`, (route) => route.fulfill({ body: "Welcome", headers }));
  await enter(page, server.token("a-stranger"));
  await shows(page, { pending: 0 });
  assert.deepEqual(await kinds("a-stranger"), ["create"]);
  await profile.unrouteAll();

  const body = { id: randomUUID(), reason: "a test", account };
  await server.call("POST", `/admin/players/${id}/link`, body);
  await enter(page, server.token(account));
  await shows(page, { pending: 0, version: 3 });
  assert.deepEqual(await kinds(id), ["create", "link", "quest"]);
});

test("a link waits for what was played offline, and survives a token that fails once", async (t) => {
  const own = await startServer("wasm-client/tests/economy.toml", ["--cors-origin", files.url]);
  t.after(() => own.stop());
  const rules = readFileSync("wasm-client/tests/economy.toml");
  await own.call("PUT", "/admin/economy", `offline = "8h"\n${rules}`);
  const profile = await newProfile(t, browser);
  const page = await profile.newPage();
  const id = await connectIn(page, { site: files.url, url: own.url });
  await blockSyncs(profile);
  await perform(page, "quest");
  assert.equal(await link(page, own.token("ann")), "unavailable");

  await profile.unrouteAll();
  await page.evaluate(async (token) => {
    let calls = 0;
    await window.ledger.link(() => (calls++ ? token : Promise.reject(new Error("not yet"))));
  }, own.token("ann"));
  const ran = (await own.receipts(id)).map((it) => it.action ?? it.kind);
  assert.deepEqual(ran, ["create", "quest", "link"]);
});

test("after account_in_use the guest plays on", async (t) => {
  const { page, id, account } = await guest(t);
  await server.call("PUT", `/admin/players/${account}`);
  await server.adjust(account, { add: { gold: 1 } });
  assert.equal(await link(page, server.token(account)), "account_in_use");
  await perform(page, "quest");
  await shows(page, { pending: 0, version: 2 });
  assert.equal(await enter(page), id);
});

test("a guest is brought to another device, and a bad token replaces nobody", async (t) => {
  const [here, there] = [await guest(t), await guest(t)];
  const token = await here.page.evaluate(() => window.ledger.token());
  const bring = (guest) =>
    there.page.evaluate(
      async (options) => {
        const { connect } = await import("/index.js");
        return connect(options).then(
          (ledger) => ledger.player,
          (error) => error.code,
        );
      },
      { url: server.url, guest },
    );
  assert.equal(await bring(`${token.slice(0, -5)}AAAAA`), "unauthenticated");
  assert.equal(await bring(server.token("alice")), "bad_request");
  assert.equal(await enter(there.page), there.id);
  assert.equal(await bring(token), here.id);
  assert.equal(await enter(there.page), here.id);
});

for (const [name, userAgent, asked] of [
  ["Chromium is asked", "Mozilla/5.0 (KHTML, like Gecko) Chrome/140.0", true],
  ["Firefox, which would prompt, is not asked", "Mozilla/5.0 Gecko/20100101 Firefox/140.0", false],
]) {
  test(`${name} to keep the storage`, async (t) => {
    const page = await (await newProfile(t, browser)).newPage();
    await page.addInitScript((userAgent) => {
      const storage = { persist: async () => (window.asked = true) };
      Object.defineProperties(navigator, {
        userAgent: { value: userAgent },
        storage: { value: storage },
      });
    }, userAgent);
    await enter(page);
    assert.equal(await page.evaluate(() => !!window.asked), asked);
  });
}
