// Instances on a player's page.

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, counts, entries, field, link, openForm, reads, region } from "./console.js";
import { signIn, start } from "./console.js";

const economy = "examples/forge.toml";

test("support makes an instance, changes it, destroys it and finds its history", async (t) => {
  const { server, page } = await start(t, { economy });
  await server.play("alice", { action: "forge", args: { it: "sword" } });
  await signIn(page, server, "players/alice");
  const list = region(page, "Instances").getByRole("listitem");
  await reads(list, /^gear: sword level 1, power \d, worn 0 /);

  let form = await openForm(page, "Make one", { Reason: "Lost in an outage" });
  await field(form, "Kind").selectOption("gear");
  await field(form, "Member").fill("axe");
  await field(form, "level").fill("4");
  await reads(form, /This would be refused. No room for that much gear.level/);
  await field(form, "level").fill("2");
  await reads(form, /will have one more/);
  await button(form, "Make").click();
  await reads(list, /\| gear: axe level 2, power 0, worn 0 /);

  const { id } = (await server.player("alice")).instances.gear[1];
  const stat = `gear.${id}.power`;
  form = await openForm(page, `Change: ${id}`, { Stat: stat, Amount: "7", Reason: "As it was" });
  await reads(form, /has 0 gear.\w+.power and will have 7/);
  await button(form, "Adjust").click();
  await reads(list, /gear: axe level 2, power 7/);

  await link(page, id).click();
  await counts(entries(page), 2);
  form = await openForm(page, `Destroy: ${id}`, { Reason: "A duplicate" });
  await button(form, "Destroy").click();
  await counts(list, 1);
  await reads(
    entries(page),
    /^[^|]*No longer has gear: axe[^|]* \| [^|]* \| [^|]*Got gear: axe[^|]*$/,
  );
});

test("support finishes an instance's timer, on a phone", async (t) => {
  const { server, page } = await start(t, { economy, viewport: { width: 360, height: 740 } });
  await server.play("alice", { action: "enqueue", args: { b: "mine" } });
  const { id } = (await server.player("alice")).instances.job[0];
  await signIn(page, server, "players/alice");
  await reads(region(page, "Instances"), /job: mine begun 1, done ends in 10/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  const form = await openForm(page, `Finish done: ${id}`, { Reason: "An apology" });
  await reads(form, /It will end now.*Then complete will run/);
  await button(form, "Finish").click();
  await reads(region(page, "Inventory"), /building.mine 1/);
  await reads(region(page, "Instances"), /0 instances/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});
