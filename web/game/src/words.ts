// What the ledger's values are called on the page.

import type { Receipt, RefusalCode, View } from "statledger";

const SINGULAR: Record<string, string> = { gems: "gem", swords: "sword" };

function amount(stat: string, count: number): string {
  const name = stat === "xp" ? "XP" : (Math.abs(count) === 1 && SINGULAR[stat]) || stat;
  return `${Math.abs(count)} ${name}`;
}

export function amounts(of: Partial<Record<string, number>>): string {
  return Object.entries(of)
    .map(([stat, count]) => amount(stat, count ?? 0))
    .join(", ");
}

/** What the command itself changed, without what time had added before it. */
export function changes(receipt: Receipt): string[] {
  const own = receipt.changes.slice(receipt.accrued ?? 0);
  return own.map(({ stat, delta }) => (delta < 0 ? "−" : "+") + amount(stat, delta));
}

export function gains(receipt: Receipt): string {
  return changes(receipt)
    .filter((change) => change.startsWith("+"))
    .join("  ");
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
  readyInMs?: number | null;
}): string {
  const reasons: Partial<Record<RefusalCode, string>> = {
    insufficient: `${amount(why.stat ?? "", why.short ?? 0)} short`,
    cooling_down: "Resting",
    limit_reached: "Claimed",
    over_max: "Already full",
    sold_out: "Sold out",
    frozen: "Your account is frozen",
  };
  const text = reasons[why.code] ?? why.code.replaceAll("_", " ");
  return why.readyInMs ? `${text} · ${clock(why.readyInMs)}` : text;
}

export function status({ status, pending, durable }: View): string {
  const state = { online: "Online", offline: "Offline", unauthenticated: "Signed out" }[status];
  const queued = status !== "online" && pending > 0 && `${pending} queued`;
  return [state, queued, !durable && "no storage"].filter(Boolean).join(" · ");
}
