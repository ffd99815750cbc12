// Generated from the Rust types by `UPDATE_GENERATED=1 cargo test -p statledger-wasm`.

export type Receipt = { id: string, player: PlayerId,
/**
 * Counts the player's receipts from 1, without gaps.
 */
seq: number, at_ms: number,
/**
 * The economy version that judged the command.
 */
economy: number, kind: Kind,
/**
 * `player`, `system` or `key:NAME`. A player's token sees a key as `key`.
 */
actor: string, outcome: Outcome, changes: Array<Change>, action?: string, quantity?: number, refusal?: Refusal,
/**
 * How many of the first `changes` came from the passing of time and not from the command.
 */
accrued?: number,
/**
 * The hold that the command started or ended.
 */
hold?: string, expires_at_ms?: number,
/**
 * Held amounts that the end of a hold used up.
 */
spent?: { [key in string]: number },
/**
 * For each roll, the position of the loot entry that it won.
 */
loot?: Array<number>,
/**
 * The new end of the free time in each stat.
 */
free_until_ms?: { [key in string]: number },
/**
 * What each pool gained, so negative for stock that was taken.
 */
pools?: { [key in string]: number },
/**
 * What was added to each counter.
 */
counts?: { [key in string]: number },
/**
 * The receipt that a reversal names.
 */
reverses?: string,
/**
 * What a partial reversal could not take back.
 */
shortfall?: { [key in string]: number }, from?: PlayerId, to?: PlayerId, };

/**
 * A valid player id. Cloning shares the text.
 */
export type PlayerId = string;

export type Kind = "create" | "action" | "commit" | "release" | "forfeit" | "timeout" | "adjustment" | "reversal" | "transfer" | "freeze" | "unfreeze";

export type Outcome = "applied" | "refused";

export type Change = { stat: string, cause: Cause, delta: number,
/**
 * The spendable amount after this change.
 */
balance: number,
/**
 * What did not fit under the stat's `max`.
 */
lost?: number, };

export type Cause = "initial" | "regen" | "refill" | "cost" | "reward" | "loot" | "hold" | "release" | "adjustment" | "reversal" | "transfer";

export type Refusal = { code: RefusalCode, stat?: string, pool?: string,
/**
 * What the command asks for: an amount, a price, a quantity, or room under `max`.
 */
need?: number,
/**
 * How much of that there is.
 */
have?: number,
/**
 * `need` less `have`.
 */
short?: number,
/**
 * When the same action would pass, if waiting is enough.
 */
ready_at_ms?: number, };

/**
 * In order of precedence: a command that fails several checks gets the first.
 */
export type RefusalCode = "frozen" | "unknown_action" | "unknown_stat" | "unknown_hold" | "not_reversible" | "already_reversed" | "not_allowed" | "quantity_too_large" | "requirement_not_met" | "limit_reached" | "cooling_down" | "price_changed" | "insufficient" | "over_max" | "too_many_holds" | "sold_out";

export type End = "commit" | "release" | "forfeit";

export type View = { stats: Array<[string, StatView]>, holds: Array<HoldView>, cooldowns: Array<[string, number]>, pending: number, version: number, frozen: boolean, status: Status, durable: boolean, };

export type StatView = {
/**
 * What can be spent.
 */
amount: number,
/**
 * What open holds have set aside.
 */
held: number, cap: number | null,
/**
 * Until regeneration or a refill next adds something.
 */
nextInMs: number | null,
/**
 * Until the stat reaches its cap.
 */
fullInMs: number | null,
/**
 * For how long costs in this stat are waived.
 */
freeForMs: number | null, };

export type HoldView = { id: string, action: string, expiresInMs: number, };

export type Status = "online" | "offline" | "unauthenticated";

/**
 * Why an action would be refused.
 */
export type Check = { code: RefusalCode,
/**
 * Until the action would pass, or null if waiting is not enough.
 */
readyInMs: number | null,
/**
 * The stat that stands in the way.
 */
stat?: string,
/**
 * How much is missing.
 */
short?: number, };

export type Input = { "start": Saved } | { "perform": { action: string, quantity: number, } } | { "end_hold": { hold: string, end: End, } } | { "stored": string } | { "loaded": Array<string> } | "volatile" | { "reply": { ticket: number, status: number, retry_after_ms: number, body: string, } } | { "event": { ticket: number, name: string, data: string, } } | { "message": string } | { "lead": boolean } | { "listen": boolean } | "wake" | "tick";

/**
 * What storage holds for a player.
 */
export type Saved = { economy: string | null, state: string | null,
/**
 * In the order in which they were stored.
 */
commands: Array<string>, };

export type Effect = { "do": "ready" } | { "do": "fail", code: string, detail: string, } | { "do": "name", id: string, } | { "do": "store", id: string, command: string, } | { "do": "load" } | { "do": "save_state", state: string, forget: Array<string>, } | { "do": "save_economy", economy: string, } | { "do": "request", ticket: number, route: Route, } | { "do": "abort", ticket: number, } | { "do": "share", message: string, } | { "do": "show", view: View, } | { "do": "settle", id: string, answer: Answer, };

export type Route = { "name": "economy" } | { "name": "player", min_version: number, } | { "name": "sync", body: string, } | { "name": "events" };

/**
 * How a command ended.
 */
export type Answer = { "outcome": "applied", receipt: string, } | { "outcome": "refused", refusal: string, receipt: string | null, } | { "outcome": "dropped", code: string, detail: string, };
