import type * as Rust from "./generated.js";
import type { Names } from "./index.js";

type Name<Kind extends string> =
  Names extends Record<Kind, infer Known extends string> ? Known : string;
export type StatName = Name<"stat">;
export type ActionName = Name<"action">;
export type PoolName = Name<"pool">;
export type CounterName = Name<"counter">;

export interface Options {
  /** The server's address. In a page it may be relative. */
  url: string | URL;
  /** The player's token, or a function that is called again after each 401. None means a guest. */
  token?: string | (() => string | Promise<string>) | undefined;
  /** Makes every request, in place of the global `fetch`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export interface Ledger {
  readonly player: string;
  /** The state at this instant, with pending commands included. Each read makes a new object. */
  readonly view: View;
  /** Calls the listener now, on each change, and each second of a countdown. Returns its undoing. */
  subscribe(listener: (view: View) => void): () => void;
  /** Whether the action would pass, and when it will. This needs no network. */
  check(action: ActionName, options?: { quantity?: number }): Check;
  /** What the action costs now, whether or not the player can pay. */
  price(action: ActionName, options?: { quantity?: number }): Partial<Record<StatName, number>>;
  /** Changes the view at once, and resolves with the final outcome. Offline, the promise waits. */
  perform(action: ActionName, options?: { quantity?: number }): Pending;
  /** Ends a hold with its reward. `hold` is the id of the `Pending` that started it. */
  commit(hold: string): Pending;
  /** Ends a hold and returns its cost. */
  release(hold: string): Pending;
  /** Ends a hold and spends its cost. */
  forfeit(hold: string): Pending;
  /** Receipts, newest first. Pass `next` as `before` for older ones. */
  history(options?: { before?: number; limit?: number }): Promise<History>;
  /** Adds 1 to a counter. This is sent once and never queued. */
  count(counter: CounterName, key?: string): Promise<void>;
  counter(counter: CounterName, key?: string): Promise<number>;
  /** The stock that is left. */
  pool(name: PoolName): Promise<number>;
  /** Hears every result, also of commands from another tab or from before a reload. */
  onResult(listener: (result: Result) => void): () => void;
  /** Rejects waiting promises with `closed`. Their commands stay stored for the next `connect`. */
  close(): void;
}

export interface View {
  stats: Record<StatName, Rust.StatView>;
  holds: { id: string; action: ActionName; expiresInMs: number }[];
  /** Milliseconds until each action that waits for its cooldown or its limit is ready. */
  cooldowns: Partial<Record<ActionName, number>>;
  /** How many commands the server has not answered yet. */
  pending: number;
  /** The `seq` of the latest receipt. When it changes, there is new history. */
  version: number;
  frozen: boolean;
  status: Rust.Status;
  /** False where the browser gives no storage, so that a reload loses pending commands. */
  durable: boolean;
}

export type Check = { ok: true } | ({ ok: false } & Rust.Check);

export type Pending = Promise<Result> & { id: string };

export type Result =
  | { id: string; outcome: "applied"; receipt: Rust.Receipt }
  /** There is no receipt if it was refused without asking the server. */
  | { id: string; outcome: "refused"; refusal: Rust.Refusal; receipt?: Rust.Receipt };

export interface History {
  receipts: Rust.Receipt[];
  next: number | null;
}
