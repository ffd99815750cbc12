export { connect } from "./connect.js";
export { LedgerError } from "./error.js";
export type {
  Cause,
  Change,
  Kind,
  Receipt,
  Refusal,
  RefusalCode,
  StatView,
  Status,
} from "./generated.js";
export type * from "./types.js";

/**
 * The names in your economy. `statledger economy types economy.toml` prints a declaration that
 * fills this in, and a misspelt name is then a compile error.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- filled by augmentation
export interface Names {}
