// Members of families on a player's page.

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, counts, entries, field, openForm, reads, region } from "./console.js";
import { returnToTab, signIn, start } from "./console.js";

const economy = "examples/collector.toml";

test("support finds a member in the inventory, gives one, and follows it in the history", async (t) => {
  const { server, page } = await start(t, { economy });
  await server.play("alice", { action: "buy", args: { it: "potion" }, quantity: 3 });
  await server.adjust("alice", { add: { "pet.wolf.red": 1 } });
  await signIn(page, server, "players/alice");
  const list = region(page, "Inventory").locator("dl");
  await reads(list, /^item.potion 3 pet.wolf.red 1$/);
  await field(page, "Find a member").fill("RED wolf");
  await reads(list, /^pet.wolf.red 1$/);
  await field(page, "Find a member").fill("relic");
  await reads(region(page, "Inventory"), /owns no member with that name/);

  const values = { Stat: "item.", Member: "relik", Amount: "2", Reason: "A gift" };
  const form = await openForm(page, "Adjust", values);
  await reads(form, /This would be refused/);
  await field(form, "Member").fill("relic");
  await reads(form, /has 0 item.relic and will have 2/);
  await button(form, "Adjust").click();
  await reads(list, /^item.relic 2$/);

  await field(region(page, "History"), "Stat").selectOption("item.potion");
  await counts(entries(page), 1);
  await field(page, "Stat to chart").selectOption("item.potion");
  const { points } = await server.call("GET", "/admin/players/alice/timeline/item.potion");
  assert.deepEqual([...new Set(points.map(({ amount }) => amount))], [0, 3]);
  await counts(region(page, "Over time").getByRole("alert"), 0);
});

test("a long inventory says how much it leaves out, and fits a phone", async (t) => {
  const { server, page } = await start(t, { economy, viewport: { width: 360, height: 740 } });
  const names = Array.from({ length: 200 }, (_, number) => `${"long_".repeat(10)}${number}`);
  const members = names.map((name) => `${name} = {}\n`).join("");
  await server.call("PUT", "/admin/economy", `[families.item.members]\n${members}`);
  await server.create("alice");
  await signIn(page, server, "players/alice");
  await reads(region(page, "Inventory"), /0 kinds owned/);
  await server.adjust("alice", { add: Object.fromEntries(names.map((it) => [`item.${it}`, 1])) });
  await returnToTab(page);
  await reads(region(page, "Inventory"), /200 kinds owned.*152 more/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("the history and the chart find a member that the player no longer owns", async (t) => {
  const { server, page } = await start(t, { economy });
  await server.play("alice", { action: "buy", args: { it: "potion" }, quantity: 3 });
  await server.adjust("alice", { set: { "item.potion": 0 } });
  await signIn(page, server, "players/alice");
  const [history, chart] = [region(page, "History"), region(page, "Over time")];
  await field(history, "Stat").selectOption("item.");
  await field(history, "Member").fill("potion");
  await reads(entries(page), /^Adjustment [^|]* \| buy [^|]*$/);
  await field(chart, "Stat to chart").selectOption("item.");
  await field(chart, "Member").fill("potion");
  await reads(chart.locator("figcaption"), /^Lowest 0, highest 3/);
});
