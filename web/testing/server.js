// A real statledger server for one test file. `cargo xtask test` says where the binary is.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

export const ADMIN_KEY = "an-admin-key-for-tests";
export const WEBHOOK_SECRETS = ["whsec_the_new_one", "whsec_the_old_one"];
const SECRET = "a-token-secret-for-tests-0123456789";

export function setting(name) {
  return process.env[name] ?? assert.fail(`${name} is not set: use cargo xtask test --no-rust`);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Runs a subcommand of the binary, and gives what it prints. */
export function statledger(...args) {
  return execFileSync(setting("TEST_SERVER"), args, { encoding: "utf8" });
}

/** Serves on a new SQLite database, with guests. `flags` go to `statledger serve`. */
export async function startServer(economy, flags = [], { port = 0, secret = SECRET } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "statledger-"));
  const database = `sqlite://${join(folder, "statledger.db")}`;
  const outside = Object.entries(process.env).filter(([name]) => !name.startsWith("STATLEDGER_"));
  const child = spawn(
    setting("TEST_SERVER"),
    [
      "serve",
      "--listen",
      `127.0.0.1:${port}`,
      "--guests",
      "--economy",
      economy,
      "--database",
      database,
      ...flags,
    ],
    {
      env: {
        ...Object.fromEntries(outside),
        STATLEDGER_ADMIN_KEY: ADMIN_KEY,
        STATLEDGER_TOKEN_SECRET: secret,
        STATLEDGER_STRIPE_WEBHOOK_SECRET: WEBHOOK_SECRETS.join(),
      },
    },
  );
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const exited = once(child, "close");
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      if (line.startsWith("statledger is listening on ")) resolve(line.split(" ").at(-1));
    });
    exited.then(() => reject(new Error(`the server stopped:\n${log}`)), reject);
  });

  /** Calls a route under /v1 with the admin key. A body that is text goes as it is. */
  async function call(method, path, body) {
    const text = typeof body === "string";
    const response = await fetch(`${url}/v1${path}`, {
      method,
      headers: {
        authorization: `Bearer ${ADMIN_KEY}`,
        "content-type": text ? "application/toml" : "application/json",
      },
      body: text ? body : JSON.stringify(body),
    });
    const answer = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${answer}`);
    return answer && JSON.parse(answer);
  }
  const path = (player) => `/players/${encodeURIComponent(player)}`;

  return {
    url,
    database,
    call,
    player: (player) => call("GET", path(player)),
    /** Oldest first. */
    receipts: async (player) =>
      (await call("GET", `${path(player)}/receipts?limit=500`)).receipts.reverse(),
    adjust: (player, change) =>
      call("POST", `/admin${path(player)}/adjustments`, {
        id: randomUUID(),
        reason: "a test",
        ...change,
      }),
    /** With a negative `seconds` it has expired. */
    token(player, seconds = 3600) {
      const parts = [
        { alg: "HS256", typ: "JWT" },
        {
          sub: player,
          statledger_guest: player.startsWith("guest:"),
          exp: Math.floor(Date.now() / 1000) + seconds,
        },
      ];
      const signed = parts
        .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
        .join(".");
      return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
    },
    async stop() {
      child.kill("SIGKILL");
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Repeats an assertion until it holds. The limit is there only to end a test that has failed. */
export async function eventually(check) {
  const deadline = Date.now() + 30_000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}
