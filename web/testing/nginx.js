// Real nginx with the shipped configuration, of which only the addresses and paths are changed.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually, freePort, setting } from "./server.js";

export async function startNginx(serverUrl) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "nginx-")), await freePort()];
  const subject = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  const request = `req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem ${subject}`;
  execFileSync(setting("OPENSSL"), request.split(" "), { cwd: folder, stdio: "pipe" });
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${folder}/${kind};`,
  );
  const text = readFileSync("deploy/nginx.conf", "utf8")
    // One process, so that it stays the user who runs the tests.
    .replace("user www-data;", "daemon off; master_process off;")
    .replace("/run/nginx.pid", `${folder}/pid`)
    .replace("include /etc/nginx/mime.types;", `access_log off; ${temporary.join(" ")}`)
    .replace("server 127.0.0.1:8080", `server ${new URL(serverUrl).host}`)
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace(/\/etc\/ssl\/game.example|\/srv\/game/g, folder);
  assert.ok(text.includes(`:${port}`) && text.includes(new URL(serverUrl).host));
  const file = join(folder, "nginx.conf");
  writeFileSync(file, text);
  const child = spawn(setting("NGINX"), ["-e", "stderr", "-c", file], { stdio: "inherit" });
  const exited = once(child, "close");
  await eventually(async () => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect").finally(() => socket.destroy());
  });
  return {
    url: `https://127.0.0.1:${port}/ledger`,
    certificate: readFileSync(join(folder, "fullchain.pem")),
    async stop() {
      child.kill("SIGKILL");
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
