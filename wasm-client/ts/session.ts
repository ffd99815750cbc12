// Who the player is, and requests made in their name.

import { LedgerError } from "./error.js";
import type { Call, Http } from "./http.js";
import type { Storage } from "./storage.js";
import type { Options } from "./types.js";

export class Session {
  /** Set when the server says that this guest is not, or no longer, one of its players. */
  disowned = false;
  readonly player: string;
  readonly #http: Http;
  readonly #renew: (old: string | undefined) => Promise<string>;
  #token: string | undefined;
  #renewing: Promise<void> | undefined;

  static async withToken(
    http: Http,
    storage: Storage,
    source: NonNullable<Options["token"]>,
  ): Promise<Session> {
    const renew = async (): Promise<string> => (typeof source === "function" ? source() : source);
    let token: string;
    try {
      token = await renew();
    } catch (error) {
      // Offline, the game's own backend is out of reach too. `fetch` then throws a TypeError.
      const offline = error instanceof TypeError || globalThis.navigator?.onLine === false;
      const player = offline && (await storage.get(http.url, "last-player"));
      if (!player) throw error;
      return new Session(http, player, undefined, renew);
    }
    const player = subject(token);
    storage.save(http.url, "last-player", player);
    return new Session(http, player, token, renew);
  }

  /** The stored guest, or a new one. `replacing` is a guest whom the server has disowned. */
  static async asGuest(http: Http, storage: Storage, replacing?: Session): Promise<Session> {
    const request = async (path: string, old?: string): Promise<string> => {
      const send = (signal: AbortSignal): Promise<Response> =>
        http.send(path, old, { body: "", signal });
      return (await http.json<{ token: string }>(send)).token;
    };
    const usable = (token?: string): token is string =>
      ![undefined, replacing?.player].includes(playerOf(token ?? ""));

    let token = await storage.get(http.url, "guest");
    if (!usable(token)) {
      // If the server only had the wrong secret for a while, the guest before this one is back.
      const former = await storage.get(http.url, "former-guest");
      const revived = former && (await request("/guests/renew", former).catch(unlessDisowned));
      const fresh = usable(revived) ? revived : await request("/guests");
      const disowned = token;
      if (disowned) await storage.update(http.url, "former-guest", () => disowned);
      // Of two tabs that get here together, the first to write decides for both.
      token = await storage.update(http.url, "guest", (stored) =>
        usable(stored) ? stored : fresh,
      );
    }
    const session: Session = new Session(http, subject(token), token, async (old) => {
      const renewed = await request("/guests/renew", old).catch(unlessDisowned);
      session.disowned = !renewed;
      if (!renewed) throw new LedgerError("unauthenticated", "the server does not know this guest");
      const same = (stored = renewed): string =>
        playerOf(stored) === session.player ? renewed : stored;
      await storage.update(http.url, "guest", same);
      return renewed;
    });
    return session;
  }

  private constructor(
    http: Http,
    player: string,
    token: string | undefined,
    renew: (old?: string) => Promise<string>,
  ) {
    this.#http = http;
    this.player = player;
    this.#token = token;
    this.#renew = renew;
  }

  /** The path of the player's own routes. */
  get path(): string {
    return `/players/${encodeURIComponent(this.player)}`;
  }

  /** After a 401, tries once more with a new token if there is one to be had. */
  async send(path: string, call: Call): Promise<Response> {
    const token = this.#token;
    const response = await this.#http.send(path, token, call);
    if (response.status === 410)
      this.disowned = (await response.clone().text()).includes('"player_erased"');
    if (response.status !== 401) return response;
    if (this.#token === token) {
      // The game may be showing a login form, which must not hold up the request for good.
      const aborted = new Promise((resolve) => call.signal?.addEventListener("abort", resolve));
      const refused = new Response(await response.text(), response);
      await Promise.race([(this.#renewing ??= this.#replace(token)), aborted]);
      if (this.#token === token) return refused;
    }
    return this.#http.send(path, this.#token, call);
  }

  async #replace(old: string | undefined): Promise<void> {
    const token = await this.#renew(old).catch(() => undefined);
    // The queue belongs to this player. Somebody else's token needs a `connect` of its own.
    if (token && playerOf(token) === this.player) this.#token = token;
    this.#renewing = undefined;
  }
}

function unlessDisowned(error: LedgerError): undefined {
  if (error.code !== "unauthenticated" && error.code !== "player_erased") throw error;
  return undefined;
}

function subject(token: string): string {
  const player = playerOf(token);
  if (!player)
    throw new LedgerError("unauthenticated", "token must be a JWT whose `sub` is the player");
  return player;
}

/** Unverified: it only says whose routes to ask for, and the server checks it there. */
function playerOf(token: string): string | undefined {
  try {
    const binary = atob((token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
    const { sub } = JSON.parse(new TextDecoder().decode(bytes)) as { sub?: unknown };
    return typeof sub === "string" ? sub : undefined;
  } catch {
    return undefined;
  }
}
