import { generateKeyPairSync } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";

// The stand-in sign-in signs its tokens in the page, so its key is no secret. It is made once for
// each checkout, and `cargo xtask demo` gives the public half to the server.
const folder = new URL("build/", import.meta.url);
const keyFile = new URL("stand-in.json", folder);
if (!existsSync(keyFile)) {
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  mkdirSync(folder, { recursive: true });
  writeFileSync(new URL("stand-in.pem", folder), publicKey.export({ type: "spki", format: "pem" }));
  writeFileSync(keyFile, JSON.stringify(privateKey.export({ format: "jwk" })));
}

export default {
  define: { STAND_IN_KEY: readFileSync(keyFile, "utf8") },
  // `npm run dev` reloads the page on each edit, and plays against a running `cargo xtask demo`.
  server: { proxy: { "/v1": "http://127.0.0.1:8080" } },
};
