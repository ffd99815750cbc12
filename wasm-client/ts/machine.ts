// The Rust state machine, behind JSON and the device's clocks.

// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- apps check this source too
/// <reference path="./wasm.d.ts" />

import init, { Machine as Binding } from "wasm-binding";
import packed from "wasm-packed";
import { LedgerError } from "./error.js";
import type * as Rust from "./generated.js";
import type { View } from "./types.js";

let loading: Promise<unknown> | undefined;

export function loadWasm(): Promise<unknown> {
  return (loading ??= unpack().then((bytes) => init({ module_or_path: bytes })));
}

function unpack(): Promise<ArrayBuffer> {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

export class Machine {
  // Its memory is freed when it is collected, so the last view stays readable after `close`.
  readonly #binding: Binding;

  constructor() {
    const [seed = 0n] = crypto.getRandomValues(new BigUint64Array(1));
    this.#binding = new Binding(performance.now(), Date.now(), seed);
  }

  handle(input: Rust.Input): Rust.Effect[] {
    const effects = JSON.parse(this.#now().handle(JSON.stringify(input))) as Rust.Effect[] | null;
    if (!effects) throw new LedgerError("bad_request", `cannot read ${JSON.stringify(input)}`);
    return effects;
  }

  sleepMs(): number {
    return this.#binding.sleep_ms();
  }

  view(): View {
    return toView(JSON.parse(this.#now().view()) as Rust.View);
  }

  check(action: string, quantity: number): Rust.Check | null {
    return JSON.parse(this.#now().check(action, quantity)) as Rust.Check | null;
  }

  price(action: string, quantity: number): Record<string, number> | null {
    return JSON.parse(this.#now().price(action, quantity)) as Record<string, number> | null;
  }

  #now(): Binding {
    this.#binding.at(performance.now(), Date.now());
    return this.#binding;
  }
}

export function toView(view: Rust.View): View {
  const [stats, cooldowns] = [Object.fromEntries(view.stats), Object.fromEntries(view.cooldowns)];
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-assertion -- once `Names` is filled
  return { ...view, stats, cooldowns } as View;
}
