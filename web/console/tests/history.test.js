// A player's history.

import { test } from "node:test";
import { statledger } from "../../testing/server.js";
import { button, counts, entries, field, link, reads, region } from "./console.js";
import { returnToTab, signIn, start } from "./console.js";

const refusals = (count) => Array(count).fill("no_such_action");
const numbers = (page) => entries(page).locator("summary");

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
  for (const end of ["From", "To"]) {
    await field(page, end).fill("2026-01-15");
    await field(page, `${end} time`).fill("21:00");
  }
  await reads(entries(page), /^dragon_egg [^|]* #3 · Jan 15, 2026, 9:00:00 PM [^|]*$/);
  await field(page, "Stat").selectOption("gold");
  await reads(region(page, "History"), /No receipts match/);

  const chart = region(page, "Over time");
  await field(chart, "Stat to chart").selectOption("gold");
  await reads(chart.locator("figcaption"), /^Lowest 0, highest 17/);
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

test("a date without a time filters by that whole day, and half a date is pointed out", async (t) => {
  const { server, page } = await start(t, { timezoneId: "Asia/Tokyo" });
  for (const wait of ["3h", "1439m", "1m", "1m"]) {
    await server.play("alice", "quest");
    await server.advance(wait);
  }
  await signIn(page, server, "players/alice");
  await field(page, "From").pressSequentially("0106");
  await field(page, "Outcome").focus();
  await reads(region(page, "History"), /“From” is not complete/);
  for (const end of ["From", "To"]) await field(page, end).fill("2026-01-06");
  await reads(numbers(page), /^#4 [^|]* 11:59:00 PM [^|]*\| #3 [^|]* 12:00:00 AM [^|]*$/);
  await counts(page.getByText("is not complete"), 0);
});

test("a stat's refusals are found under it, and the filters outlast a reload", async (t) => {
  const { server, page } = await start(t);
  await server.play("alice", "dragon_egg", "dragon_egg", ...refusals(1));
  await signIn(page, server, "players/alice");
  await field(page, "Stat").selectOption("gems");
  await field(page, "Outcome").selectOption("refused");
  const theRefusal = /^dragon_egg Refused Not enough gems[^|]*$/;
  await reads(entries(page), theRefusal);
  await page.reload();
  await reads(entries(page), theRefusal);
});

test("the oldest receipt is one click away, and Newer skips none that arrived meanwhile", async (t) => {
  const { server, page } = await start(t);
  await server.play("alice", ...refusals(49));
  await signIn(page, server, "players/alice");
  await button(page, "Older").click();
  await reads(numbers(page), /^#25 .* #1 [^|]*$/);
  await server.play("alice", ...refusals(30));
  for (const [name, range] of [
    ["Newer", /^#50 .* #26 [^|]*$/],
    ["Newer", /^#75 .* #51 [^|]*$/],
    ["Oldest", /^#25 .* #1 [^|]*$/],
    ["Newest", /^#80 .* #56 [^|]*$/],
  ]) {
    await button(page, name).click();
    await reads(numbers(page), range);
  }
});

test("a reversal and its original link to each other, across pages", async (t) => {
  const { server, page } = await start(t);
  await server.play("alice", "dragon_egg", ...refusals(30));
  const receipt = (await server.receipts("alice"))[1].id;
  const body = { id: crypto.randomUUID(), reason: "A mistake", receipt };
  await server.call("POST", "/admin/players/alice/reversals", body);
  await signIn(page, server, "players/alice");
  const marked = page.locator("li[aria-current]");
  await link(entries(page), "#2").click();
  await reads(marked, /^dragon_egg Reversed by #33/);
  await link(marked, "#33").click();
  await reads(marked, /^Reversal of #2/);

  await page.goto(`${server.url}/admin#/players/alice?receipt=${crypto.randomUUID()}`);
  await reads(region(page, "History"), /has no receipt with the id.* Reversal of #2/);
});

test("the history explains claims, failed batches, a lack of room and a rename", async (t) => {
  const { server, page } = await start(t);
  const economy = (
    herbs,
    was = "",
  ) => `[stats.gold]\ninitial = 100\n[stats.${herbs}]\nmax = 20\n${was}
    [actions.buy]\ncost = { gold = 1 }\nreward = { ${herbs} = 1 }\nmax_quantity = 50`;
  await server.call("PUT", "/admin/economy", economy("herbs"));
  await server.create("alice");
  const buy = (more) => ({ id: crypto.randomUUID(), action: "buy", ...more });
  const sync = (body) => server.call("POST", "/players/alice/sync", body);
  await sync({ commands: [buy({ claim: "order-1042" }), buy({ claim: "order-1042" })] });
  await sync({ commands: [buy(), buy({ quantity: 50 })], atomic: true });
  await server.call("PUT", "/admin/economy", economy("weeds", 'was = "herbs"'));
  await server.play("alice", "buy");
  await signIn(page, server, "players/alice");

  await counts(entries(page), 6);
  await reads(entries(page).nth(0), /−1 herbs renamed, leaving 0 \+1 weeds renamed/);
  await reads(entries(page).nth(1), /No room for that much herbs. A quantity of 18 would have/);
  await reads(entries(page).nth(2), /Another command in the same all-or-nothing batch failed/);
  await reads(entries(page).nth(3), /Another command has already used this claim/);
  await numbers(page).nth(4).click();
  await reads(entries(page).nth(4), /Claim order-1042/);
  await link(page, "Overview").click();
  await reads(region(page, "weeds"), /Created 1 buy 1 Drained 0$/);
  await reads(region(page, "herbs"), /Created 1 buy 1 Drained 0$/);
});

test("a filter finds a receipt that lies beyond those which one request looks through", async (t) => {
  const { server, page } = await start(t);
  await server.play("alice", "quest");
  for (let round = 0; round < 51; round++) await server.play("alice", ...refusals(100));
  await signIn(page, server, "players/alice?stat=gold");
  await reads(entries(page), /^quest [^|]*$/);
});
