// Requests made in one player's name.

import type { Call, Http } from "./http.js";

/** Where a player's tokens come from, and what the device keeps in order to be that player again. */
export interface Credentials {
  readonly player: string;
  /** The token in use. A player who is resumed offline has none yet. */
  readonly token: string | undefined;
  /** No token has come yet, or the latest was another player's, so anyone may be playing. */
  readonly isTokenless?: boolean;
  /** The player's id if the game gave it, because its tokens do not have that as their `sub`. */
  readonly named?: string | undefined;
  /** Called when a token has come that no request is waiting for any more. */
  onLateToken?: () => void;
  /** Called after a 401. Replaces `token` if there is a new one to be had, and never rejects. */
  renew(): Promise<void>;
  /** Removes from the device whatever would connect as this player. */
  forget(): Promise<void>;
  /** Stops asking for tokens. */
  close?(): void;
}

export class Session {
  /** Set when the server says that it has erased the player. */
  erased = false;
  /** Called when requests that were turned away are worth sending again. */
  onLateToken = (): void => {};
  /** The name under which the device keeps the queue. A guest's stays after a link. */
  queueOwner: string;
  readonly #http: Http;
  #credentials: Credentials;
  #renewing: Promise<void> | undefined;

  constructor(http: Http, credentials: Credentials) {
    this.#http = http;
    this.#credentials = credentials;
    this.queueOwner = credentials.player;
    credentials.onLateToken = () => this.onLateToken();
  }

  get player(): string {
    return this.#credentials.player;
  }

  get token(): string | undefined {
    return this.#credentials.token;
  }

  /** The player's name while nothing shows that it is they who play. */
  get tokenlessAs(): string | undefined {
    return this.#credentials.isTokenless ? this.player : undefined;
  }

  /** Goes on under another name of the same player. */
  become(credentials: Credentials): void {
    this.close();
    this.#credentials = credentials;
    credentials.onLateToken = () => this.onLateToken();
  }

  /** Tries for a new token, unless the one that was turned away has been replaced already. */
  async renew(old: string | undefined): Promise<void> {
    if (this.token !== old) return;
    await (this.#renewing ??= this.#credentials.renew().then(() => (this.#renewing = undefined)));
  }

  /** The path of the player's own routes. */
  get path(): string {
    return `/players/${encodeURIComponent(this.player)}`;
  }

  /** After a 401, which a gateway that checks tokens may also send, tries once with a new token. */
  async send(path: string, call: Call): Promise<Response> {
    const token = this.token;
    const response = await this.#send(path, call);
    if (response.status !== 401) return response;
    if (this.token === token) {
      // The game may be showing a login form, which must not hold up the request for good.
      const aborted = new Promise((resolve) => call.signal?.addEventListener("abort", resolve));
      const refused = new Response(await response.text(), response);
      await Promise.race([this.renew(token), aborted]);
      if (this.token === token) return refused;
    }
    return this.#send(path, call);
  }

  forget(): Promise<void> {
    return this.#credentials.forget();
  }

  close(): void {
    this.#credentials.close?.();
  }

  async #send(path: string, call: Call): Promise<Response> {
    const response = await this.#http.send(path, this.token, call);
    if (response.status === 410)
      this.erased ||= (await response.clone().text()).includes('"player_erased"');
    return response;
  }
}
