import type { Receipt } from "../generated.js";
import type {
  ActionArgs,
  ActionName,
  CommitArgs,
  CounterName,
  HoldId,
  IdOf,
  InstancePart,
  KindName,
  Kinds,
  NoArgs,
  PlainAction,
  PoolName,
  ProductName,
  TimerName,
} from "../names.js";
import type { ActionOptions, Ledger, Price, Refusal } from "../types.js";

export interface GameOptions {
  /** A whole number, 1 by default. The same seed, start and calls give the same ids and dice. */
  seed?: number | undefined;
  /** Where the clock starts, by default `"2026-01-05T12:00:00Z"`. A number is in milliseconds. */
  now?: Date | number | string | undefined;
}

/** A receipt as an API key sees it. */
export type BackendReceipt = Receipt & Pick<GrantOptions, "reason" | "meta" | "claim">;

/** The backend predicts nothing, so a refusal always has its receipt. */
export type BackendResult =
  | { id: string; outcome: "applied"; receipt: BackendReceipt }
  | { id: string; outcome: "refused"; refusal: Refusal; receipt: BackendReceipt };

export type Sent<Id extends string = string> = Promise<BackendResult> & { id: Id };

/** What any command of the backend may carry. */
export interface CommandOptions {
  /** Names the command, as an order number does. A repeat gets the first receipt again. */
  idempotencyKey?: string;
  reason?: string;
  meta?: Record<string, unknown>;
}

export interface GrantOptions extends CommandOptions {
  /** In the whole game only one applied command carries this text. */
  claim?: string;
}

export interface Adjustment extends GrantOptions {
  /** May be negative. */
  add?: Price;
  /** New spendable amounts. */
  set?: Price;
  /** Actions whose cooldowns and uses are forgotten. */
  clear?: ActionName[];
  /** Timers that end now. */
  stop?: AnyTimer[];
  finish?: AnyTimer[];
  /** Time to add to timers, such as `"4h"`. */
  start?: Partial<Record<AnyTimer, string>>;
  /** One new instance of each of these kinds. */
  make?: { [Kind in KindName]?: NewInstance<Kind> };
}

type AnyTimer = [TimerName, InstancePart][number];

interface NewInstance<Kind extends KindName> {
  of?: Kinds[Kind]["of"];
  set?: Partial<Record<Kinds[Kind]["stat"], number>>;
  start?: Partial<Record<Kinds[Kind]["timer"], string>>;
}

/** It has one of `player`, `all`, `code` and `codes`. */
export interface GameParcel extends Pick<Adjustment, "make" | "reason" | "meta"> {
  contents?: Price;
  message?: string;
  /** A time such as `"30d"`, or `"never"`. */
  expires?: string;
  player?: string;
  all?: true;
  code?: string;
  max_uses?: number;
  codes?: number;
}

/** A command of a `sync` or an adjustment, as the API takes it. It needs no `id`. */
export type BatchCommand = { player: string } & Record<string, unknown>;

/** What a payment provider says of an order. Money is in the currency's smallest unit. */
export interface Statement {
  player: string;
  action: ProductName;
  amount: number;
  currency: string;
  returned?: number;
  /** By default `now`. */
  as_of_ms?: number;
}

export interface Order extends Required<Statement> {
  order: string;
  status: "granted" | "waiting";
  why: string | null;
  shortfall: Price;
  receipts: string[];
}

export interface ReversalOptions extends CommandOptions {
  /** If the gain is already spent, take what is left. */
  partial?: boolean;
  /** With `false`, the action's cost is not returned. */
  refund?: boolean;
  /** Forget the action's cooldown and uses too. */
  clear?: boolean;
}

/**
 * A server and its backend in memory. Each call but `connect` has done its work when it returns, and
 * every ledger that is online shows the outcome. Its methods need no `this`.
 */
export interface Game {
  /** Game time, in milliseconds since 1970. Only `advance` moves it. */
  readonly now: number;
  /** A ledger for the player, on a device of its own. Without a name it is a new guest's. */
  connect(player?: string): Promise<Ledger>;
  /** A token to pass to `ledger.link`. No real server takes it. */
  token(player: string): string;
  /** Moves the clock by a time such as `"5m"` or `"1h30m"`, or by milliseconds. Gives `now`. */
  advance(duration: string | number): Promise<number>;
  /** Publishes this text as the next version of the economy, and gives its number. */
  publish(toml: string): Promise<number>;
  /** Takes the network from the player's ledgers. */
  goOffline(player: string): Promise<void>;
  /** Gives it back, and what they have queued is sent. */
  goOnline(player: string): Promise<void>;
  /** Performs an action as the backend, and creates the player if need be. */
  perform<Action extends keyof ActionArgs>(
    player: string,
    action: Action,
    options: ActionOptions & GrantOptions & { args: ActionArgs[Action] },
  ): Sent<IdOf<Action>>;
  /** Performs an action as the backend, and creates the player if need be. */
  perform<Action extends PlainAction>(
    player: string,
    action: Action,
    options?: ActionOptions & GrantOptions & NoArgs,
  ): Sent<IdOf<Action>>;
  /** Ends a hold as the backend, with a reward that depends on the arguments. */
  commit<Action extends keyof CommitArgs>(
    player: string,
    hold: HoldId<Action>,
    options: CommandOptions & { args: CommitArgs[Action] },
  ): Sent;
  /** Ends a hold as the backend, with its reward. */
  commit(player: string, hold: HoldId<null>, options?: CommandOptions): Sent;
  /** Ends a hold as the backend, and returns its cost. */
  release(player: string, hold: string, options?: CommandOptions): Sent;
  /** Ends a hold as the backend, and spends its cost. */
  forfeit(player: string, hold: string, options?: CommandOptions): Sent;
  /** Changes amounts, timers or uses, all or nothing, and creates the player if need be. */
  adjust(player: string, adjustment: Adjustment): Sent;
  /** Moves amounts between two players who exist. The result has the sender's receipt. */
  transfer(from: string, to: string, amounts: Price, options?: CommandOptions): Sent;
  /** Undoes the action or adjustment that has this id. */
  reverse(player: string, receipt: string, options?: ReversalOptions): Sent;
  freeze(player: string, options?: CommandOptions): Sent;
  unfreeze(player: string, options?: CommandOptions): Sent;
  /** Sends mail from the game, or makes codes. */
  sendParcel(parcel: GameParcel): Promise<{ id: string; codes: string[] }>;
  withdrawParcel(id: string): Promise<void>;
  /** Applies commands for several players, all or none. A `body` is a receipt or a problem. */
  batch(
    commands: BatchCommand[],
    options?: Pick<CommandOptions, "reason">,
  ): Promise<{ results: { status: number; replayed: boolean; body: unknown }[] }>;
  /** States an order, as a payment provider would. */
  order(name: string, statement: Statement): Promise<Order>;
  /** Grants an order that waits, as support would. */
  grantOrder(name: string, options?: Partial<Pick<Statement, "player" | "action">>): Promise<Order>;
  /** All the player's receipts, oldest first. */
  receipts(player: string): Promise<BackendReceipt[]>;
  /** The stock that is left. */
  pool(name: PoolName): Promise<number>;
  counter(name: CounterName, key?: string): Promise<number>;
  /** Gives the stock that is then left. */
  adjustPool(name: PoolName, adjustment: { add: number }): Promise<number>;
  /** Gives the new value. */
  adjustCounter(name: CounterName, adjustment: { add: number; key?: string }): Promise<number>;
  /** Closes the game and its ledgers, and frees its memory. A process ends without this too. */
  close(): void;
}
