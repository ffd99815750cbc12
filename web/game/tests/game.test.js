// The built demo, played in Chromium. Game time stands still, so nothing regenerates unasked.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { hideDevClock } from "../../../wasm-client/tests/js/dev-clock.js";
import { inStore } from "../../../wasm-client/tests/js/page.js";
import { launch, newProfile } from "../../testing/browser.js";
import { cableTo } from "../../testing/cable.js";
import { eventually, startServer, statledger } from "../../testing/server.js";

const ECONOMY = "web/game/economy.toml";
const FLAGS = [
  ...["--static", "web/game/dist", "--dev-clock", "2026-01-05T12:00:00Z"],
  ...["--jwt-issuer", "stand-in", "--jwt-key", "web/game/build/stand-in.pem"],
];
const server = await startServer(ECONOMY, FLAGS);
const browser = await launch();
after(() => Promise.all([browser.close(), server.stop()]));

async function arrived(page) {
  await reads(page, "#status", /^Online$/);
  return [page, await page.textContent("#player")];
}

async function visit(t, options, url = server.url) {
  const page = await (await newProfile(t, browser, options)).newPage();
  await page.goto(url);
  return arrived(page);
}

function reads(page, selector, pattern) {
  return eventually(async () => assert.match(await page.innerText(selector), pattern));
}

const act = (page, action) => page.click(`[data-key=${action}]`);
const press = (page, name) => page.getByRole("button", { name }).first().click();

/** A server for a test that changes what all players share. */
async function ownServer(t) {
  const own = await startServer(ECONOMY, FLAGS);
  t.after(() => own.stop());
  own.advance = (advance) => own.call("POST", "/admin/clock", { advance });
  return own;
}

test("Quest spends energy until it is refused, a reload keeps it, and a grant raises it", async (t) => {
  const [page, player] = await visit(t);
  for (let quests = 0; quests < 5; quests++) await press(page, /^Quest/);
  await reads(page, "[data-key=quest][aria-disabled=true] .why", /energy short · 0:\d\d/);
  await eventually(async () => assert.equal((await server.player(player)).stats.energy.amount, 0));
  await page.keyboard.press("Enter");
  await reads(page, "#toast", /energy short/);
  await page.reload();
  await reads(page, "[data-stat=gold]", /^56$/);
  await server.adjust(player, { add: { energy: 50 } });
  await reads(page, "#energy", /^50 \/ 24$/);
  statledger("audit", "--database", server.database);
});

test("the camp works while the game is closed, and the page says what it made", async (t) => {
  const own = await ownServer(t);
  const [page, player] = await visit(t, {}, own.url);
  await own.adjust(player, { add: { gold: 60 } });
  await reads(page, "[data-stat=gold]", /^60$/);
  for (const action of ["hire_fox", "hire_owl"]) await act(page, action);
  await eventually(async () => assert.equal((await own.player(player)).stats.owls.amount, 1));
  await page.goto("about:blank");
  await own.advance("2m");
  await page.goto(own.url);
  await reads(page, "#notice", /In 2:00 your camp made 24 mushrooms and 4 potions/);
  await press(page, "OK");
  assert.ok(await page.isHidden("#notice"));
});

test("a second tab buys upgraded gear, tops the board and claims the prize", async (t) => {
  const own = await ownServer(t);
  const [page, seller] = await visit(t, { viewport: { width: 1280, height: 900 } }, own.url);
  const [second, buyer] = await arrived(
    (await Promise.all([page.context().waitForEvent("page"), page.click("#rival")]))[0],
  );
  assert.notEqual(buyer, seller);
  // The page fills in the name when the profile comes, and only then asks for the board.
  await second.waitForRequest(/\/leaderboards\//);
  await second.fill("#name", "Zoë <b>");
  await press(second, "Save");
  await own.adjust(buyer, { add: { gold: 20 } });

  for (const action of ["quest", "quest", "strike"]) await act(page, action);
  await press(page, "Upgrade, 10 gold");
  await press(page, "Sell on the market");
  await reads(page, "#market", /yours, at 20 gold\s+Take back/);
  await reads(second, "#market", /Lantern, level 2, power 2/);
  await press(second, "Buy, 20 gold");
  await reads(second, "#gear", /Level 1, power 2.*Level 2, power 2/s);
  await reads(page, "[data-stat=gold]", /^28$/);
  await reads(page, "#gear", /^$/);

  await act(second, "strike");
  await reads(page, "#board", /^1\. Zoë <b>\s+11 damage\s+2\. Stranger \w+\s+7 damage$/);
  await own.advance("5m");
  await reads(second, "#inbox", /150 gold\s+for rank 1/);
  await press(second, "Claim");
  await reads(second, "[data-stat=gold]", /^150$/);
  statledger("audit", "--database", own.database);
});

for (const [cheat, answers, gold] of [
  ["twice", /the same receipt again/, 10],
  ["race", /(?=.*\b5 × 200 applied)(?=.*45 × 409 insufficient)/s, 56],
  ["night", /the server counted 0\./, 10],
  ["forge", /400 bad_request.*409 price_changed/s, 0],
  ["dupe", /409 instance_busy.*409 instance_busy.*It went up once/s, 20],
  ["score", /10 × 409 cooling_down.*0 of them counted/s, 0],
]) {
  test(`the cheat "${cheat}" is really tried, and gains nothing`, async (t) => {
    const [page, player] = await visit(t);
    await page.click(`[data-cheat=${cheat}]`);
    await reads(page, ".verdict", /The balance is right/);
    await reads(page, "#report", answers);
    assert.equal((await server.player(player)).stats.gold.amount, gold);
  });
}

test("what is played offline is judged on return, and a refusal stays until it is read", async (t) => {
  const [page, player] = await visit(t);
  await page.click("[data-cheat=offline]");
  await reads(page, "#status", /Offline/);
  for (let quests = 0; quests < 3; quests++) await act(page, "quest");
  await reads(page, "#status", /3 queued/);
  await page.dispatchEvent("[name=sell]", "click");
  await reads(page, "#toast", /Needs the network/);
  await server.adjust(player, { set: { energy: 8 } });
  await page.click("[data-cheat=offline]");
  await reads(page, ".verdict", /The balance is right. 2 applied.*the server has 20/);
  await reads(page, "#notice ul", /^That did not count\. Not enough energy\.$/);
});

test("without a network the game loads, plays through a refill, and keeps it all", async (t) => {
  const own = await ownServer(t);
  const [cable, profile] = [await cableTo(t, own.url), await newProfile(t, browser)];
  const page = await profile.newPage();
  // The page's own clock counts here, and the test moves it in step with the server's.
  await page.addInitScript(`fetch = (${hideDevClock})()`);
  await page.clock.install();
  await page.goto(cable.url);
  const [, player] = await arrived(page);
  await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  cable.pull();
  await profile.setOffline(true);
  for (const queued of [5, 10]) {
    for (let quests = 0; quests < 5; quests++) await act(page, "quest");
    await reads(page, "#status", new RegExp(`${queued} queued`));
    // The page counts a command before it is stored, and a reload ends a write that is under way.
    await eventually(async () => assert.equal(await inStore(page, "commands", "count"), queued));
    await page.clock.fastForward(150_000);
    await page.reload();
    await reads(page, "#notice", /Welcome back/);
    await press(page, "OK");
  }
  await own.advance("10m");
  cable.plug();
  await profile.setOffline(false);
  await eventually(async () => assert.equal((await own.player(player)).stats.gold.amount, 116));
});

test("a new price is on the button at once, and cards come and go with their actions", async (t) => {
  const own = await ownServer(t);
  const [page] = await visit(t, {}, own.url);
  const rules = readFileSync(ECONOMY, "utf8").replace("gold = 30", "gold = 300");
  await own.call("PUT", "/admin/economy", rules.replace("actions.drink", "actions.sip"));
  await reads(page, "[data-key=chest] .price", /^300 gold$/);
  await reads(page, "[data-key=sip]", /Drink.*1 potion/s);
  assert.equal(await page.locator("[data-key=drink]").count(), 0);
});

for (const width of [1280, 320]) {
  test(`at ${width} px nothing sticks out, and no card moves in play`, async (t) => {
    const [page, player] = await visit(t, { viewport: { width, height: 800 } });
    const places = () =>
      page.locator("button.card").evaluateAll((cards) => cards.map((it) => it.offsetTop));
    const before = await places();
    await server.adjust(player, { add: { gold: 123_456 } });
    await reads(page, "[data-stat=gold]", /^123456$/);
    for (const action of ["quest", "quest", "strike", "hire_fox", "chest", "forge-sword"])
      await act(page, action);
    await press(page, "Sell on the market");
    await reads(page, "#market", /Take back/);
    assert.deepEqual(await places(), before);
    const spilling = await page
      .locator("html, .card, .deeds button")
      .evaluateAll((all) =>
        all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.innerText),
      );
    assert.deepEqual(spilling, []);
  });
}

test("an erased player sees no balance, and can start a new game", async (t) => {
  const [page, player] = await visit(t);
  await server.call("DELETE", `/admin/players/${player}`);
  await reads(page, "body", /^Emberwood[^\d]*has been erased[^\d]*$/);
  await press(page, "Start a new game");
  await reads(page, "#energy", /^20 \/ 20$/);
  assert.notEqual(await page.textContent("#player"), player);
});

test("the demo's names are those of its economy, which has no warning", () => {
  assert.equal(
    readFileSync("web/game/src/names.d.ts", "utf8"),
    statledger("economy", "types", ECONOMY),
  );
  statledger("economy", "check", "--strict", ECONOMY);
});
