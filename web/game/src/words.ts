// What the ledger's values are called on the page.

import type { Check, Economy, Parcel, Receipt, RefusalCode, View } from "statledger";

const SINGULAR: Partial<Record<string, string>> = {
  foxes: "fox",
  owls: "owl",
  mushrooms: "mushroom",
  potions: "potion",
};

export function amounts(of: Partial<Record<string, number>>, between = ", "): string {
  const word = (stat: string, count?: number): string =>
    stat === "xp" ? "XP" : (count === 1 && SINGULAR[stat]) || stat;
  return Object.entries(of)
    .map(([stat, count]) => `${count} ${word(stat, count)}`)
    .join(between);
}

/** What the command itself gave, without what time had added before it and without parts of gear. */
export function gains({ changes, accrued }: Receipt): string {
  const gained = changes
    .slice(accrued)
    .filter(({ stat, delta }) => delta > 0 && !stat.includes("."));
  return gained.map(({ stat, delta }) => `+${amounts({ [stat]: delta })}`).join("  ");
}

export function goods({ contents, instances }: Parcel, { families }: Economy): string {
  const pieces = instances.map(({ of, stats }) => {
    const { title } = families[0].members.find(({ name }) => name === of)?.meta ?? {};
    return `${title}, level ${stats.level}, power ${stats.power}`;
  });
  return [amounts(contents), ...pieces].filter(Boolean).join(", ");
}

export function clock(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}

/** Takes a failed `check`, or a refusal. */
export function reason({
  code,
  stat = "",
  short,
}: {
  code: RefusalCode;
  stat?: string;
  short?: number;
}): string {
  const reasons: Partial<Record<RefusalCode, string>> = {
    insufficient: short ? `${amounts({ [stat]: short })} short` : `Not enough ${stat}`,
    requirement_not_met: "Reach level 2 first",
    cooling_down: "Resting",
    over_max: stat.startsWith("gear.") ? "At its top level" : "No room",
    instance_busy: "It is on the market",
    unknown_parcel: "Somebody else was quicker",
    unknown_hold: "It has been sold",
    needs_network: "Needs the network",
    frozen: "Your account is frozen",
    price_changed: "The price has changed",
  };
  return reasons[code] ?? `Refused: ${code.replaceAll("_", " ")}`;
}

/** Empty if the action would pass. */
export function obstacle(check: Check): string {
  if (check.ok) return "";
  return check.readyInMs ? `${reason(check)} · ${clock(check.readyInMs)}` : reason(check);
}

export function status({ status, pending, durable, predicted }: View): string {
  const state = { online: "Online", offline: "Offline", unauthenticated: "Signed out" }[status];
  const queued = status !== "online" && pending > 0 && `${pending} queued`;
  const notes = [queued, !durable && "no storage", !predicted && "please reload"];
  return [state, ...notes].filter(Boolean).join(" · ");
}
