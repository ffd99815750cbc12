//! `[leaderboards.NAME]`.

use std::collections::BTreeSet;

use super::{
    auto,
    findings::Mistake,
    formula::{Place, Vocabulary, function_of},
    node::Node,
    table::Table,
};
use crate::{
    base::{Amounts, group_of},
    economy::{Action, EXACT_RANKS, Economy, Effect, Leaderboard, Prize, Stat},
    formula::{Formula, Source, Term},
};

/// Each is worked out for every command.
const MAX_BOARDS: usize = 32;

/// `economy` has its stats, families and values.
pub(super) fn read(table: &Table, vocabulary: &Vocabulary, economy: &Economy) -> Leaderboard {
    let score = table.required("score", |node| score(node, vocabulary, economy));
    let stat = score.as_ref().and_then(|score| score.reads().find(|it| it.0 == Source::Stat));
    let prize = |item| Table::read(item, |table| prize(table, economy));
    let mut board = Leaderboard {
        per: stat.and_then(|(_, stat)| economy.reset_of(stat)).map(|(per, _)| per.into()),
        score: score.unwrap_or(Formula::Fixed(0)),
        is_low_best: table
            .optional("order", |node| node.choice(&[("high", false), ("low", true)]))
            .unwrap_or(false),
        prizes: table.optional("prizes", |node| node.list(prize)).unwrap_or_default(),
        prizes_after_ms: table.optional("prizes_after", Node::duration_ms).unwrap_or(0),
    };
    board.prizes.sort_by_key(|prize| prize.top);
    table.check(|| {
        if vocabulary.defined.root.child("leaderboards").is_some_and(|all| all.size() > MAX_BOARDS)
        {
            return Err(table
                .node
                .key_mistake(format!("an economy has at most {MAX_BOARDS} leaderboards")));
        }
        if !board.prizes.is_empty() && board.per.is_none() {
            let mistake = table
                .at("prizes")
                .key_mistake("prizes are given at the end of a round, and this board has none");
            return Err(mistake.help("rank a stat that has a `reset`, such as reset = \"week\""));
        }
        match board.prizes.windows(2).find(|pair| pair[0].top == pair[1].top) {
            Some(pair) => {
                Err(table.at("prizes").mistake(format!("two prizes have top = {}", pair[0].top)))
            }
            None => Ok(()),
        }
    });
    board
}

fn score(node: Node, vocabulary: &Vocabulary, economy: &Economy) -> Result<Formula, Mistake> {
    let name = node.text()?;
    let source = match economy.values.contains_key(name) {
        true => Source::Value,
        false if economy.has_stat(name) && economy.kind_of(name).is_none() => Source::Stat,
        false => {
            // Read as a formula, a misspelt name gets the usual help.
            vocabulary.written(node, Place::Value)?;
            let mistake = node.mistake("`score` is the name of one stat or one value");
            return Err(mistake.help("give this formula a name in [values]"));
        }
    };
    let score =
        Formula::Written { text: name.into(), terms: vec![Term::Read(source, name.into())] };
    let mut drift = None;
    score.trace(&economy.values, &mut |source, name| {
        drift = drift.take().or(match source {
            Source::Stat => {
                economy.stats.get(name).is_some_and(Stat::grows).then(|| format!("`{name}`"))
            }
            Source::Total | Source::Kinds | Source::Rank => None,
            _ => source.reads_the_moment().then(|| format!("`{}({name})`", function_of(source))),
        });
    });
    drift.map_or(Ok(score), |drift| {
        let mistake = node.mistake(format!("a score cannot read {drift}, which changes over time"));
        Err(mistake.help("a board hears only of receipts, so rank what actions give"))
    })
}

fn prize(table: &Table, economy: &Economy) -> Prize {
    fn add(
        node: Node,
        name: String,
        economy: &Economy,
        contents: &mut Amounts,
    ) -> Result<(), Mistake> {
        // Without quotes around it, TOML reads the key `item.potion` as a table in a table.
        if node.is_table() {
            return node
                .children()
                .try_for_each(|part| add(part, format!("{name}.{}", part.key), economy, contents));
        }
        if !economy.has_stat(&name) || economy.kind_of(&name).is_some() {
            return Err(node.key_mistake(format!("there is no stat `{name}`")));
        }
        node.positive().map(|amount| _ = contents.insert(name, amount))
    }
    let contents = |all: Node| {
        let mut contents = Amounts::new();
        all.entries()?
            .into_iter()
            .try_for_each(|node| add(node, node.key.into(), economy, &mut contents))?;
        if contents.is_empty() { Err(all.mistake("this prize is empty")) } else { Ok(contents) }
    };
    Prize {
        top: table.required("top", |node| node.number(1, EXACT_RANKS)).unwrap_or(1),
        contents: table.required("contents", contents).unwrap_or_default(),
    }
}

/// Has each action that can worsen the score of a board with prizes judged on arrival. A player could
/// otherwise spend their score within a round, send that after its end, and keep both.
pub(super) fn judge_on_arrival(economy: &mut Economy, actions: Node) -> Result<(), Mistake> {
    if economy.offline_ms == 0 {
        return Ok(());
    }
    for name in worsening(economy) {
        let offline = actions.child(&name).and_then(|action| action.child("offline"));
        if let Some(offline) = offline.filter(|it| it.boolean() == Ok(true)) {
            let message =
                "this action can worsen the score of a board with prizes, so it needs the network";
            return Err(offline.mistake(message).help("remove `offline`"));
        }
        economy.actions.entry(name).and_modify(|action| action.on_arrival = action.auto.is_none());
    }
    Ok(())
}

/// The actions that can worsen such a score, themselves or by what they set off.
fn worsening(economy: &Economy) -> BTreeSet<String> {
    let worsens = |action: &Action, board: &Leaderboard| {
        let is_score = |key: &String| {
            board.score.reads().any(|(_, stat)| {
                key == stat || key.contains('$') && group_of(key) == group_of(stat)
            })
        };
        let is_worse =
            |effect| effect == Effect::Replace || board.is_low_best && effect == Effect::Add;
        !board.is_low_best && action.cost.keys().any(is_score)
            || action
                .effects()
                .into_iter()
                .any(|(effect, key, _)| is_worse(effect) && is_score(key))
    };
    let (mut found, mut watched) = (BTreeSet::new(), BTreeSet::new());
    loop {
        let before = found.len();
        for (name, action) in &economy.actions {
            let mut boards = economy.leaderboards.values().filter(|board| !board.prizes.is_empty());
            let mut moved = action.effects().into_iter().map(|it| it.1).chain(action.cost.keys());
            let is_worse = boards.any(|board| worsens(action, board))
                || moved.any(|it| watched.contains(group_of(it)));
            if is_worse
                && found.insert(name.clone())
                && let Some(auto) = &action.auto
            {
                watched.extend(
                    auto::reads(action, economy).into_iter().map(|(_, read)| group_of(read)),
                );
                watched.extend(economy.awaited_timer(auto).map(|timer| group_of(timer)));
                // More of a high score only ever improves it.
                let high = economy.leaderboards.values().filter(|board| !board.is_low_best);
                high.flat_map(|board| board.score.reads())
                    .for_each(|(_, stat)| _ = watched.remove(stat));
            }
        }
        if found.len() == before {
            return found;
        }
    }
}
