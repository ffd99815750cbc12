// The types that follow from `Names`. While that is empty, any name and any argument will do.

import type { Names } from "./index.js";

type Declared<Kind extends string, Otherwise> =
  Names extends Record<Kind, infer Known> ? Known : Otherwise;
type Name<Kind extends string> =
  Names extends Record<Kind, infer Known extends string> ? Known : string;

export type StatName = Name<"stat">;
export type ActionName = Name<"action">;
export type PoolName = Name<"pool">;
export type CounterName = Name<"counter">;
export type ValueName = Name<"value">;
export type TimerName = Name<"timer">;
export type WindowName = Name<"window">;
export type PeriodName = Name<"period">;
export type LeaderboardName = Name<"leaderboard">;
export type ProductName = Name<"product">;

/** The names of each family's members. */
export type Members = Declared<"members", Record<string, string>>;
export type FamilyName = Extract<keyof Members, string>;
/** A member's name as a stat, such as `item.potion`. */
export type MemberStat = { [F in FamilyName]: `${F}.${Extract<Members[F], string>}` }[FamilyName];

/** What each kind of instance has. `of` is null for a kind without a family. */
export type Kinds = Declared<
  "instances",
  Record<string, { of: string | null; stat: string; timer: string }>
>;
export type KindName = Extract<keyof Kinds, string>;

declare const ofKind: unique symbol;

/** A string, and any string will do for it. Only the compiler knows the kind. */
export type InstanceId<Kind = KindName> = string & { readonly [ofKind]?: Kind };

/** An instance as in `gear.ID`, or one of its stats or timers. */
export type InstancePart = `${KindName}.${string}`;

/** A stat's name, a member's, or an instance's. */
export type AnyStat = [StatName, MemberStat, InstancePart][number];

/** The arguments of a command, by name. */
export type Args = Record<string, number | string>;

/** The arguments of each action that takes any. */
export type ActionArgs = Declared<"args", Record<ActionName, Args>>;
/** The arguments of each action's commit, where that takes any. */
export type CommitArgs = Declared<"commitArgs", Record<ActionName, Args>>;

/** An action that can be sent without arguments. */
export type PlainAction = Exclude<
  Exclude<ActionName, Declared<"automatic", never>>,
  keyof Declared<"args", unknown>
>;
export type NoArgs = { args?: Names extends { args: unknown } ? Record<string, never> : Args };

declare const startedBy: unique symbol;

/**
 * The id of a command, as the name of the hold that it may start. It is a string, and any string
 * will do for it. Only the compiler knows the action, or null if its commit takes no arguments.
 */
export type HoldId<Action> = string & { readonly [startedBy]?: Action };

type CommittedWithArgs = keyof Declared<"commitArgs", unknown>;
export type IdOf<Action> = [CommittedWithArgs] extends [never]
  ? string
  : HoldId<Action extends CommittedWithArgs ? Action : null>;
