// An identity provider whose tokens name the player in a claim of their own.

import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { connect } from "statledger";
import { startServer } from "../../../web/testing/server.js";

test("`player` names whose token it is, also after a renewal", async (t) => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const folder = mkdtempSync(join(tmpdir(), "statledger-"));
  const pem = join(folder, "key.pem");
  writeFileSync(pem, publicKey.export({ type: "pkcs1", format: "pem" }));
  const flags = ["--jwt-key", pem, "--jwt-player-claim", "userId", "--jwt-require", "gameId=7"];
  const server = await startServer("wasm-client/tests/economy.toml", flags);
  t.after(() => server.stop().then(() => rmSync(folder, { recursive: true })));
  const token = (seconds) => {
    const parts = [{ alg: "RS256" }, { userId: 42, gameId: "7", exp: Date.now() / 1000 + seconds }];
    const text = parts.map((it) => Buffer.from(JSON.stringify(it)).toString("base64url")).join(".");
    return `${text}.${sign("sha256", Buffer.from(text), privateKey).toString("base64url")}`;
  };

  const { url } = server;
  const tokens = [token(-60), token(60)];
  const ledger = await connect({ url, player: 42, token: () => tokens.shift() });
  t.after(() => ledger.close());
  assert.equal((await ledger.perform("quest")).receipt.player, "42");
  await assert.rejects(connect({ url, token: token(60) }), /`sub`/);
  await assert.rejects(connect({ url, player: "43", token: token(60) }), /a claim that is 43/);
  await assert.rejects(connect({ url, player: "42" }), { code: "bad_request" });
});
