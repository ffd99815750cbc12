// The calendar of the windows.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { counts, field, link, reads, region, returnToTab, SEASON } from "./console.js";
import { signIn, start } from "./console.js";

const day = (page, date) => page.locator(`li:has([datetime="${date}"])`);

test("the calendar shows what is open and what opens when, in the economy's zone", async (t) => {
  const { server, page } = await start(t, { economy: SEASON, timezoneId: "Pacific/Auckland" });
  await signIn(page, server, "", await server.newKey("vera", "viewer"));
  await link(page, "Calendar").click();
  const rows = region(page, "Windows").locator("tbody tr");
  await reads(page.getByRole("main"), /time zone, Europe\/Berlin/);
  await reads(
    rows,
    /^apology Opens in 1d 2[23]h Jan 7, 2026, 12:00 PM to Jan 21.* weekend .* winter_fair/,
  );
  await reads(day(page, "2026-01-10"), /^Sat, Jan 10 apology all day weekend from 4:00 AM$/);
  await reads(day(page, "2026-01-12"), /weekend until 4:00 AM winter_fair all day$/);
  await reads(day(page, "2026-01-19"), /^Mon, Jan 19 apology all day weekend until 4:00 AM$/);
  await counts(page.locator("time"), 28);
  await field(page, "Look ahead").selectOption("13 weeks");
  await reads(day(page, "2026-04-04"), /weekend from 4:00 AM$/);

  await server.advance("15d");
  const happyHour = '[windows.happy_hour]\ndays = ["tuesday"]\nat = "18:00"\nfor = "2h"';
  await server.call("PUT", "/admin/economy", `${readFileSync(SEASON, "utf8")}\n${happyHour}`);
  await returnToTab(page);
  await reads(
    rows,
    /^apology Open Closes in 2[23]h .* happy_hour Opens in [45]h .* winter_fair Over$/,
  );
  await reads(
    page.locator("[aria-current=date]"),
    /^Tue, Jan 20 .* happy_hour 6:00 PM to 8:00 PM$/,
  );
  const left = async (date) => (await day(page, date).boundingBox()).x;
  assert.equal(await left("2026-01-20"), await left("2026-01-27"));
  assert.ok((await left("2026-01-26")) < (await left("2026-01-20")));
});

test("the calendar opens and closes its windows while the server is out of reach", async (t) => {
  const { server, page } = await start(t);
  await page.clock.install();
  await signIn(page, server, "calendar");
  await reads(page.getByRole("main"), /The economy has no windows/);
  const sale = "[windows.sale]\nfrom = 2026-01-05T12:10:00\nuntil = 2026-01-05T12:20:00";
  await server.call("PUT", "/admin/economy", `[stats.gold]\n${sale}`);
  await returnToTab(page);
  await reads(region(page, "Windows"), /sale Opens in/);
  await page.route("**/admin/windows*", (route) => route.abort("connectionreset"));
  await page.clock.fastForward("11:00");
  await reads(region(page, "Windows"), /sale Open Closes in [89]m/);
  await page.clock.fastForward("10:00");
  await reads(region(page, "Windows"), /sale Closed/);
  await reads(page.getByRole("alert"), /may be out of date/);
});

test("an opening in the hour that the clocks repeat has its offsets", async (t) => {
  const { server, page } = await start(t);
  const economy = `timezone = "Europe/Berlin"
    stats.gold = {}
    windows.night = { days = ["sunday"], at = "02:30", for = "1h" }`;
  await server.call("PUT", "/admin/economy", economy);
  await server.advance("290d");
  await signIn(page, server, "calendar");
  await reads(day(page, "2026-10-25"), /night 2:30 AM \(UTC\+2\) to 2:30 AM \(UTC\+1\)$/);
  await reads(day(page, "2026-11-01"), /night 2:30 AM to 3:30 AM$/);
});
