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
actor: string, outcome: Outcome, changes: Array<Change>,
/**
 * Only if that was after `at_ms`: for a command that was made offline, and for a timeout that
 * waited for such commands.
 */
arrived_at_ms?: number, action?: string, quantity?: number,
/**
 * The command's arguments.
 */
args?: Record<string, number | string>, refusal?: Refusal,
/**
 * How many of the first `changes` came from the passing of time and not from the command.
 */
accrued?: number,
/**
 * Only for a key's command that left the player's time where it was, so that their offline play
 * still counts. Each `balance` then leaves out what time has done since this instant.
 */
accrued_until_ms?: number,
/**
 * The instances that the player got, by the command or by automatic actions.
 */
made?: Array<Made>,
/**
 * Those that were destroyed, or went to another player.
 */
removed?: Array<Removed>,
/**
 * How often each automatic action ran. Their changes have the cause `auto`.
 */
ran?: { [key in string]: number },
/**
 * Those of the runs that came after the command, because of it.
 */
set_off?: { [key in string]: number },
/**
 * How often the runs won each prize that has a `name`.
 */
auto_won?: { [key in string]: number },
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
 * The `name` of each entry that a roll won, for those that have one.
 */
won?: Array<string>,
/**
 * The new end of the free time in each stat.
 */
free_until_ms?: { [key in string]: number },
/**
 * The free time that the command gave in each stat, so negative for a reversal.
 */
free_ms?: { [key in string]: number },
/**
 * The new end of each timer that was started or shortened.
 */
timer_until_ms?: { [key in string]: number },
/**
 * The time that the command gave to each timer, so negative for a reversal.
 */
timer_ms?: { [key in string]: number },
/**
 * The timers that the command stopped.
 */
stopped?: Array<string>,
/**
 * The timers that it made run out.
 */
finished?: Array<string>,
/**
 * The actions whose cooldowns and uses were forgotten.
 */
cleared?: Array<string>,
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
shortfall?: { [key in string]: number },
/**
 * The sender of a transfer or of a player's parcel. A parcel has tags here. A transfer has ids, and
 * a token sees the other player's tag.
 */
from?: string,
/**
 * Likewise the recipient.
 */
to?: string,
/**
 * The parcel that was sent, accepted, declined or released.
 */
parcel?: string,
/**
 * For whoever accepts a player's parcel: the part of their gain that the game added.
 */
extra?: { [key in string]: number },
/**
 * For its sender: the part of the price that was destroyed.
 */
fee?: { [key in string]: number },
/**
 * The order that was granted, or of which a share was taken back or given again.
 */
order?: string,
/**
 * The name that a link gave to the guest, or that undoing it took away.
 */
account?: PlayerId, };

/**
 * A valid player id. Cloning shares the text.
 */
export type PlayerId = string;

export type Kind = "create" | "action" | "commit" | "release" | "forfeit" | "timeout" | "adjustment" | "reversal" | "transfer" | "freeze" | "unfreeze" | "link" | "unlink" | "time_repair" | "auto" | "accept" | "decline";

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

export type Cause = "initial" | "regen" | "refill" | "cost" | "reward" | "loot" | "hold" | "release" | "adjustment" | "reversal" | "transfer" | "rename" | "set" | "rate" | "reset" | "auto" | "parcel";

/**
 * An instance that a player has got.
 */
export type Made = { id: string,
/**
 * Its kind.
 */
instance: string,
/**
 * Its member. Null if the kind has no family.
 */
of: string | null, };

/**
 * An instance that has left a player, with all that its changes do not say of it.
 */
export type Removed = { id: string, instance: string, of: string | null,
/**
 * Where it stood among the player's: an older one has a lower number.
 */
number: number,
/**
 * The time that each of its timers had left. It is 0 for one after which an action was due.
 */
timer_ms: Record<string, number>, };

export type Refusal = { code: RefusalCode, stat?: string, pool?: string,
/**
 * The name in `when` of the condition that is not met.
 */
condition?: string,
/**
 * The argument that is missing, unknown or out of range.
 */
argument?: string,
/**
 * For `no_value`: the formula's key in the action, and the start of its text.
 */
formula?: string,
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
ready_at_ms?: number,
/**
 * For an action that is `over_max` or `no_reward`: the largest quantity that would pass.
 */
max_quantity?: number,
/**
 * For `not_reversible`.
 */
why?: Irreversible,
/**
 * For `not_allowed`: the command draws dice or leads to a run that does, and was not the last of an atomic `sync`.
 */
last_only?: boolean,
/**
 * For `not_allowed`: the action runs by itself, so nobody may send it.
 */
automatic?: boolean,
/**
 * For `price_changed`: it is the reward that is below `min_reward`.
 */
of_reward?: boolean, };

/**
 * In order of precedence: a command that fails several checks gets the first.
 */
export type RefusalCode = "needs_network" | "already_claimed" | "frozen" | "unknown_action" | "unknown_stat" | "unknown_timer" | "unknown_hold" | "unknown_parcel" | "unknown_code" | "not_reversible" | "already_reversed" | "not_allowed" | "bad_argument" | "instance_busy" | "not_ready" | "quantity_too_large" | "requirement_not_met" | "condition_not_met" | "limit_reached" | "cooling_down" | "no_value" | "price_changed" | "insufficient" | "no_reward" | "over_max" | "too_many_holds" | "too_many_parcels" | "sold_out" | "too_much_work" | "batch_refused";

/**
 * Why a receipt cannot be reversed.
 */
export type Irreversible = "kind" | "refused" | "hold" | "stock" | "stop" | "parcel" | "order";

export type End = "commit" | "release" | "forfeit";

export type View = { stats: Array<[string, StatView]>,
/**
 * Stands for `families` and `instances`, which may be long and seldom change.
 */
members_tag: number,
/**
 * The ids of the instances that open holds name.
 */
busy: Array<string>, values: Array<[string, number | null]>,
/**
 * Also those of instances, as `gear.ID.repair`.
 */
timers: Array<[string, TimerView]>, windows: Array<[string, WindowView]>, periods: Array<[string, PeriodView]>, away: AwayView | null, holds: Array<HoldView>, timed_out: Array<HoldView>, cooldowns: Array<[string, number | null]>, pending: number, version: number, economy: number, predicted: boolean, frozen: boolean, erased: boolean, status: Status, durable: boolean, };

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
 * The most that the player can have, with what is held.
 */
max: number | null,
/**
 * What a rate adds in a second, or takes if it is negative. Null for a stat without one.
 */
ratePerS: number | null,
/**
 * Until time next adds something.
 */
nextInMs: number | null,
/**
 * Until the stat reaches its cap, or a rate brings it to `max`.
 */
fullInMs: number | null,
/**
 * For how long costs in this stat are waived.
 */
freeForMs: number | null, };

export type HoldView = { id: string, action: string,
/**
 * Those of the action that started it.
 */
args: Record<string, number | string>, expiresInMs: number | null,
/**
 * Until it can be committed, and 0 from then on. Null also if it times out before that.
 */
readyInMs: number | null, };

/**
 * A timer that runs.
 */
export type TimerView = { endsInMs: number | null, };

export type WindowView = { open: boolean,
/**
 * Null while it is open, or if it will not open again.
 */
opensInMs: number | null,
/**
 * Until the present opening ends, or else the next one. Null if there is no such end.
 */
closesInMs: number | null, };

export type PeriodView = { number: number,
/**
 * Null for the last of a list, which never ends.
 */
endsInMs: number | null, };

/**
 * What has happened by itself since the player's own latest command, on any device.
 */
export type AwayView = {
/**
 * How long ago that command was.
 */
forMs: number,
/**
 * How often each automatic action has run.
 */
ran: Record<string, number>,
/**
 * How often their loot has given each prize that has a `name`.
 */
won: Record<string, number>,
/**
 * What each stat has gained or lost in all, also by regeneration, rates and resets.
 */
changes: Record<string, number>,
/**
 * The server has yet to draw the dice of a run, so the figures may change.
 */
mayChange: boolean, };

export type Status = "online" | "offline" | "unauthenticated";

/**
 * Why an action would be refused.
 */
export type Check = { code: RefusalCode,
/**
 * Until the action would pass, or null if it is not certain that waiting is enough.
 */
readyInMs: number | null,
/**
 * The stat that stands in the way.
 */
stat?: string,
/**
 * How much is missing.
 */
short?: number,
/**
 * The name in `when` of the condition that is not met.
 */
condition?: string,
/**
 * The argument that is missing, unknown or out of range.
 */
argument?: string,
/**
 * The formula that has no value.
 */
formula?: string, };

export type Offer = { action: string, args: Record<string, number | string>, cost: Record<string, number>, reward: Record<string, number>, odds: Array<Chance>,
/**
 * The fields that a pending command's roll may change.
 */
mayChange: Array<"cost" | "reward" | "odds">, usesLeft: number | null,
/**
 * Null if the action would pass.
 */
check: Check | null, maxQuantity?: number, };

export type Chance = {
/**
 * The position of its entry in the action's loot.
 */
entry: number, name: string | null,
/**
 * The members that the entry's `each` stands for.
 */
members: Record<string, string>, chance: number, reward: Record<string, number>, };

export type Input = { "start": Saved } | { "perform": Perform } | { "end_hold": { hold: string, end: End, args: Record<string, number | string>, } } | { "parcel": { parcel: string, decline: boolean, } } | { "redeem": string } | { "stored": string } | { "loaded": Array<string> } | "volatile" | { "reply": { ticket: number, status: number, retry_after_ms: number, body: string, } } | { "event": { ticket: number, name: string, data: string, } } | { "message": string } | { "lead": boolean } | { "listen": boolean } | "wake" | { "sign_out": { keep: Array<string>, } } | "tick";

/**
 * A request to perform an action.
 */
export type Perform = { action: string,
/**
 * At least 1.
 */
quantity: number,
/**
 * A stat that is left out counts as 0.
 */
max_cost: { [key in string]: number } | null,
/**
 * The least reward, without dice, that the sender accepts.
 */
min_reward?: { [key in string]: number } | null, args?: Record<string, number | string>, };

/**
 * What storage holds for a player.
 */
export type Saved = { economy: string | null, state: string | null,
/**
 * In the order in which they were stored.
 */
commands: Array<string>, };

export type Effect = { "do": "ready" } | { "do": "fail", code: string, detail: string, } | { "do": "name", id: string, } | { "do": "store", id: string, command: string, } | { "do": "load" } | { "do": "save_state", state: string, forget: Array<string>, } | { "do": "save_economy", economy: string, } | { "do": "request", ticket: number, route: Route, } | { "do": "abort", ticket: number, } | { "do": "share", message: string, } | { "do": "show", view: View, } | { "do": "inbox" } | { "do": "settle", id: string, answer: Answer, };

export type Route = { "name": "economy" } | { "name": "player", min_version: number, } | { "name": "sync", body: string, } | { "name": "events" };

/**
 * How a command ended.
 */
export type Answer = { "outcome": "applied", receipt: string, } | { "outcome": "refused", refusal: string, receipt: string | null, } | { "outcome": "dropped", code: string, detail: string,
/**
 * The command as `sync` takes it.
 */
command: string, };
