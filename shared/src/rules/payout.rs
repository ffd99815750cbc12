//! What an action gives. It is read first, from the player as they are before the action, and then
//! applied in the order `set`, reward, `make`, loot, refill and running times.

use super::{
    call::{ActionCall, Prepaid, World},
    draft::Draft,
    family_set,
    instances::{self, Making},
    loot::{Chance, LootTable},
    scope::{AmountList, Inputs, Valued},
};
use crate::{
    base::{Amounts, MAX_AMOUNT, add_to, product, split_member},
    economy::{Action, Economy, Formulas, MAX_ROLLS, Overflow, TimerKind},
    formula::{Dice, Formula},
    player::Cause,
};

/// What each unit of a call gives.
pub(super) struct UnitPayout<'a> {
    pub call: ActionCall<'a>,
    pub set: AmountList<'a>,
    pub reward: AmountList<'a>,
    /// The stats of `reward` whose amount the dice or a hold's commit decide.
    pub unfixed: Vec<String>,
    pub make: Vec<Making>,
    pub rolls: i64,
    pub loot: LootTable<'a>,
    pub free_ms: AmountList<'a>,
    pub start_ms: AmountList<'a>,
    pub count: AmountList<'a>,
    /// Names a formula that had no value and is left out. With dice that cannot refuse the action.
    pub complete: Valued<()>,
}

impl<'a> UnitPayout<'a> {
    /// Every field of the action is named, so that the compiler asks what a new one gives.
    pub fn read(draft: &Draft, call: ActionCall<'a>, dice: Dice) -> Self {
        #[rustfmt::skip]
        let action @ Action {
            set, reward, make, rolls, free_ms, start_ms, count,
            // These need no reading here, and are given below.
            loot: _, refill: _, stop: _, finish: _,
            auto: _, lets: _,
            caller: _, args: _, max_quantity: _, requires: _, when: _, limit: _, cooldown_ms: _,
            cost: _, take: _, on_arrival: _, hold: _, send: _, product: _, ready_after_ms: _, commit_args: _, was: _,
            meta: _, unit_by_unit: _, one_hold: _, steps: _, roll_steps: _, farmable: _,
        } = call.action;
        // Anything else reads the player as they are now, so its formulas can work a `let` out.
        let is_read_later = !action.lets.is_empty() && action.draws_dice();
        let lets =
            if is_read_later { call.work_out_lets(draft, dice) } else { call.inputs.lets.to_vec() };
        let scope = draft.scope_with(Inputs { lets: &lets, ..call.inputs });
        let how_many =
            |rolls: &Formula| scope.amount(rolls).ok_or_else(|| rolls.named("rolls", ""));
        let rolls = rolls.as_ref().map_or(Ok(1), how_many);
        let mut complete = rolls.clone().map(drop);
        let mut read =
            |key, formulas: &'a Formulas, value: &mut dyn FnMut(&Formula) -> Option<i64>| {
                let mut read = AmountList::new();
                for (name, formula) in formulas {
                    if key == "set" && family_set::family_of(name, call.inputs.args).is_some() {
                        continue;
                    }
                    match value(formula) {
                        Some(amount) => read.push((name.into(), amount)),
                        None => complete = Err(formula.named(key, name)),
                    }
                }
                read
            };
        let of_stats = |read| by_stat(draft.economy, &call, read);
        let is_sure = action.auto.as_ref().is_some_and(|auto| !auto.draws_dice);
        let unfixed =
            reward.iter().filter(|(key, it)| !(is_sure || action.is_fixed_reward(key, it)));
        let mut payout = Self {
            call,
            set: of_stats(read("set", set, &mut |it| scope.draw(it, dice))),
            reward: of_stats(read("reward", reward, &mut |it| scope.draw(it, dice))),
            unfixed: unfixed
                .map(|(key, _)| call.inputs.stat(draft.economy, key).into_owned())
                .collect(),
            rolls: rolls.unwrap_or(0).min(MAX_ROLLS),
            loot: LootTable::read(draft, &call, lets.clone()),
            free_ms: of_stats(read("free", free_ms, &mut |it| scope.time_ms(it))),
            start_ms: read("start", start_ms, &mut |it| scope.draw_ms(it, dice)),
            make: Vec::new(),
            count: read("count", count, &mut |it| scope.amount(it)),
            complete,
        };
        if let Err(formula) = family_set::add_totals(&scope, set, dice, &mut payout.set) {
            payout.complete = Err(formula);
        }
        payout.make = instances::read(&scope, make, dice, &mut payout.complete);
        payout
    }

    /// With `random` at its low end, as every check sees it.
    pub fn without_dice(draft: &Draft, call: ActionCall<'a>) -> Self {
        Self::read(draft, call, &mut |_| Some(0))
    }

    pub fn is_fixed(&self, stat: &str) -> bool {
        !self.unfixed.iter().any(|unfixed| unfixed == stat)
    }

    /// Whether the action is refused unless all of its reward in this stat fits.
    pub fn must_fit(&self, economy: &Economy, stat: &str, is_bought: bool) -> bool {
        match economy.overflow(stat) {
            Some(overflow) => overflow == Overflow::Refuse,
            None => {
                let is_chosen = self.call.action.auto.is_none();
                is_bought
                    && is_chosen
                    && self.is_fixed(stat)
                    && matches!(self.call.prepaid, Prepaid::No)
            }
        }
    }

    /// Whether the reward in this stat was paid for earlier.
    pub fn passes_max(&self, economy: &Economy, stat: &str) -> bool {
        match self.call.prepaid {
            Prepaid::No => false,
            Prepaid::ByClaim => economy.overflow(stat).is_none() && self.is_fixed(stat),
            Prepaid::ByHold(promised) => promised.contains_key(stat),
        }
    }

    /// The fixed rewards that must fit whole or that pass `max`, and by kind the instances that it can
    /// make. A hold keeps room for these.
    pub fn promised(&self, economy: &Economy, is_bought: bool) -> Amounts {
        let is_whole = |stat: &str| {
            self.passes_max(economy, stat)
                || self.is_fixed(stat) && self.must_fit(economy, stat, is_bought)
        };
        let whole = self.reward.iter().filter(|(stat, each)| *each > 0 && is_whole(stat));
        let each =
            whole.map(|(stat, each)| (stat.to_string(), *each)).chain(self.most_made(economy));
        each.map(|(name, each)| (name, product(each, self.call.quantity))).collect()
    }

    /// The total up to which the reward in this stat is given.
    pub fn ceiling(&self, draft: &Draft, stat: &str) -> i64 {
        if self.passes_max(draft.economy, stat) { MAX_AMOUNT } else { draft.max(stat) }
    }

    /// As [`LootTable::winnable`], but without a value also if any other formula has none.
    pub fn checked_prizes<'s>(&'s self, draft: &Draft<'s>) -> Valued<AmountList<'s>> {
        self.complete.clone().and_then(|()| self.loot.winnable(draft, self.rolls))
    }

    /// Gives it once for each unit of the call.
    pub fn give(&self, draft: &mut Draft, world: &mut dyn World) {
        let ActionCall { action, quantity, .. } = self.call;
        self.give_before_loot(draft);
        let (rolls, has_room) = (self.rolls.saturating_mul(quantity), &|it: &Draft, kind: &str| {
            self.has_room(it, kind)
        });
        self.loot.roll(draft, rolls, action.unit_by_unit, has_room, world);
        self.give_after_loot(draft);
    }

    pub fn give_before_loot(&self, draft: &mut Draft) {
        self.give_amounts(draft);
        self.make_instances(draft);
    }

    /// By kind, the most instances that one unit could make.
    pub fn most_made(&self, economy: &Economy) -> Amounts {
        let (ActionCall { action, inputs, .. }, mut most) = (self.call, Amounts::new());
        for kind in action.loot.iter().flat_map(|entry| entry.make.keys()) {
            most.insert(
                economy.instance_since(kind, inputs.written.version).into_owned(),
                self.rolls,
            );
        }
        self.make.iter().for_each(|making| add_to(&mut most, &making.kind, 1));
        most
    }

    /// Whether so many more instances were paid for elsewhere, and so pass the kind's `max`.
    pub fn is_claimed(&self, draft: &Draft, kind: &str, more: i64) -> bool {
        matches!(self.call.prepaid, Prepaid::ByClaim)
            && instances::room_if_paid(draft, kind) >= more
    }

    /// Whether there is room for one more instance, or was when the hold that ends started.
    pub fn has_room(&self, draft: &Draft, kind: &str) -> bool {
        let Prepaid::ByHold(promised) = self.call.prepaid else {
            return instances::room(draft, kind) > 0 || self.is_claimed(draft, kind, 1);
        };
        let made = draft.detail.made.iter().filter(|made| made.instance == kind);
        instances::room(draft, kind) > 0
            || promised.get(kind).is_some_and(|most| *most > made.count() as i64)
    }

    pub fn make_instances(&self, draft: &mut Draft) {
        for making in &self.make {
            if self.has_room(draft, &making.kind) {
                instances::make(draft, making, Cause::Reward);
            }
        }
    }

    /// The `set` and the reward.
    pub fn give_amounts(&self, draft: &mut Draft) {
        instances::remove_spent(draft);
        draft.set_totals(&self.set);
        instances::remove_spent(draft);
        for (stat, each) in draft.in_giving_order(&self.reward) {
            let amount = product(*each, self.call.quantity);
            draft.credit_up_to(self.ceiling(draft, stat), stat, Cause::Reward, amount);
        }
    }

    /// Refills come after rewards, so that a level-up refills to the new cap.
    pub fn give_after_loot(&self, draft: &mut Draft) {
        let ActionCall { action, inputs, quantity, .. } = self.call;
        for stat in &action.refill {
            let stat = &inputs.stat(draft.economy, stat);
            draft.change(stat, Cause::Refill, draft.gap(stat));
        }
        let economy = draft.economy;
        action.stop.iter().for_each(|timer| draft.stop_timer(&inputs.timer(economy, timer)));
        action.finish.iter().for_each(|timer| draft.finish_timer(&inputs.timer(economy, timer)));
        for (stat, each_ms) in &self.free_ms {
            draft.extend_timer(TimerKind::Free, stat, product(*each_ms, quantity));
        }
        for (timer, each_ms) in &self.start_ms {
            draft.start_timer(&inputs.timer(economy, timer), product(*each_ms, quantity));
        }
        add_up(&mut draft.detail.counts, &self.count, quantity);
    }
}

/// Adds each amount times the quantity to its sum, as far as that stays in range.
fn add_up(sums: &mut Amounts, amounts: &AmountList, quantity: i64) {
    for (name, each) in amounts.iter().filter(|(_, each)| *each > 0) {
        let room = MAX_AMOUNT - sums.get(&**name).unwrap_or(&0);
        add_to(sums, name, product(*each, quantity).min(room));
    }
}

/// Puts the amounts under the stats that their names stand for. Two names may stand for one
/// member, and their amounts then add up.
fn by_stat<'a>(economy: &Economy, call: &ActionCall, read: AmountList<'a>) -> AmountList<'a> {
    if call.inputs.args.is_empty() && call.inputs.written.version == economy.version {
        return read;
    }
    let mut stats = AmountList::with_capacity(read.len());
    for (name, amount) in read {
        let stat = Some(call.inputs.stat(economy, &name)).filter(|stat| *stat != name);
        let stat = stat.map(|stat| stat.into_owned().into()).unwrap_or(name);
        let is_member = split_member(&stat).is_some();
        match stats.iter_mut().take_while(|_| is_member).find(|(known, _)| *known == stat) {
            Some((_, sum)) => *sum = product(*sum + amount, 1),
            None => stats.push((stat, amount)),
        }
    }
    stats
}

/// The reward of all units without dice, before `max` cuts any.
pub(super) fn sure_reward(draft: &Draft, call: &ActionCall) -> Amounts {
    let (args, (rounds, quantity)) = (call.args_before_commit(), call.action.rounds(call.quantity));
    let (round, mut reward) = (call.with_args(&args).with_quantity(quantity), Amounts::new());
    let mut later: Option<Draft> = None;
    for ran in 1..=rounds {
        let payout = UnitPayout::without_dice(later.as_ref().unwrap_or(draft), round);
        add_up(&mut reward, &payout.reward, quantity);
        if ran < rounds {
            let copy = later.get_or_insert_with(|| draft.copy());
            pay_what_there_is(copy, &round);
            payout.give_before_loot(copy);
            payout.give_after_loot(copy);
        }
    }
    reward
}

/// A roll sees the player after the unit's price and its plain rewards.
pub(super) fn next_odds(draft: &Draft, call: &ActionCall, dice: Dice) -> Vec<Chance> {
    if call.action.loot.is_empty() {
        return Vec::new();
    }
    let (payout, mut copy) = (UnitPayout::without_dice(draft, call.with_quantity(1)), draft.copy());
    pay_what_there_is(&mut copy, &payout.call);
    payout.give_before_loot(&mut copy);
    payout.loot.odds(&copy, dice)
}

fn pay_what_there_is(draft: &mut Draft, unit: &ActionCall) {
    let price = unit.unit_price(draft).unwrap_or_default();
    unit.count_uses(draft);
    // A hold with `refund` gives its price back before it pays out.
    for (stat, amount) in price.iter().filter(|_| !unit.action.is_refunded()) {
        draft.change(stat, Cause::Cost, -draft.player.amount(stat).min(*amount));
    }
}
