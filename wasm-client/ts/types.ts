import type { LedgerError } from "./error.js";
import type * as Rust from "./generated.js";
import type {
  ActionArgs,
  ActionName,
  AnyStat,
  Args,
  CommitArgs,
  CounterName,
  FamilyName,
  HoldId,
  IdOf,
  InstanceId,
  KindName,
  Kinds,
  Members,
  NoArgs,
  PeriodName,
  PlainAction,
  PoolName,
  StatName,
  TimerName,
  ValueName,
  WindowName,
} from "./names.js";
import type { Together } from "./together-types.js";

export interface Options {
  /** The server's address. In a page it may be relative. */
  url: string | URL;
  /** The player's token, or a function that is called again after a 401 or a failure. None: a guest. */
  token?: string | (() => string | Promise<string>) | undefined;
  /** The player's id, for tokens that have it in another claim than `sub`. */
  player?: string | number | undefined;
  /** In place of `token`: what `ledger.token()` gave for a guest on another device. */
  guest?: string | undefined;
  /** Makes every request, in place of the global `fetch`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

/** An amount for each of some stats or members. */
export type Price = Partial<Record<AnyStat, number>>;

/** A table from the economy file, which is empty where the file has none. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- only the game knows its shape
export type Meta = Readonly<Record<string, any>>;

export interface Named<Name = string> {
  name: Name;
  meta: Meta;
}

export interface Member extends Named {
  /** Its keys in the economy file, such as `price`. One that it lacks, or a formula, is left out. */
  numbers: Readonly<Partial<Record<string, number>>>;
}

/** Stats, families, members and actions are in the order of the economy file. */
export interface Economy {
  version: number;
  stats: Named<StatName>[];
  families: (Named<FamilyName> & { members: Member[] })[];
  /** The kinds, each with its family. */
  instances: (Named<KindName> & { of: FamilyName | null })[];
  actions: Named<ActionName>[];
  timers: Named<TimerName>[];
  windows: Named<WindowName>[];
  periods: Named<PeriodName>[];
}

/** An action as the player would meet it now. */
export interface Offer<Action = ActionName, Given = Args> {
  action: Action;
  args: Given;
  /** The action's, with that of each member in `args` on top. */
  meta: Meta;
  cost: Price;
  /** Without loot, and with `random` at its low end. */
  reward: Price;
  /** Of the next roll. What cannot be won is left out. */
  odds: Chance[];
  /** The fields that may differ once the server has rolled the dice of the pending commands. */
  mayChange: Rust.Offer["mayChange"];
  /** Null for an action without a limit. */
  usesLeft: number | null;
  check: Check;
  /** It is sold for real money, through `checkoutUrl`. */
  product?: true;
}

export interface Chance {
  /** As a receipt's `won` has it. Null for an entry without `name` and `each`. */
  name: string | null;
  /** From 0 to 1. */
  chance: number;
  reward: Price;
  /** The entry's, with that of each member that it stands for on top. */
  meta: Meta;
}

/** What `offer` adds: the largest quantity that would pass now, which may be 0. */
type Sized = { maxQuantity: number };
type PlainOffer<Action = PlainAction> = Offer<Action, Record<string, never>>;

export interface ActionOptions {
  quantity?: number;
  /** The most that the player accepts in all. A stat that is left out counts as 0. */
  maxCost?: Price | null | undefined;
  /** The least reward, without dice, that the player accepts in all. */
  minReward?: Price | null | undefined;
}

type WithArgs<Action extends keyof ActionArgs> = ActionOptions & { args: ActionArgs[Action] };

export interface Ledger extends Together {
  /** The guest's id, or the name in the account's token. A link changes it. */
  readonly player: string;
  /** The state at this instant, with pending commands included. Each read makes a new object. */
  readonly view: View;
  /** The names in the rules, with their `meta`. It is a new object after each publish. */
  readonly economy: Economy;
  /** Calls the listener now, when the view or the rules change, and each second of a countdown. */
  subscribe(listener: (view: View) => void): () => void;
  /** Whether the action would pass, and when it will. This needs no network. */
  check<Action extends keyof ActionArgs>(action: Action, options: WithArgs<Action>): Check;
  /** Whether the action would pass, and when it will. This needs no network. */
  check(action: PlainAction, options?: ActionOptions & NoArgs): Check;
  /** What the action costs now, whether or not the player can pay. Null if that is not known. */
  price<Action extends keyof ActionArgs>(action: Action, options: WithArgs<Action>): Price | null;
  /** What the action costs now, whether or not the player can pay. Null if that is not known. */
  price(action: PlainAction, options?: ActionOptions & NoArgs): Price | null;
  /** All that a shop shows of the action. Null where `price` is. */
  offer<Action extends keyof ActionArgs>(
    action: Action,
    options: WithArgs<Action>,
  ): (Offer<Action, ActionArgs[Action]> & Sized) | null;
  /** All that a shop shows of the action. Null where `price` is. */
  offer<Action extends PlainAction>(
    action: Action,
    options?: ActionOptions & NoArgs,
  ): (PlainOffer<Action> & Sized) | null;
  /** One for each choice of members and instances that has a value. `args` fixes some, and gives the numbers. */
  offers<Action extends keyof ActionArgs>(
    action: Action,
    options?: { args?: Partial<ActionArgs[Action]> },
  ): Offer<Action, ActionArgs[Action]>[];
  /** One for each product, and each action that is open to players and takes no arguments. */
  offers(action?: PlainAction): PlainOffer[];
  /** Changes the view at once, and resolves with the final outcome. Offline, the promise waits. */
  perform<Action extends keyof ActionArgs>(
    action: Action,
    options: WithArgs<Action>,
  ): Pending<IdOf<Action>>;
  /** Changes the view at once, and resolves with the final outcome. Offline, the promise waits. */
  perform<Action extends PlainAction>(
    action: Action,
    options?: ActionOptions & NoArgs,
  ): Pending<IdOf<Action>>;
  /** Ends a hold with a reward that depends on the arguments. */
  commit<Action extends keyof CommitArgs>(
    hold: HoldId<Action>,
    options: { args: CommitArgs[Action] },
  ): Pending;
  /** Ends a hold with its reward. `hold` is the id of the `Pending` that started it. */
  commit(hold: HoldId<null>): Pending;
  /** Ends a hold and returns its cost, or takes back a parcel. */
  release(hold: string): Pending;
  /** Ends a hold and spends its cost. */
  forfeit(hold: string): Pending;
  /** Receipts, newest first. Pass `next` as `before` for older ones. */
  history(options?: { before?: number; limit?: number }): Promise<History>;
  /** Adds 1 to a counter. This is sent once and never queued. */
  count(counter: CounterName, key?: string): Promise<void>;
  counter(counter: CounterName, key?: string): Promise<number>;
  /** The stock that is left. */
  pool(name: PoolName): Promise<number>;
  /** Hears every result, also of dropped commands and those from another tab or before a reload. */
  onResult(listener: (result: Result) => void): () => void;
  /** Gives the guest this account and goes on as it, with the queue. The options are `connect`'s. */
  link(
    token: NonNullable<Options["token"]>,
    options?: Pick<Options, "player">,
  ): Promise<Rust.Receipt>;
  /** The token in use. A player who was resumed offline has none yet. */
  token(): string | undefined;
  /** Closes the ledger in every tab and forgets the player. Gives how many commands it dropped. */
  signOut(): Promise<number>;
  /** Rejects waiting promises with `closed`. Their commands stay stored for the next `connect`. */
  close(): void;
}

type Owned<Member extends string> = Readonly<Partial<Record<Member, number>>>;

export interface Instance<Kind extends KindName = KindName> {
  readonly id: InstanceId<Kind>;
  /** Its member's own name, such as `sword`. Null if its kind has no family. */
  readonly of: Kinds[Kind]["of"];
  /** What can be spent of each. */
  readonly stats: Readonly<Record<Kinds[Kind]["stat"], number>>;
  /** Those that run. */
  readonly timers: Readonly<Partial<Record<Kinds[Kind]["timer"], Rust.TimerView>>>;
  /** An open hold names it. */
  readonly busy: boolean;
}

export type Hold = Rust.HoldView & { action: ActionName };

/** What has happened by itself since the player's own latest command, on any device. */
export interface Away extends Pick<Rust.AwayView, "forMs" | "mayChange"> {
  /** How often each automatic action has run. */
  ran: Partial<Record<ActionName, number>>;
  /** How often their loot has given each prize that has a `name`. */
  won: Partial<Record<string, number>>;
  /** What each stat has gained or lost in all, also by regeneration, rates and resets. */
  changes: Price;
}

/** A countdown is null while it cannot run, because a command that starts it is held up. */
export interface View {
  stats: Record<StatName, Rust.StatView>;
  /** What can be spent of each family's members, without zeros. The same object until it changes. */
  families: { readonly [F in FamilyName]: Owned<Extract<Members[F], string>> };
  /** Those of each kind, oldest first. */
  instances: { readonly [Kind in KindName]: readonly Instance<Kind>[] };
  /** Null for one that has no value, as after a division by zero. */
  values: Record<ValueName, number | null>;
  /** Those that run. */
  timers: Partial<Record<TimerName, Rust.TimerView>>;
  /** Every window, or none while `predicted` is false. */
  windows: Partial<Record<WindowName, Rust.WindowView>>;
  /** Every period of the file, or none while `predicted` is false. */
  periods: Partial<Record<PeriodName, Rust.PeriodView>>;
  /** Null in an economy without automatic actions, and while `predicted` is false. */
  away: Away | null;
  holds: Hold[];
  /** Holds that have timed out, and whose receipt the history does not have yet. */
  timedOut: Hold[];
  /** Milliseconds until each action that waits for its cooldown or its limit is ready. */
  cooldowns: Partial<Record<ActionName, number | null>>;
  /** How many commands the server has not answered yet. */
  pending: number;
  /** The `seq` of the latest receipt. When it changes, there is new history. */
  version: number;
  /** The version of the economy. */
  economy: number;
  /** False if the rules are too new for this package. The view is then the server's last word. */
  predicted: boolean;
  frozen: boolean;
  /** The server has erased the player. The view then has only names, with every amount at 0. */
  erased: boolean;
  status: Rust.Status;
  /** False where the browser gives no storage, so that a reload loses pending commands. */
  durable: boolean;
}

export type Check =
  | { ok: true }
  | ({ ok: false; code: Rust.RefusalCode | "player_erased" } & Omit<Rust.Check, "code">);

export type Pending<Id extends string = string> = Promise<Result> & { id: Id };

export type Result =
  | { id: string; outcome: "applied"; receipt: Rust.Receipt }
  | {
      id: string;
      outcome: "refused";
      refusal: Refusal;
      /** There is none if the command was refused without asking the server, or dropped. */
      receipt?: Rust.Receipt;
      /** Why the command was dropped without being judged. Only `onResult` hears such results. */
      error?: LedgerError;
      /** The command that was dropped. */
      command?: Command;
    };

/** The server's reasons for a refusal, and those for which a command is dropped. */
export type RefusalCode =
  | Rust.RefusalCode
  | "bad_request"
  | "id_expired"
  | "id_reused"
  | "player_erased"
  | "queue_full"
  | "signed_out";

export type Refusal = Omit<Rust.Refusal, "code"> & { code: RefusalCode };

/** A command as the API takes it. */
export type Command = { id: string; args?: Args; made_at_ms?: number } & (
  | { action: ActionName; quantity: number; max_cost?: Price }
  | { hold: string; end: Rust.End }
  | { parcel: string; decline?: true }
  | { code: string }
);

export interface History {
  receipts: Rust.Receipt[];
  next: number | null;
}
