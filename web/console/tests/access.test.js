// Signing in, roles and keys.

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, counts, entries, field, group, link, loseReply, openForm } from "./console.js";
import { reads, signIn, start } from "./console.js";

test("the console turns away what is not a key, and keeps a key in its tab only", async (t) => {
  const { server, page } = await start(t);
  await page.goto(`${server.url}/admin`);
  for (const [key, message] of [
    ["wrong", /does not know that key/],
    [server.token("alice"), /a player's token/],
    ["ключ", /does not know that key/],
  ]) {
    await field(page, "API key").fill(key);
    await button(page, "Sign in").click();
    await reads(page.getByRole("alert"), message);
  }
  await signIn(page, server);
  await page.reload();
  await reads(page.locator("h1"), /^Players$/);
  assert.deepEqual(await page.context().storageState(), { cookies: [], origins: [] });
  await button(page, "Sign out").click();
  await field(page, "API key").waitFor();
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
});

test("the console offers each role only what it may do", async (t) => {
  const { server, page } = await start(t);
  await server.play("alice", "quest");
  await server.call("PUT", "/admin/economy", "[stats.gold]\n[pools.swords]\ninitial = 1\n");
  const offered = () => page.locator("main button").allInnerTexts();
  const support = ["Adjust", "Send a parcel", "Freeze", "Change name", "Reverse"];
  for (const [role, onPlayer] of [
    ["viewer", []],
    ["support", support],
    ["server", support],
    ["admin", support.toSpliced(3, 0, "Erase")],
  ]) {
    const isAdmin = role === "admin";
    await signIn(page, server, "players/alice", await server.newKey(`a-${role}`, role));
    await counts(entries(page), 2);
    await reads(group(page, "Profile"), /Tag/);
    assert.deepEqual(await offered(), onPlayer, role);

    await link(page, "Pools and counters").click();
    await reads(group(page, "swords"), /100 left/);
    assert.deepEqual(await offered(), role === "viewer" ? [] : ["Adjust"], role);

    await link(page, "Economy").click();
    const readOnly = await field(page, "Economy file").getAttribute("aria-readonly");
    assert.equal(readOnly === "true", !isAdmin, role);
    await link(page, "Version 1").click();
    await reads(page.getByRole("main"), /Version 2 is live.* Find/);
    assert.deepEqual(
      await offered(),
      [...(isAdmin ? ["Go back to this version"] : []), "Find"],
      role,
    );

    await page.goto(`${server.url}/admin#/keys`);
    await reads(page.locator("h1"), isAdmin ? /^Keys$/ : /^No such page$/);
    await counts(link(page, "Keys"), Number(isAdmin));
    await button(page, "Sign out").click();
  }
});

test("a new key is shown once and signs in, and revoking it returns its user to sign-in", async (t) => {
  const { server, page } = await start(t);
  await signIn(page, server, "keys");
  await reads(page.getByRole("main"), /No keys have been made/);
  const form = await openForm(page, "New key", { Name: "help desk", Role: "viewer" });
  for (const [name, message] of [
    ["help desk", /starts with a letter/],
    ["admin", /already a key named “admin”/],
  ]) {
    await field(form, "Name").fill(name);
    await button(form, "Create").click();
    await reads(form.getByRole("alert"), message);
  }
  await field(form, "Name").fill("helpdesk");
  await button(form, "Create").click();
  const key = await field(form, "Key").inputValue();
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  await button(form, "Done").click();
  await reads(page.getByRole("table"), /helpdesk viewer/);
  await counts(page.locator("input"), 0);
  assert.ok(!(await page.content()).includes(key));

  const theirs = await page.context().newPage();
  await signIn(theirs, server, "log", key);
  await reads(theirs.getByRole("table"), /Created the key helpdesk Role: viewer admin/);
  await loseReply(page, "DELETE", "**/keys/helpdesk*");
  await openForm(page, "Revoke helpdesk");
  await button(form, "Revoke").click();
  await button(form, "Try again").click();
  await reads(page.getByRole("status"), /Revoked the key helpdesk/);

  await link(theirs, "Overview").click();
  await reads(theirs.getByRole("alert"), /Your key no longer works/);
  await field(theirs, "API key").waitFor();
  assert.equal(await theirs.evaluate(() => sessionStorage.length), 0);
});

test("a stale row of the keys does not revoke a newer key of that name", async (t) => {
  const { server, page } = await start(t);
  await server.newKey("desk", "viewer");
  await signIn(page, server, "keys");
  const form = await openForm(page, "Revoke desk");
  await server.call("DELETE", "/admin/keys/desk");
  await server.newKey("desk", "support");
  await button(form, "Revoke").click();
  await reads(page.getByRole("status"), /had already been revoked/);
  await reads(page.getByRole("table"), /desk support/);
});
