// Storage, tabs and the network, in a browser. The page is on another origin than the server.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import { launch, newProfile, serveFiles } from "../../../web/testing/browser.js";
import { eventually, startServer } from "../../../web/testing/server.js";
import { connectIn, inStore, perform, shows } from "./page.js";

const ECONOMY = "wasm-client/tests/economy.toml";
const files = await serveFiles("wasm-client/dist");
// Only localhost and HTTPS are secure contexts. Chromium maps this name to loopback itself.
const insecureUrl = files.url.replace("127.0.0.1", "game.test");
const origins = ["--cors-origin", files.url, "--cors-origin", insecureUrl];
const server = await startServer(ECONOMY, origins);
const browser = await launch([
  "--host-resolver-rules=MAP game.test 127.0.0.1",
  "--no-proxy-server",
]);
after(() => Promise.all([browser.close(), server.stop(), files.stop()]));

const enter = (page, options) => connectIn(page, { site: files.url, url: server.url, ...options });

/** Pages then list the commands that they sent in `sent`, and their streams in `streams`. */
async function recordRequests(profile) {
  await profile.addInitScript(() => {
    const { fetch } = window;
    Object.assign(window, { sent: [], streams: [] });
    window.fetch = (url, init) => {
      if (url.endsWith("/sync"))
        window.sent.push(...JSON.parse(init.body).commands.map((it) => it.id));
      if (url.endsWith("/events")) window.streams.push(init.signal);
      return fetch(url, init);
    };
  });
}

const openStreams = () => window.streams.filter((signal) => !signal.aborted).length;

const commandIds = async (player) => (await server.receipts(player)).slice(1).map((it) => it.id);

test("commands made offline survive a reload and a closed tab, and then count once", async (t) => {
  const profile = await newProfile(t, browser);
  let page = await profile.newPage();
  const player = await enter(page);
  await profile.setOffline(true);
  const ids = await perform(page, "quest", "quest");
  await shows(page, { energy: 25, pending: 2, status: "offline", durable: true });

  // From here on the page loads, but the server stays out of reach.
  assert.equal(await inStore(page, "commands", "count"), 2);
  await page.goto("about:blank");
  await profile.route(`${server.url}/**`, (route) => route.abort());
  await profile.setOffline(false);
  assert.equal(await enter(page), player);
  await shows(page, { energy: 25, pending: 2, status: "offline" });
  ids.push(...(await perform(page, "dig")));
  assert.equal(await inStore(page, "commands", "count"), 3);
  await page.close();

  await profile.unrouteAll();
  page = await profile.newPage();
  await enter(page);
  await shows(page, { energy: 25, gold: 21, pending: 0, status: "online" });
  assert.deepEqual(await page.evaluate(() => window.results.map((it) => it.id)), ids);
  assert.deepEqual(await commandIds(player), ids);
  assert.equal(await inStore(page, "commands", "count"), 0);
});

test("a promise made offline resolves when the network is back", async (t) => {
  const profile = await newProfile(t, browser);
  const page = await profile.newPage();
  await enter(page);
  await profile.setOffline(true);
  const outcome = page.evaluate(async () => (await window.ledger.perform("quest")).outcome);
  await shows(page, { pending: 1, status: "offline" });
  await profile.setOffline(false);
  assert.equal(await outcome, "applied");
});

test("results from before a reload wait for a game that listens late", async (t) => {
  const page = await (await newProfile(t, browser)).newPage();
  await enter(page);
  const id = await page.evaluate(async (url) => {
    const { id } = window.ledger.perform("quest");
    window.ledger.close();
    const ledger = await (await import("/index.js")).connect({ url });
    await new Promise((resolve) => ledger.subscribe((view) => view.pending || setTimeout(resolve)));
    ledger.onResult((result) => (window.heard = result.id));
    return id;
  }, server.url);
  await eventually(async () => assert.equal(await page.evaluate(() => window.heard), id));
});

test("two tabs opened together are one guest with one state, one sender and one stream", async (t) => {
  const profile = await newProfile(t, browser);
  await recordRequests(profile);
  const pages = [await profile.newPage(), await profile.newPage()];
  const inBoth = async (read) =>
    (await Promise.all(pages.map((page) => page.evaluate(read)))).flat();
  // Neither gets its guest before both have asked for one.
  let asked = 0;
  await profile.route("**/v1/guests", async (route) => {
    asked++;
    await eventually(() => assert.equal(asked, 2));
    await route.continue();
  });
  const [player, other] = await Promise.all(pages.map((page) => enter(page)));
  assert.equal(other, player);
  await eventually(async () => {
    const { held, pending } = await pages[0].evaluate(() => navigator.locks.query());
    assert.deepEqual([held.length, pending.length], [1, 1]);
  });

  const made = await Promise.all(pages.map((page) => perform(page, "quest", "dig", "dig")));
  await server.adjust(player, { add: { gold: 100 } });
  for (const page of pages) await shows(page, { energy: 25, gold: 124, pending: 0 });
  assert.deepEqual((await inBoth(() => window.sent)).sort(), made.flat().sort());
  const order = await commandIds(player);
  for (const ids of made)
    assert.deepEqual(
      order.filter((id) => ids.includes(id)),
      ids,
    );
  const open = await inBoth(openStreams);
  assert.deepEqual([...open].sort(), [0, 1]);

  const [leader, follower] = open[0] ? pages : pages.reverse();
  await leader.close();
  await perform(follower, "quest");
  await shows(follower, { energy: 0, pending: 0 });
});

test("players on one device do not share a queue, and the last one plays on offline", async (t) => {
  const profile = await newProfile(t, browser);
  const page = await profile.newPage();
  const [ann, ben] = [randomUUID(), randomUUID()];
  await enter(page, { token: server.token(ann) });
  await profile.route("**/sync", (route) => route.abort());
  await perform(page, "quest");
  await shows(page, { status: "offline" });
  await enter(page, { token: server.token(ben) });
  await shows(page, { energy: 75, pending: 0 });

  await profile.route(`${server.url}/**`, (route) => route.abort());
  assert.equal(await enter(page, { token: null }), ben);
  await perform(page, "dig");
  await page.evaluate((token) => (window.token = token), server.token(ben));
  await profile.unrouteAll();
  await shows(page, { gold: 1, pending: 0, status: "online" });
  await enter(page, { token: server.token(ann) });
  await shows(page, { energy: 50, pending: 0 });
});

test("a page may unload as soon as it has connected, and the next one has a view", async (t) => {
  const profile = await newProfile(t, browser);
  const page = await profile.newPage();
  await page.goto(`${files.url}/blank`);
  const token = server.token(randomUUID());
  await page.evaluate(
    async (options) => {
      const { transaction } = IDBDatabase.prototype;
      const open = new Set();
      IDBDatabase.prototype.transaction = function (...args) {
        const started = transaction.apply(this, args);
        open.add(started);
        started.addEventListener("complete", () => open.delete(started));
        return started;
      };
      const ledger = await (await import("/index.js")).connect(options);
      // What unloading does, without its luck.
      ledger.close();
      for (const unfinished of open) {
        try {
          unfinished.abort();
        } catch {
          // It had begun to commit.
        }
      }
    },
    { url: server.url, token },
  );
  await profile.route(`${server.url}/**`, (route) => route.abort());
  await enter(page, { token });
  await shows(page, { energy: 75, status: "offline" });
});

test("with an expired token commands wait, and go out once the game has a new one", async (t) => {
  const page = await (await newProfile(t, browser)).newPage();
  const player = randomUUID();
  await enter(page, { token: server.token(player) });
  await enter(page, { token: server.token(player, -600) });
  await perform(page, "quest");
  await shows(page, { energy: 50, pending: 1, status: "unauthenticated" });
  await page.evaluate((token) => (window.token = token), server.token(player));
  await shows(page, { energy: 50, pending: 0, status: "online" });
});

test("a guest whose token has expired stays the same guest", async (t) => {
  const page = await (await newProfile(t, browser)).newPage();
  const player = await enter(page);
  await inStore(page, "values", "put", server.token(player, -600), [server.url, "guest"]);
  assert.equal(await enter(page), player);
  await perform(page, "quest");
  await shows(page, { energy: 50, pending: 0, status: "online" });
});

test("a guest whom the server rejects starts afresh, and returns if it relents", async (t) => {
  const page = await (await newProfile(t, browser)).newPage();
  let port = 0;
  const visit = async (secret) => {
    const own = await startServer(ECONOMY, origins, {
      port,
      secret: `${secret}-token-secret-for-tests-0123456789`,
    });
    port = new URL(own.url).port;
    try {
      // If the server is slow to reject the guest, it is the next load that replaces them.
      const player = await eventually(async () => {
        const entered = await enter(page, { url: own.url });
        assert.equal(await page.evaluate(() => window.ledger.view.status), "online");
        return entered;
      });
      await perform(page, "quest");
      await shows(page, { energy: 50, pending: 0, status: "online" });
      return player;
    } finally {
      await own.stop();
    }
  };
  const first = await visit("a");
  assert.notEqual(await visit("b"), first);
  assert.equal(await visit("a"), first);
});

test("in a sandboxed iframe, where storage throws, it works and says so", async (t) => {
  const own = await startServer(ECONOMY, ["--cors-origin", "*"]);
  t.after(() => own.stop());
  const page = await (await newProfile(t, browser)).newPage();
  await page.goto(`${files.url}/blank`);
  await page.setContent('<iframe sandbox="allow-scripts" src="/blank"></iframe>');
  const frame = page.frames()[1];
  await assert.rejects(
    frame.evaluate(() => indexedDB.open("any")),
    /SecurityError/,
  );
  await frame.addScriptTag({ url: "/statledger.global.js" });
  await frame.evaluate(
    async (url) => void (window.ledger = await window.statledger.connect({ url })),
    own.url,
  );
  await perform(frame, "quest");
  await shows(frame, { energy: 50, pending: 0, durable: false });
});

test("when storage fills up in mid-play, commands still go out", async (t) => {
  const page = await (await newProfile(t, browser)).newPage();
  await enter(page);
  await page.evaluate(() => {
    IDBObjectStore.prototype.add = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await perform(page, "quest");
  await shows(page, { energy: 50, pending: 0, durable: false });
});

test("on plain HTTP, without Web Locks, two tabs agree and a hidden one has no stream", async (t) => {
  const profile = await newProfile(t, browser);
  await recordRequests(profile);
  const pages = [await profile.newPage(), await profile.newPage()];
  for (const page of pages) await enter(page, { site: insecureUrl });
  assert.equal(await pages[0].evaluate(() => "locks" in navigator), false);
  for (const page of pages) await perform(page, "quest");
  for (const page of pages) await shows(page, { energy: 25, pending: 0, durable: true });

  await pages[0].evaluate(() => {
    Object.defineProperty(document, "visibilityState", { value: "hidden" });
    document.dispatchEvent(new Event("visibilitychange"));
  });
  assert.deepEqual(await Promise.all(pages.map((page) => page.evaluate(openStreams))), [0, 1]);
  await perform(pages[0], "quest");
  await shows(pages[1], { energy: 0 });
});

test("a device clock that is a day wrong, and then moved, earns nothing", async (t) => {
  const page = await (await newProfile(t, browser)).newPage();
  await page.addInitScript(() => {
    const { now } = Date;
    window.days = 1;
    Date.now = () => now() + window.days * 86_400_000;
  });
  await enter(page);
  await perform(page, "quest");
  await shows(page, { energy: 50, pending: 0 });
  const asksTheTime = page.waitForResponse(/min_version/);
  await page.evaluate(() => (window.days = 3));
  await asksTheTime;
  await shows(page, { energy: 50 });
});

test("format 1 of the stored queue is sent, and other formats are left alone", async (t) => {
  const page = await (await newProfile(t, browser)).newPage();
  const player = await enter(page);
  const scope = JSON.stringify([server.url, player]);
  const stored = (format, id) => ({
    format,
    scope,
    id,
    command: `{"id":"${id}","action":"quest","quantity":1,"max_cost":{"energy":25}}`,
  });
  const [future, known] = [stored(2, randomUUID()), stored(1, randomUUID())];
  for (const record of [future, known]) await inStore(page, "commands", "add", record);
  await enter(page);
  await shows(page, { energy: 50, pending: 0 });
  assert.deepEqual(await commandIds(player), [known.id]);
  assert.deepEqual(await inStore(page, "commands", "getAll"), [future]);
});

test("a browser that is too old, or may not run WebAssembly, gets a LedgerError", async (t) => {
  const page = await (await newProfile(t, browser)).newPage();
  const forbidWasm = () => {
    const policy = {
      httpEquiv: "Content-Security-Policy",
      content: "script-src 'self' 'unsafe-inline'",
    };
    document.head.append(Object.assign(document.createElement("meta"), policy));
  };
  for (const age of [
    () => delete window.DecompressionStream,
    () => delete window.WebAssembly,
    () => delete AbortSignal.timeout,
    forbidWasm,
  ]) {
    await page.goto(`${files.url}/blank`);
    await page.evaluate(age);
    const failure = await page.evaluate(async (url) => {
      const { connect, LedgerError } = await import("/index.js");
      return connect({ url }).catch((error) => error instanceof LedgerError && error.code);
    }, server.url);
    assert.equal(failure, "unsupported", String(age));
  }
});
