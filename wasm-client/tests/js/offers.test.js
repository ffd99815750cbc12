// Families and offers, against a real server.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { transformSync } from "esbuild";
import { connect } from "statledger";
import { launch, newProfile, serveFiles } from "../../../web/testing/browser.js";
import { eventually, startServer } from "../../../web/testing/server.js";

const COLLECTOR = "examples/collector.toml";
const files = await serveFiles("wasm-client/dist");
const browser = await launch();
after(() => Promise.all([browser.close(), files.stop()]));

async function serve(t) {
  const flags = ["--dev-clock", "2026-01-05T12:00:00Z", "--cors-origin", files.url];
  const server = await startServer(COLLECTOR, flags);
  t.after(() => server.stop());
  return server;
}

async function open(t, server, options) {
  const ledger = await connect({ url: server.url, token: server.token(randomUUID()), ...options });
  t.after(() => ledger.close());
  return ledger;
}

const names = (list) => list.map(({ name }) => name);

test("the economy lists names and meta in the order of the file", async (t) => {
  const { economy } = await open(t, await serve(t));
  assert.deepEqual(names(economy.stats), ["gold", "gems", "bag", "pity", "dust"]);
  assert.deepEqual(economy.stats[0].meta, { name: "Gold", icon: "gold.png" });
  assert.deepEqual(names(economy.actions), ["buy", "sell", "forage", "hatch", "pull"]);
  const [item, , , pet] = economy.families;
  assert.deepEqual(item.members[1], {
    name: "ether",
    meta: { name: "Ether" },
    numbers: { price: 120 },
  });
  assert.deepEqual(names(pet.members), ["wolf.red", "wolf.gold", "fox.red", "fox.gold"]);
});

test("a shop's offers follow the player's pending commands, and skip members without a price", async (t) => {
  const server = await serve(t);
  const ledger = await open(t, server);
  const [potion, ether, ...others] = ledger.offers("buy");
  assert.deepEqual(others, []);
  assert.deepEqual(potion, {
    ...{ action: "buy", args: { it: "potion" }, meta: { name: "Potion" }, odds: [], mayChange: [] },
    ...{ cost: { gold: 30 }, reward: { "item.potion": 1 }, usesLeft: null, check: { ok: true } },
  });
  const three = ledger.offer("buy", { args: ether.args, quantity: 3 });
  assert.deepEqual(
    [three.cost, three.reward, three.maxQuantity],
    [{ gold: 360 }, { "item.ether": 3 }, 4],
  );

  const before = ledger.view.families;
  assert.equal(ledger.view.families, before);
  const bought = ledger.perform("buy", { args: ether.args, quantity: 4 });
  assert.deepEqual([before.item, ledger.view.families.item], [{}, { ether: 4 }]);
  assert.equal(ledger.offers("buy")[0].check.short, 10);
  assert.equal((await bought).outcome, "applied");
  assert.deepEqual(ledger.view.families, (await server.player(ledger.player)).families);

  assert.equal(ledger.offer("buy", { args: { it: "wolf" } }), null);
  assert.deepEqual(ledger.offers("constructor"), []);
  const pets = (args) => ledger.offers("hatch", { args }).map((it) => Object.keys(it.reward)[0]);
  assert.deepEqual(pets(), ["pet.wolf.red", "pet.fox.red", "pet.wolf.gold", "pet.fox.gold"]);
  assert.deepEqual(pets({ e: "fox" }), ["pet.fox.red", "pet.fox.gold"]);
});

test("a game reads a member's numbers and an open hold's arguments", async (t) => {
  const server = await serve(t);
  const trip = `[actions.trip]\nargs = { it = "item", days = { max = 9 } }\nhold.timeout = "1h"`;
  const rules = readFileSync(COLLECTOR, "utf8").replace("price = 30", "price = 30, luck = -0.125");
  await server.call("PUT", "/admin/economy", `${rules}\n${trip}\nreward.dust = 1`);
  const ledger = await open(t, server);
  assert.deepEqual(
    ledger.economy.families[0].members.map(({ numbers }) => numbers),
    [{ price: 30, luck: -0.125 }, { price: 120 }, {}],
  );
  assert.throws(() => ledger.offers("trip"), { code: "bad_request", message: /args\.days/ });
  const args = { it: "ether", days: 3 };
  await ledger.perform("trip", { args });
  assert.deepEqual(ledger.view.holds[0].args, args);
  assert.deepEqual((await server.player(ledger.player)).holds[0].args, args);
});

test("former names go on reading what was renamed, until they name something else", async (t) => {
  const server = await serve(t);
  const ledger = await open(t, server);
  await ledger.perform("buy", { args: { it: "potion" } });
  await ledger.perform("forage");
  const publish = async (name, was, more = "") => {
    const rules = readFileSync(COLLECTOR, "utf8")
      .replace("[stats.gold]", `[stats.${name}]\nwas = "${was}"`)
      .replaceAll('{ gold = "', `{ ${name} = "`)
      .replace("potion = {", 'tonic = { was = "potion",')
      .replace("[actions.forage]", '[actions.roam]\nwas = "forage"');
    const { version } = await server.call("PUT", "/admin/economy", rules + more);
    await eventually(() => assert.equal(ledger.view.economy, version));
    return ledger.view;
  };
  await publish("coins", "gold");
  const { stats, families, cooldowns } = await publish("cash", "coins");
  assert.deepEqual([stats.gold.amount, stats.coins.amount, families.item.potion], [470, 470, 1]);
  assert.equal(cooldowns.forage, 3_600_000);
  assert.deepEqual(Object.keys(stats), ["bag", "cash", "dust", "gems", "pity"]);
  const args = { it: "potion" };
  const price = ledger.price("buy", { args });
  assert.deepEqual(
    [price, price.gold, ledger.offers("sell")[0].reward.gold],
    [{ cash: 30 }, 30, 15],
  );
  assert.equal((await ledger.perform("buy", { args, maxCost: price })).outcome, "applied");

  const reused = await publish("cash", "coins", "[stats.gold]\ninitial = 7");
  assert.deepEqual([reused.stats.gold.amount, reused.stats.coins.amount], [7, 440]);
  assert.equal(ledger.price("buy", { args }).gold, undefined);
});

test("the odds name each member, and show pity", async (t) => {
  const server = await serve(t);
  const ledger = await open(t, server);
  assert.deepEqual(
    ledger.offers().map(({ action }) => action),
    ["forage", "pull"],
  );
  const odds = () => ledger.offer("pull").odds.map(({ name, chance }) => [name, chance]);
  const heroes = [
    ["hero.knight", 3 / 200],
    ["hero.archer", 3 / 200],
    ["hero.dragon", 1 / 200],
  ];
  assert.deepEqual(odds(), [...heroes, ["dust", 193 / 200]]);
  await server.adjust(ledger.player, { add: { pity: 9, "hero.knight": 1 } });
  await eventually(() =>
    assert.deepEqual(Object.fromEntries(odds()), { "hero.archer": 0.75, "hero.dragon": 0.25 }),
  );
});

test("replies leave out the members that the package has, and it still sees every change", async (t) => {
  const server = await serve(t);
  const replies = [];
  const watch = async (url, init) => {
    const response = await fetch(url, init);
    if (url.includes("/sync")) replies.push((await response.clone().json()).player);
    return response;
  };
  const ledger = await open(t, server, { fetch: watch });
  await ledger.perform("buy", { args: { it: "potion" } });
  const rules = readFileSync(COLLECTOR, "utf8") + "[actions.idle]\nreward = { dust = 1 }";
  await server.call("PUT", "/admin/economy", rules);
  await eventually(() => assert.equal(ledger.economy.version, 2));
  await ledger.perform("idle");
  await ledger.perform("idle");
  assert.deepEqual(replies[0].families.item, { potion: 1 });
  assert.deepEqual([replies[2].families, replies[2].state.members], [undefined, undefined]);
  assert.deepEqual(ledger.view.families.item, { potion: 1 });

  await server.adjust(ledger.player, { add: { dust: 1 } });
  await eventually(() => assert.equal(ledger.view.stats.dust.amount, 3));
  assert.deepEqual(ledger.view.families.item, { potion: 1 });
  await server.call(
    "PUT",
    "/admin/economy",
    rules.replace("potion = {", 'tonic = { was = "potion",'),
  );
  await eventually(() => assert.deepEqual(ledger.view.families.item, { tonic: 1 }));
  await server.adjust(ledger.player, { add: { "item.tonic": -1 } });
  await eventually(() => assert.deepEqual(ledger.view.families.item, {}));
});

test("the recipe's shop page works, and downloads the rules once, compressed", async (t) => {
  const server = await serve(t);
  const recipe = readFileSync("docs/recipes.md", "utf8").split("\n## A shop page\n")[1];
  const [rules, source] = ["toml", "ts"].map((it) => recipe.split("```" + it)[1].split("```")[0]);
  assert.ok(source.trim().split("\n").length < 25);
  await server.call("PUT", "/admin/economy", rules);
  const content = transformSync(source, { loader: "ts" })
    .code.replace('"statledger"', '"/index.js"')
    .replace("http://localhost:8080", server.url);

  const page = await (await newProfile(t, browser)).newPage();
  const downloads = [];
  page.on("response", (response) => {
    if (response.url().endsWith("/v1/economy") && response.request().method() === "GET")
      downloads.push(response.headers()["content-encoding"]);
  });
  const visit = async (expected) => {
    await page.goto(`${files.url}/blank`);
    await page.addScriptTag({ type: "module", content });
    await page.getByRole("button", { name: expected }).waitFor();
  };
  await visit("Potion: 30 gold, 5 left today, you have 0");
  await page.getByRole("button", { name: /Potion/ }).click();
  await page.getByRole("button", { name: /Potion.*4 left today, you have 1/ }).waitFor();
  assert.ok(await page.getByRole("button", { name: /Ether/ }).isDisabled());
  await eventually(async () =>
    assert.deepEqual((await server.call("GET", "/admin/players")).players[0].version, 2),
  );
  await visit(/Potion.*you have 1/);
  assert.deepEqual(downloads, ["gzip"]);

  await page.goto(`${files.url}/blank`);
  await server.call("PUT", "/admin/economy", rules.replace("price = 30", "price = 3"));
  await visit(/Potion: 3 gold/);
});
