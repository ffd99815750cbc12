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
  auto: "Time passed",
  link: "Account linked",
  unlink: "Account unlinked",
  time_repair: "Time repaired",
  accept: "Parcel accepted",
  decline: "Parcel declined",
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
  rename: "Renamed",
  set: "Set by the action",
  rate: "Over time",
  reset: "Reset",
  auto: "Automatic actions",
  parcel: "Parcel",
};

const REFUSALS: Record<RefusalCode, string> = {
  needs_network: "Needs the network",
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
  already_claimed: "Already claimed",
  batch_refused: "Refused with its batch",
  unknown_timer: "No such timer",
  bad_argument: "Bad argument",
  instance_busy: "Instance busy",
  not_ready: "Too early to commit",
  condition_not_met: "Condition not met",
  no_value: "A formula has no value",
  no_reward: "Nothing to gain",
  too_much_work: "Too much work for one request",
  unknown_parcel: "Parcel gone",
  unknown_code: "Unknown code",
  too_many_parcels: "Too many parcels",
};

const NOT_REVERSIBLE: Record<NonNullable<Refusal["why"]>, string> = {
  kind: "Only an action or an adjustment can be reversed",
  refused: "A refused command cannot be reversed",
  parcel: "Another player has the other half of this. Make an adjustment for each",
  order: "This belongs to an order. A refund takes it back",
  hold: "An action that started a hold cannot be reversed",
  stock: "An action that took from a pool cannot be reversed",
  stop: "An action that stopped or finished a timer can be reversed only without a refund",
};

/** The server's lists may grow, so a code that is not here is shown as it is. */
export function wordFor(words: Record<string, string>, code: string): string {
  return Object.hasOwn(words, code) ? words[code] : code;
}

export const kindName = (kind: string): string => wordFor(KINDS, kind);
export const causeName = (cause: string): string => wordFor(CAUSES, cause);
export const refusalName = (code: string): string => wordFor(REFUSALS, code);

export function refusalText(refusal: Refusal): string {
  const { code, ready_at_ms, max_quantity, condition, argument, formula } = refusal;
  const what = refusal.stat ?? refusal.pool ?? "in the total";
  const [need, have] = [number(refusal.need ?? 0), number(refusal.have ?? 0)];
  const detailed: Partial<Record<RefusalCode, string | null>> = {
    insufficient: `Not enough ${what}: needed ${need}, had ${have}`,
    requirement_not_met: `Required ${need} ${what}, had ${have}`,
    condition_not_met: condition && `The condition ${condition} was not met`,
    bad_argument:
      argument && `The argument ${argument} was missing, unknown, out of range or named twice`,
    instance_busy: `An open hold names ${what}`,
    no_value: `${formula ? `The formula ${formula}` : "A formula"} had no value`,
    no_reward: `The reward in ${what} came to 0`,
    price_changed: refusal.of_reward
      ? `The reward was ${have} ${what}, not ${need}`
      : `The price was ${need} ${what}, not ${have}`,
    quantity_too_large: `The quantity can be at most ${have}`,
    over_max: refusal.stat ? `No room for that much ${what}` : undefined,
    not_allowed: refusal.last_only
      ? "In an all-or-nothing batch, a command that leads to a roll of the dice must be the last"
      : refusal.automatic
        ? "That action runs by itself, and cannot be sent"
        : undefined,
    unknown_stat: `The economy has no stat ${what}`,
    not_reversible: refusal.why && wordFor(NOT_REVERSIBLE, refusal.why),
    already_claimed: "Another command has already used this claim or code",
    batch_refused: "Another command in the same all-or-nothing batch failed",
    sold_out: `Sold out: ${have} ${what} left`,
  };
  const wait = ready_at_ms ? ` Possible from ${dateTime(ready_at_ms)}.` : "";
  const fewer = max_quantity ? ` A quantity of ${number(max_quantity)} would have fitted.` : "";
  return `${detailed[code] ?? refusalName(code)}.${fewer}${wait}`;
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
