// Bundles ts/ with the wasm that `cargo xtask dist` has put in build/. Without an argument it makes
// dist/ afresh with what players get, and with `testing` it adds `statledger/testing` to that.
//
// Bundlers disagree on how to find a .wasm file, so it travels inside a module, as text. It is
// gzipped first: a server's compression then wins back nearly all that base64 adds.

import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const gzip = (bytes) => gzipSync(bytes, { level: 9 });
const writeModule = (file, gzipped) =>
  writeFileSync(file, `export default "${gzipped.toString("base64")}";\n`);

// Older than the package needs, so that these browsers get as far as its error that says so.
const target = ["chrome84", "firefox90", "safari15"];
const binding = { "wasm-binding": "./build/machine.js" };

/** A plugin that leaves the imports which match to another file in dist/. */
const apart = (filter, path) => ({
  name: path,
  setup: (bundler) => bundler.onResolve({ filter }, () => ({ path, external: true })),
});
const wasmApart = apart(/^wasm-packed$/, "./wasm.js");

async function bundleForPlayers() {
  rmSync("dist", { recursive: true, force: true });
  mkdirSync("dist");
  writeModule("dist/wasm.js", readFileSync("build/machine_bg.wasm.gz"));
  for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"])
    cpSync(`../${licence}`, `dist/${licence}`);

  const common = { entryPoints: ["ts/index.ts"], bundle: true, minify: true, target };
  await build({
    ...common,
    outfile: "dist/index.js",
    format: "esm",
    sourcemap: true,
    alias: binding,
    plugins: [wasmApart],
  });
  await build({
    ...common,
    outfile: "dist/statledger.global.js",
    format: "iife",
    globalName: "statledger",
    alias: { ...binding, "wasm-packed": "./dist/wasm.js" },
  });

  for (const [name, file, budget] of [
    ["wasm", "dist/wasm.js", 175],
    ["JavaScript", "dist/index.js", 16],
  ]) {
    const size = gzip(readFileSync(file)).length / 1000;
    console.log(`${name}: ${size.toFixed(1)} KB gzipped, of at most ${budget} KB`);
    if (size > budget) process.exitCode = 1;
  }
}

/** It is not minified, so that a failing test has a stack that can be read. */
async function bundleTesting() {
  const gzipped = gzipSync(readFileSync("build/server_bg.wasm"));
  writeModule("dist/testing-wasm.js", gzipped);
  await build({
    entryPoints: ["ts/testing/index.ts"],
    bundle: true,
    target: "es2022",
    outfile: "dist/testing.js",
    format: "esm",
    alias: { ...binding, "server-binding": "./build/server.js" },
    plugins: [
      wasmApart,
      apart(/^server-packed$/, "./testing-wasm.js"),
      // Both entries must throw the one `LedgerError`, or `instanceof` would not know it.
      apart(/^\.\.?\/error\.js$/, "./index.js"),
    ],
  });
  console.log(`wasm for tests: ${(gzipped.length / 1000).toFixed(1)} KB gzipped`);
}

await (process.argv[2] === "testing" ? bundleTesting() : bundleForPlayers());
