// Requests made in one player's name.

import type { Call, Http } from "./http.js";
import { playerOf } from "./token.js";

/** Where a player's tokens come from, and what the device keeps in order to be that player again. */
export interface Credentials {
  readonly player: string;
  /** The first token. A player who is taken up offline has none. */
  readonly token: string | undefined;
  /** The player's id if the game gave it, because its tokens do not have that as their `sub`. */
  readonly named?: string | undefined;
  /** Called after a 401. Gives a new token if there is one to be had, and never rejects. */
  renew(old: string | undefined): Promise<string | undefined>;
  /** Removes from the device whatever would connect as this player. */
  forget(): Promise<void>;
}

export class Session {
  /** Set when the server says that it has erased the player. */
  erased = false;
  /** Resolves if the session began without a token, has reached the server, and still gets none. */
  readonly unconfirmed: Promise<void>;
  /** The name under which the device keeps the queue. A guest's stays after a link. */
  queueOwner: string;
  readonly #http: Http;
  #credentials: Credentials;
  #giveUp = (): void => {};
  #token: string | undefined;
  #renewing: Promise<void> | undefined;

  constructor(http: Http, credentials: Credentials) {
    this.#http = http;
    this.#credentials = credentials;
    this.queueOwner = credentials.player;
    this.#token = credentials.token;
    this.unconfirmed = new Promise((resolve) => (this.#giveUp = resolve));
  }

  get player(): string {
    return this.#credentials.player;
  }

  get token(): string | undefined {
    return this.#token;
  }

  /** Goes on under another name of the same player. */
  become(credentials: Credentials): void {
    this.#credentials = credentials;
    this.#token = credentials.token;
  }

  /** Tries for a new token, unless the one that was turned away has been replaced already. */
  async renew(old: string | undefined): Promise<void> {
    if (this.#token === old) await (this.#renewing ??= this.#replace(old));
  }

  /** The path of the player's own routes. */
  get path(): string {
    return `/players/${encodeURIComponent(this.player)}`;
  }

  /** After a 401, tries once more with a new token if there is one to be had. */
  async send(path: string, call: Call): Promise<Response> {
    const token = this.#token;
    const response = await this.#send(path, call);
    if (response.status !== 401) return response;
    if (this.#token === token) {
      // The game may be showing a login form, which must not hold up the request for good.
      const aborted = new Promise((resolve) => call.signal?.addEventListener("abort", resolve));
      const refused = new Response(await response.text(), response);
      await Promise.race([this.renew(token), aborted]);
      if (this.#token === token) return refused;
    }
    return this.#send(path, call);
  }

  forget(): Promise<void> {
    return this.#credentials.forget();
  }

  async #send(path: string, call: Call): Promise<Response> {
    const response = await this.#http.send(path, this.#token, call);
    if (response.status === 410)
      this.erased ||= (await response.clone().text()).includes('"player_erased"');
    return response;
  }

  async #replace(old: string | undefined): Promise<void> {
    const token = await this.#credentials.renew(old);
    // The queue belongs to this player. Somebody else's token needs a `connect` of its own.
    if (token && playerOf(token, this.#credentials.named) === this.player) this.#token = token;
    if (!this.#token) this.#giveUp();
    this.#renewing = undefined;
  }
}
