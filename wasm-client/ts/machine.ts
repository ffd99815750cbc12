// The Rust state machine, behind JSON and the device's clocks.

// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- apps check this source too
/// <reference path="./wasm.d.ts" />

import init, { Machine as Binding } from "wasm-binding";
import packed from "wasm-packed";
import { Catalog } from "./catalog.js";
import { LedgerError } from "./error.js";
import type * as Rust from "./generated.js";
import { Instances, type AnyInstance } from "./instances.js";
import type { Check, Economy, Offer, Price, View } from "./types.js";

/** An effect of the state machine, with a view in the form that the game gets. */
export type Effect = Exclude<Rust.Effect, { do: "show" }> | { do: "show"; view: View };

/** Where a machine reads the time, in milliseconds. `src/clock.rs` says why there are two. */
export interface Clocks {
  steady(): number;
  wall(): number;
}

let loading: Promise<unknown> | undefined;

function unsupported(lack: string, cause?: unknown): LedgerError {
  const needs = "statledger needs Chrome 103, Firefox 113 or Safari 16.4, with WebAssembly allowed";
  return new LedgerError("unsupported", `${needs}: ${lack}`, { cause });
}

/** Throws at once in a browser that is too old. */
export function loadWasm(): Promise<unknown> {
  const { WebAssembly, DecompressionStream, AbortSignal } = globalThis;
  // Of all that the package uses, each browser got one of these last.
  if (!WebAssembly || !DecompressionStream || !AbortSignal?.timeout)
    throw unsupported("this browser lacks something");
  return (loading ??= unpack(packed)
    .then((bytes) => init({ module_or_path: bytes }))
    .catch((cause: unknown) => Promise.reject(unsupported(String(cause), cause))));
}

export function unpack(gzippedBase64: string): Promise<ArrayBuffer> {
  const text = atob(gzippedBase64);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

export class Machine {
  // Its memory is freed when it is collected, so the last view stays readable after `close`.
  readonly #binding: Binding;
  readonly #clocks: Clocks;
  #catalog = new Catalog(null);
  #members = { tag: NaN, families: {}, instances: new Instances(null) };
  #erased = false;

  /** The wasm must have been loaded. Ids are made from the seed. */
  constructor(clocks: Clocks, seed: bigint) {
    this.#clocks = clocks;
    this.#binding = new Binding(clocks.steady(), clocks.wall(), seed);
  }

  handle(input: Rust.Input): Effect[] {
    if (typeof input === "object" && "start" in input)
      this.#catalog = new Catalog(input.start.economy);
    return answer<Rust.Effect[]>(input, (json) => this.#now().handle(json)).map((effect) => {
      if (effect.do === "save_economy") this.#catalog = new Catalog(effect.economy);
      return effect.do === "show" ? { do: "show", view: this.#toView(effect.view) } : effect;
    });
  }

  get economy(): Economy {
    return this.#catalog.economy;
  }

  productUrl(action: string): string | undefined {
    return this.#catalog.productUrl(action);
  }

  get playsOffline(): boolean {
    return this.#catalog.playsOffline;
  }

  /** The tag of the members that the server need not send again, or 0. */
  get knownMembers(): number {
    return this.#binding.known_members();
  }

  sleepMs(): number {
    return this.#binding.sleep_ms();
  }

  view(): View {
    return this.#toView(JSON.parse(this.#now().view()) as Rust.View);
  }

  check(request: Rust.Perform): Check {
    const obstacle = answer<Rust.Check | null>(request, (json) => this.#now().ask("check", json));
    if (this.#erased) return { ok: false, code: "player_erased", readyInMs: null };
    return obstacle ? { ok: false, ...obstacle } : { ok: true };
  }

  price(request: Rust.Perform): Price | null {
    const price = answer<Price | null>(request, (json) => this.#now().ask("price", json));
    return price && this.#catalog.formerStats.addTo(price);
  }

  offer(request: Rust.Perform): Offer | null {
    const offer = answer<Rust.Offer | null>(request, (json) => this.#now().ask("offer", json));
    return offer && this.#catalog.describe(offer, this.#memberFinder());
  }

  offers(only: Rust.Perform | null): Offer[] {
    type Listed = { Ok: Rust.Offer[] } | { Err: string };
    const listed = answer<Listed>(only, (json) => this.#now().offers(json));
    if ("Err" in listed) throw new LedgerError("bad_request", listed.Err);
    const memberOf = this.#memberFinder();
    const offers = listed.Ok.map((offer) => this.#catalog.describe(offer, memberOf));
    return only ? offers : this.#catalog.inFileOrder(offers);
  }

  /** Gives the member of an instance that the player has now. */
  #memberFinder(): (id: string) => string | null | undefined {
    let view: View | undefined;
    return (id) => {
      // Time may have brought an instance since the latest view.
      view ??= this.view();
      return this.#members.instances.memberOf(id);
    };
  }

  /** For the view that the wasm has just made, since the members are asked for as of then. */
  #toView({ members_tag: tag, busy, timed_out: timedOut, ...view }: Rust.View): View {
    const { formerStats, formerActions } = this.#catalog;
    this.#erased = view.erased;
    if (tag !== this.#members.tag) {
      type Members = [Record<string, object> | null, Record<string, AnyInstance[]> | null];
      const [listed, instances] = JSON.parse(this.#binding.members() ?? "[null,null]") as Members;
      const families = listed ?? {};
      // Every view shares them until one changes, so no game may write to them.
      for (const [family, members] of Object.entries(families))
        Object.freeze(formerStats.addTo(members, `${family}.`));
      this.#members = {
        tag,
        families: Object.freeze(families),
        instances: new Instances(instances),
      };
    }
    // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-assertion -- once `Names` is filled
    return {
      ...view,
      stats: formerStats.addTo(Object.fromEntries(view.stats)),
      families: this.#members.families,
      instances: this.#members.instances.with(view.timers, busy),
      values: Object.fromEntries(view.values),
      timers: Object.fromEntries(view.timers.filter(([name]) => !name.includes("."))),
      windows: Object.fromEntries(view.windows),
      periods: Object.fromEntries(view.periods),
      timedOut,
      cooldowns: formerActions.addTo(Object.fromEntries(view.cooldowns)),
    } as View;
  }

  #now(): Binding {
    this.#binding.at(this.#clocks.steady(), this.#clocks.wall());
    return this.#binding;
  }
}

/** The wasm gives nothing for what it cannot read, such as text with half a surrogate pair. */
function answer<T>(question: unknown, ask: (json: string) => string | undefined): T {
  const json = JSON.stringify(question);
  const found = ask(json);
  if (found === undefined) throw new LedgerError("bad_request", `cannot read ${json}`);
  return JSON.parse(found) as T;
}
