// Reading a receipt.

import { amounts, dateTime, duration, number, signed } from "../format.js";
import type { Change, Kind, Made, Receipt } from "../types.js";
import { kindName } from "../words.js";
import { instanceTitle } from "./amounts.js";

interface Titled {
  kind: Kind;
  action?: string | null;
  quantity?: number | null;
}

export function receiptTitle({ kind, action, quantity }: Titled): string {
  if (!action) return kindName(kind);
  const named = quantity && quantity > 1 ? `${action} × ${number(quantity)}` : action;
  return kind === "action" ? named : `${kindName(kind)}: ${named}`;
}

/** What the command changed, without what time had added before it. */
export function ownChanges({ changes, accrued }: Receipt): Change[] {
  return changes.slice(accrued);
}

/** Whether to offer a reversal. The server has the last word. */
export function isReversible(receipt: Receipt): boolean {
  const { kind, outcome, hold, pools, free_until_ms, timer_ms } = receipt;
  const isMail = kind === "accept" && !receipt.from;
  const undoable = !receipt.order && (kind === "action" || kind === "adjustment" || isMail);
  const changed =
    ownChanges(receipt).some(({ delta }) => delta !== 0) || Boolean(free_until_ms ?? timer_ms);
  return undoable && outcome === "applied" && changed && !hold && !pools;
}

/** What a receipt records beside its changes, a sentence each. */
export function remarks(receipt: Receipt): string[] {
  const { expires_at_ms, spent, pools, counts, shortfall, cleared, free_until_ms = {} } = receipt;
  const { account, args, won, stopped = [], finished = [], timer_until_ms = {} } = receipt;
  return [
    account &&
      `The guest is ${receipt.kind === "link" ? "now also" : "no longer"} called ${account}.`,
    lateness(receipt),
    receipt.accrued_until_ms &&
      ownChanges(receipt).length > 0 &&
      `The balance leaves out what time did after ${dateTime(receipt.accrued_until_ms)}.`,
    args &&
      `Sent with ${Object.entries(args)
        .map(([name, value]) => `${name} = ${value}`)
        .join(", ")}.`,
    won && `Won ${tally(won)}.`,
    receipt.made && `Got ${instances(receipt.made)}.`,
    receipt.removed && `No longer has ${instances(receipt.removed)}.`,
    ...runs(receipt),
    expires_at_ms &&
      `${receipt.parcel ? "Sent a parcel, to be accepted" : "Started a hold, to end"} by ${dateTime(expires_at_ms)}.`,
    receipt.extra && `The game added ${amounts(receipt.extra)}.`,
    receipt.fee && `The fee was ${amounts(receipt.fee)}.`,
    spent && `${receipt.parcel ? "Handed over" : "Spent what was on hold:"} ${amounts(spent)}.`,
    pools && `Pool stock: ${amounts(pools, signed)}.`,
    counts && `Counted ${amounts(counts, signed)}.`,
    shortfall && `Could not take back ${amounts(shortfall)}.`,
    cleared && `Cleared the cooldown and uses of ${cleared.join(", ")}.`,
    ...Object.keys(free_until_ms).map((stat) => freeTime(receipt, stat, free_until_ms[stat])),
    ...stopped.map((timer) => `Stopped the timer ${timer}.`),
    ...finished.map((timer) => `Finished the timer ${timer}.`),
    ...Object.entries(timer_until_ms).map(([timer, untilMs]) => timerTime(receipt, timer, untilMs)),
  ].filter((remark) => typeof remark === "string");
}

function instances(all: Made[]): string {
  return tally(all.map(({ instance, of }) => instanceTitle(instance, of)));
}

/** What automatic actions did before the command, and because of it. */
function runs({ kind, ran = {}, set_off = {}, auto_won }: Receipt): (string | false | undefined)[] {
  const after = new Map(Object.entries(set_off));
  const before = Object.entries(ran)
    .map(([name, times]): [string, number] => [name, times - (after.get(name) ?? 0)])
    .filter(([, times]) => times > 0);
  const lead = kind === "auto" ? "Ran by themselves" : "Ran by themselves before it";
  return [
    before.length > 0 && `${lead}: ${counted(before)}.`,
    after.size > 0 && `It set off ${counted([...after])}.`,
    auto_won && `Their dice gave ${counted(Object.entries(auto_won))}.`,
  ];
}

/** Online too, a command is made a moment before it arrives. That is not worth a remark. */
const LATE_MS = 10_000;

function lateness({ kind, at_ms, arrived_at_ms }: Receipt): string | false {
  const arrivedMs = arrived_at_ms ?? at_ms;
  const how = kind === "timeout" ? "Waited for offline play until" : "Made offline. It arrived on";
  return kind !== "auto" && arrivedMs - at_ms >= LATE_MS && `${how} ${dateTime(arrivedMs)}.`;
}

function freeTime({ free_ms = {} }: Receipt, stat: string, untilMs: number): string {
  const until = dateTime(untilMs);
  // A receipt from an earlier release has only the end.
  if (!Object.hasOwn(free_ms, stat)) return `Made ${stat} free to use until ${until}.`;
  const span = duration(Math.abs(free_ms[stat]));
  return `${free_ms[stat] < 0 ? "Took back" : "Gave"} ${span} of free ${stat}, to end on ${until}.`;
}

function timerTime({ timer_ms = {}, at_ms }: Receipt, timer: string, untilMs: number): string {
  const givenMs = Object.hasOwn(timer_ms, timer) ? timer_ms[timer] : 0;
  const span = duration(Math.abs(givenMs));
  const change = givenMs < 0 ? `Took ${span} from` : `Gave ${span} to`;
  const end = untilMs > at_ms ? `to end on ${dateTime(untilMs)}` : "which ended it";
  return `${change} the timer ${timer}, ${end}.`;
}

/** As in "sword, shield × 2". One command may roll a thousand times. */
function tally(names: string[]): string {
  const times = new Map<string, number>();
  for (const name of names) times.set(name, (times.get(name) ?? 0) + 1);
  return counted([...times]);
}

function counted(times: [string, number][]): string {
  return times.map(([name, n]) => (n > 1 ? `${name} × ${number(n)}` : name)).join(", ");
}

/** The values in `meta`, each under its path, as in "order › sku". */
export function flatten(value: unknown, path: string[] = []): [string, string][] {
  if (typeof value !== "object" || value === null) return [[path.join(" › "), String(value)]];
  return Object.entries(value).flatMap(([name, inner]) => flatten(inner, [...path, name]));
}
