// Hands each command's answer to its promise and to the `onResult` listeners.

import { LedgerError } from "./error.js";
import type { Answer, Receipt, Refusal } from "./generated.js";
import { Listeners } from "./listeners.js";
import type { Pending, Result } from "./types.js";

const MAX_UNHEARD = 1_000;

interface Waiter {
  pending: Pending;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

export class Results {
  readonly #waiting = new Map<string, Waiter>();
  readonly #listeners = new Listeners<Result>();
  /** Commands from before a reload may be answered before the game has had a chance to listen. */
  #unheard: Result[] | undefined = [];

  /** The promise for the command that `submit` makes and names. What that throws rejects it. */
  expect(submit: (named: (id: string) => void) => void): Pending {
    let settlers!: Omit<Waiter, "pending">;
    const promise = new Promise<Result>((resolve, reject) => (settlers = { resolve, reject }));
    const waiter = { ...settlers, pending: Object.assign(promise, { id: "" }) };
    try {
      submit((id) => this.#waiting.set((waiter.pending.id = id), waiter));
    } catch (error) {
      waiter.reject(error);
    }
    return waiter.pending;
  }

  listen(listener: (result: Result) => void): () => void {
    queueMicrotask(() => {
      const unheard = this.#unheard ?? [];
      this.#unheard = undefined;
      for (const result of unheard) this.#listeners.call(result);
    });
    return this.#listeners.add(listener);
  }

  settle(id: string, answer: Answer): void {
    const waiter = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (answer.outcome === "dropped") {
      const error = new LedgerError(answer.code, answer.detail);
      return waiter
        ? waiter.reject(error)
        : console.warn(`statledger dropped command ${id}`, error);
    }
    const result = toResult(id, answer);
    waiter?.resolve(result);
    if (waiter || !this.#unheard) this.#listeners.call(result);
    else if (this.#unheard.length < MAX_UNHEARD) this.#unheard.push(result);
  }

  close(error: LedgerError): void {
    for (const { pending, reject } of this.#waiting.values()) {
      // The game asked for this, so a promise that it ignored is no unhandled rejection.
      pending.catch(() => {});
      reject(error);
    }
    this.#waiting.clear();
  }
}

function toResult(id: string, answer: Exclude<Answer, { outcome: "dropped" }>): Result {
  if (answer.outcome === "applied")
    return { id, outcome: "applied", receipt: JSON.parse(answer.receipt) as Receipt };
  const refused = { id, outcome: answer.outcome, refusal: JSON.parse(answer.refusal) as Refusal };
  return answer.receipt ? { ...refused, receipt: JSON.parse(answer.receipt) as Receipt } : refused;
}
