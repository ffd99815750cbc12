// Opens the package's own ledger, with a game in place of the server and the device.

import { LedgerError } from "../error.js";
import { Http } from "../http.js";
import { openLedger, type OpenLedger } from "../ledger.js";
import { Results } from "../results.js";
import { Session } from "../session.js";
import { Storage } from "../storage.js";
import { playerOf } from "../token.js";
import { TestDevice } from "./device.js";
import type { Wire } from "./wire.js";

/** Nothing is ever sent there. */
const URL_OF_GAMES = "http://statledger.invalid";

/** An unsigned JWT, which no real server takes. */
export function tokenOf(player: string): string {
  const encode = (part: object): string => {
    const bytes = new TextEncoder().encode(JSON.stringify(part));
    const base64 = btoa(String.fromCharCode(...bytes));
    return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  };
  return `${encode({ alg: "none" })}.${encode({ sub: player })}.`;
}

export function connect(wire: Wire<TestDevice>, player: string): Promise<OpenLedger> {
  checkOnline(wire, player);
  const http = new Http({
    url: URL_OF_GAMES,
    fetch: (url, init) =>
      new Promise((resolve) => {
        checkOnline(wire, session.player);
        resolve(respond(wire, new URL(url), init));
      }),
  });
  const session = new Session(http, {
    player,
    token: tokenOf(player),
    renew: () => Promise.resolve(),
    forget: () => Promise.resolve(),
  });
  return openLedger(
    http,
    session,
    new Storage(),
    new Results(),
    (owner) => new TestDevice(wire, session, owner),
  );
}

function checkOnline(wire: Wire, player: string): void {
  if (wire.offline.has(player)) throw new LedgerError("unavailable", `${player} is offline`);
}

/** Answers the requests that a ledger makes apart from its state machine. */
function respond(wire: Wire, url: URL, init: RequestInit): Response {
  const player = playerOf(new Headers(init.headers).get("authorization") ?? "");
  if (!player)
    throw new LedgerError("unauthenticated", "a game takes a JWT whose `sub` is the player");
  const target = url.pathname.slice("/v1".length) + url.search;
  let sent = (init.body as string | null) ?? "";
  // The wasm reads no tokens.
  if (target === "/guests/link")
    sent = playerOf((JSON.parse(sent) as { guest?: string }).guest) ?? "";
  const { status, body } = wire.inTurn(() => wire.server.asPlayer(player, target, sent));
  return new Response(body, { status });
}
