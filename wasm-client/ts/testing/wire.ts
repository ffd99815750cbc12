// Carries messages between a game's server and its ledgers, in order and without a timer.

import type { Server } from "./server.js";

/** A ledger's end of the wire. */
export interface Follower {
  readonly player: string;
  /** The player has a new receipt. */
  playerChanged(): void;
  /** Somebody's inbox has changed. */
  inboxChanged(): void;
}

export class Wire<End extends Follower = Follower> {
  readonly server: Server;
  readonly ends = new Set<End>();
  /** The players whose ledgers cannot reach the server. */
  readonly offline = new Set<string>();
  readonly #waiting: (() => void)[] = [];

  constructor(server: Server) {
    this.server = server;
  }

  /** A message arrives only after the code that sent it, so a ledger predicts as in a real game. */
  send(deliver: () => void): void {
    // A promise, since the fake timers of a test runner may hold back `queueMicrotask`.
    if (this.#waiting.push(deliver) === 1) void Promise.resolve().then(() => this.flush());
  }

  /** Runs a call behind all that was sent before it, and lets every ledger hear what it changed. */
  inTurn<T>(call: () => T): T {
    this.flush();
    const answer = call();
    this.flush();
    return answer;
  }

  /** Delivers until nothing is left, so also whatever the deliveries lead to. */
  flush(): void {
    do {
      this.#waiting.shift()?.();
      const [names, hasParcel] = this.server.takeChanged();
      if (names.length === 0) continue;
      const changed = new Set(names);
      if (hasParcel) for (const end of this.ends) end.inboxChanged();
      for (const end of this.ends) if (changed.has(end.player)) end.playerChanged();
    } while (this.#waiting.length > 0);
  }
}
