// What the server answers to a key. /openapi.json describes each of these.

import type * as wire from "../../../wasm-client/ts/generated.js";

export type {
  Cause,
  Change,
  Kind,
  Refusal,
  RefusalCode,
} from "../../../wasm-client/ts/generated.js";

export type Amounts = Record<string, number>;
export type Receipt = wire.Receipt & { reason?: string; meta?: Record<string, unknown> };

/** Each may do all that the ones before it may. */
export const ROLES = ["viewer", "support", "server", "admin"] as const;
export type Role = (typeof ROLES)[number];

export interface NamedRole {
  name: string;
  role: Role;
}

export interface PlayerView {
  player: string;
  version: number;
  now_ms: number;
  frozen: boolean;
  stats: Record<string, StatView>;
  holds: HoldView[];
}

export interface StatView {
  amount: number;
  held: number;
  cap: number | null;
  next_at_ms: number | null;
  full_at_ms: number | null;
  free_until_ms: number | null;
}

export interface HoldView {
  id: string;
  action: string;
  quantity: number;
  expires_at_ms: number;
  held: Amounts;
  take: Amounts;
  on_timeout: "release" | "forfeit";
}

export interface ReceiptPage {
  receipts: Receipt[];
  next: number | null;
  reversed: Record<string, string>;
  checkpoint: Checkpoint | null;
}

export interface Checkpoint {
  seq: number;
  at_ms: number;
  amounts: Amounts;
}

export interface LineError {
  line: number;
  column: number;
  message: string;
  help: string | null;
}

export interface Difference {
  version: number;
  changes: string[];
  diff: string;
}

export interface Overview {
  since_ms: number;
  now_ms: number;
  commands: Record<string, Amounts>;
  created: Record<string, Amounts>;
  drained: Record<string, Amounts>;
  hours: { at_ms: number; applied: number; refused: number }[];
}
