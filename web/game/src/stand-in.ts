// Stands in for an identity provider. It asks for no password and signs in the page, so anyone can
// be any account. A real game gets its tokens from its backend or from a provider.

declare const STAND_IN_KEY: JsonWebKey;

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const LIFETIME_S = 3600;
export async function tokenFor(name: string): Promise<string> {
  const exp = Math.floor(Date.now() / 1000) + LIFETIME_S;
  const parts = [{ alg: "ES256" }, { iss: "stand-in", sub: `demo:${name}`, exp }];
  const signed = parts.map((part) => base64url(bytes(JSON.stringify(part)))).join(".");
  const key = await crypto.subtle.importKey("jwk", STAND_IN_KEY, ALGORITHM, false, ["sign"]);
  const signature = await crypto.subtle.sign(ALGORITHM, key, bytes(signed));
  return `${signed}.${base64url(new Uint8Array(signature))}`;
}

function bytes(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(text);
}

function base64url(data: Uint8Array): string {
  const base64 = btoa(String.fromCharCode(...data));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
