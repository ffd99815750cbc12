// Feeds the state machine, and carries out its effects.

import type { Device, DeviceMaker } from "./device.js";
import { LedgerError } from "./error.js";
import type { Answer, Input } from "./generated.js";
import type { Effect, Machine } from "./machine.js";
import type { Storage } from "./storage.js";
import type { View } from "./types.js";

export interface Audience {
  show(view: View): void;
  settle(id: string, answer: Answer): void;
  /** What the player can accept may have changed. */
  inbox(): void;
  /** The player has signed out in another tab. */
  signedOut(): void;
}

export class Shell {
  readonly machine: Machine;
  readonly #scope: string;
  readonly #storage: Storage;
  readonly #device: Device;
  readonly #audience: Audience;
  readonly #effects: Effect[] = [];
  #connected: (error?: LedgerError) => void = () => {};
  #working = false;
  #closed = false;

  /** The wasm must have been loaded. */
  constructor(scope: string, storage: Storage, makeDevice: DeviceMaker, audience: Audience) {
    this.#scope = scope;
    this.#storage = storage;
    this.#device = makeDevice({
      scope,
      input: (input) => this.input(input),
      signedOut: () => audience.signedOut(),
    });
    this.machine = this.#device.machine;
    this.#audience = audience;
  }

  /** Resolves once there is a view, and the next page load would have it too. */
  async start(): Promise<void> {
    const saved = await this.#storage.load(this.#scope);
    await new Promise<void>((resolve, reject) => {
      this.#connected = (error) => (error ? reject(error) : resolve());
      this.input({ start: saved });
      this.#storage.onVolatile = () => this.input("volatile");
      if (!this.#storage.durable) this.input("volatile");
      this.#device.tabs.start((input) => this.input(input));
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
    this.#device.setAlarm();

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
    this.#device.tabs.signOutOthers();
  }

  close(): void {
    this.#closed = true;
    // What is left may be a state to save, and without it results would be reported again.
    for (const effect of this.#effects.splice(0)) {
      if (effect.do === "save_state" || effect.do === "share") this.#carryOut(effect);
    }
    this.#device.close();
  }

  #carryOut(effect: Effect): void {
    const [storage, scope] = [this.#storage, this.#scope];
    switch (effect.do) {
      case "ready":
        return this.#connected();
      case "fail":
        return this.#connected(new LedgerError(effect.code, effect.detail));
      case "store":
        return this.#device.store(effect.id, effect.command);
      case "load":
        return void storage.load(scope).then(({ commands }) => this.input({ loaded: commands }));
      case "save_state":
        return storage.save(scope, "state", effect.state, effect.forget);
      case "save_economy":
        return storage.save(scope, "economy", effect.economy);
      case "request":
        return void this.#device.network.request(
          effect.ticket,
          effect.route,
          this.machine.knownMembers,
        );
      case "abort":
        return this.#device.network.abort(effect.ticket);
      case "share":
        return this.#device.tabs.share(effect.message);
      case "show":
        return this.#audience.show(effect.view);
      case "inbox":
        return this.#audience.inbox();
      case "settle":
        return this.#audience.settle(effect.id, effect.answer);
    }
  }
}
