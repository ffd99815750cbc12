// Calls the game's `token` function until it gives a token. Sign-in libraries fail in their own
// ways without a network, so no failure says more than another about whether the user is signed in.

import { isSomebodys, subject } from "./token.js";
import type { Options } from "./types.js";

export type TokenSource = NonNullable<Options["token"]>;

const FIRST_RETRY_MS = 300;
/** A call that has taken this long is joined by another. Its answer still counts. */
const FIRST_PATIENCE_MS = 2_000;
const LONGEST_WAIT_MS = 15_000;
/** Whoever waits for a token is told after this many failures, which take about a second. */
const TRIES = 3;

export class TokenSearch {
  /** The first token that came. It may be any player's. */
  token: string | undefined;
  /** What the first call to fail threw. */
  error: unknown;
  /** Resolves when the first call has answered, failed or taken too long. */
  readonly tried: Promise<void>;
  /** Resolves when a token has come, `TRIES` calls have failed, or the search is stopped. */
  readonly outcome: Promise<void>;
  /** Resolves when a token has come or the search is stopped. */
  readonly ended: Promise<void>;
  #failures = 0;
  #stopped = false;
  #wake = (): void => {};
  #conclude = (): void => {};

  constructor(source: TokenSource, named: string | undefined) {
    const ask = async (): Promise<string> => {
      const token = await (typeof source === "function" ? source() : source);
      // This throws the error that says what a token must be.
      if (!isSomebodys(token, named)) subject(token, named);
      return token;
    };
    this.outcome = new Promise((resolve) => (this.#conclude = resolve));
    this.tried = this.#call(ask, 0);
    this.ended = this.tried.then(() => this.#repeat(ask));
  }

  /** Whether those who waited for `outcome` were left without a token. */
  get hasFailed(): boolean {
    return this.#failures >= TRIES;
  }

  stop(): void {
    this.#stopped = true;
    this.#conclude();
    this.#wake();
  }

  async #repeat(ask: () => Promise<string>): Promise<void> {
    for (let round = 0; !this.#stopped; round++) {
      await this.#pause(FIRST_RETRY_MS, round);
      if (!this.#stopped) await this.#call(ask, round + 1);
    }
  }

  #call(ask: () => Promise<string>, round: number): Promise<void> {
    const answered = ask().then(
      (token) => {
        if (!this.#stopped) this.token = token;
        this.stop();
      },
      (error: unknown) => {
        if (this.#failures++ === 0) this.error = error;
        if (this.hasFailed) this.#conclude();
      },
    );
    return this.#pause(FIRST_PATIENCE_MS, round, answered);
  }

  /** Waits twice as long in each round. It leaves no timer behind, which would keep Node alive. */
  async #pause(firstMs: number, round: number, orUntil?: Promise<void>): Promise<void> {
    let timer: number | undefined;
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      timer = setTimeout(resolve, Math.min(firstMs * 2 ** round, LONGEST_WAIT_MS));
      void orUntil?.then(resolve);
    });
    clearTimeout(timer);
  }
}
