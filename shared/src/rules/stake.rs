//! What a hold keeps of its action, so that it pays on the terms that it started with.

use std::sync::Arc;

use uuid::Uuid;

use super::{
    Draft, World,
    action::{Order, Paid, times},
    payout::{Read, product},
    quote::Quote,
    scope::Inputs,
};
use crate::{
    Action, Amounts, Args, Cause, Deferred, Formula, Hold, HoldTerms, Loot, MAX_AMOUNT, Payout,
    Reading, Refusal,
    action::Formulas,
    family::{fill, split_member},
    values::add_to,
};

impl<'e> Draft<'e> {
    pub(super) fn open_hold(&mut self, id: Uuid, order: &Order, terms: HoldTerms, held: Amounts) {
        let (action, at_ms) = (order.action, self.player.at_ms);
        let scope = self.scope_with(order.inputs);
        let ready_after_ms = action.ready_after_ms.as_ref().and_then(|time| scope.time_ms(time));
        let (payout, deferred) = match has_plain_payout(action) {
            true => (self.plain_payout(order), None),
            false => {
                (Payout { quantity: order.quantity, ..Payout::default() }, Some(self.defer(order)))
            }
        };
        let promised = self.promised(order, &held);
        self.count_uses(order);
        for (stat, amount) in &held {
            self.change(stat, Cause::Hold, -amount);
        }
        let hold = Hold {
            id,
            action: order.name.into(),
            expires_at_ms: at_ms + terms.timeout_ms,
            grace_ms: if action.on_arrival { 0 } else { self.economy.offline_ms },
            ready_at_ms: ready_after_ms.map(|ms| at_ms + ms),
            terms,
            held,
            take: times(&action.take, order.quantity),
            payout,
            deferred,
            promised,
            broken: None,
        };
        (self.detail.hold, self.detail.expires_at_ms) = (Some(id), Some(hold.expires_at_ms));
        self.player.holds.push(Arc::new(hold));
    }

    /// The fixed rewards that must fit whole, or that pass `max`.
    fn promised(&self, order: &Order, price: &Amounts) -> Amounts {
        let gains = self.gains(order, &mut |_| Some(0));
        let is_bought = self.is_bought(order.action, price);
        let is_whole = |stat: &str| {
            let is_paid = matches!(order.paid, Paid::Elsewhere) && self.overflow(stat).is_none();
            gains.is_fixed(stat) && (is_paid || self.must_fit(order, &gains, stat, is_bought))
        };
        let whole = gains.reward.iter().filter(|(stat, each)| *each > 0 && is_whole(stat));
        whole.map(|(stat, each)| (stat.to_string(), product(*each, order.quantity))).collect()
    }

    fn plain_payout(&self, order: &Order) -> Payout {
        let gains = self.gains(order, &mut |_| None);
        let all = |read: &Read, most: i64| -> Amounts {
            let all = |each| product(each, order.quantity).min(most);
            read.iter().map(|(name, each)| (name.to_string(), all(*each))).collect()
        };
        let fixed = |formula: &Formula| self.scope().setting(formula);
        let entry = |entry: &Loot| {
            let mut reward = Amounts::new();
            for (stat, prize) in &entry.reward {
                add_to(&mut reward, &order.inputs.stat(self.economy, stat), fixed(prize));
            }
            (fixed(&entry.weight), reward)
        };
        Payout {
            quantity: order.quantity,
            reward: all(&gains.reward, i64::MAX),
            loot: gains.loot.entries.iter().map(entry).collect(),
            refill: order.action.refill.clone(),
            free_ms: all(&gains.free_ms, MAX_AMOUNT),
            count: all(&gains.count, MAX_AMOUNT),
        }
    }

    /// Without arguments to wait for, all that the payout reads is read now. Only dice are left.
    fn defer(&self, order: &Order) -> Deferred {
        let readings = order.action.commit_args.is_empty().then(|| self.readings(order));
        let (economy, action) = (self.economy.version, order.name.into());
        Deferred { economy, action, args: order.inputs.args.clone(), readings }
    }

    fn readings(&self, order: &Order) -> Vec<Reading> {
        let mut readings: Vec<Reading> = Vec::new();
        let reads = order.action.payout_formulas().into_iter().flat_map(Formula::reads);
        for (source, name) in reads.filter(|(source, _)| source.reads_the_moment()) {
            let name = fill(name, order.inputs.args);
            // What is still open is the member of an `each`, which may be any that the player owns.
            let family = split_member(&name).filter(|(_, member)| member.contains('$'));
            let owned = |(family, _)| {
                self.player.stat_names().filter(|stat| self.economy.is_of(family, stat)).collect()
            };
            for name in family.map_or(vec![&*name], owned) {
                if let Err(position) =
                    readings.binary_search_by(|read| (read.0, &*read.1).cmp(&(source, name)))
                    && let Some(number) = self.scope_with(order.inputs).read(source, name)
                {
                    readings.insert(position, Reading(source, name.into(), number.into()));
                }
            }
        }
        readings
    }

    /// The action that a hold still has to read. A client has only the latest version of the rules,
    /// so it cannot predict the commit of a hold from an earlier one.
    pub(crate) fn deferred_action(&self, hold: &Hold) -> Option<&'e Action> {
        let deferred = hold.deferred.as_ref()?;
        self.rules.version(deferred.economy)?.actions.get(&deferred.action)
    }

    pub(super) fn check_commit_args(&self, hold: &Hold, args: &Args) -> Result<(), Refusal> {
        let Some(deferred) = &hold.deferred else {
            return self.economy.check_args(&Default::default(), args);
        };
        let written = self.rules.version(deferred.economy);
        let Some((written, action)) = written.zip(self.deferred_action(hold)) else {
            return Ok(());
        };
        written.check_args(&action.commit_args, args)?;
        let mut all = args.clone();
        all.extend(deferred.args.clone());
        action.check_sets(&all)
    }

    /// Gives the payout of a hold that has just ended. Without a world it only rehearses that, and
    /// fails if a formula has no value.
    pub(super) fn pay_hold(
        &mut self,
        hold: &Hold,
        commit_args: &Args,
        mut world: Option<&mut dyn World>,
    ) -> Result<(), Refusal> {
        let (plain, mut args) = (as_action(&hold.payout), commit_args.clone());
        let (action, inputs, quantity) = match &hold.deferred {
            None => (&plain, self.inputs(&args), 1),
            Some(deferred) => {
                let written = self.rules.version(deferred.economy);
                let Some((written, action)) = written.zip(self.deferred_action(hold)) else {
                    return Ok(());
                };
                args.extend(deferred.args.clone());
                let readings = deferred.readings.as_deref();
                (action, Inputs { written, args: &args, readings }, hold.payout.quantity)
            }
        };
        let (rounds, quantity) = action.rounds(quantity);
        let paid = Paid::ByHold(&hold.promised);
        let order = Order { name: &hold.action, action, inputs, quantity, is_first: false, paid };
        let mut quote = Quote::default();
        for _ in 0..rounds {
            if let Some(world) = &mut world {
                let gains = self.gains(&order, &mut |below| world.roll(below));
                self.give(&order, &gains, *world);
            } else {
                let gains = self.gains(&order, &mut |_| Some(0));
                self.give_amounts(&order, &gains);
                quote.value(gains.complete.clone().and(self.prizes(&order, &gains)));
                self.give_after_loot(&order, &gains);
            }
        }
        quote.obstacle.map_or(Ok(()), Err)
    }
}

/// Whether the payout is a few numbers that the hold can carry. Rules of level 1 have no other.
fn has_plain_payout(action: &Action) -> bool {
    action.commit_args.is_empty()
        && action.rolls.is_none()
        && !action.has_effect_beyond_payout()
        && action
            .loot
            .iter()
            .all(|entry| entry.name.is_none() && entry.each.is_empty() && entry.set.is_empty())
        && !action.payout_formulas().into_iter().any(Formula::is_written)
}

/// An action of which one unit gives this payout.
fn as_action(payout: &Payout) -> Action {
    let fixed = |amounts: &Amounts| -> Formulas {
        amounts.iter().map(|(name, amount)| (name.clone(), Formula::Fixed(*amount))).collect()
    };
    let entry = |(weight, reward): &(i64, Amounts)| Loot {
        name: None,
        each: Default::default(),
        meta: None,
        weight: Formula::Fixed(*weight),
        set: Formulas::new(),
        reward: fixed(reward),
    };
    Action {
        reward: fixed(&payout.reward),
        loot: payout.loot.iter().map(entry).collect(),
        rolls: Some(Formula::Fixed(payout.quantity)),
        refill: payout.refill.clone(),
        free_ms: fixed(&payout.free_ms),
        count: fixed(&payout.count),
        ..Action::default()
    }
}
