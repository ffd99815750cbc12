// Finding a player and reading about them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, counts, entries, field, group, link, openForm, reads } from "./console.js";
import { region, returnToTab, signIn, start } from "./console.js";

test("the console finds players by prefix, in pages, whatever their ids hold", async (t) => {
  const { server, page } = await start(t);
  const odd = ["a/b", "100%", "%41", "Zoë", "x+y z?#&"];
  const many = Array.from({ length: 27 }, (_, index) => `p${index + 10}`);
  await Promise.all([...odd, ...many].map(server.create));
  await signIn(page, server);
  const [search, matches] = [field(page, "Player id"), page.locator("tbody a")];

  await search.fill("p");
  await reads(matches, /^p10 .* p34$/);
  await button(page, "Next").click();
  await reads(matches, /^p35 \| p36$/);
  await search.fill(" p1 ");
  await reads(matches, /^p10 .* p19$/);
  await search.fill("zo");
  await reads(matches, /^Zoë$/);
  await search.fill("zq");
  await reads(page.getByRole("main"), /No player's id contains that/);

  for (const player of odd) {
    await search.fill(player.slice(0, -1));
    await link(page, player).click();
    await reads(group(page, "gems"), /^gems 80$/);
    assert.equal(await page.innerText("h1"), player);
    await page.goBack();
    assert.equal(await search.inputValue(), player.slice(0, -1));
  }
  await page.goto(`${server.url}/admin#/players/nobody`);
  await reads(page.getByRole("main"), /No player has this id/);
  await page.goto(`${server.url}/admin#/players/%E0%A4`);
  await reads(page.locator("h1"), /^No such page$/);
});

test("timers and holds in the console run on the server's clock", async (t) => {
  const { server, page } = await start(t);
  await server.play("alice", "quest", "raid");
  await server.advance("30m");
  await page.clock.install({ time: new Date("2040-01-01") });
  await signIn(page, server, "players/alice");
  const energy = /^energy 13 \/ 20 2 more on hold Next in 9h (30|29)m Full in 2d 1h$/;
  await reads(group(page, "energy"), energy);
  await reads(region(page, "Open holds"), /raid 2 energy Now Forfeited in 89d 23h$/);
  await counts(entries(page), 3);
  await counts(button(page, "Reverse #3"), 0);
});

test("a guest is found by their UUID alone", async (t) => {
  const { server, page } = await start(t);
  const { player } = await (await fetch(`${server.url}/v1/guests`, { method: "POST" })).json();
  await server.play(player, "quest");
  await signIn(page, server);
  await field(page, "Player id").fill(` ${player.slice("guest:".length).toUpperCase()}`);
  await page.keyboard.press("Enter");
  await reads(page.locator("h1"), new RegExp(`^${player}$`));
});

test("a long balance stays on one line, inside its tile", async (t) => {
  const { server, page } = await start(t);
  const set = { energy: 12_345_678, gems: 123_456_789_012, gold: Number.MAX_SAFE_INTEGER };
  await server.adjust("alice", { create: true, set });
  await signIn(page, server, "players/alice");
  await reads(group(page, "energy"), /12,345,678/);
  for (const width of [360, 700, 1280]) {
    await page.setViewportSize({ width, height: 740 });
    const fits = await page.locator(".tile b").evaluateAll((amounts) =>
      amounts.map((amount) => {
        const [line, ...more] = amount.getClientRects();
        return !more.length && line.right < amount.closest(".tile").getBoundingClientRect().right;
      }),
    );
    assert.deepEqual(fits, [true, true, true], `at ${width}`);
  }
});

test("the chart shows regeneration when it happened, and ends at the tile's value", async (t) => {
  const { server, page } = await start(t);
  await server.play("alice", "quest", "quest", "quest", "quest");
  await server.advance("210h");
  await server.play("alice", "quest");
  await server.advance("40h");
  await signIn(page, server, "players/alice");
  const chart = region(page, "Over time");
  const [picture, caption] = [chart.getByRole("img"), chart.locator("figcaption")];
  const pointAt = async (share) => {
    const [line, whole] = [await chart.locator(".area").boundingBox(), await picture.boundingBox()];
    await picture.hover({ position: { x: line.x - whole.x + share * line.width + 1, y: 50 } });
  };
  await reads(group(page, "energy"), /^energy 19 /);
  await pointAt(105 / 250);
  await reads(caption, /^10 energy /);
  await pointAt(215 / 250);
  await reads(caption, /^15 energy after #6 quest/);
  await pointAt(1);
  await reads(caption, /^19 energy /);

  await server.advance("2d");
  await returnToTab(page);
  await reads(group(page, "energy"), /^energy 20 /);
  await pointAt(1);
  await reads(caption, /^20 energy /);
});

test("a player id or a reason that contains HTML stays text", async (t) => {
  const { server, page } = await start(t);
  const [player, reason] = ["<img src=x><i>id</i>", "<i>why</i> &amp; <script>1</script>"];
  await server.adjust(player, {
    create: true,
    add: { gold: 1 },
    reason,
    meta: { [reason]: reason },
  });
  await signIn(page, server);
  const staysText = async (locator, text) => {
    await locator.getByText(text).first().waitFor();
    assert.equal(await page.locator("body :is(i, img, script)").count(), 0);
  };

  await staysText(page, player);
  await link(page, player).click();
  await staysText(page.locator("h1"), player);
  await staysText(entries(page), reason);
  const form = await openForm(page, "Erase", { "Type the player's id to confirm": player });
  await staysText(form, player);
  await button(form, "Erase for good").click();
  await staysText(page.getByRole("status"), player);
  await server.call("POST", "/admin/pools/swords/adjustments", {
    id: crypto.randomUUID(),
    add: 1,
    reason,
  });
  await link(page, "Log").click();
  await staysText(page.getByRole("table"), reason);
  assert.ok(!(await page.innerText("table")).includes(player), "the log keeps only a hash");
});

test("the console says when a read fails, and ignores an answer that comes too late", async (t) => {
  const { server, page } = await start(t);
  await Promise.all(["alice", "bob"].map(server.create));
  await page.route("**/players?limit=*", (route) => route.abort("connectionreset"), { times: 1 });
  await signIn(page, server);
  await reads(page.getByRole("alert"), /The server did not answer/);
  await button(page, "Load again").click();
  const matches = page.locator("tbody a");
  await reads(matches, /^alice \| bob$/);

  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route("**/players?*prefix=a", hold);
  await field(page, "Player id").fill("a");
  const late = await held;
  await field(page, "Player id").fill("b");
  await reads(matches, /^bob$/);
  await Promise.all([page.waitForEvent("requestfinished"), late.continue()]);
  // A round trip of the page's own, by whose end it has dealt with that answer.
  await page.evaluate(() => fetch("/healthz").then(() => new Promise(requestAnimationFrame)));
  assert.deepEqual(await matches.allInnerTexts(), ["bob"]);
});
