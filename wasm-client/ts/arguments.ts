// Checks what the game passes in.

import { LedgerError } from "./error.js";
import type { Perform } from "./generated.js";
import type { Args } from "./names.js";

/** Options as a game may pass them, whatever its types say. */
export interface Given {
  quantity?: number;
  maxCost?: unknown;
  minReward?: unknown;
  args?: unknown;
}

export function text(name: string, value: unknown): string {
  if (typeof value === "string") return value;
  throw new LedgerError("bad_request", `${name} must be a string, not ${typeof value}`);
}

/** What `perform`, `check`, `price` and `offer` ask about. */
export function requestOf(action: unknown, options?: Given): Perform {
  return {
    action: text("action", action),
    quantity: quantityOf(options),
    max_cost: amountsOf("maxCost", options),
    min_reward: amountsOf("minReward", options),
    args: argsOf(options),
  };
}

/** Whether the action takes them, and whether each is in its range, is for the rules to say. */
export function argsOf(options?: Given): Args {
  const args = options?.args ?? {};
  if (!isPlain(args))
    throw new LedgerError("bad_request", "args must be an object like { score: 730 }");
  for (const [name, value] of Object.entries(args as Record<string, number | undefined>)) {
    if (value === undefined || typeof value === "string" || Number.isSafeInteger(value)) continue;
    throw new LedgerError("bad_request", `args.${name} must be a whole number, not ${value}`);
  }
  return args as Args;
}

function isPlain(value: unknown): boolean {
  return Object.prototype.toString.call(value) === "[object Object]";
}

function quantityOf(options: Given = {}): number {
  if (typeof options !== "object")
    throw new LedgerError("bad_request", "options must be an object like { quantity: 2 }");
  const quantity = options?.quantity ?? 1;
  if (Number.isSafeInteger(quantity) && quantity > 0) return quantity;
  throw new LedgerError("bad_request", `quantity must be a whole number from 1, not ${quantity}`);
}

function amountsOf(name: "maxCost" | "minReward", options?: Given): Record<string, number> | null {
  const amounts = options?.[name] ?? null;
  if (amounts === null) return null;
  if (!isPlain(amounts))
    throw new LedgerError("bad_request", `${name} must be an object like { gold: 20 }`);
  for (const [stat, amount] of Object.entries(amounts as Record<string, number | undefined>)) {
    if (amount === undefined || (Number.isSafeInteger(amount) && amount >= 0)) continue;
    const detail = `${name}.${stat} must be a whole number from 0, not ${amount}`;
    throw new LedgerError("bad_request", detail);
  }
  return amounts as Record<string, number>;
}
