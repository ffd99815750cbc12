//! `[actions.NAME]`.

use std::collections::BTreeMap;

use super::{
    Mistake,
    node::{Node, Table},
    stats::{range, scaled},
};
use crate::{
    Action, Caller, CounterMode, Economy, HoldTerms, Limit, Loot, OnTimeout, Period, Scaled,
};

/// Every roll is made and listed on the receipt, so their number is bounded.
const MAX_ROLLS: i64 = 1000;
/// Low enough that the weights of any file add up without overflow.
const MAX_WEIGHT: i64 = 1_000_000_000_000;

const CALLERS: [(&str, Caller); 2] = [("player", Caller::Player), ("server", Caller::Server)];
const KEYS: [&str; 13] = [
    "cost",
    "reward",
    "requires",
    "cooldown",
    "limit",
    "max_quantity",
    "caller",
    "refill",
    "free",
    "loot",
    "hold",
    "take",
    "count",
];

pub(super) fn read(node: Node, root: &Table, economy: &Economy) -> Result<Action, Mistake> {
    let table = node.table(&KEYS)?;
    let reachable = |node: Node, least: i64| {
        let max = economy.stats[node.key].max;
        if least <= max {
            return Ok(());
        }
        let message = format!("nobody can have {least} `{}`: its `max` is {max}", node.key);
        Err(node.mistake(message).help("lower this amount or raise `max`"))
    };
    let action = Action {
        cost: by_name(table.get("cost"), root, "stat", |node| {
            let cost = scaled(node, root)?;
            reachable(node, range(&cost).0).map(|()| cost)
        })?,
        reward: by_name(table.get("reward"), root, "stat", |node| scaled(node, root))?,
        requires: by_name(table.get("requires"), root, "stat", |node| {
            let amount = node.amount()?;
            reachable(node, amount).map(|()| amount)
        })?,
        cooldown_ms: table.optional("cooldown", Node::duration_ms)?,
        limit: table.optional("limit", limit)?,
        max_quantity: table.optional("max_quantity", Node::positive)?.unwrap_or(1),
        caller: table.optional("caller", |node| node.choice(&CALLERS))?.unwrap_or(Caller::Player),
        refill: table.optional("refill", |node| refill(node, root))?.unwrap_or_default(),
        free_ms: by_name(table.get("free"), root, "stat", |node| node.duration_ms())?,
        loot: table.optional("loot", |node| loot(node, root))?.unwrap_or_default(),
        hold: table.optional("hold", hold)?,
        take: by_name(table.get("take"), root, "pool", |node| node.positive())?,
        count: by_name(table.get("count"), root, "counter", |node| count(node, economy))?,
    };

    if !action.loot.is_empty() && action.max_quantity > MAX_ROLLS {
        let message = format!("an action with loot has a `max_quantity` of at most {MAX_ROLLS}");
        return Err(table.required("max_quantity")?.mistake(message));
    }
    // Amounts are read once, so doing it several times at once would skip the higher steps.
    let at_once =
        table.get("hold").or(table.get("max_quantity").filter(|_| action.max_quantity > 1));
    if let Some((node, stat)) = at_once.zip(changed_scale(&action)) {
        let message = format!("this action changes `{stat}`, which scales its own amounts");
        let help = format!("remove `{}`, so that each use pays its own price", node.key);
        return Err(node.key_mistake(message).help(help));
    }
    Ok(action)
}

/// A table whose keys name stats, pools or counters.
fn by_name<T>(
    node: Option<Node>,
    root: &Table,
    kind: &str,
    read: impl Fn(Node) -> Result<T, Mistake>,
) -> Result<BTreeMap<String, T>, Mistake> {
    let entries = node.map(Node::entries).transpose()?.unwrap_or_default();
    let entry = |node: Node| {
        root.definition(kind, node.key, node)?;
        Ok((node.key.into(), read(node)?))
    };
    entries.into_iter().map(entry).collect()
}

fn limit(node: Node) -> Result<Limit, Mistake> {
    let table = node.table(&["times", "per"])?;
    let periods = [("day", Period::Day), ("week", Period::Week), ("ever", Period::Ever)];
    Ok(Limit {
        times: table.required("times")?.positive()?,
        per: table.required("per")?.choice(&periods)?,
    })
}

fn refill(node: Node, root: &Table) -> Result<Vec<String>, Mistake> {
    let stat = |item: Node| {
        let name = item.text()?;
        if root.definition("stat", name, item)?.child("cap").is_none() {
            let mistake = item.mistake(format!("`{name}` has no `cap` to be refilled to"));
            return Err(mistake.help(format!("add cap = … to [stats.{name}]")));
        }
        Ok(name.into())
    };
    node.items()?.into_iter().map(stat).collect()
}

fn loot(node: Node, root: &Table) -> Result<Vec<Loot>, Mistake> {
    let entry = |item: Node| {
        let table = item.table(&["weight", "reward"])?;
        Ok(Loot {
            weight: table.required("weight")?.number(0, MAX_WEIGHT)?,
            reward: by_name(table.get("reward"), root, "stat", |node| scaled(node, root))?,
        })
    };
    let loot: Vec<Loot> = node.items()?.into_iter().map(entry).collect::<Result<_, _>>()?;
    if loot.iter().all(|entry| entry.weight == 0) {
        let mistake = node.mistake("this loot has no entry that can be rolled");
        return Err(mistake.help("add one such as { weight = 1, reward = { … } }"));
    }
    Ok(loot)
}

fn hold(node: Node) -> Result<HoldTerms, Mistake> {
    let table = node.table(&["timeout", "on_timeout", "settled_by", "refund"])?;
    let ends = [("release", OnTimeout::Release), ("forfeit", OnTimeout::Forfeit)];
    let on_timeout = table.optional("on_timeout", |node| node.choice(&ends))?;
    let settled_by = table.optional("settled_by", |node| node.choice(&CALLERS))?;
    Ok(HoldTerms {
        timeout_ms: table.required("timeout")?.duration_ms()?,
        on_timeout: on_timeout.unwrap_or(OnTimeout::Release),
        settled_by: settled_by.unwrap_or(Caller::Player),
        refund: table.optional("refund", Node::boolean)?.unwrap_or(false),
    })
}

fn count(node: Node, economy: &Economy) -> Result<i64, Mistake> {
    if economy.counters[node.key].mode == CounterMode::Buffered {
        let message = format!("`{}` is buffered, so it cannot commit with an action", node.key);
        return Err(node.key_mistake(message).help("count in a counter with mode = \"exact\""));
    }
    node.positive()
}

/// A stat that the action changes and that also scales one of its amounts.
fn changed_scale(action: &Action) -> Option<&str> {
    let loot = action.loot.iter().flat_map(|entry| &entry.reward);
    let amounts = action.cost.iter().chain(&action.reward).chain(loot);
    let changes = |stat: &String| {
        action.refill.contains(stat) || amounts.clone().any(|(changed, _)| changed == stat)
    };
    amounts.clone().find_map(|(_, amount)| match amount {
        Scaled::Steps { by, .. } if changes(by) => Some(by.as_str()),
        _ => None,
    })
}
