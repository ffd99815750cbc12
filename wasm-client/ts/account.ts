// A player whose tokens come from the game.

import type { Http } from "./http.js";
import type { Credentials } from "./session.js";
import { noteSignIn } from "./sign-ins.js";
import type { Storage } from "./storage.js";
import { TokenSearch, type TokenSource } from "./token-search.js";
import { playerOf, subject } from "./token.js";

const LAST_PLAYER = "last-player";

export type Identity = Pick<Credentials, "player" | "token" | "named">;

export class Account implements Credentials {
  readonly player: string;
  readonly named: string | undefined;
  token: string | undefined;
  isTokenless = true;
  onLateToken = (): void => {};
  readonly #url: string;
  readonly #storage: Storage;
  readonly #source: TokenSource;
  #search: TokenSearch | undefined;
  /** While the search is one that a 401 began: what the requests that were turned away wait for. */
  #renewal: Promise<void> | undefined;
  #closed = false;

  /**
   * Offline the game's backend is out of reach too, so the device's last player is resumed without
   * a token. The device stops offering that player once the server answers and still no token comes.
   */
  static async open(
    http: Http,
    storage: Storage,
    source: TokenSource,
    named: string | undefined,
  ): Promise<Account> {
    const search = new TokenSearch(source, named);
    await search.tried;
    const stored = search.token ? undefined : await storage.get(http.url, LAST_PLAYER);
    const last = (named ?? stored) === stored ? stored : undefined;
    if (last && !(await Promise.race([http.answers(), search.ended])) && !search.token) {
      const resumed = new Account(http, storage, source, { player: last, token: undefined, named });
      resumed.#follow(search);
      return resumed;
    }
    await search.outcome;
    search.stop();
    const { token } = search;
    if (!token) {
      if (last) await storage.remove(http.url, LAST_PLAYER, last);
      throw search.error;
    }
    if (!playerOf(token, named)) await noteSignIn(http.url, storage);
    return new Account(http, storage, source, { player: subject(token, named), token, named });
  }

  constructor({ url }: Http, storage: Storage, source: TokenSource, identity: Identity) {
    this.#url = url;
    this.#storage = storage;
    this.#source = source;
    this.player = identity.player;
    this.named = identity.named;
    if (identity.token) this.#take(identity.token);
  }

  /** A search from the time without a network has slowed down by now, so this starts afresh. */
  renew(): Promise<void> {
    if (this.#closed) return Promise.resolve();
    if (!this.#renewal) {
      const search = new TokenSearch(this.#source, this.named);
      this.#follow(search);
      this.#renewal = search.outcome.then(() => (search.token ? search.ended : undefined));
    }
    return this.#renewal;
  }

  forget(): Promise<void> {
    return this.#storage.remove(this.#url, LAST_PLAYER, this.player);
  }

  close(): void {
    this.#closed = true;
    this.#search?.stop();
  }

  #follow(search: TokenSearch): void {
    this.#search?.stop();
    this.#search = search;
    void search.ended.then(() => {
      if (this.#closed || this.#search !== search || !search.token) return;
      this.#renewal = undefined;
      this.#take(search.token);
      if (search.hasFailed) this.onLateToken();
    });
  }

  /** The queue belongs to this player. Somebody else's token needs a `connect` of its own. */
  #take(token: string): void {
    if (token === this.token && !this.isTokenless) return;
    const owner = playerOf(token, this.named);
    this.isTokenless = owner !== this.player;
    if (this.isTokenless) {
      void this.forget();
    } else {
      this.token = token;
      this.#storage.save(this.#url, LAST_PLAYER, this.player);
    }
    void noteSignIn(this.#url, this.#storage, owner);
  }
}
