// Finding a player and reading about them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { statledger } from "../../testing/server.js";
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
  await reads(page.getByRole("main"), /No player's id starts with that/);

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
  await reads(region(page, "Open holds"), /raid 2 energy Forfeited in 89d 23h$/);
  await counts(entries(page), 3);
  await counts(button(page, "Reverse #3"), 0);
});

test("the history is filtered, paged and charted, and ends with what was pruned", async (t) => {
  const { server, page } = await start(t, { timezoneId: "Asia/Tokyo" });
  await server.play("alice", "quest");
  await server.advance("10d");
  await server.play("alice", ...Array(27).fill("dragon_egg"));
  await server.advance("1d");
  await server.adjust("alice", { add: { gold: 7 }, meta: { order: { sku: "gold_7" } } });
  await signIn(page, server, "players/alice");

  await counts(entries(page), 25);
  await entries(page).first().locator("summary").click();
  await reads(entries(page).first(), /order › sku gold_7$/);
  await button(page, "Older").click();
  await reads(entries(page).last(), /^Player created/);
  await field(page, "Outcome").selectOption("refused");
  await reads(entries(page).first(), /^dragon_egg Refused Not enough gems: needed 50, had 30. #29/);
  await field(page, "Outcome").selectOption("applied");
  await counts(entries(page), 4);
  await field(page, "From").fill("2026-01-15T21:00");
  await field(page, "To").fill("2026-01-15T21:00");
  await reads(entries(page), /^dragon_egg [^|]* #3 · Jan 15, 2026, 9:00:00 PM [^|]*$/);
  await field(page, "Stat").selectOption("gold");
  await reads(region(page, "History"), /No receipts match/);

  const chart = region(page, "Over time");
  await field(chart, "Stat to chart").selectOption("gold");
  await reads(chart.locator("figcaption"), /^Lowest 10, highest 17/);
  await chart.getByRole("img").hover();
  await reads(chart.locator("figcaption"), /^10 gold after #2 quest/);

  await button(page, "Clear filters").click();
  await counts(entries(page), 25);
  await server.play("alice", "quest");
  await returnToTab(page);
  await button(page, "Show new activity").click();
  await reads(entries(page).first(), /^quest .* #31/);

  statledger("prune", "--older-than", "5d", "--database", server.database);
  await button(page, "Older").click();
  await reads(region(page, "History"), /up to #2, .* pruned.* 15 energy, 80 gems, 10 gold\./);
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
  await staysText(page.getByRole("table"), player);
  await staysText(page.getByRole("table"), reason);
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
  await page.route("**/players?prefix=a&*", hold);
  await field(page, "Player id").fill("a");
  const late = await held;
  await field(page, "Player id").fill("b");
  await reads(matches, /^bob$/);
  await Promise.all([page.waitForEvent("requestfinished"), late.continue()]);
  // A round trip of the page's own, by whose end it has dealt with that answer.
  await page.evaluate(() => fetch("/healthz").then(() => new Promise(requestAnimationFrame)));
  assert.deepEqual(await matches.allInnerTexts(), ["bob"]);
});
