//! A request for an action: who may make it, and what its arguments may be.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{
    draft::Draft,
    instances,
    scope::{Inputs, Scope, Valued, member_key},
};
use crate::{
    base::{
        Amounts, Args, Argument, BTreeMap, Caller, MAX_AMOUNT, add_to, arguments_in, as_tag,
        bind_instance, bound_instances, dotted, entries_under, fill, id_entry, is_member_name,
        split_member,
    },
    economy::{Action, Economy, Let, Parameter, TimerKind},
    formula::{Dice, Exact, MAX_REQUEST_STEPS, Source, UNIT_STEPS, WINDOW_STEPS},
    player::{Cause, Refusal, RefusalCode as Code, Use},
};

/// A limit with `each` keeps an entry for each member, and no family bounds how many players there are.
const MAX_COUNTED_PLAYERS: usize = 1000;

/// What only the server can know.
pub trait World {
    /// The stock left in a pool.
    fn remaining(&self, pool: &str) -> Option<i64>;
    /// A uniformly random number in `0..below`.
    fn roll(&mut self, below: i64) -> Option<i64>;
    /// Whether the command has a `claim`, and so was paid for elsewhere.
    fn has_claim(&self) -> bool {
        false
    }

    /// Whether the tag is that of a player other than this one.
    fn is_other_player(&self, _tag: &str) -> bool {
        true
    }
}

/// The world as a client sees it: pools are taken to have stock, and loot is not predicted.
pub struct Unseen;

impl World for Unseen {
    fn remaining(&self, _: &str) -> Option<i64> {
        None
    }

    fn roll(&mut self, _: i64) -> Option<i64> {
        None
    }
}

/// A request to perform an action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Perform {
    pub action: String,
    /// At least 1.
    pub quantity: i64,
    /// A stat that is left out counts as 0.
    pub max_cost: Option<Amounts>,
    /// The least reward, without dice, that the sender accepts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_reward: Option<Amounts>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "ts", ts(type = "Record<string, number | string>"))]
    pub args: Args,
}

impl Perform {
    pub fn new(action: &str, quantity: i64) -> Self {
        Self {
            action: action.into(),
            quantity,
            max_cost: None,
            min_reward: None,
            args: Args::new(),
        }
    }

    /// The request with each member under its present name, a tag in its one form, and each instance that the player owns
    /// bound to its argument.
    pub(super) fn as_the_rules_have_it(&self, draft: &Draft) -> Cow<'_, Self> {
        let mut present = self.with_present_names(draft.economy);
        let action = draft.economy.needs_salt().then(|| draft.economy.action(&self.action));
        if let Some(name) = action.flatten().and_then(|action| action.send.as_ref()?.to.as_ref())
            && let Some(Argument::Text(typed)) = self.args.get(name)
            && let Some(tag) = as_tag(typed)
        {
            present.to_mut().args.insert(name.clone(), Argument::Text(tag));
        }
        for (name, kind) in action.flatten().into_iter().flat_map(Action::instance_args) {
            present.to_mut().args.remove(&id_entry(name));
            if let Some(Argument::Text(id)) = self.args.get(name)
                && is_member_name(id)
                && let Some(of) = instances::member_of(draft, &dotted(kind, id))
            {
                bind_instance(&mut present.to_mut().args, name, id, &of);
            }
        }
        present
    }

    /// The request with each member under its present name.
    pub(super) fn with_present_names(&self, economy: &Economy) -> Cow<'_, Self> {
        let mut present = Cow::Borrowed(self);
        if economy.inherited.stats.after(0).next().is_none() {
            return present;
        }
        for (name, argument) in &self.args {
            let parameter = economy.action(&self.action).and_then(|action| action.args.get(name));
            if let (Some(Parameter { family: Some(family), .. }), Argument::Text(sent)) =
                (parameter, argument)
                && let Some((_, member)) =
                    split_member(economy.stat_name(&format!("{family}.{sent}")))
                && member != sent
            {
                present.to_mut().args.insert(name.clone(), Argument::Text(member.into()));
            }
        }
        present
    }
}

/// Some units of an action, with their arguments and the terms that their sender accepts.
#[derive(Clone, Copy)]
pub(super) struct ActionCall<'a> {
    pub name: &'a str,
    pub action: &'a Action,
    pub inputs: Inputs<'a>,
    pub quantity: i64,
    /// Whether it starts with the command's first unit. Some checks apply only to that one.
    pub is_first: bool,
    pub prepaid: Prepaid<'a>,
    pub max_cost: Option<&'a Amounts>,
    pub min_reward: Option<&'a Amounts>,
}

/// Whether some of a reward was paid for before this command, and so passes `max`.
#[derive(Clone, Copy)]
pub(super) enum Prepaid<'a> {
    No,
    /// Elsewhere, as the command's `claim` says.
    ByClaim,
    /// By the hold that ends, which was promised these.
    ByHold(&'a Amounts),
}

impl<'a> ActionCall<'a> {
    pub fn new(name: &'a str, action: &'a Action, inputs: Inputs<'a>, quantity: i64) -> Self {
        let (prepaid, max_cost, min_reward) = (Prepaid::No, None, None);
        Self { name, action, inputs, quantity, is_first: true, prepaid, max_cost, min_reward }
    }

    fn of(economy: &'a Economy, request: &'a Perform) -> Option<Self> {
        let (name, inputs) =
            (economy.action_name(&request.action), Inputs::new(economy, &request.args));
        let call = Self::new(name, economy.actions.get(name)?, inputs, request.quantity);
        Some(Self {
            max_cost: request.max_cost.as_ref(),
            min_reward: request.min_reward.as_ref(),
            ..call
        })
    }

    /// Makes the checks that no amount of waiting changes.
    pub fn admit(
        draft: &Draft<'a>,
        request: &'a Perform,
        caller: Caller,
        world: &dyn World,
    ) -> Result<Self, Refusal> {
        let call = Self::of(draft.economy, request);
        let is_open = call
            .is_some_and(|call| call.action.caller == Caller::Player || call.action.send.is_some());
        if draft.player.frozen && (is_open || caller == Caller::Player) {
            return Err(Code::Frozen.into());
        }
        let call @ Self { action, .. } = call.ok_or(Code::UnknownAction)?;
        if action.auto.is_some() {
            return Err(Refusal { automatic: true, ..Code::NotAllowed.into() });
        }
        if !action.caller.admits(caller) {
            return Err(Code::NotAllowed.into());
        }
        check_args(draft.economy, &action.args, &request.args)?;
        check_sets(action, &request.args)?;
        if let Some(name) = action.send.as_ref().and_then(|send| send.to.as_ref())
            && !matches!(request.args.get(name), Some(Argument::Text(tag)) if world.is_other_player(tag))
        {
            return Err(bad_argument(name));
        }
        call.check_free(draft)?;
        if !(1..=action.max_quantity).contains(&request.quantity) {
            return Err(Code::QuantityTooLarge.short(request.quantity, action.max_quantity));
        }
        Ok(Self { prepaid: if world.has_claim() { Prepaid::ByClaim } else { Prepaid::No }, ..call })
    }

    /// For a request that has a price, whoever sends it. `None` if it names no action, or has
    /// arguments or a quantity that the action does not take.
    pub fn priced(economy: &'a Economy, request: &'a Perform) -> Option<Self> {
        let call @ Self { action, .. } = Self::of(economy, request)?;
        check_args(economy, &action.args, &request.args).ok()?;
        (!action.unit_by_unit || call.quantity <= action.max_quantity).then_some(call)
    }

    /// Refuses an instance that is busy.
    pub fn check_free(&self, draft: &Draft) -> Result<(), Refusal> {
        for (argument, kind) in self.action.instance_args() {
            if let Some(Argument::Text(id)) = self.inputs.args.get(&id_entry(argument)) {
                instances::check_free(draft, &dotted(kind, id))?;
            }
        }
        Ok(())
    }

    pub fn with_args(self, args: &'a Args) -> Self {
        Self { inputs: Inputs { args, ..self.inputs }, ..self }
    }

    pub fn with_quantity(self, quantity: i64) -> Self {
        Self { quantity, ..self }
    }

    /// The commit's arguments are not known yet, so they count at their low ends as dice do.
    pub fn args_before_commit(&self) -> Cow<'a, Args> {
        let mut args = Cow::Borrowed(self.inputs.args);
        for (name, Parameter { family, min, .. }) in &self.action.commit_args {
            let first =
                |family| self.inputs.written.members(family).into_iter().next().unwrap_or_default();
            let lowest =
                family.as_deref().map(first).map_or(Argument::Number(*min), Argument::Text);
            args.to_mut().insert(name.clone(), lowest);
        }
        args
    }

    /// What the action's formulas see.
    pub fn scope(&self, draft: &'a Draft) -> Scope<'a> {
        draft.scope_with(self.inputs)
    }

    /// The action's `let`, each name once. One without a value is not a number.
    pub fn work_out_lets(&self, draft: &Draft, dice: Dice) -> Vec<(String, Exact)> {
        let mut lets = self.inputs.lets.to_vec();
        for Let { name, formula } in &self.action.lets {
            if !self.inputs.lets.iter().any(|(known, _)| known == name) {
                let scope = draft.scope_with(Inputs { lets: &lets, ..self.inputs });
                let number = formula.evaluate(&scope, dice).unwrap_or(f64::NAN);
                lets.push((name.clone(), number.into()));
            }
        }
        lets
    }

    pub fn unit_price(&self, draft: &Draft) -> Valued<Amounts> {
        let mut price = Amounts::new();
        for (stat, cost) in &self.action.cost {
            let amount = self.scope(draft).cost(cost).ok_or_else(|| cost.named("cost", stat))?;
            let stat = self.inputs.stat(draft.economy, stat);
            if amount > 0 && draft.player.timer_end_ms(TimerKind::Free, &stat).is_none() {
                // Two arguments may name one member, which is then paid twice.
                add_to(&mut price, &stat, amount);
            }
        }
        Ok(price)
    }

    /// Whether the player gives up something for the reward that time does not give back.
    pub fn is_bought(&self, price: &Amounts) -> bool {
        !self.action.take.is_empty()
            || price.keys().any(|stat| self.inputs.written.is_currency(stat))
    }

    /// When the cooldown ends, as it reads now.
    pub fn cooled_at_ms(&self, draft: &Draft) -> Valued<i64> {
        let Some(cooldown) = &self.action.cooldown_ms else { return Ok(0) };
        let cooldown_ms =
            self.scope(draft).time_ms(cooldown).ok_or_else(|| cooldown.named("cooldown", ""))?;
        Ok(draft.player.uses.get(self.name).map_or(0, |last| last.last_ms + cooldown_ms))
    }

    /// `None` without a limit, or if its number has no value.
    pub fn uses_left(&self, draft: &Draft) -> Option<i64> {
        let (limit, scope) = (self.action.limit.as_ref()?, self.scope(draft));
        let counted = || {
            entries_under(&draft.player.uses, self.name)
                .filter(|(_, last)| scope.counted(limit, last) > 0)
        };
        let is_for_players = limit
            .each
            .as_ref()
            .is_some_and(|each| self.action.args.get(each).is_some_and(|it| it.player));
        let is_open = scope.is_inside(&limit.per, scope.at_ms)
            && !(is_for_players && counted().count() >= MAX_COUNTED_PLAYERS);
        let times = if is_open { scope.amount(&limit.times)? } else { 0 };
        Some((times - scope.uses(self.name)).max(0))
    }

    /// The most work that judging it takes. For one unit without formulas that counts as none.
    pub fn steps(&self, draft: &Draft) -> i64 {
        let (action, used) = (self.action, draft.player.uses.len() as i64);
        // A limit with `each` has an entry for each member that was used, which the file cannot
        // foresee. Counting a use goes through them all, and so does each `uses()`.
        let counts_members = action.limit.as_ref().is_some_and(|limit| limit.each.is_some());
        let mut unit = action.steps + if counts_members { used } else { 0 };
        let mut reads_uses = false;
        for formula in (used > WINDOW_STEPS).then(|| action.formulas()).into_iter().flatten() {
            formula.trace(&self.inputs.written.values, &mut |source, _| {
                reads_uses |= source == Source::Uses;
            });
        }
        unit += if reads_uses { action.steps * used / WINDOW_STEPS } else { 0 };
        (unit + UNIT_STEPS).saturating_mul(action.rounds(self.quantity).0) - UNIT_STEPS
    }

    /// Has the meter count the checks and the rolls.
    pub fn charge(&self, draft: &Draft) -> Result<(), Refusal> {
        let steps = self.steps(draft);
        if steps > MAX_REQUEST_STEPS {
            let fitting = MAX_REQUEST_STEPS / (steps / self.quantity + 1);
            return Err(Code::QuantityTooLarge.short(self.quantity, fitting));
        }
        let rolling = self.action.roll_steps.saturating_mul(self.quantity);
        let is_paid = draft.setup.meter.take(steps.saturating_add(rolling));
        if is_paid { Ok(()) } else { Err(Code::TooMuchWork.into()) }
    }

    /// For the action's limit and its cooldown.
    pub fn count_uses(&self, draft: &mut Draft) {
        let Self { name, action, inputs, quantity, .. } = *self;
        if action.limit.is_none() && action.cooldown_ms.is_none() {
            return;
        }
        let (scope, last_ms) = (draft.scope_with(inputs), draft.player.at_ms);
        let mut own = Use { last_ms, times: 0 };
        if let Some(limit) = &action.limit {
            own.times = scope.counted_under(name, limit);
            let key = member_key(name, limit, inputs.args);
            let of_member = key.map(|key| (scope.counted_under(&key, limit) + quantity, key));
            // Members from earlier periods would otherwise pile up in the player's state.
            let is_over = |(_, last): &(&String, &Use)| scope.counted(limit, last) == 0;
            let over = entries_under(&draft.player.uses, name).filter(is_over);
            let over: Vec<_> = over.map(|(key, _)| key.clone()).collect();
            for key in over {
                draft.player.uses.remove(&key);
            }
            match of_member {
                Some((times, key)) => drop(draft.player.uses.insert(key, Use { last_ms, times })),
                None => own.times += quantity,
            }
        }
        draft.player.uses.insert(name.into(), own);
    }

    /// Counts its uses and spends the price, which the player has.
    pub fn pay(&self, draft: &mut Draft, price: &Amounts) {
        self.count_uses(draft);
        for (stat, amount) in price {
            draft.change(stat, Cause::Cost, -amount);
        }
    }

    /// The stock that all its units take, cut to the largest amount.
    pub fn stock(&self) -> Amounts {
        let mut stock = self.action.take.clone();
        stock
            .values_mut()
            .for_each(|each| *each = each.saturating_mul(self.quantity).min(MAX_AMOUNT));
        stock
    }
}

pub(super) fn check_args(
    economy: &Economy,
    parameters: &BTreeMap<String, Parameter>,
    args: &Args,
) -> Result<(), Refusal> {
    let fits = |name: &&String| match parameters.get(*name).zip(args.get(*name)) {
        // The same instance twice would be paid once and count twice.
        Some((Parameter { instance: Some(_), .. }, _)) => {
            let id = bound_instances(args).find(|(argument, _)| argument == name);
            id.is_some_and(|(_, id)| bound_instances(args).filter(|it| it.1 == id).count() == 1)
        }
        Some((Parameter { player: true, .. }, argument)) => {
            matches!(argument, Argument::Text(tag) if as_tag(tag).is_some())
        }
        Some((Parameter { family: None, min, max, .. }, Argument::Number(number))) => {
            (min..=max).contains(&number)
        }
        Some((Parameter { family: Some(family), .. }, Argument::Text(member))) => {
            economy.has_member(family, member)
        }
        _ => false,
    };
    let misfit = parameters
        .keys()
        .chain(args.keys().filter(|name| !name.starts_with('@')))
        .find(|name| !fits(name));
    misfit.map_or(Ok(()), |name| Err(bad_argument(name)))
}

/// Two keys of one `set` that name the same stat would contradict each other.
pub(super) fn check_sets(action: &Action, args: &Args) -> Result<(), Refusal> {
    let sets = [&action.set].into_iter().chain(action.loot.iter().map(|entry| &entry.set));
    for set in sets.take_while(|_| !args.is_empty()).filter(|set| set.len() > 1) {
        let mut filled = BTreeMap::new();
        for key in set.keys() {
            let Some(argument) = arguments_in(key).filter(|it| args.contains_key(*it)).last()
            else {
                continue;
            };
            let stat = fill(key, args).into_owned();
            if set.contains_key(&stat) || filled.insert(stat, 0_i64).is_some() {
                return Err(bad_argument(argument));
            }
        }
    }
    Ok(())
}

fn bad_argument(name: &str) -> Refusal {
    Refusal { argument: Some(name.trim_start_matches('@').into()), ..Code::BadArgument.into() }
}
