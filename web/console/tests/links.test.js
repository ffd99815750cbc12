// A guest who has an account.

import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { button, entries, field, openForm, reads, signIn, start } from "./console.js";

test("support finds a linked player by their account, and sees what was played offline", async (t) => {
  const { server, page } = await start(t, { economy: "web/game/economy.toml" });
  const guest = `guest:${randomUUID()}`;
  const asGuest = (path, body) =>
    fetch(`${server.url}/v1/players/${guest}${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${server.token(guest)}` },
      body: JSON.stringify(body),
    }).then((response) => response.json());
  const { now_ms } = await asGuest("");
  await server.call("POST", "/admin/clock", { advance: "1h" });
  await asGuest("/actions", { id: randomUUID(), action: "quest", made_at_ms: now_ms });
  const link = { id: randomUUID(), reason: "Signed up", account: "alice" };
  await server.call("POST", `/admin/players/${guest}/link`, link);

  await signIn(page, server, "players");
  await field(page, "Player id").fill("ali");
  await reads(page.locator("tbody"), new RegExp(`^alice ${guest} 3`));
  await page.keyboard.press("Enter");
  await reads(page.locator("main"), new RegExp(`alice and the guest ${guest} are this one player`));
  await reads(entries(page).first(), /Account linked.*now also called alice/);
  await reads(entries(page).nth(1), /quest.*Made offline. It arrived on/);

  const form = await openForm(page, "Adjust", { Stat: "gold", Amount: "5", Reason: "A gift" });
  await button(form, "Adjust").click();
  await reads(entries(page).first(), /\+5 gold/);

  const unlink = await openForm(page, "Unlink", { Reason: "The wrong account" });
  await button(unlink, "Unlink").click();
  await reads(entries(page).first(), /Account unlinked.*no longer called alice/);
  await reads(page.locator("h1"), new RegExp(`^${guest}$`));
});

test("support finds a player by any part of their id, in any letter case", async (t) => {
  const { server, page } = await start(t);
  for (const name of ["alice", "auth0|NATALIE"]) {
    await server.call("PUT", `/admin/players/${encodeURIComponent(name)}`);
  }
  await signIn(page, server, "players");
  await field(page, "Player id").fill("natal");
  await reads(page.locator("tbody"), /^auth0\|NATALIE/);
  await field(page, "Player id").fill("ali");
  await reads(page.locator("tbody"), /^alice [^|]*$/);
  await field(page, "Look inside ids, even if some start with this").check();
  await reads(page.locator("tbody"), /^alice .*NATALIE/);
});
