//! A cost that nothing in the economy can ever supply.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{
    Action, Argument, Draft, Formula, MAX_AMOUNT, Perform, Stat,
    rules::{price, probe},
};

use crate::game::{Game, SOME_MONDAY_MS, group_of};

/// How many times the actions are gone through to find those that only supply each other.
const MAX_PASSES: usize = 64;
/// How many ways of giving a member are looked at before it counts as supplied.
const MAX_PATTERNS: usize = 16;

pub fn warnings(game: &Game) -> Vec<String> {
    let all = Supply::of_all_actions(game);
    let mut lacks: Vec<_> = game.actions().filter_map(|action| all.lack(action)).collect();
    let mut cause = "nothing supplies";
    // Whatever follows from the first kind is left out, as it is mended along with it.
    if lacks.is_empty() {
        (lacks, cause) = (circular_lacks(game), "only actions that nobody can pay for supply");
    }
    let mut named = BTreeSet::new();
    lacks.retain(|lack| named.insert(lack.stat));
    let warning = |Lack { action, stat, most }| {
        let more = if most > 0 { format!("more than {most} of it") } else { "it".into() };
        format!(
            "the action `{action}` has a cost in `{stat}` that nobody can ever pay, since {cause} \
             {more}: add an action that gives it, with `caller = \"server\"` if it comes from your \
             backend"
        )
    };
    lacks.into_iter().map(warning).collect()
}

fn circular_lacks(game: &Game) -> Vec<Lack<'_>> {
    let mut supply = Supply::of_time(game);
    let mut waiting: Vec<_> = game.actions().collect();
    for _ in 0..MAX_PASSES {
        let before = waiting.len();
        waiting.retain(|&action| {
            let is_payable = supply.lack(action).is_none();
            if is_payable {
                supply.add(action);
            }
            !is_payable
        });
        if waiting.len() == before {
            return waiting.into_iter().filter_map(|action| supply.lack(action)).collect();
        }
    }
    Vec::new()
}

struct Lack<'a> {
    action: &'a str,
    stat: &'a str,
    most: i64,
}

/// What time, the leaderboards and some of the actions can give.
pub struct Supply<'a> {
    game: &'a Game,
    new_player: Draft<'a>,
    /// The stats that are given under their own name, and the families of which any member is.
    given: BTreeSet<&'a str>,
    /// For each family, the names with an argument, such as `item.$it`, and the actions that give them.
    patterns: BTreeMap<&'a str, Vec<(&'a str, &'a str)>>,
}

impl<'a> Supply<'a> {
    fn of_time(game: &'a Game) -> Self {
        let new_player = game.rules().create(SOME_MONDAY_MS);
        let prizes = game.economy().leaderboards.values().flat_map(|board| &board.prizes);
        let won =
            prizes.flat_map(|prize| prize.contents.keys()).flat_map(|stat| [stat, group_of(stat)]);
        Self { game, new_player, given: won.collect(), patterns: BTreeMap::new() }
    }

    pub fn of_all_actions(game: &'a Game) -> Self {
        let mut supply = Self::of_time(game);
        game.actions().for_each(|action| supply.add(action));
        supply
    }

    fn add(&mut self, (name, action): (&'a str, &'a Action)) {
        let prizes = action.loot.iter().flat_map(|entry| &entry.reward);
        // Free time is as good as a supply.
        let extra = action.send.iter().flat_map(|send| &send.extra);
        let amounts =
            action.sets().chain(&action.reward).chain(&action.free_ms).chain(prizes).chain(extra);
        let given = amounts.filter(|(_, amount)| **amount != Formula::Fixed(0));
        self.given.extend(action.made_kinds().map(String::as_str));
        for stat in given.map(|(stat, _)| stat).chain(&action.refill) {
            self.given.extend([stat, group_of(stat)]);
            if stat.contains('$') {
                self.patterns.entry(group_of(stat)).or_default().push((stat, name));
            }
        }
    }

    /// The most of a stat that a player can come to have, or more than that.
    pub fn most(&self, stat: &str) -> i64 {
        let is_given = self.given.contains(if stat.contains('$') { group_of(stat) } else { stat });
        let patterns = self.patterns.get(group_of(stat)).map_or(&[][..], Vec::as_slice);
        if is_given
            || patterns.len() > MAX_PATTERNS
            || patterns.iter().any(|(pattern, action)| self.gives(action, pattern, stat))
        {
            return MAX_AMOUNT;
        }
        self.game.economy().stats.get(stat).map_or(0, by_time)
    }

    /// Whether `item.$it` can stand for this member, which it cannot for one without a price.
    fn gives(&self, action: &str, pattern: &str, member: &str) -> bool {
        let (rules, mut request) = (&self.game.economy().actions[action], Perform::new(action, 1));
        for (part, name) in pattern.split('.').zip(member.split('.')) {
            match part.strip_prefix('$') {
                Some(argument) => {
                    request.args.insert(argument.into(), Argument::Text(name.into()));
                }
                None if part != name => return false,
                None => {}
            }
        }
        let is_fixed = !probe::reads(self.game.economy(), rules.cost.values()).the_moment;
        let is_plain = is_fixed && rules.waits().next().is_none();
        let is_named = price(&self.new_player, &request).is_some();
        !(is_plain && is_named) || probe::instant_price(&self.new_player, &request).is_some()
    }

    fn lack(&self, (name, action): (&'a str, &'a Action)) -> Option<Lack<'a>> {
        action.cost.iter().find_map(|(stat, cost)| {
            let least = match cost {
                Formula::Fixed(amount) => *amount,
                Formula::Steps { steps, .. } => steps.iter().map(|(_, amount)| *amount).min()?,
                Formula::Written { .. } => 1,
            };
            let most = self.most(stat);
            let stat =
                if self.game.economy().kind_of(stat).is_some() { group_of(stat) } else { stat };
            (least > most).then_some(Lack { action: name, stat, most })
        })
    }
}

fn by_time(Stat { initial, cap, regen, rate, refill, .. }: &Stat) -> i64 {
    let can_rise = |amount: &Formula| !matches!(amount, Formula::Fixed(..=0));
    let rises = rate.as_ref().is_some_and(|rate| can_rise(&rate.amount));
    match cap {
        _ if !rises && regen.is_none() && refill.is_none() => *initial,
        Some(Formula::Fixed(cap)) => *cap.max(initial),
        _ => MAX_AMOUNT,
    }
}
