// What the ledger's values are called on the page.

import type { Change, Economy, Receipt, RefusalCode, Result } from "statledger";
import type { StatName, StatView, View, WindowView } from "statledger";

const SINGULAR: Record<string, string> = { gems: "gem", swords: "sword" };
const titles = new Map<string, string>();
const ENDINGS: Partial<Record<Receipt["kind"], string>> = {
  commit: "won",
  release: "fled",
  forfeit: "lost",
  timeout: "timed out",
  reversal: "undone",
};
const KINDS: Partial<Record<Receipt["kind"], string>> = {
  create: "Welcome",
  freeze: "Account frozen",
  unfreeze: "Account unfrozen",
  link: "Account made",
};

/** A name or a code that the page has no words for, made as readable as it can be. */
function plain(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** A receipt names its action, and the page calls that what its card does. */
export function learnTitles({ actions }: Economy): void {
  for (const { name, meta } of actions) if (meta.title) titles.set(name, String(meta.title));
}

export function title(action: string): string {
  return titles.get(action) ?? plain(action);
}

/** What a result's command was. One that the package refused at once does not say. */
export function subjectOf(result: Result): Pick<Receipt, "action" | "kind" | "hold"> | undefined {
  const command = result.outcome === "refused" ? result.command : undefined;
  if (!command) return result.receipt;
  return "end" in command
    ? { kind: command.end, hold: command.hold }
    : { kind: "action", action: command.action };
}

/** What a receipt is about. */
export function deed({ action, kind }: Pick<Receipt, "action" | "kind">): string {
  // A refused end of a hold names no action, and this game has only one that starts holds.
  const subject = action ?? (kind === "commit" || kind === "release" ? "dungeon" : undefined);
  if (!subject) return KINDS[kind] ?? plain(kind);
  return ENDINGS[kind] ? `${title(subject)} ${ENDINGS[kind]}` : title(subject);
}

/** What the economy calls a stat now, which the page knows by the name that it was built with. */
export function presentName({ stats }: View, stat: StatName): string {
  return Object.entries(stats).find(([, it]) => it === stats[stat])?.[0] ?? stat;
}

export function statWord(stat: string): string {
  return stat === "xp" ? "XP" : stat.slice(stat.indexOf(".") + 1);
}

function amount(stat: string, count: number): string {
  const name = (Math.abs(count) === 1 && SINGULAR[stat]) || statWord(stat);
  return `${Math.abs(count)} ${name}`;
}

export function amounts(of: Partial<Record<string, number>>): string {
  return Object.entries(of)
    .map(([stat, count]) => amount(stat, count ?? 0))
    .join(", ");
}

/** What the command itself changed, without what time had added before it. */
function ownChanges(receipt: Receipt): Change[] {
  return receipt.changes.slice(receipt.accrued ?? 0).filter(({ stat }) => stat !== "pity");
}

export function changes(receipt: Receipt): string[] {
  return ownChanges(receipt).map(
    ({ stat, delta }) => (delta < 0 ? "−" : "+") + amount(stat, delta),
  );
}

export function gains(...receipts: Receipt[]): string {
  const sums = new Map<string, number>();
  for (const { stat, delta } of receipts.flatMap(ownChanges))
    if (delta > 0) sums.set(stat, (sums.get(stat) ?? 0) + delta);
  return [...sums].map(([stat, sum]) => `+${amount(stat, sum)}`).join("  ");
}

export function percent(chance: number): string {
  return `${Number((100 * chance).toPrecision(3))}%`;
}

export function eventNote(window: WindowView | undefined): string {
  const ms = window?.open ? window.closesInMs : window?.opensInMs;
  if (!window || !ms) return "";
  return `Night market: a quarter off ${window.open ? "for" : "in"} ${clock(ms)}`;
}

export function clock(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}

/** Takes a failed `check`, or a refusal. */
export function reason(why: {
  code: RefusalCode;
  stat?: string;
  short?: number;
  condition?: string;
  readyInMs?: number | null;
}): string {
  const stat = why.stat ?? "";
  const reasons: Partial<Record<RefusalCode, string>> = {
    insufficient: why.short ? `${amount(stat, why.short)} short` : `Not enough ${statWord(stat)}`,
    cooling_down: "Resting",
    limit_reached: "Claimed",
    condition_not_met: why.condition === "below_top" ? "Top level" : "Not now",
    over_max: "Already full",
    sold_out: "Sold out",
    needs_network: "Needs the network",
    frozen: "Your account is frozen",
    price_changed: "The price has changed",
    unknown_action: "Not on offer",
    unknown_hold: "The dungeon had closed",
    id_expired: "It waited too long",
    player_erased: "You were erased",
  };
  const noneOwned = why.code === "insufficient" && stat.includes(".");
  const text = noneOwned ? "None to sell" : (reasons[why.code] ?? plain(why.code));
  return why.readyInMs ? `${text} · ${clock(why.readyInMs)}` : text;
}

/** No countdown need not mean a full bar: held energy counts toward the cap, and after 8 h offline it waits. */
export function energyNote({ amount, held, cap, nextInMs }: StatView, view: View): string {
  const missing = amount + held < (cap ?? 0);
  const waits = missing && view.status !== "online" && "Paused";
  const notes = [
    held > 0 && `${held} held`,
    nextInMs === null ? waits : `+1 in ${clock(nextInMs)}`,
  ];
  return notes.filter(Boolean).join(" · ") || (missing ? "" : "Full");
}

export function status({ status, pending, durable, predicted }: View): string {
  const state = { online: "Online", offline: "Offline", unauthenticated: "Signed out" }[status];
  const queued = status !== "online" && pending > 0 && `${pending} queued`;
  const notes = [queued, !durable && "no storage", !predicted && "please reload"];
  return [state, ...notes].filter(Boolean).join(" · ");
}
