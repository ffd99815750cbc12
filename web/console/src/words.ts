// The API's codes in plain words.

import { dateTime, number } from "./format.js";
import type { Cause, Kind, LineError, Refusal, RefusalCode } from "./types.js";

const KINDS: Record<Kind, string> = {
  create: "Player created",
  action: "Action",
  commit: "Hold committed",
  release: "Hold released",
  forfeit: "Hold forfeited",
  timeout: "Hold timed out",
  adjustment: "Adjustment",
  reversal: "Reversal",
  transfer: "Transfer",
  freeze: "Frozen",
  unfreeze: "Unfrozen",
};

const CAUSES: Record<Cause, string> = {
  initial: "Starting amount",
  regen: "Regeneration",
  refill: "Refill",
  cost: "Cost",
  reward: "Reward",
  loot: "Loot",
  hold: "Put on hold",
  release: "Back from a hold",
  adjustment: "Adjustment",
  reversal: "Reversal",
  transfer: "Transfer",
};

const REFUSALS: Record<RefusalCode, string> = {
  frozen: "Player frozen",
  unknown_action: "No such action",
  unknown_stat: "No such stat",
  unknown_hold: "Hold not open",
  not_reversible: "Cannot be reversed",
  already_reversed: "Already reversed",
  not_allowed: "Only for the game's server",
  quantity_too_large: "Quantity too large",
  requirement_not_met: "Requirement not met",
  limit_reached: "Limit reached",
  cooling_down: "Cooling down",
  price_changed: "Price changed",
  insufficient: "Not enough",
  over_max: "Over the maximum",
  too_many_holds: "Too many holds",
  sold_out: "Sold out",
};

/** The server's lists may grow, so a code that is not here is shown as it is. */
export function wordFor(words: Record<string, string>, code: string): string {
  return Object.hasOwn(words, code) ? words[code] : code;
}

export const kindName = (kind: string): string => wordFor(KINDS, kind);
export const causeName = (cause: string): string => wordFor(CAUSES, cause);
export const refusalName = (code: string): string => wordFor(REFUSALS, code);

export function refusalText(refusal: Refusal): string {
  const { code, ready_at_ms } = refusal;
  const what = refusal.stat ?? refusal.pool ?? "in the total";
  const [need, have] = [number(refusal.need ?? 0), number(refusal.have ?? 0)];
  const detailed: Partial<Record<RefusalCode, string>> = {
    insufficient: `Not enough ${what}: needed ${need}, had ${have}`,
    requirement_not_met: `Required ${need} ${what}, had ${have}`,
    price_changed: `The price was ${need} ${what}, not ${have}`,
    quantity_too_large: `The quantity can be at most ${have}`,
    over_max: `No room for that much ${what}`,
    unknown_stat: `The economy has no stat ${what}`,
    sold_out: `Sold out: ${have} ${what} left`,
  };
  const wait = ready_at_ms ? ` Possible from ${dateTime(ready_at_ms)}.` : "";
  return `${detailed[code] ?? refusalName(code)}.${wait}`;
}

export function actorName(actor: string): string {
  if (actor.startsWith("key:")) return actor.slice("key:".length);
  return wordFor({ player: "the player", system: "the system" }, actor);
}

/** One of the server's messages as a sentence. */
export function sentence(text: string): string {
  const quoted = text.replace(/`([^`]*)`/g, "“$1”");
  return quoted.charAt(0).toUpperCase() + quoted.slice(1) + (/[.?!]$/.test(quoted) ? "" : ".");
}

export function mistakeText({ message, help }: LineError): string {
  return help ? `${sentence(message)} ${sentence(help)}` : sentence(message);
}
