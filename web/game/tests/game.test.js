// The built demo, played in Chromium. Game time stands still, so nothing regenerates unasked.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { launch, newProfile } from "../../testing/browser.js";
import { eventually, startServer, statledger } from "../../testing/server.js";

const ECONOMY = "web/game/economy.toml";
const server = await startServer(ECONOMY, [
  "--static",
  "web/game/dist",
  "--dev-clock",
  "2026-01-05T12:00:00Z",
]);
const browser = await launch();
after(() => Promise.all([browser.close(), server.stop()]));

async function visit(t, options) {
  const page = await (await newProfile(t, browser, options)).newPage();
  await page.goto(server.url);
  await reads(page, "#status", /^Online$/);
  return [page, await page.textContent("#player")];
}

function reads(page, selector, pattern) {
  return eventually(async () => assert.match(await page.innerText(selector), pattern));
}

const act = (page, action) => page.click(`[data-action=${action}]`);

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
  ["clock", /200 applied.*409 limit_reached/s, 45],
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

test("the demo's names are those of its economy", () => {
  assert.equal(
    readFileSync("web/game/src/names.d.ts", "utf8"),
    statledger("economy", "types", ECONOMY),
  );
});
