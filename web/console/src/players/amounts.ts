// A player's stats and members under one kind of name, such as `gold` or `item.potion`.

import type { PlayerView } from "../types.js";

/** What the player can spend of it. */
export function amountOf({ stats, families }: PlayerView, name: string): number {
  const [family, ...parts] = name.split(".");
  if (parts.length === 0) return stats[name]?.amount ?? 0;
  // A member may be called `constructor`.
  const amount: unknown = families[family]?.[parts.join(".")];
  return typeof amount === "number" ? amount : 0;
}

/** Those that the player can spend or has on hold, in the order of their names. */
export function ownedMembers({ families, holds }: PlayerView): string[] {
  const spendable = Object.entries(families).flatMap(([family, members]) =>
    Object.keys(members).map((member) => `${family}.${member}`),
  );
  const held = holds.flatMap((hold) => Object.keys(hold.held)).filter((name) => name.includes("."));
  return [...new Set([...spendable, ...held])].sort();
}

/** Every stat, and then the members that the player owns. */
export function statNames(view: PlayerView): string[] {
  return [...Object.keys(view.stats), ...ownedMembers(view)];
}

/** In a list of stats, a family is chosen as its name and a dot, and its member is then typed. */
export function familyOptions({ families }: PlayerView): [value: string, label: string][] {
  return Object.keys(families).map((name) => [`${name}.`, `${name}.…`]);
}
