// Changing a player.

import assert from "node:assert/strict";
import { test } from "node:test";
import { serveFiles } from "../../testing/browser.js";
import { statledger } from "../../testing/server.js";
import {
  button,
  counts,
  entries,
  field,
  group,
  link,
  loseReply,
  openForm,
  otherPage,
} from "./console.js";
import { reads, returnToTab, signIn, start } from "./console.js";

async function atPlayer(t) {
  const { server, page } = await start(t);
  await server.create("alice");
  await signIn(page, server, "players/alice");
  return { server, page };
}

const GIFT = { Stat: "gems", Amount: "5", Reason: "Sorry for the outage" };

test("support finds the spend of 50 missing gems and reverses it, and the open game updates", async (t) => {
  const site = await serveFiles("wasm-client/dist");
  t.after(site.stop);
  const { server, page } = await start(t, { flags: ["--cors-origin", site.url] });
  await server.create("auth0|421");
  const game = await otherPage(t, `${site.url}/blank`);
  await game.addScriptTag({ url: "/statledger.global.js" });
  await game.evaluate(
    async (options) => {
      const ledger = await window.statledger.connect(options);
      ledger.subscribe((view) => (document.body.textContent = `${view.stats.gems.amount} gems`));
      for (const action of ["quest", "dragon_egg", "quest"]) await ledger.perform(action);
    },
    { url: server.url, token: server.token("auth0|42") },
  );
  await reads(game.locator("body"), /^30 gems$/);

  await signIn(page, server, "", await server.newKey("helpdesk", "support"));
  await field(page, "Player id").fill("auth0|42");
  await page.keyboard.press("Enter");
  await reads(group(page, "gems"), /^gems 30$/);
  await field(page, "Stat").selectOption("gems");
  await counts(entries(page), 2);
  await reads(entries(page).first(), /^dragon_egg −50 gems cost, leaving 30 .* by the player$/);
  const form = await openForm(page, "Reverse #3", { Reason: "Bought by accident" });
  await reads(form, /\+50 gems/);
  await page.keyboard.press("Enter");

  await reads(game.locator("body"), /^80 gems$/);
  await reads(group(page, "gems"), /^gems 80$/);
  await reads(
    entries(page).first(),
    /^Reversal of #3 Bought by accident \+50 gems .* by helpdesk$/,
  );
  await reads(entries(page).nth(1), /^dragon_egg Reversed/);
  await counts(button(page, "Reverse #3"), 0);
  statledger("audit", "--database", server.database);
});

test("a double click on a form in the console acts once", async (t) => {
  const { server, page } = await atPlayer(t);
  const form = await openForm(page, "Adjust", GIFT);
  await button(form, "Adjust").dblclick();
  await reads(page.getByRole("status"), /Adjusted gems to 85/);

  // Twice before the page can draw again.
  await openForm(page, "Adjust", GIFT);
  await button(form, "Adjust").evaluate((submit) => [submit.click(), submit.click()]);
  await reads(page.getByRole("status"), /Adjusted gems to 90/);
  assert.equal((await server.receipts("alice")).length, 3);
});

test("a retry in the console after a lost reply acts once", async (t) => {
  const { server, page } = await atPlayer(t);
  await loseReply(page, "POST", "**/adjustments");
  const form = await openForm(page, "Adjust", GIFT);
  await button(form, "Adjust").click();
  await reads(form.getByRole("alert"), /may or may not have gone through/);
  assert.equal(await server.amount("alice", "gems"), 85);
  assert.ok(await field(form, "Amount").isDisabled());
  await returnToTab(page);
  await reads(group(page, "gems"), /^gems 85$/);
  assert.doesNotMatch(await form.innerText(), /will have/);
  await button(form, "Try again").click();
  await reads(page.getByRole("status"), /Adjusted gems to 85/);
  assert.equal((await server.receipts("alice")).length, 2);

  await loseReply(page, "POST", "**/adjustments");
  await openForm(page, "Adjust", GIFT);
  await button(form, "Adjust").click();
  await button(form, "Close").click();
  await reads(page.getByRole("status"), /may have gone through/);
  await counts(entries(page), 3);
});

test("a retried freeze stays a freeze, and unfreezing lifts it", async (t) => {
  const { server, page } = await atPlayer(t);
  await loseReply(page, "POST", "**/freeze");
  const form = await openForm(page, "Freeze", { Reason: "Chargeback" });
  await button(form, "Freeze").click();
  await button(form, "Try again").waitFor();
  await returnToTab(page);
  await reads(page.getByRole("main"), /This player is frozen/);
  await button(form, "Try again").click();
  await reads(page.getByRole("status"), /The player is frozen/);

  await openForm(page, "Unfreeze", { Reason: "Paid after all" });
  await button(form, "Unfreeze").click();
  await button(page, "Freeze").waitFor();
  assert.deepEqual(
    (await server.receipts("alice")).slice(1).map(({ kind, reason }) => `${kind}: ${reason}`),
    ["freeze: Chargeback", "unfreeze: Paid after all"],
  );
});

test("setting a value in the console never undoes a spend that the agent did not see", async (t) => {
  const { server, page } = await atPlayer(t);
  const form = await openForm(page, "Adjust", { ...GIFT, Change: "Set to", Amount: "100" });
  await reads(form, /has 80 gems and will have 100/);
  await server.play("alice", "dragon_egg");
  await returnToTab(page);
  await reads(group(page, "gems"), /^gems 30$/);

  await button(form, "Adjust").focus();
  await page.keyboard.down("Enter");
  await reads(form.getByRole("alert"), /Nothing was changed.* They now have 30 gems/);
  // Enter still held, and the late half of a double click.
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await button(form, "Adjust").hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await field(form, "Amount").fill("50");
  await button(form, "Adjust").click();
  await reads(page.getByRole("status"), /Adjusted gems to 50/);
  assert.equal((await server.receipts("alice")).length, 3);
});

test("a value is set while the player does what leaves its stat alone", async (t) => {
  const { server, page } = await atPlayer(t);
  const form = await openForm(page, "Adjust", { ...GIFT, Change: "Set to", Amount: "100" });
  let tries = 0;
  await page.route("**/adjustments", async (route) => {
    if (++tries <= 3) await server.play("alice", "quest");
    await route.fallback();
  });
  await button(form, "Adjust").click();
  await reads(page.getByRole("status"), /Adjusted gems to 100/);
  assert.equal(await server.amount("alice", "gold"), 30);
});

test("a form names a bad amount or a refusal, and can then be corrected", async (t) => {
  const { server, page } = await atPlayer(t);
  const form = await openForm(page, "Adjust", { ...GIFT, Change: "Take away" });
  for (const [amount, message] of [
    ["1.000", /whole number from 1/],
    ["81", /Not enough gems: needed 81, had 80/],
    ["9007199254740993", /whole number from 1/],
  ]) {
    await field(form, "Amount").fill(amount);
    await button(form, "Adjust").click();
    await reads(form.getByRole("alert"), message);
  }
  await field(form, "Amount").fill("80");
  await button(form, "Adjust").click();
  await reads(group(page, "gems"), /^gems 0$/);
  const outcomes = (await server.receipts("alice")).map(({ outcome }) => outcome);
  assert.deepEqual(outcomes, ["applied", "refused", "applied"]);
});

test("reversing a gain that is spent offers to take what is left", async (t) => {
  const { server, page } = await start(t);
  await server.adjust("alice", { create: true, add: { gems: 40 } });
  await server.play("alice", "dragon_egg", "dragon_egg");
  await signIn(page, server, "players/alice");
  const form = await openForm(page, "Reverse #2", { Reason: "Chargeback" });
  await reads(form, /would be refused. Not enough gems/);
  await button(form, "Reverse").click();
  await reads(form.getByRole("alert"), /Not enough gems: needed 40, had 20/);
  await form.getByLabel("Take back what is left").check();
  await button(form, "Reverse").click();
  await reads(entries(page).first(), /Could not take back 20 gems. −20 gems/);
  assert.equal(await server.amount("alice", "gems"), 0);
});

test("erasing in the console takes the player's id, typed out", async (t) => {
  const { server, page } = await atPlayer(t);
  const confirmation = "Type the player's id to confirm";
  const form = await openForm(page, "Erase", { [confirmation]: "Alice" });
  assert.ok(await button(form, "Erase for good").isDisabled());
  await field(form, confirmation).fill("alice");
  await button(form, "Erase for good").click();
  await reads(page.getByRole("main"), /This player was erased/);
  await assert.rejects(server.player("alice"), /player_erased/);
});

test("the preview of an adjustment follows regeneration, and Set to asks again after it", async (t) => {
  const { server, page } = await start(t);
  await server.adjust("alice", { create: true, set: { energy: 0 } });
  await signIn(page, server, "players/alice");
  const values = { ...GIFT, Stat: "energy", Change: "Set to", Amount: "10" };
  const form = await openForm(page, "Adjust", values);
  await reads(form, /has 0 energy and will have 10/);
  await server.advance("50h");
  await returnToTab(page);
  await reads(form, /has 5 energy and will have 10 \(\+5\)/);

  await server.advance("130h");
  await button(form, "Adjust").click();
  await reads(form.getByRole("alert"), /Nothing was changed.* They now have 18 energy/);
  await reads(form, /has 18 energy and will have 10 \(−8\)/);
  assert.equal(await server.amount("alice", "energy"), 18);
  await button(form, "Adjust").click();
  await reads(page.getByRole("status"), /Adjusted energy to 10/);
});

test("the warning that a change may have gone through outlasts a reload and a sign-out", async (t) => {
  const { server, page } = await atPlayer(t);
  await loseReply(page, "POST", "**/adjustments", 408);
  const form = await openForm(page, "Adjust", GIFT);
  await button(form, "Adjust").click();
  await reads(form.getByRole("alert"), /may or may not have gone through/);
  const [status, warning] = [page.getByRole("status"), /Adjust alice.* may have gone through/];
  await page.reload();
  await reads(status, warning);
  await button(page, "Sign out").click();
  await signIn(page, server, "log");
  await reads(status, warning);

  await link(status, "Check").click();
  await reads(page.locator("li[aria-current]"), /^Adjustment Sorry for the outage \+5 gems/);
  await button(status, "Dismiss").click();
  await page.reload();
  await counts(entries(page), 2);
  await reads(status, /^$/);
});

test("a retry that is turned away for its key leaves the first try in doubt", async (t) => {
  const { server, page } = await start(t);
  await server.create("alice");
  await signIn(page, server, "players/alice", await server.newKey("desk", "support"));
  await loseReply(page, "POST", "**/adjustments");
  const form = await openForm(page, "Adjust", GIFT);
  await button(form, "Adjust").click();
  await button(form, "Try again").waitFor();
  const headers = { authorization: "Bearer revoked", "content-type": "application/json" };
  await page.route("**/adjustments", (route) => route.continue({ headers }));
  await button(form, "Try again").click();
  await reads(page.getByRole("alert"), /Your key no longer works/);
  await signIn(page, server);
  await reads(page.getByRole("status"), /Adjust alice.* by desk .* may have gone through/);
});

const SHOP = `[stats.gold]\ninitial = 100\nmax = 100\n[stats.herbs]
  [actions.buy]\ncost = { gold = 30 }\nreward = { herbs = 10 }\nlimit = { times = 1, per = "ever" }
  [actions.brew]\ncost = { herbs = 10 }\nhold = { timeout = "1h" }
  [actions.pass]\nfree = { herbs = "1d" }`;

async function atShop(t, ...actions) {
  const { server, page } = await start(t);
  await server.call("PUT", "/admin/economy", SHOP);
  await server.play("alice", ...actions);
  await signIn(page, server, "players/alice");
  return { server, page };
}

test("a partial reversal says beforehand how much of the refund fits", async (t) => {
  const { server, page } = await atShop(t, "buy");
  await server.adjust("alice", { set: { gold: 95, herbs: 4 } });
  const form = await openForm(page, "Reverse #2", { Reason: "Chargeback" });
  await button(form, "Reverse").click();
  await form.getByLabel("Take back what is left").check();
  await reads(form, /\+5 gold .*7 did not fit.* −4 herbs .* Could not take back 6 herbs/);
  await button(form, "Reverse").click();
  await reads(page.getByRole("status"), /except for 6 herbs already spent and 7 gold that did not/);
});

test("a reversal in the console can keep the cost, clear the limit and release a hold", async (t) => {
  const { server, page } = await atShop(t, "buy", "brew");
  const form = await openForm(page, "Reverse #2", { Reason: "Chargeback" });
  await reads(form, /would be refused/);
  const partial = form.getByLabel("Take back what is left");
  const place = await partial.boundingBox();
  await partial.check();
  await reads(form, /first releases the open hold brew.* \+30 gold/);
  assert.deepEqual(await partial.boundingBox(), place, "the longer preview moved the fields");
  await form.getByLabel("Give back the cost").uncheck();
  await form.getByLabel("Clear its cooldown and uses").check();
  await counts(form.getByText("+30 gold"), 0);
  await button(form, "Reverse").click();
  await reads(entries(page).first(), /Cleared the cooldown and uses of buy. −10 herbs/);
  await server.play("alice", "buy");
  assert.equal(await server.amount("alice", "gold"), 40);
});

test("the console reverses free time", async (t) => {
  const { page } = await atShop(t, "pass");
  await reads(entries(page).first(), /Gave 1d 0h of free herbs, to end on Jan 6/);
  const form = await openForm(page, "Reverse #2", { Reason: "Refunded" });
  await reads(form, /Took back 1d 0h of free herbs, to end on Jan 5, 2026, 12:00/);
  await button(form, "Reverse").click();
  await reads(group(page, "herbs"), /^herbs 0$/);
});

test("support clears a once-ever limit in the console", async (t) => {
  const { server, page } = await atShop(t, "buy");
  const values = { Change: "Clear a limit", Action: "buy", Reason: "Lost in a crash" };
  await button(await openForm(page, "Adjust", values), "Adjust").click();
  await reads(entries(page).first(), /Cleared the cooldown and uses of buy/);
  await server.play("alice", "buy");
  assert.equal(await server.amount("alice", "herbs"), 20);
});
