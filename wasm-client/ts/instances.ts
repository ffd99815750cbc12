// The view's `instances`. Their stats come from the wasm only when they change, and their timers and
// whether they are busy with each view.

import type * as Rust from "./generated.js";

export interface AnyInstance {
  id: string;
  of: string | null;
  stats: Record<string, number>;
  timers: Record<string, Rust.TimerView>;
  busy: boolean;
}

type ByKind = Readonly<Record<string, readonly AnyInstance[]>>;

export class Instances {
  /** With no timer running, and none busy. Every view shares them, so no game may write to them. */
  readonly #atRest: ByKind;
  readonly #byId = new Map<string, AnyInstance>();

  constructor(byKind: Record<string, AnyInstance[]> | null) {
    for (const all of Object.values(byKind ?? {})) {
      for (const instance of Object.freeze(all)) {
        Object.freeze(instance.stats);
        Object.assign(instance, { timers: Object.freeze({}), busy: false });
        this.#byId.set(instance.id, Object.freeze(instance));
      }
    }
    this.#atRest = Object.freeze(byKind ?? {});
  }

  memberOf(id: string): string | null | undefined {
    return this.#byId.get(id)?.of;
  }

  /** `timers` are named like `gear.ID.repair`. An instance that neither list has stays the same object. */
  with(timers: Rust.View["timers"], busy: string[]): ByKind {
    const changed = new Map<string, AnyInstance>();
    const change = (id: string, how: (instance: AnyInstance) => Partial<AnyInstance>): void => {
      const instance = changed.get(id) ?? this.#byId.get(id);
      if (instance) changed.set(id, { ...instance, ...how(instance) });
    };
    for (const [name, timer] of timers) {
      const [, id = "", own = ""] = name.split(".");
      change(id, (instance) => ({ timers: { ...instance.timers, [own]: timer } }));
    }
    for (const id of busy) change(id, () => ({ busy: true }));
    if (changed.size === 0) return this.#atRest;
    const kinds = Object.entries(this.#atRest);
    return Object.fromEntries(
      kinds.map(([kind, all]) => [kind, all.map((it) => changed.get(it.id) ?? it)]),
    );
  }
}
