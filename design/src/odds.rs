//! The chances of an action's loot: for a new player, and over many uses, where pity counts.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;
use statledger_shared::{
    Action, Amounts, Args, Argument, Caller, Cause, Chance, Economy, Formula, MAX_AMOUNT,
    Parameter, Perform, Player,
    file::did_you_mean,
    rules::{self, probe},
};
use uuid::Uuid;

use crate::{
    game::{Game, SOME_MONDAY_MS, SeededWorld, group_of, with_lent_instances},
    words::{Table, list, number},
};

/// Enough for a rate with pity to be right to about two digits.
const MAX_USES: u64 = 100_000;
/// A long table is used less often, so that the answer comes within seconds.
const MAX_WORK: u64 = 2_000_000;

#[derive(Debug, Serialize)]
pub struct Odds {
    pub action: String,
    /// How many rolls the long run took. 0 if the chances cannot change, so that it is exact.
    pub rolls: u64,
    pub prizes: Vec<Prize>,
}

#[derive(Debug, Serialize)]
pub struct Prize {
    /// The position of its entry in the table, from 0.
    pub entry: usize,
    pub name: Option<String>,
    /// With `random` at its low end.
    pub reward: Amounts,
    /// Of a new player's first roll, from 0 to 1.
    pub chance: f64,
    /// The share of many rolls that win it.
    pub long_run: f64,
}

/// Prizes by their entry and their name, in the order in which they were first seen.
#[derive(Default)]
struct Prizes {
    places: BTreeMap<(usize, Option<String>), usize>,
    all: Vec<Prize>,
}

impl Prizes {
    fn find(&mut self, entry: usize, name: Option<String>, reward: Amounts) -> &mut Prize {
        let place = *self.places.entry((entry, name)).or_insert_with_key(|(_, name)| {
            self.all.push(Prize { entry, name: name.clone(), reward, chance: 0.0, long_run: 0.0 });
            self.all.len() - 1
        });
        &mut self.all[place]
    }
}

/// `given` has the action's arguments as text. The error is a sentence for the user.
pub fn odds(
    economy: &Economy,
    name: &str,
    given: &[(String, String)],
    seed: u64,
) -> Result<Odds, String> {
    let action = with_loot(economy, name)?;
    let mut economy = economy.clone();
    let free = unhindered(action);
    let request = Perform { args: arguments(&economy, &free, given)?, ..Perform::new(name, 1) };
    // The first roll sees the player after paying, so that one keeps its price.
    economy.actions.insert(name.into(), Action { cost: action.cost.clone(), ..free.clone() });
    let game = Game::new(economy.clone());
    let mut new_player = game.rules().create(SOME_MONDAY_MS);
    let request = with_lent_instances(&mut new_player, &free, &request);
    let first = probe::odds(&new_player, &request);

    let mut prizes = Prizes::default();
    for Chance { entry, name, chance, mut reward, .. } in first {
        reward.extend(action.loot[entry].make.keys().map(|kind| (kind.clone(), 1)));
        prizes.find(entry, name, reward).chance = chance;
    }
    if prizes.all.is_empty() {
        return Err(format!("a new player can win nothing from `{name}`: no weight is above 0"));
    }
    let weights = action.loot.iter().map(|entry| &entry.weight);
    let can_change = probe::reads(&economy, weights).the_moment;
    economy.actions.insert(name.into(), free);
    let rolls = if can_change {
        long_run(&Game::new(economy), new_player.into_player(), &request, seed, &mut prizes)
    } else {
        0
    };
    let mut prizes = prizes.all;
    for prize in &mut prizes {
        prize.long_run = if rolls == 0 { prize.chance } else { prize.long_run / rolls as f64 };
    }
    prizes.sort_by_key(|prize| prize.entry);
    Ok(Odds { action: name.into(), rolls, prizes })
}

fn with_loot<'e>(economy: &'e Economy, name: &str) -> Result<&'e Action, String> {
    let problem = match economy.actions.get(name) {
        Some(action) if !action.loot.is_empty() => return Ok(action),
        Some(_) => format!("the action `{name}` has no `loot`"),
        None => format!("there is no action `{name}`"),
    };
    let names = economy.actions.iter().filter(|(_, action)| !action.loot.is_empty());
    let names: Vec<_> = names.map(|(name, _)| name.clone()).collect();
    Err(match did_you_mean(name, names.iter().map(String::as_str)) {
        Some(help) => format!("{problem}: {help}"),
        None if names.is_empty() => format!("{problem}, and no action has any loot"),
        None => format!("{problem}: there is loot in {}", list(&names, 10)),
    })
}

/// The action with its payout, and nothing that would stop a player from using it again.
fn unhindered(action: &Action) -> Action {
    let mut free = Action {
        caller: Caller::Player,
        auto: None,
        cooldown_ms: None,
        hold: None,
        ready_after_ms: None,
        ..action.clone()
    };
    free.args.append(&mut free.commit_args);
    free.requires.clear();
    free.when.clear();
    free.cost.clear();
    // Instances would soon leave no room for another roll.
    free.make.clear();
    free.loot.iter_mut().for_each(|entry| entry.make.clear());
    // The limit stays, since a weight may count the uses.
    free.limit.iter_mut().for_each(|limit| limit.times = Formula::Fixed(MAX_AMOUNT));
    free
}

fn arguments(
    economy: &Economy,
    action: &Action,
    given: &[(String, String)],
) -> Result<Args, String> {
    if action.send.is_some() {
        return Err("an action with `send` has no odds of its own".into());
    }
    if let Some((name, _)) = given.iter().find(|(name, _)| !action.args.contains_key(name)) {
        return Err(format!("the action has no argument `{name}`"));
    }
    let argument = |(name, Parameter { family, instance, min, max, .. }): (&String, &Parameter)| {
        // An instance is a new one, of the member that is given.
        let family = match instance.as_ref().map(|kind| &economy.instances[kind].of) {
            Some(None) => return Ok((name.clone(), Argument::Text(String::new()))),
            of => of.unwrap_or(family),
        };
        let text = given.iter().rfind(|(given, _)| given == name).map(|(_, text)| text);
        let (value, wanted) = match family {
            Some(family) => (
                text.filter(|text| economy.has_stat(&format!("{family}.{text}")))
                    .map(|member| Argument::Text(member.clone())),
                format!("a member of `{family}`"),
            ),
            None => (
                text.and_then(|text| text.parse().ok())
                    .filter(|number| (min..=max).contains(&number))
                    .map(Argument::Number),
                format!("a whole number from {min} to {max}"),
            ),
        };
        let missing = || format!("the action needs --arg {name}=VALUE, with {wanted}");
        Ok((name.clone(), value.ok_or_else(missing)?))
    };
    action.args.iter().map(argument).collect()
}

/// Adds up each prize's wins in `long_run`, and gives the number of rolls.
///
/// The player hands back what they win, or a table without duplicates would soon be empty. They keep
/// what the action `set`s anywhere, since that is how pity is counted.
fn long_run(
    game: &Game,
    mut player: Player,
    request: &Perform,
    seed: u64,
    prizes: &mut Prizes,
) -> u64 {
    let action = &game.economy().actions[&request.action];
    let counters: Vec<_> = action.sets().map(|(stat, _)| group_of(stat)).collect();
    let mut world = SeededWorld::new(seed, 0);
    let (effort, mut rolls) = (game.effort(action), 0);
    for _ in 0..MAX_USES {
        let mut draft = game.rules().draft(player, SOME_MONDAY_MS);
        let chances = probe::odds(&draft, request);
        if rules::attempt(&mut draft, Uuid::nil(), request, Caller::Player, &mut world).is_err() {
            break;
        }
        let (changes, detail);
        (player, changes, detail) = draft.finish();
        let won = changes.iter().filter(|change| change.cause == Cause::Loot);
        for change in won.filter(|change| !counters.contains(&group_of(&change.stat))) {
            player.set_amount(&change.stat, player.amount(&change.stat) - change.delta);
        }
        // The first roll counts by its chances, which measures a rare prize far better than wins do.
        for Chance { entry, name, chance, reward, .. } in chances {
            prizes.find(entry, name, reward).long_run += chance * detail.loot.len().min(1) as f64;
        }
        let mut names = detail.won.into_iter();
        for (roll, &position) in detail.loot.iter().enumerate() {
            let entry = &action.loot[position];
            let name = (entry.name.is_some() || !entry.each.is_empty()).then(|| names.next());
            if roll > 0 {
                prizes.find(position, name.flatten(), Amounts::new()).long_run += 1.0;
            }
        }
        rolls += detail.loot.len() as u64;
        if rolls.saturating_mul(effort) > MAX_WORK {
            break;
        }
    }
    rolls
}

impl fmt::Display for Odds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(&["prize", ">new player", ">long run", ">one in", "gives"]);
        for Prize { entry, name, reward, chance, long_run } in &self.prizes {
            let gives: Vec<_> = reward.iter().map(|(stat, n)| format!("{n} {stat}")).collect();
            table.rows.push(vec![
                name.clone().unwrap_or_else(|| format!("entry {}", entry + 1)),
                format!("{}%", number(chance * 100.0)),
                format!("{}%", number(long_run * 100.0)),
                if *long_run > 0.0 { number(1.0 / long_run) } else { "-".into() },
                gives.join(", "),
            ]);
        }
        writeln!(f, "{}", table.to_text())?;
        writeln!(f, "Each chance is for one roll. A `random` amount is shown at its lowest.")?;
        match self.rolls {
            0 => writeln!(f, "The chances are the same at every roll."),
            rolls => writeln!(
                f,
                "The long run is an estimate from {} rolls, in which pity is kept and prizes are not.",
                number(rolls as f64)
            ),
        }
    }
}
