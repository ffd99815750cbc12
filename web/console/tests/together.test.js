// Mail, codes, profiles, leaderboards, orders and days, with players in browsers of their own.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { serveFiles } from "../../testing/browser.js";
import { eventually } from "../../testing/server.js";
import { payment, sendEvent } from "../../testing/stripe.js";
import {
  button,
  entries,
  field,
  group,
  link,
  openForm,
  otherPage,
  reads,
  region,
} from "./console.js";
import { returnToTab, signIn, start } from "./console.js";

const economy = "examples/town.toml";
const RULES = readFileSync(economy, "utf8");
const PHONE = { viewport: { width: 360, height: 740 } };

/** The console, and a function that opens the game as a new guest in another browser. */
async function town(t, options) {
  const files = await serveFiles("wasm-client/dist");
  t.after(() => files.stop());
  const { server, page } = await start(t, {
    economy,
    flags: ["--cors-origin", files.url],
    ...options,
  });
  async function play() {
    const game = await otherPage(t, `${files.url}/blank`);
    const profile = await game.evaluate(async (url) => {
      window.ledger = await (await import("/index.js")).connect({ url });
      window.ledger.onInbox(({ parcels }) => (window.inbox = parcels));
      return { id: window.ledger.player, ...(await window.ledger.profile()) };
    }, server.url);
    const call = (method, ...args) =>
      game.evaluate(([method, args]) => window.ledger[method](...args), [method, args]);
    const has = (stat, amount) =>
      eventually(async () =>
        assert.equal(
          await game.evaluate((stat) => window.ledger.view.stats[stat].amount, stat),
          amount,
        ),
      );
    const parcel = () =>
      eventually(
        async () =>
          (await game.evaluate(() => window.inbox?.[0])) ?? assert.fail("the inbox is empty"),
      );
    return { ...profile, game, call, has, parcel };
  }
  return { server, page, play };
}

const rows = (page, name) => page.getByRole("list", { name }).getByRole("listitem");

async function fits(page, name) {
  if (process.env.SCREENSHOTS) {
    const size = page.viewportSize();
    for (const width of [1280, 360]) {
      await page.setViewportSize({ width, height: 800 });
      await page.screenshot({
        path: `${process.env.SCREENSHOTS}/${name}-${width}.png`,
        fullPage: true,
      });
    }
    await page.setViewportSize(size);
  }
  await eventually(async () =>
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360),
  );
}

test("two browsers trade an instance, and support follows it by a tag", async (t) => {
  const { server, page, play } = await town(t, PHONE);
  const gear = `[instances.gear]\nstats.level.initial = 1\n[actions.sell]\nargs.g = "gear"
    send = { to = "anyone", contents."$g" = 1, price.gold = 100, fee = 0.05 }`;
  await server.call("PUT", "/admin/economy", RULES + gear);
  const [seller, buyer] = [await play(), await play()];
  await seller.call("setName", "<img src=x>");
  const { made } = await server.adjust(seller.id, {
    add: { gold: 1 },
    make: { gear: { set: { level: 4 } } },
  });
  await server.adjust(buyer.id, { add: { gold: 100 } });
  await seller.has("gold", 1);
  await seller.call("perform", "sell", { args: { g: made[0].id } });
  await buyer.call("perform", "send_life", { args: { friend: seller.tag } });

  await signIn(page, server);
  await field(page, "Player id").fill(seller.tag.toLowerCase());
  await page.keyboard.press("Enter");
  await reads(group(page, "Profile"), new RegExp(`Tag ${seller.tag} Name <img src=x>`));
  await reads(region(page, "Open parcels"), /gear \(4 level\) for 100 gold On the market/);
  await reads(region(page, "Inbox"), new RegExp(`1 lives From ${buyer.tag}`));
  await fits(page, "player");
  await button(await openForm(page, "Change name", { Name: "Smith" }), "Save").click();
  await reads(group(page, "Profile"), /Name Smith/);

  const [listing] = (await buyer.call("market", "gear")).parcels;
  assert.equal(listing.from.name, "Smith");
  await buyer.call("accept", listing.id);
  await seller.has("gold", 96);
  const owned = await buyer.game.evaluate(() => window.ledger.view.instances.gear);
  assert.deepEqual(
    owned.map(({ id, stats }) => [id, stats.level]),
    [[made[0].id, 4]],
  );
  await page.reload();
  await reads(
    entries(page).first(),
    new RegExp(`Parcel accepted: sell To ${buyer.tag}.*The fee was 5 gold`),
  );

  const form = await openForm(page, "Send a parcel", {
    Goods: "gear",
    Message: "Sorry",
    Reason: "A ticket",
  });
  await button(form, "Send").click();
  await reads(region(page, "Inbox"), /gear \(1 level\) Sorry From the game/);
});

test("an admin sends mail and codes, which a player redeems, and withdraws them", async (t) => {
  const { server, page, play } = await town(t, PHONE);
  const player = await play();
  await signIn(page, server, "parcels");
  const goods = { Goods: "gold", Amount: "50", Reason: "A launch" };
  let form = await openForm(page, "Send mail to all", { ...goods, Message: "<b>Welcome</b>" });
  await button(form, "Send").click();
  await player.call("accept", (await player.parcel()).id);

  form = await openForm(page, "Make codes", { ...goods, Code: "spring" });
  await fits(page, "codes");
  await button(form, "Make").click();
  await reads(rows(page, "Parcels"), /for the code SPRING/);
  form = await openForm(page, "Make codes", goods);
  await field(form, "Kind").selectOption("codes");
  await field(form, "How many").fill("3");
  await button(form, "Make").click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Download CSV").click(),
  ]);
  const csv = readFileSync(await download.path(), "utf8");
  assert.match(csv, /^code\r\n(\w{4}-\w{4}-\w{4}\r\n){3}$/);
  await player.call("redeem", csv.split("\r\n")[1]);
  await player.has("gold", 100);

  const row = (text) => rows(page, "Parcels").filter({ hasText: text });
  await button(await openForm(row("SPRING"), "Withdraw"), "Withdraw").click();
  await reads(row("SPRING"), /0 accepted Withdrawn/);
  await reads(row("3 codes"), /1 of 3 accepted/);
  await reads(row("to all"), /50 gold to all <b>Welcome<\/b> .* 1 accepted/);
  assert.equal((await player.call("redeem", "SPRING")).refusal.code, "unknown_code");
  await fits(page, "mail");
});

test("a pack is bought and partly refunded, a prize is won, and the console shows all three", async (t) => {
  const { server, page, play } = await town(t, PHONE);
  // It stands in for a Payment Link: whoever opens it has paid.
  const stripe = createServer(async (request, response) => {
    const tag = new URL(request.url, "http://stripe").searchParams.get("client_reference_id");
    response.end(String(tag && (await sendEvent(server, payment("pi_1", tag).completed))));
  });
  await once(stripe.listen(0, "127.0.0.1"), "listening");
  t.after(() => stripe.close().closeAllConnections());
  await server.call(
    "PUT",
    "/admin/economy",
    RULES.replaceAll("https://buy.stripe.com", `http://127.0.0.1:${stripe.address().port}`),
  );

  const player = await play();
  await otherPage(t, await player.call("checkoutUrl", "gem_pack"));
  await player.has("gems", 500);
  await sendEvent(server, payment("pi_1", player.tag).refundedMore);
  await player.has("gems", 350);
  await sendEvent(server, payment("pi_2", "nobody").completed);
  await server.call("POST", `/players/${player.id}/actions`, {
    id: crypto.randomUUID(),
    action: "report_match",
    args: { won: 30 },
  });
  await player.call("perform", "buy_lives");
  await server.advance("7d");
  await player.call("accept", (await player.parcel()).id);
  await player.has("gems", 800);

  await signIn(page, server, "orders");
  await reads(
    rows(page, "Orders"),
    /pi_2 .* Waiting: No such player .*\| gem_pack for \$10.00 guest.* Granted \$3.00 returned/,
  );
  await fits(page, "orders");
  await button(
    await openForm(page, "Grant pi_2", { Player: player.tag, Reason: "They wrote in" }),
    "Grant",
  ).click();
  await player.has("gems", 1300);

  await link(page, "Leaderboards").click();
  await reads(
    region(page, "weekly, last round"),
    /1 player\. It ended on Jan 12.* 1\. guest:.* 30/,
  );
  await fits(page, "boards");
  await link(page, player.id).click();
  await reads(entries(page), /Parcel accepted .*\+500 gems parcel.*Reversal.*Order pi_1 −150 gems/);

  await link(page, "Overview").click();
  const chart = region(page, "Revenue by day").getByRole("img");
  await field(page, "Game days").selectOption("30");
  await reads(region(page, "Players by day"), /Mon, Jan 12: 1 active, 0 new/);
  await fits(page, "overview");
  const { width } = await chart.boundingBox();
  await chart.hover({ position: { x: 44 + ((width - 52) * 22.5) / 30, y: 100 } });
  await reads(region(page, "Revenue by day"), /Mon, Jan 5: \$17.00 from 1 payer/);
  await server.create("another");
  await returnToTab(page);
  await reads(region(page, "Players by day"), /1 active, 1 new/);
});

test("an order shows its amount in each currency's own unit", async (t) => {
  const { server, page } = await town(t);
  await server.create("alice");
  for (const currency of ["idr", "jpy", "kwd"]) {
    const order = { player: "alice", action: "gem_pack", amount: 150000, currency };
    await server.call("PUT", `/admin/orders/${currency}`, order);
  }
  await signIn(page, server, "orders");
  for (const shown of [/IDR\s1,500\.00 /, /¥150,000 /, /KWD\s150\.000 /])
    await reads(rows(page, "Orders"), shown);
});

test("an inbox that cannot be read is not shown as empty", async (t) => {
  const { server, page } = await town(t);
  await server.create("alice");
  await page.route(/\/parcels\?.*box=inbox/, (route) => route.abort("connectionreset"));
  await signIn(page, server, "players/alice");
  await reads(region(page, "Inbox"), /Load again/);
});
