// A player's stats, members and instances under one kind of name, such as `gold`, `item.potion` or
// `gear.ID.level`.

import type { InstanceView, PlayerView } from "../types.js";

export interface OwnedInstance extends InstanceView {
  /** As in `gear.ID`. */
  name: string;
  /** As in "gear: sword". */
  title: string;
}

export function instanceTitle(kind: string, of?: string | null): string {
  return of ? `${kind}: ${of}` : kind;
}

export function ownedInstances({ instances }: PlayerView): OwnedInstance[] {
  return Object.entries(instances).flatMap(([kind, all]) =>
    all.map((it) => ({ ...it, name: `${kind}.${it.id}`, title: instanceTitle(kind, it.of) })),
  );
}

/** The instance that a name such as `gear.ID.level` is a part of. */
function instanceIn({ instances }: PlayerView, name: string): InstanceView | undefined {
  const [kind, id] = name.split(".");
  return Object.hasOwn(instances, kind) ? instances[kind].find((it) => it.id === id) : undefined;
}

/** When a timer that runs will end. It may be an instance's. */
export function timerEnd(view: PlayerView, name: string): number | null {
  const { timers } = instanceIn(view, name) ?? view;
  const own = name.slice(name.lastIndexOf(".") + 1);
  const isListed = Object.hasOwn(timers, own) && (own === name || timers !== view.timers);
  return isListed ? timers[own].until_ms : null;
}

/** What the player can spend of it. */
export function amountOf(view: PlayerView, name: string): number {
  const { stats, families } = view;
  const [family, ...parts] = name.split(".");
  if (parts.length === 0) return stats[name]?.amount ?? 0;
  const instance = instanceIn(view, name);
  if (instance) return parts.length === 1 ? 1 : instance.stats[parts[1]];
  // A member may be called `constructor`.
  const amount: unknown = families[family]?.[parts.join(".")];
  return typeof amount === "number" ? amount : 0;
}

/** Those that the player can spend or has on hold, in the order of their names. */
export function ownedMembers({ families, holds }: PlayerView): string[] {
  const spendable = Object.entries(families).flatMap(([family, members]) =>
    Object.keys(members).map((member) => `${family}.${member}`),
  );
  const isMember = (name: string): boolean => Object.hasOwn(families, name.split(".")[0]);
  const held = holds.flatMap((hold) => Object.keys(hold.held)).filter(isMember);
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
