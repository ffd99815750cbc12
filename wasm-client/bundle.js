// Bundles ts/ with the wasm that `cargo xtask dist` has put in build/.
//
// Bundlers disagree on how to find a .wasm file, so it travels inside a module, as text. It is
// gzipped first: a server's compression then wins back nearly all that base64 adds.

import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const gzip = (bytes) => gzipSync(bytes, { level: 9 });

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
const packed = readFileSync("build/machine_bg.wasm.gz", "base64");
writeFileSync("dist/wasm.js", `export default "${packed}";\n`);
for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) cpSync(`../${licence}`, `dist/${licence}`);

// Older than the package needs, so that these browsers get as far as its error that says so.
const target = ["chrome84", "firefox90", "safari15"];
const common = { entryPoints: ["ts/index.ts"], bundle: true, minify: true, target };
const binding = { "wasm-binding": "./build/machine.js" };
await build({
  ...common,
  outfile: "dist/index.js",
  format: "esm",
  sourcemap: true,
  alias: binding,
  plugins: [
    {
      name: "wasm-apart",
      setup: (bundler) =>
        bundler.onResolve({ filter: /^wasm-packed$/ }, () => ({
          path: "./wasm.js",
          external: true,
        })),
    },
  ],
});
await build({
  ...common,
  outfile: "dist/statledger.global.js",
  format: "iife",
  globalName: "statledger",
  alias: { ...binding, "wasm-packed": "./dist/wasm.js" },
});

for (const [name, file, budget] of [
  ["wasm", "dist/wasm.js", 115],
  ["JavaScript", "dist/index.js", 12],
]) {
  const size = gzip(readFileSync(file)).length / 1000;
  console.log(`${name}: ${size.toFixed(1)} KB gzipped, of at most ${budget} KB`);
  if (size > budget) process.exitCode = 1;
}
