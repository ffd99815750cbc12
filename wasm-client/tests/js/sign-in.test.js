// A `token` function that fails, and a device that several people use. In a browser.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, describe, test } from "node:test";
import { launch, newProfile, serveFiles } from "../../../web/testing/browser.js";
import { eventually, startServer } from "../../../web/testing/server.js";
import { connectIn, inStore, perform, shows } from "./page.js";

const files = await serveFiles("wasm-client/dist");
const server = await startServer("wasm-client/tests/economy.toml", ["--cors-origin", files.url]);
const browser = await launch();
after(() => Promise.all([browser.close(), server.stop(), files.stop()]));

const enter = (page, token) => connectIn(page, { site: files.url, url: server.url, token });
const give = (page, token) => page.evaluate((token) => (window.token = token), token);
const ran = async (player) => (await server.receipts(player)).slice(1).map((it) => it.id);
const stored = (page, count) =>
  eventually(async () => assert.equal(await inStore(page, "commands", "count"), count));
const dropped = () => window.results.map((it) => [it.id, it.error?.code]);

/** A player who has signed in, lost the network, and then made the command `theirs`. */
async function leftOffline(t) {
  const profile = await newProfile(t, browser);
  const page = await profile.newPage();
  const token = server.token(randomUUID());
  const player = await enter(page, token);
  const cut = () => profile.route(`${server.url}/**`, (route) => route.abort());
  await cut();
  const [theirs] = await perform(page, "dig");
  await stored(page, 1);
  return { profile, page, player, token, theirs, cut, mend: () => profile.unrouteAll() };
}

/** The same after a reload without a token, and the command `anyones`. */
async function playedWithoutToken(t) {
  const device = await leftOffline(t);
  assert.equal(await enter(device.page, null), device.player);
  const [anyones] = await perform(device.page, "quest");
  await stored(device.page, 2);
  return { ...device, anyones };
}

async function comesBackTo({ page, player, token }, ids) {
  await enter(page, token);
  await shows(page, { pending: 0, status: "online" });
  assert.deepEqual(await ran(player), ids);
}

/** Connects with a function that fails in this way `window.failures` times. */
async function enterFailing(page, way, failures, token) {
  await page.goto(`${files.url}/blank`);
  return page.evaluate(
    async ({ url, way, failures, token }) => {
      class AuthError extends Error {}
      const fail = {
        "rejects with its own error": () => Promise.reject(new AuthError("no network")),
        throws() {
          throw "no network";
        },
        "gives nothing": () => undefined,
        "gives an error page": async () => "<h1>Bad gateway</h1>",
        "never settles": () => new Promise(() => {}),
      }[way];
      window.failures = failures;
      const { connect } = await import("/index.js");
      window.ledger = await connect({ url, token: () => (window.failures-- > 0 ? fail() : token) });
      return window.ledger.player;
    },
    { url: server.url, way, failures, token },
  );
}

describe("a token function", { concurrency: process.env.TEST_BROWSER ? 1 : 3 }, () => {
  const ways = ["never settles", "rejects with its own error", "throws", "gives nothing"];
  for (const way of [...ways, "gives an error page"]) {
    test(`that ${way} costs no command, offline or on reconnecting`, async (t) => {
      const { page, player, token, theirs, mend } = await leftOffline(t);
      assert.equal(await enterFailing(page, way, 1e9, token), player);
      const [later] = await perform(page, "quest");
      await stored(page, 2);
      await mend();
      await page.evaluate(() => {
        window.failures = 1;
        // This brings on the 401 that the backoff would reach later.
        return window.ledger.history().catch(() => {});
      });
      await shows(page, { pending: 0, status: "online" });
      assert.deepEqual(await ran(player), [theirs, later]);

      assert.equal(await enterFailing(page, way, 1, token), player);
      await shows(page, { energy: 50, status: "online" });
    });
  }
});

test("while no token comes the queue waits, and goes out when one does", async (t) => {
  const { page, player, token, theirs, anyones, mend } = await playedWithoutToken(t);
  await mend();
  await shows(page, { status: "unauthenticated", pending: 2 });
  await give(page, token);
  await shows(page, { status: "online", pending: 0 });
  assert.deepEqual(await ran(player), [theirs, anyones]);
});

test("a connect that fails for want of a token keeps the queue", async (t) => {
  const device = await playedWithoutToken(t);
  await device.page.goto("about:blank");
  await device.mend();
  await assert.rejects(enter(device.page, null), /Failed to fetch/);
  await comesBackTo(device, [device.theirs, device.anyones]);
});

for (const [who, token] of [
  ["signs in as themselves", server.token("stranger")],
  ["goes on as a guest", undefined],
]) {
  test(`what a stranger played offline is dropped when they reload and ${who}`, async (t) => {
    const device = await playedWithoutToken(t);
    await device.page.goto("about:blank");
    await device.mend();
    assert.deepEqual(await ran(await enter(device.page, token)), []);
    await comesBackTo(device, [device.theirs]);
  });
}

test("another player's token drops what every page load played without one", async (t) => {
  const device = await playedWithoutToken(t);
  const { page, anyones, cut, mend } = device;
  await enter(page, null);
  const [later] = await perform(page, "dig");
  await give(page, server.token("stranger"));
  await mend();
  const both = [anyones, later].map((id) => [id, "signed_out"]);
  await eventually(async () => assert.deepEqual(await page.evaluate(dropped), both));
  await shows(page, { status: "unauthenticated" });

  await cut();
  await assert.rejects(enter(page, null), /Failed to fetch/);
  await mend();
  await comesBackTo(device, [device.theirs]);
});

test("a sign-in in another tab closes the tabs that hold such commands", async (t) => {
  const device = await leftOffline(t);
  const { profile, page: withToken } = device;
  const [without, third] = [await profile.newPage(), await profile.newPage()];
  await enter(without, null);
  const [anyones] = await perform(without, "quest");
  await shows(withToken, { pending: 2 });
  await assert.rejects(enter(third, server.token("stranger")), /cannot reach/);
  for (const page of [withToken, without])
    await eventually(async () =>
      assert.deepEqual(await page.evaluate(dropped), [[anyones, "signed_out"]]),
    );
  await device.mend();
  await comesBackTo(device, [device.theirs]);
});

test("once the player's own token has come, a stranger's drops nothing", async (t) => {
  const device = await playedWithoutToken(t);
  await enter(device.page, device.token);
  await device.page.goto("about:blank");
  await device.mend();
  await enter(device.page, server.token("stranger"));
  await comesBackTo(device, [device.theirs, device.anyones]);
});

test("after the game has given another player's token, play counts as without one", async (t) => {
  const device = await leftOffline(t);
  const { page, player } = device;
  await enter(page, server.token(player, -600));
  await give(page, server.token("stranger"));
  await device.mend();
  await page.evaluate(() => window.ledger.history().catch(() => {}));
  await perform(page, "quest");
  await enter(page, server.token("stranger"));
  await comesBackTo(device, [device.theirs]);
});
