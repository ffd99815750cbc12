// A real browser, and a plain file server for it to visit.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { chromium } from "playwright-core";
import { setting } from "./server.js";
import { launchByWebDriver } from "./webdriver.js";

/** Chromium, unless `cargo xtask browsers` names another. */
export function launch(args = []) {
  if (process.env.TEST_BROWSER) return launchByWebDriver(process.env.TEST_BROWSER);
  return chromium.launch({
    executablePath: setting("CHROMIUM"),
    args: ["--disable-gpu", "--disable-quic", ...args],
  });
}

/** A browser profile that lasts for one test, and fails it if a page throws. */
export async function newProfile(t, browser, options) {
  const profile = await browser.newContext(options);
  const errors = [];
  profile.on("weberror", (event) => errors.push(event.error()));
  t.after(async () => {
    await profile.close();
    assert.deepEqual(errors, []);
  });
  return profile;
}

/** Serves a folder, and an empty page at /blank. */
export async function serveFiles(folder) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://files").pathname.replace(/\/$/, "/index.html");
    const body =
      path === "/blank" ? "<!doctype html>" : await readFile(join(folder, path)).catch(() => null);
    const type = extname(path) === ".js" ? "text/javascript" : "text/html";
    response.writeHead(body ? 200 : 404, { "content-type": `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
