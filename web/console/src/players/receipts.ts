// Reading a receipt.

import { amounts, dateTime, number, signed } from "../format.js";
import type { Amounts, Receipt } from "../types.js";
import { kindName } from "../words.js";

export function receiptTitle({ kind, action, quantity = 1 }: Receipt): string {
  if (action === undefined) return kindName(kind);
  const named = quantity > 1 ? `${action} × ${number(quantity)}` : action;
  return kind === "action" ? named : `${kindName(kind)}: ${named}`;
}

/** What a reversal would do to each stat: the command's own changes, negated. */
export function undoing({ changes, accrued }: Receipt): Amounts {
  const deltas = new Map<string, number>();
  for (const { stat, delta } of changes.slice(accrued)) {
    deltas.set(stat, (deltas.get(stat) ?? 0) - delta);
  }
  return Object.fromEntries([...deltas].filter(([, delta]) => delta !== 0));
}

/** Whether to offer a reversal. The server has the last word. */
export function isReversible(receipt: Receipt): boolean {
  const { kind, outcome, hold, pools, free_until_ms } = receipt;
  const undoable = kind === "action" || kind === "adjustment";
  const changed = Object.keys(undoing(receipt)).length > 0;
  return undoable && outcome === "applied" && changed && !hold && !pools && !free_until_ms;
}

/** What a receipt records beside its changes, a sentence each. */
export function remarks(receipt: Receipt): string[] {
  const { expires_at_ms, spent, pools, counts, shortfall, free_until_ms = {} } = receipt;
  const free = Object.entries(free_until_ms);
  return [
    expires_at_ms && `Started a hold, to end by ${dateTime(expires_at_ms)}.`,
    spent && `Spent what was on hold: ${amounts(spent)}.`,
    pools && `Pool stock: ${amounts(pools, signed)}.`,
    counts && `Counted ${amounts(counts, signed)}.`,
    shortfall && `Could not take back ${amounts(shortfall)}.`,
    ...free.map(([stat, until]) => `Made ${stat} free to use until ${dateTime(until)}.`),
  ].filter((remark) => typeof remark === "string");
}

/** The values in `meta`, each under its path, as in "order › sku". */
export function flatten(value: unknown, path: string[] = []): [string, string][] {
  if (typeof value !== "object" || value === null) return [[path.join(" › "), String(value)]];
  return Object.entries(value).flatMap(([name, inner]) => flatten(inner, [...path, name]));
}
