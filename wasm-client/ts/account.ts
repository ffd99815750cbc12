// A player whose tokens come from the game.

import type { Http } from "./http.js";
import type { Credentials } from "./session.js";
import type { Storage } from "./storage.js";
import { playerOf, subject } from "./token.js";
import type { Options } from "./types.js";

/** When a network comes back, the game's backend may answer a moment later than the server. */
const RETRY_AFTER_MS = [300, 700];
const LAST_PLAYER = "last-player";

export type TokenSource = NonNullable<Options["token"]>;

export async function tokenFrom(source: TokenSource): Promise<string> {
  return typeof source === "function" ? source() : source;
}

/** With a token, the device remembers the player as its last one. */
export function account(
  { url }: Http,
  storage: Storage,
  source: TokenSource,
  { player, token, named }: Pick<Credentials, "player" | "token" | "named">,
): Credentials {
  const ask = (): Promise<string> => tokenFrom(source);
  const remember = (): void => storage.save(url, LAST_PLAYER, player);
  const forget = (): Promise<void> => storage.remove(url, LAST_PLAYER, player);
  let forgotten = false;
  if (token) remember();
  return {
    player,
    token,
    named,
    async renew() {
      const renewed = await ask().catch((error) => askAgain(ask, error));
      if (playerOf(renewed, named) !== player) await forget();
      else if (!forgotten) remember();
      return renewed;
    },
    forget() {
      forgotten = true;
      return forget();
    },
  };
}

/**
 * Offline the game's backend is out of reach too, so the device's last player is taken up without a
 * token. The device stops offering that player once the server answers and still no token comes.
 */
export async function accountCredentials(
  http: Http,
  storage: Storage,
  source: TokenSource,
  named: string | undefined,
): Promise<Credentials> {
  const ask = (): Promise<string> => tokenFrom(source);
  const credentials = (player: string, token?: string): Credentials =>
    account(http, storage, source, { player, token, named });

  try {
    const token = await ask();
    return credentials(subject(token, named), token);
  } catch (error) {
    const last = await storage.get(http.url, LAST_PLAYER);
    if (!last || (named ?? last) !== last) throw error;
    if (!(await http.answers())) {
      if (mayBeNetwork(error)) return credentials(last);
      throw error;
    }
    const token = await askAgain(ask, error);
    const player = playerOf(token, named);
    if (player) return credentials(player, token);
    await storage.remove(http.url, LAST_PLAYER, last);
    throw error;
  }
}

/** `fetch` throws a `TypeError` without a network, but so does reading a user who is null. */
function mayBeNetwork(error: unknown): boolean {
  return error instanceof TypeError || globalThis.navigator?.onLine === false;
}

/** Asks for as long as the failures may be the network's, which is at most twice. */
async function askAgain(ask: () => Promise<string>, error: unknown): Promise<string | undefined> {
  for (const ms of RETRY_AFTER_MS) {
    if (!mayBeNetwork(error)) break;
    await new Promise((resolve) => setTimeout(resolve, ms));
    try {
      return await ask();
    } catch (next) {
      error = next;
    }
  }
  return undefined;
}
