//! The players file: how many play, and what kinds of player they are.

use std::collections::BTreeMap;

use jiff::civil::{Time, Weekday};
use statledger_shared::{
    Action, Argument, Economy, Parameter,
    file::{Mistake, Node, Table, did_you_mean, read_toml, time_of_day},
};

use crate::game::DAY_MS;

/// The players file that applies where none is given.
pub const DEFAULT_PLAYERS: &str = include_str!("../../assets/players.toml");

const MAX_FILE_BYTES: usize = 1024 * 1024;
const MAX_PLAYERS: i64 = 100_000;
const MAX_KINDS: usize = 100;
const MAX_SESSIONS: usize = 96;
const MAX_WEIGHT: f64 = 1e9;

const WEEKDAYS: [(&str, Weekday); 7] = [
    ("monday", Weekday::Monday),
    ("tuesday", Weekday::Tuesday),
    ("wednesday", Weekday::Wednesday),
    ("thursday", Weekday::Thursday),
    ("friday", Weekday::Friday),
    ("saturday", Weekday::Saturday),
    ("sunday", Weekday::Sunday),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Population {
    pub players: usize,
    pub(crate) kinds: Vec<Kind>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Kind {
    pub name: String,
    pub share: f64,
    pub days: Vec<Weekday>,
    /// In rising order.
    pub sessions: Vec<Time>,
    pub length_ms: i64,
    pub attendance: f64,
    pub pace_ms: i64,
    pub wins: f64,
    pub prefers: BTreeMap<String, f64>,
    /// The time from one purchase of each action to the next.
    pub buys: BTreeMap<String, i64>,
    /// By action and argument.
    pub args: BTreeMap<String, BTreeMap<String, Choice>>,
}

/// What a kind of player sends for an argument.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Choice {
    Between(i64, i64),
    OneOf(Vec<Argument>),
}

impl Default for Kind {
    fn default() -> Self {
        Self {
            name: String::new(),
            share: 1.0,
            days: WEEKDAYS.map(|(_, day)| day).into(),
            sessions: vec![Time::constant(19, 0, 0, 0)],
            length_ms: 600_000,
            attendance: 1.0,
            pace_ms: 15_000,
            wins: 0.7,
            prefers: BTreeMap::new(),
            buys: BTreeMap::new(),
            args: BTreeMap::new(),
        }
    }
}

impl Population {
    /// Each action that the file names must be in one of the economies.
    pub fn parse(source: &str, economies: &[&Economy]) -> Result<Self, Vec<Mistake>> {
        let whole = |message| vec![Mistake::new(0..0, message)];
        if source.len() > MAX_FILE_BYTES {
            return Err(whole("a players file has at most 1 MiB"));
        }
        let population = read_toml(source, |root| Self {
            players: root.optional("players", |n| n.number(1, MAX_PLAYERS)).unwrap_or(1000)
                as usize,
            kinds: root.optional("kinds", |node| kinds(node, economies)).unwrap_or_default(),
        })?;
        match population.kinds.iter().any(|kind| kind.share > 0.0) {
            true => Ok(population),
            false => Err(whole(
                "nobody plays: add a kind, such as [kinds.casual], with a `share` above 0",
            )),
        }
    }

    /// The place in `kinds` of each player's kind. The shares are met as nearly as whole players can.
    pub(super) fn roster(&self) -> Vec<usize> {
        let total: f64 = self.kinds.iter().map(|kind| kind.share).sum();
        let (mut roster, mut sum) = (Vec::new(), 0.0);
        for (place, kind) in self.kinds.iter().enumerate() {
            sum += kind.share;
            roster.resize((sum / total * self.players as f64).round() as usize, place);
        }
        roster
    }
}

fn kinds(all: Node, economies: &[&Economy]) -> Result<Vec<Kind>, Mistake> {
    if all.size() > MAX_KINDS {
        return Err(all.key_mistake(format!("there are at most {MAX_KINDS} kinds")));
    }
    let read = |node: Node| {
        node.check_name(node.key)?;
        Ok((node.offset(), Table::read(node, |table| kind(table, economies))?))
    };
    let mut kinds: Vec<(String, (usize, Kind))> = all.map(read)?;
    kinds.sort_by_key(|(_, (offset, _))| *offset);
    Ok(kinds.into_iter().map(|(_, (_, kind))| kind).collect())
}

fn kind(table: &Table, economies: &[&Economy]) -> Kind {
    let usual = Kind::default();
    let weight = |node: Node| up_to(node, MAX_WEIGHT);
    let chance = |node: Node| up_to(node, 1.0);
    let days = |node: Node| filled(node)?.list(|day| day.choice(&WEEKDAYS));
    let preference = |node: Node| match action(node, economies)?.1.caller {
        statledger_shared::Caller::Player => weight(node),
        statledger_shared::Caller::Server => Err(node
            .key_mistake(format!("only your backend may perform `{}`", node.key))
            .help(format!("say how often it does: buys = {{ {} = \"7d\" }}", node.key))),
    };
    let purchase = |node: Node| action(node, economies).and_then(|_| node.duration_ms());
    let choices = |node: Node| {
        let (economy, action) = action(node, economies)?;
        node.map(|argument| choice(argument, economy, action))
    };
    let kind = Kind {
        name: table.node.key.into(),
        share: table.optional("share", weight).unwrap_or(usual.share),
        days: table.optional("days", days).unwrap_or(usual.days),
        sessions: table.optional("sessions", sessions).unwrap_or(usual.sessions),
        length_ms: table.optional("length", Node::duration_ms).unwrap_or(usual.length_ms),
        attendance: table.optional("attendance", chance).unwrap_or(usual.attendance),
        pace_ms: table.optional("pace", Node::duration_ms).unwrap_or(usual.pace_ms),
        wins: table.optional("wins", chance).unwrap_or(usual.wins),
        prefers: table.optional("prefers", |node| node.map(preference)).unwrap_or_default(),
        buys: table.optional("buys", |node| node.map(purchase)).unwrap_or_default(),
        args: table.optional("args", |node| node.map(choices)).unwrap_or_default(),
    };
    table.check(|| match kind.length_ms * kind.sessions.len() as i64 > DAY_MS {
        true => Err(table.at("length").mistake("the sessions together are longer than a day")),
        false => Ok(()),
    });
    kind
}

fn up_to(node: Node, most: f64) -> Result<f64, Mistake> {
    let number = node.float().ok().filter(|number| (0.0..=most).contains(number));
    number.ok_or_else(|| {
        let mistake = node.mistake(format!("`{}` must be a number from 0 to {most}", node.key));
        mistake.help("write it without quotes or %, and a fraction with a point: 0.7")
    })
}

fn filled(list: Node) -> Result<Node, Mistake> {
    match list.items()?.is_empty() {
        true => Err(list.mistake(format!("`{}` is empty", list.key))),
        false => Ok(list),
    }
}

fn sessions(list: Node) -> Result<Vec<Time>, Mistake> {
    let mut times = filled(list)?.list(time_of_day)?;
    if times.len() > MAX_SESSIONS {
        return Err(list.key_mistake(format!("a day has at most {MAX_SESSIONS} sessions")));
    }
    times.sort();
    Ok(times)
}

/// The action that the node's key names.
fn action<'e>(node: Node, economies: &[&'e Economy]) -> Result<(&'e Economy, &'e Action), Mistake> {
    let found =
        economies.iter().find_map(|&economy| Some((economy, economy.actions.get(node.key)?)));
    found.ok_or_else(|| {
        let mistake = node.key_mistake(format!("the economy has no action `{}`", node.key));
        let names = economies.iter().flat_map(|economy| economy.actions.keys());
        Mistake { help: did_you_mean(node.key, names.map(String::as_str)), ..mistake }
    })
}

fn choice(node: Node, economy: &Economy, action: &Action) -> Result<Choice, Mistake> {
    if action.send.is_some() {
        return Err(node.key_mistake("simulated players play alone, and send no parcels"));
    }
    let parameter = action.args.get(node.key).or(action.commit_args.get(node.key));
    let unknown = || node.key_mistake(format!("this action has no argument `{}`", node.key));
    let Parameter { family, instance, min, max, .. } = parameter.ok_or_else(unknown)?;
    if instance.is_some() {
        return Err(node.key_mistake(format!(
            "`{}` is an instance, and a player picks among their own",
            node.key
        )));
    }
    let items = if node.items().is_ok() { filled(node)?.items()? } else { vec![node] };
    if let Some(family) = family {
        let member = |item: Node| match item.text()? {
            name if economy.has_stat(&format!("{family}.{name}")) => {
                Ok(Argument::Text(name.into()))
            }
            name => Err(item.mistake(format!("the family `{family}` has no member {name:?}"))),
        };
        return items.into_iter().map(member).collect::<Result<_, _>>().map(Choice::OneOf);
    }
    let numbers = items.into_iter().map(|item| item.number(*min, *max));
    match numbers.collect::<Result<Vec<_>, _>>()?[..] {
        [only] => Ok(Choice::Between(only, only)),
        [low, high] if low <= high => Ok(Choice::Between(low, high)),
        _ => Err(node.mistake("write one number, or the lowest and the highest: [10, 30]")),
    }
}
