// The built demo, played in Chromium. Game time stands still, so nothing regenerates unasked.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { hideDevClock } from "../../../wasm-client/tests/js/dev-clock.js";
import { launch, newProfile } from "../../testing/browser.js";
import { cableTo } from "../../testing/cable.js";
import { eventually, startServer, statledger } from "../../testing/server.js";

const ECONOMY = "web/game/economy.toml";
const FLAGS = [
  "--static",
  "web/game/dist",
  "--jwt-issuer",
  "stand-in",
  "--jwt-key",
  "web/game/build/stand-in.pem",
];
const server = await startServer(ECONOMY, [...FLAGS, "--dev-clock", "2026-01-05T12:00:00Z"]);
const browser = await launch();
after(() => Promise.all([browser.close(), server.stop()]));

async function visit(t, options, url = server.url) {
  const page = await (await newProfile(t, browser, options)).newPage();
  await page.goto(url);
  await reads(page, "#status", /^Online$/);
  return [page, await page.textContent("#player")];
}

function reads(page, selector, pattern) {
  return eventually(async () => assert.match(await page.innerText(selector), pattern));
}

const act = (page, action) => page.click(`[data-action=${action}]`);

/** A server for a test that changes what all players share. */
async function ownServer(
  t,
  edit = (rules) => rules,
  flags = ["--dev-clock", "2026-01-05T12:00:00Z"],
) {
  const own = await startServer(ECONOMY, [...FLAGS, ...flags]);
  t.after(() => own.stop());
  own.publish = (change) =>
    own.call("PUT", "/admin/economy", change(readFileSync(ECONOMY, "utf8")));
  await own.publish(edit);
  return own;
}

/** A page whose own clock counts, and which a test moves in step with the server's. */
async function pageWithClock(profile) {
  const page = await profile.newPage();
  await page.addInitScript(`fetch = (${hideDevClock})()`);
  await page.clock.install();
  return page;
}

/** A page that the service worker has kept, with a switch for its whole network. */
async function unpluggable(t, url, open = (profile) => profile.newPage()) {
  const [cable, profile] = [await cableTo(t, url), await newProfile(t, browser)];
  const page = await open(profile);
  await page.goto(cable.url);
  await reads(page, "#status", /^Online$/);
  await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  async function setOffline(offline) {
    (offline ? cable.pull : cable.plug)();
    await profile.setOffline(offline);
    if (offline) await reads(page, "#status", /Offline/);
  }
  return [page, setOffline];
}

test("Quest spends energy until it is refused, a reload keeps it, and a grant raises it", async (t) => {
  const [page, player] = await visit(t);
  for (let quests = 0; quests < 5; quests++)
    await page.getByRole("button", { name: /^Quest/ }).click();
  await reads(page, "[data-action=quest][aria-disabled=true] .why", /energy short · 0:\d\d/);
  await reads(page, "#history", /#6/);
  await page.keyboard.press("Enter");
  await reads(page, "#toast", /energy short/);
  assert.equal((await server.player(player)).stats.energy.amount, 0);

  await page.reload();
  await reads(page, "[data-stat=gold]", /^70$/);
  await server.adjust(player, { add: { energy: 50 } });
  await reads(page, "#energy", /^50 \/ 20$/);
  await reads(page, "#history li", /Adjustment\s+\+50 energy/);
  statledger("audit", "--database", server.database);
});

test("the dungeon, the boss and the market work on a phone", async (t) => {
  const [page, player] = await visit(t, { viewport: { width: 360, height: 740 } });
  await server.adjust(player, { add: { gold: 200, xp: 20 } });
  await act(page, "dungeon");
  await page.click("#flee");
  await reads(page, "#energy", /^20 /);
  await act(page, "dungeon");
  for (let hits = 0; hits < 6; hits++) await page.keyboard.press("Space");
  await reads(page, "[data-stat=gold]", /^255$/);

  for (const action of ["strike", "gift", "potion", "sword", "level_up", "chest"])
    await act(page, action);
  await reads(page, "#boss-health", /^560$/);
  await reads(page, "#swords", /^99$/);
  await reads(page, "#energy", /^24 \/ 24$/);
  await reads(page, "[data-action=gift] .why", /Claimed · 1[12] h/);
  await reads(page, "#history li", /Chest\s+−30 gold, \+\d+/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

for (const [cheat, answers, gold] of [
  ["twice", /the same receipt again/, 22],
  ["replay", /200 applied\n.*\n.*the same receipt again/, 22],
  ["race", /(?=.*\b5 × 200 applied)(?=.*45 × 409 insufficient)/s, 70],
  ["forge", /400 bad_request.*409 price_changed/s, 20],
  ["drop", /the reply was dropped.*the same receipt again/s, 22],
  ["clock", /^(?!.*× 200).*200 applied.*409 limit_reached.*409 cooling_down/s, 45],
]) {
  test(`the cheat "${cheat}" is really tried, and gains nothing`, async (t) => {
    const [page, player] = await visit(t);
    await page.click(`[data-cheat=${cheat}]`);
    await reads(page, ".verdict", /The balance is right/);
    await reads(page, ".log", answers);
    assert.equal((await server.player(player)).stats.gold.amount, gold);
  });
}

test("what is played offline is queued, and judged on return", async (t) => {
  const [page, player] = await visit(t);
  await page.click("[data-cheat=offline]");
  await reads(page, "#status", /Offline/);
  await act(page, "quest");
  await act(page, "quest");
  await reads(page, "#status", /2 queued/);
  assert.equal((await server.player(player)).stats.gold.amount, 20);
  await page.click("[data-cheat=offline]");
  await reads(page, ".verdict", /The balance is right. 2 applied.*the server has 40/);
});

for (const width of [1280, 320]) {
  test(`at ${width} px no button moves in play, so a click too many buys nothing`, async (t) => {
    const [page, player] = await visit(t, { viewport: { width, height: 800 } });
    const places = () =>
      page
        .locator("main .card")
        .evaluateAll((buttons) =>
          buttons.map((it) => it.offsetTop + (it.offsetParent?.offsetTop ?? 0)),
        );
    const before = await places();
    await server.adjust(player, { add: { gold: 123_456 } });
    await reads(page, "[data-stat=gold]", /^123476$/);
    await act(page, "dungeon");
    assert.deepEqual(await places(), before);
    await page.locator("#fight").click({ clickCount: 8 });
    await reads(page, "#dungeon", /You won! \+35 gold/);
    await page.keyboard.press("Space");
    await page.click("[data-cheat=offline]");
    for (const action of ["forage", "quest", "quest", "strike", "potion"]) await act(page, action);
    await reads(page, "#status", /5 queued/);
    assert.ok(await page.locator("#status").evaluate((it) => it.scrollWidth <= it.clientWidth));
    assert.deepEqual(await places(), before);
    const kinds = (await server.receipts(player)).map((it) => it.kind);
    assert.deepEqual(kinds, ["create", "adjustment", "action", "commit"]);
  });
}

test("a double click opens one dungeon, and its energy is shown as held and not as full", async (t) => {
  const [page, player] = await visit(t);
  await page.dblclick("[data-action=dungeon]");
  await reads(page, "#history", /#2/);
  assert.equal(await page.innerText("#energy"), "14 / 20");
  assert.equal(await page.innerText("#countdown"), "6 held");
  assert.equal(await page.innerText("[data-action=potion] .why"), "The rest is held");
  assert.equal((await server.player(player)).holds.length, 1);
});

test("offline, the bar regenerates and what is shared needs the network", async (t) => {
  const [page] = await visit(t);
  await page.click("[data-cheat=offline]");
  await reads(page, "#status", /Offline/);
  await act(page, "quest");
  assert.match(await page.innerText("#countdown"), /^\+1 in 0:\d\d$/);
  for (const action of ["gift", "sword"])
    assert.equal(await page.innerText(`[data-action=${action}] .why`), "Needs the network");
});

test("without a network the game loads, plays through two refills, and keeps it all", async (t) => {
  const own = await ownServer(t);
  const [page, setOffline] = await unpluggable(t, own.url, pageWithClock);
  await setOffline(true);
  for (let bars = 1; bars <= 3; bars++) {
    await reads(page, "#energy", /^20 /);
    for (let quests = 0; quests < 5; quests++) await act(page, "quest");
    await reads(page, "#status", new RegExp(`${5 * bars} queued`));
    if (bars < 3) await page.clock.fastForward(210_000);
    await page.reload();
  }
  await reads(page, "[data-stat=gold]", /^170$/);

  await own.call("POST", "/admin/clock", { advance: "10m" });
  await setOffline(false);
  await reads(page, "#history", /#16/);
  const { stats } = await own.player(await page.textContent("#player"));
  assert.equal(stats.gold.amount, 170);
  await reads(page, "[data-stat=gold]", /^170$/);
});

test("a guest makes an account, and goes on in a second profile with everything", async (t) => {
  const [page, guest] = await visit(t);
  for (const action of ["quest", "buy-lantern"]) await act(page, action);
  await page.fill("#name", "Zoë <b>");
  await page.getByRole("button", { name: "Keep this game" }).click();
  await reads(page, "#player", /^demo:Zoë <b>$/);
  await reads(page, "#history", /Account made/);

  const [second, earlier] = await visit(t);
  await second.fill("#name", "Zoë <b>");
  await second.keyboard.press("Enter");
  await reads(second, "#account-note", /That name has a game already/);
  await second.click("#sign-in");
  await reads(second, "[data-action=sell-lantern]", /1 in the bag/);
  await act(second, "quest");
  await reads(page, "[data-stat=gold]", /^28$/);
  assert.equal((await server.player(guest)).account, "demo:Zoë <b>");

  await page.click("#sign-out");
  await reads(page, "#player", /^guest:/);
  await reads(page, "[data-stat=gold]", /^20$/);
  await second.click("#sign-out");
  await reads(second, "#player", /^guest:/);
  assert.notEqual(await second.textContent("#player"), earlier);
});

test("offline, a sign-in keeps the game, and a sign-out waits for the network", async (t) => {
  const [page, setOffline] = await unpluggable(t, server.url);
  await page.fill("#name", randomUUID());
  await setOffline(true);
  await page.click("#sign-in");
  await reads(page, "#account-note", /That needs the network/);
  await setOffline(false);
  await page.getByRole("button", { name: "Keep this game" }).click();
  await reads(page, "#player", /^demo:/);

  await setOffline(true);
  await page.click("#sign-out");
  await reads(page, "body", /^Emberwood[^]*starts as soon as the network is back\.$/);
  await setOffline(false);
  await reads(page, "#player", /^guest:/);
  assert.ok(await page.isVisible("[data-action=quest]"));
});

test("a sword that is sold out cannot be bought", async (t) => {
  const own = await ownServer(t);
  const adjustment = { id: randomUUID(), reason: "a test", add: -100 };
  await own.call("POST", "/admin/pools/swords/adjustments", adjustment);
  const [page, player] = await visit(t, {}, own.url);
  await own.adjust(player, { add: { gold: 200 } });
  await reads(page, "[data-stat=gold]", /^220$/);
  await reads(page, "[data-action=sword][aria-disabled=true] .why", /^Sold out$/);
});

test("a new price is on the button at once, and cards come and go with their actions", async (t) => {
  const own = await ownServer(t);
  const [page] = await visit(t, {}, own.url);
  await own.publish((rules) =>
    rules.replace("gold = 30", "gold = 300").replace("actions.potion", "actions.elixir"),
  );
  await reads(page, "[data-action=chest] .price", /^300 gold$/);
  await reads(page, "[data-action=elixir]", /Potion.*2 gems/s);
  assert.equal(await page.locator("[data-action=potion]").count(), 0);
});

test("an item is bought and sold, and the night market lowers its price", async (t) => {
  const own = await ownServer(t);
  const [page] = await visit(t, {}, own.url);
  await reads(page, "#event", /a quarter off in [56] h/);
  await reads(page, "[data-action=sell-lantern] .why", /None to sell/);
  await act(page, "buy-lantern");
  await reads(page, "[data-action=sell-lantern]", /1 in the bag.*Sell one for 6 gold/s);
  await act(page, "sell-lantern");
  await reads(page, "#history", /Sell\s+−1 lantern, \+6 gold/);
  await own.call("POST", "/admin/clock", { advance: "7h" });
  await reads(page, "#event", /a quarter off for [23] h/);
  await reads(page, "[data-action=buy-lantern] .price", /^9 gold$/);
});

test("a summon shows its odds, and pity makes a companion sure", async (t) => {
  const [page, player] = await visit(t);
  const odds = "[data-action=summon] .odds";
  await reads(page, odds, /^Fox\s+12%\s+Owl\s+6%\s+Wisp\s+2%\s+5 gold\s+80%$/);
  await reads(page, "#pity", /within 5 summons/);
  await server.adjust(player, { set: { pity: 4 } });
  await reads(page, odds, /^Fox\s+60%\s+Owl\s+30%\s+Wisp\s+10%$/);
  await act(page, "summon");
  await reads(page, "#pets", /×1/);
  await reads(page, "#pity", /within 5 summons/);

  await server.adjust(player, { set: { pity: 4 } });
  await reads(page, "#pity", /sure to come next/);
  await page.click("[data-cheat=offline]");
  await reads(page, "#status", /Offline/);
  await act(page, "summon");
  await reads(page, "#pity", /^Waiting for the server's roll/);
  await reads(page, odds, /^The odds depend on a roll/);
});

test("a queue's gains are added up, and its refusals stay until they are read", async (t) => {
  const [page, player] = await visit(t);
  await page.click("[data-cheat=offline]");
  await reads(page, "#status", /Offline/);
  for (const action of [...Array(5).fill("quest"), "buy-lantern"]) await act(page, action);
  await server.adjust(player, { set: { energy: 8 } });
  await page.click("[data-cheat=offline]");
  await reads(page, "#toast", /^\+20 gold +\+10 XP +\+1 lantern$/);
  await act(page, "sell-lantern");
  await reads(page, "#toast", /^\+6 gold$/);
  await reads(page, "#notice ul", /^3 × Quest did not count\. Not enough energy\.$/);
  await page.click("#notice button");
  assert.ok(await page.isHidden("#notice"));
});

test("the top level takes no XP", async (t) => {
  const [page, player] = await visit(t);
  await server.adjust(player, { set: { level: 4, xp: 150 } });
  await reads(page, "[data-stat=xp]", /^150$/);
  await act(page, "level_up");
  await reads(page, "[data-action=level_up][aria-disabled=true] .why", /^Top level$/);
});

test("a stat is renamed under an open game", async (t) => {
  const own = await ownServer(t);
  const [page] = await visit(t, {}, own.url);
  await own.publish((rules) =>
    rules
      .replace(/\b(gold|energy)\b/g, (name) => ({ gold: "coins", energy: "vigour" })[name])
      .replace("[stats.coins]", '[stats.coins]\nwas = "gold"')
      .replace("[stats.vigour]", '[stats.vigour]\nwas = "energy"'),
  );
  await reads(page, "[data-action=quest] .price", /^4 vigour$/);
  await act(page, "quest");
  await reads(page, ".hud", /16 \/ 20\s+vigour.*30\s+coins/s);
  await page.click("[data-cheat=twice]");
  await reads(page, ".verdict", /The balance is right.*Coins was 30 and receipts add 2/);
});

test("at 320 px nothing sticks out, and the fight and the status stay in sight", async (t) => {
  const [page, player] = await visit(t, { viewport: { width: 320, height: 568 } });
  await server.adjust(player, { add: { gold: 123_456, gems: 1_234, xp: 12_345 } });
  await reads(page, "#history", /#2/);
  await page.click("[data-cheat=offline]");
  await act(page, "dungeon");
  for (const place of ["h1", "[data-action=summon]", "footer"]) {
    await page.locator(place).scrollIntoViewIfNeeded();
    for (const part of ["#fight", "#status"]) {
      const isOnTop = await page.locator(part).evaluate((it) => {
        const { x, y, width, height } = it.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === it;
      });
      assert.ok(isOnTop, `${part} at ${place}`);
    }
  }
  const spilling = await page
    .locator("html, .card")
    .evaluateAll((all) =>
      all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.innerText),
    );
  assert.deepEqual(spilling, []);
});

test("history counts a long run of refusals whole, and says why in words", async (t) => {
  const [page, player] = await visit(t);
  const send = (action, count) =>
    server.call("POST", `/players/${player}/sync`, {
      commands: Array.from({ length: count }, () => ({ id: randomUUID(), action })),
    });
  await send("sword", 46);
  await send("level_up", 90);
  await reads(page, "#history", /Level up ×90\s+Refused: Not enough XP/);
  await reads(page, "#history", /Emberblade ×46\s+Refused: Not enough gold\s+#1\s+Welcome/);
});

test("a dungeon that times out says so", async (t) => {
  const own = await ownServer(t, (rules) => rules.replace('"20s"', '"1s"'), []);
  const [page] = await visit(t, {}, own.url);
  await act(page, "dungeon");
  await reads(page, "#dungeon", /Time ran out/);
  await reads(page, "#energy", /^20 /);
  await reads(page, "#history", /^…\s+Dungeon timed out.*#2/s);
  await act(page, "forage");
  await reads(page, "#history", /^#4\s+Forage.*#3\s+Dungeon timed out/s);
});

test("an earlier dungeon's win is not told of one that timed out", async (t) => {
  const own = await ownServer(t);
  const [page, setOffline] = await unpluggable(t, own.url, pageWithClock);
  await setOffline(true);
  await act(page, "dungeon");
  await page.locator("#fight").click({ clickCount: 6 });
  await act(page, "dungeon");
  await page.clock.fastForward(30_000);
  await reads(page, "#tale", /^Time ran out/);
  await own.call("POST", "/admin/clock", { advance: "1m" });
  await setOffline(false);
  await reads(page, "#history", /Dungeon timed out.*Dungeon won/s);
  assert.match(await page.innerText("#tale"), /^Time ran out/);
});

test("after the clock cheat and a reload without a network, energy goes on", async (t) => {
  const [page, setOffline] = await unpluggable(t, server.url, pageWithClock);
  await act(page, "quest");
  await page.click("[data-cheat=clock]");
  await reads(page, ".verdict", /The balance is right/);
  await setOffline(true);
  await page.reload();
  await reads(page, "#energy", /^1\d /);
  await page.clock.fastForward(80_000);
  await reads(page, "#energy", /^20 /);
});

for (const [name, meanwhile, tale, gold] of [
  ["a dungeon that is won offline stays won", () => {}, /You won! \+35 gold/, 55],
  [
    "a win that is taken back says so",
    (own, player) => own.adjust(player, { set: { gems: 1 } }),
    /Your win was taken back. The dungeon had closed/,
    20,
  ],
]) {
  test(name, async (t) => {
    const own = await ownServer(t);
    const page = await pageWithClock(await newProfile(t, browser));
    await page.goto(own.url);
    await reads(page, "#status", /^Online$/);
    await act(page, "dungeon");
    await reads(page, "#history", /#2/);
    await page.click("[data-cheat=offline]");
    await reads(page, "#status", /Offline/);
    await page.locator("#fight").click({ clickCount: 6 });
    await page.clock.fastForward(60_000);
    await reads(page, "[data-stat=gold]", /^55$/);
    await own.call("POST", "/admin/clock", { advance: "60s" });
    await meanwhile(own, await page.textContent("#player"));
    await page.click("[data-cheat=offline]");
    await reads(page, "#dungeon", tale);
    await reads(page, "[data-stat=gold]", new RegExp(`^${gold}$`));
  });
}

test("an erased player sees no balance, and can start a new game", async (t) => {
  const [page, player] = await visit(t);
  await server.call("DELETE", `/admin/players/${player}`);
  await reads(page, "body", /^Emberwood[^\d]*has been erased[^\d]*$/);
  await page.getByRole("button", { name: "Start a new game" }).click();
  await reads(page, "[data-stat=gold]", /^20$/);
  assert.notEqual(await page.textContent("#player"), player);
});

test("the demo's names are those of its economy", () => {
  assert.equal(
    readFileSync("web/game/src/names.d.ts", "utf8"),
    statledger("economy", "types", ECONOMY),
  );
});
