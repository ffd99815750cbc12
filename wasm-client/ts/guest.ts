// A player who is nothing but a token that this device keeps.

import { LedgerError } from "./error.js";
import type { Http } from "./http.js";
import type { Credentials } from "./session.js";
import { noteSignIn } from "./sign-ins.js";
import { scopeOf, type Storage } from "./storage.js";
import { playerOf, subject } from "./token.js";

/** Where the device keeps its guest's token, and that of the guest whom this one replaced. */
const PLACES = ["guest", "former-guest"];

export const isGuest = (player?: string): boolean => !!player?.startsWith("guest:");

export async function storedGuests(url: string, storage: Storage): Promise<string[]> {
  const tokens = await Promise.all(PLACES.map((place) => storage.get(url, place)));
  return tokens.flatMap((token) => playerOf(token) ?? []);
}

export async function forgetGuest(url: string, storage: Storage, guest: string): Promise<void> {
  for (const place of PLACES)
    await storage.update(url, place, (token) => (playerOf(token) === guest ? undefined : token));
}

/** Commands that a guest has left stay, for a game that has kept the guest's token. */
export async function forgetGuests(url: string, storage: Storage): Promise<void> {
  for (const guest of await storedGuests(url, storage)) {
    await forgetGuest(url, storage, guest);
    const scope = scopeOf(url, guest);
    if ((await storage.load(scope)).commands.length === 0) await storage.discard(scope);
  }
}

export class Guest implements Credentials {
  /** Why the server would not renew the token, if it would not. */
  disowned: Disowned | undefined;
  readonly player: string;
  token: string;
  readonly #http: Http;
  readonly #storage: Storage;

  /** The stored guest, or a new one. `replacing` is a guest whom the server has disowned. */
  static async open(http: Http, storage: Storage, replacing?: Guest): Promise<Guest> {
    const usable = (token?: string): token is string =>
      ![undefined, replacing?.player].includes(playerOf(token));

    let token = await storage.get(http.url, "guest");
    if (!usable(token)) {
      // If the server only had the wrong secret for a while, the guest before this one is back.
      const former = await storage.get(http.url, "former-guest");
      const revived =
        former && (await request(http, "/guests/renew", former).catch(unlessDisowned));
      const fresh = usable(revived) ? revived : await request(http, "/guests");
      const disowned = token;
      if (disowned) await storage.update(http.url, "former-guest", () => disowned);
      // Of two tabs that get here together, the first to write decides for both.
      token = await storage.update(http.url, "guest", (stored) =>
        usable(stored) ? stored : fresh,
      );
    }
    return new Guest(http, storage, token);
  }

  /** Makes a guest from another device this one's. The guest who was here becomes the former one. */
  static async bring(http: Http, storage: Storage, given: string): Promise<Guest> {
    if (!isGuest(playerOf(given)))
      throw new LedgerError("bad_request", "guest must be what a guest's ledger.token() gave");
    const stored = await storage.get(http.url, "guest");
    if (stored && playerOf(stored) === playerOf(given)) return new Guest(http, storage, stored);
    // This also finds out whether the server takes it, before anything here is replaced.
    const token = await request(http, "/guests/renew", given);
    if (stored) await storage.update(http.url, "former-guest", () => stored);
    return new Guest(http, storage, await storage.update(http.url, "guest", () => token));
  }

  private constructor(http: Http, storage: Storage, token: string) {
    this.#http = http;
    this.#storage = storage;
    this.token = token;
    this.player = subject(token);
    void noteSignIn(http.url, storage, this.player);
  }

  async renew(): Promise<void> {
    try {
      this.token = await request(this.#http, "/guests/renew", this.token);
      this.disowned = undefined;
      await this.#replaceStored(this.token);
    } catch (error) {
      const { code } = error as LedgerError;
      if (isDisowned(code)) this.disowned = code;
    }
  }

  /** The former guest goes too, or the next person on this device would become them. */
  async forget(): Promise<void> {
    const former = this.#storage.update(this.#http.url, "former-guest", () => undefined);
    await Promise.all([former, this.#replaceStored(undefined)]);
  }

  /** A guest who has signed out or been replaced is not stored again. */
  #replaceStored(token: string | undefined): Promise<unknown> {
    return this.#storage.update(this.#http.url, "guest", (stored) =>
      playerOf(stored) === this.player ? token : stored,
    );
  }
}

type Disowned = "unauthenticated" | "player_erased";

function isDisowned(code: string): code is Disowned {
  return code === "unauthenticated" || code === "player_erased";
}

function unlessDisowned(error: LedgerError): undefined {
  if (!isDisowned(error.code)) throw error;
  return undefined;
}

async function request(http: Http, path: string, old?: string): Promise<string> {
  const send = (signal: AbortSignal): Promise<Response> =>
    http.send(path, old, { body: "", signal });
  return (await http.json<{ token: string }>(send, "token")).token;
}
