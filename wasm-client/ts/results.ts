// Hands each command's answer to its promise and to the `onResult` listeners.

import { LedgerError } from "./error.js";
import type { Answer, Receipt } from "./generated.js";
import { Listeners } from "./listeners.js";
import type { Command, Pending, Refusal, RefusalCode, Result } from "./types.js";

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
      // A click on a page whose player has just signed out elsewhere is not the game's mistake.
      if (error instanceof LedgerError && error.code === "signed_out") rejectQuietly(waiter, error);
      else waiter.reject(error);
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
    const result = toResult(id, answer);
    const error = result.outcome === "refused" && result.error;
    if (!error) waiter?.resolve(result);
    else if (waiter) rejectQuietly(waiter, error);
    if (error && error.code !== "signed_out" && this.#listeners.isEmpty)
      console.warn(`statledger dropped command ${id}`, error);
    if (waiter || !this.#unheard) this.#listeners.call(result);
    else if (this.#unheard.length < MAX_UNHEARD) this.#unheard.push(result);
  }

  close(error: LedgerError): void {
    for (const waiter of this.#waiting.values()) rejectQuietly(waiter, error);
    this.#waiting.clear();
  }
}

/** The game made no mistake, so a promise that it ignored is no unhandled rejection. */
function rejectQuietly({ pending, reject }: Waiter, error: LedgerError): void {
  pending.catch(() => {});
  reject(error);
}

function toResult(id: string, answer: Answer): Result {
  if (answer.outcome === "applied")
    return { id, outcome: "applied", receipt: JSON.parse(answer.receipt) as Receipt };
  // It has the form of a refusal, so that a listener which knows only two outcomes tells the player.
  if (answer.outcome === "dropped") {
    return {
      id,
      outcome: "refused",
      refusal: { code: answer.code as RefusalCode },
      error: new LedgerError(answer.code, answer.detail),
      command: JSON.parse(answer.command) as Command,
    };
  }
  const refused = { id, outcome: answer.outcome, refusal: JSON.parse(answer.refusal) as Refusal };
  return answer.receipt ? { ...refused, receipt: JSON.parse(answer.receipt) as Receipt } : refused;
}
