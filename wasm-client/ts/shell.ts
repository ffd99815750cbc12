// Feeds the state machine, and carries out its effects.

import { LedgerError } from "./error.js";
import type { Answer, Input } from "./generated.js";
import { Machine, type Effect } from "./machine.js";
import { Network } from "./network.js";
import type { Session } from "./session.js";
import { scopeOf, type Storage } from "./storage.js";
import { Tabs } from "./tabs.js";
import type { View } from "./types.js";

export interface Audience {
  show(view: View): void;
  settle(id: string, answer: Answer): void;
  /** The player has signed out in another tab. */
  signedOut(): void;
}

export class Shell {
  readonly machine = new Machine();
  /** The commands that earlier page loads had left when this one started. */
  inherited: string[] = [];
  readonly #scope: string;
  readonly #storage: Storage;
  readonly #network: Network;
  readonly #tabs: Tabs;
  readonly #audience: Audience;
  readonly #effects: Effect[] = [];
  #connected: (error?: LedgerError) => void = () => {};
  #working = false;
  #closed = false;
  #timer: number | undefined;

  /** The wasm must have been loaded. */
  constructor(url: string, session: Session, storage: Storage, audience: Audience) {
    this.#scope = scopeOf(url, session.queueOwner);
    this.#storage = storage;
    this.#network = new Network(session, (input) => this.input(input));
    this.#tabs = new Tabs(this.#scope, storage.durable, () => audience.signedOut());
    this.#audience = audience;
  }

  /** Resolves once there is a view, and the next page load would have it too. */
  async start(): Promise<void> {
    const saved = await this.#storage.load(this.#scope);
    this.inherited = saved.commands;
    await new Promise<void>((resolve, reject) => {
      this.#connected = (error) => (error ? reject(error) : resolve());
      this.input({ start: saved });
      this.#storage.onVolatile = () => this.input("volatile");
      if (!this.#storage.durable) this.input("volatile");
      this.#tabs.start((input) => this.input(input));
    });
    await this.#storage.saved;
  }

  /** `named` learns the id of a new command before anything else happens to it. */
  input(input: Input, named?: (id: string) => void): void {
    if (this.#closed) return;
    for (const effect of this.machine.handle(input)) {
      if (effect.do === "name") named?.(effect.id);
      // At once, in case a listener closes the ledger.
      else if (effect.do === "store") this.#carryOut(effect);
      else this.#effects.push(effect);
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.input("tick"), this.machine.sleepMs());

    // A listener may call `perform`. Those effects wait, so that views arrive in order.
    if (this.#working) return;
    this.#working = true;
    try {
      for (let effect; (effect = this.#effects.shift());) this.#carryOut(effect);
    } finally {
      this.#working = false;
    }
  }

  /** Closes, and drops the pending commands except those in `keep`. Gives their ids. */
  signOut(keep: string[]): string[] {
    const effects = this.machine.handle({ sign_out: { keep } });
    const dropped = effects.flatMap((effect) => (effect.do === "settle" ? [effect.id] : []));
    // Results that were waiting for their turn are still true, and go first.
    effects.unshift(...this.#effects.filter((effect) => effect.do === "settle"));
    if (this.#closed) return dropped;
    this.close();
    for (const effect of effects) {
      if (effect.do === "show" || effect.do === "settle") this.#carryOut(effect);
    }
    return dropped;
  }

  signOutOtherTabs(): void {
    this.#tabs.signOutOthers();
  }

  close(): void {
    this.#closed = true;
    // What is left may be a state to save, and without it results would be reported again.
    for (const effect of this.#effects.splice(0)) {
      if (effect.do === "save_state" || effect.do === "share") this.#carryOut(effect);
    }
    clearTimeout(this.#timer);
    this.#network.close();
    this.#tabs.close();
  }

  #carryOut(effect: Effect): void {
    const [storage, scope] = [this.#storage, this.#scope];
    switch (effect.do) {
      case "ready":
        return this.#connected();
      case "fail":
        return this.#connected(new LedgerError(effect.code, effect.detail));
      case "store":
        return void storage
          .append(scope, effect.id, effect.command)
          .then(() => this.input({ stored: effect.id }));
      case "load":
        return void storage.load(scope).then(({ commands }) => this.input({ loaded: commands }));
      case "save_state":
        return storage.save(scope, "state", effect.state, effect.forget);
      case "save_economy":
        return storage.save(scope, "economy", effect.economy);
      case "request":
        return void this.#network.request(effect.ticket, effect.route, this.machine.knownMembers);
      case "abort":
        return this.#network.abort(effect.ticket);
      case "share":
        return this.#tabs.share(effect.message);
      case "show":
        return this.#audience.show(effect.view);
      case "settle":
        return this.#audience.settle(effect.id, effect.answer);
    }
  }
}
