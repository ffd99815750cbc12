export { connect } from "./connect.js";
export { LedgerError } from "./error.js";
export type {
  Cause,
  Change,
  Kind,
  Made,
  PeriodView,
  Receipt,
  StatView,
  Status,
  TimerView,
  WindowView,
} from "./generated.js";
export type {
  ActionArgs,
  ActionName,
  Args,
  CommitArgs,
  CounterName,
  FamilyName,
  HoldId,
  InstanceId,
  KindName,
  LeaderboardName,
  Members,
  MemberStat,
  PeriodName,
  PlainAction,
  PoolName,
  ProductName,
  StatName,
  TimerName,
  ValueName,
  WindowName,
} from "./names.js";
export type * from "./together-types.js";
export type * from "./types.js";

/**
 * The names in your economy. `statledger economy types economy.toml` prints a declaration that
 * fills this in, and a misspelt name or a wrong argument is then a compile error.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- filled by augmentation
export interface Names {}
