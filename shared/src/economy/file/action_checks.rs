//! Keys of one action that are each sound, and do not go together.

use super::{findings::Mistake, table::Table};
use crate::{
    base::split_instance,
    economy::{Action, Loot, SendTerms},
    formula::Formula,
};

pub(super) fn check(action: &Action, table: &Table) -> Result<(), Mistake> {
    let is_blank = |entry: &Loot| entry.weight == Formula::Fixed(0);
    if table.node.child("loot").is_some() && action.loot.iter().all(is_blank) {
        let mistake = table.at("loot").mistake("this loot has no entry that can be rolled");
        return Err(mistake.help("add one such as { weight = 1, reward = { … } }"));
    }
    if let Some(timer) = action.finish.iter().find(|timer| action.stop.contains(timer)) {
        return Err(table
            .at("finish")
            .mistake(format!("`{timer}` is in both `stop` and `finish`")));
    }
    if action.max_quantity > 1
        && action
            .cost
            .keys()
            .any(|key| matches!(split_instance(key), (_, id, "") if id.starts_with("$@")))
    {
        return Err(table
            .at("max_quantity")
            .key_mistake("an action that destroys an instance has no quantity"));
    }
    if let Some((name, _)) = action.commit_args.iter().find(|(_, it)| it.instance.is_some()) {
        let mistake = table
            .at("hold")
            .key_mistake(format!("`{name}` is an instance, which a commit cannot send"));
        return Err(mistake.help("put it in the action's own `args`"));
    }
    if action.rolls.is_some() && action.loot.is_empty() {
        return Err(table.at("rolls").key_mistake("there is no `loot` to roll"));
    }
    if let Some(name) = action.commit_args.keys().find(|name| action.args.contains_key(*name)) {
        return Err(table.at("args").mistake(format!("`{name}` is an argument of the commit too")));
    }
    if let (Some(hold), Some(Formula::Fixed(ready_ms))) = (action.hold, &action.ready_after_ms)
        && *ready_ms >= hold.timeout_ms
    {
        let mistake = table.at("hold").mistake("this hold times out before it can be committed");
        return Err(mistake.help("make `timeout` longer than `ready_after`"));
    }
    Ok(())
}

pub(super) fn check_send(action: &Action, table: &Table) -> Result<(), Mistake> {
    let to = action.send.as_ref().and_then(|send| send.to.as_ref());
    let mut players = action.args.iter().chain(&action.commit_args).filter(|(_, it)| it.player);
    if let Some((name, _)) = players.find(|(name, _)| Some(*name) != to) {
        let mistake = table.at("args").mistake(format!("`{name}` is a player, and gets no parcel"));
        return Err(mistake.help(format!("add send = {{ to = \"${name}\", contents = {{ … }} }}")));
    }
    let Some(SendTerms { contents, extra, price, .. }) = action.send.as_deref() else {
        return Ok(());
    };
    if let Some(key) = ["hold", "max_quantity"].into_iter().find_map(|key| table.node.child(key)) {
        return Err(key.key_mistake(format!("an action with `send` has no `{}`", key.key)));
    }
    let send = table.at("send");
    if to.is_none() && (contents.len() != 1 || price.len() != 1 || !extra.is_empty()) {
        let message = "on the market a parcel has one stat or one instance in `contents`, one stat in \
            `price`, and no `extra`";
        return Err(send.key_mistake(message));
    }
    if contents.is_empty() && extra.is_empty() && price.is_empty() {
        return Err(send.key_mistake("this parcel is empty").help("give it `contents` or `extra`"));
    }
    Ok(())
}

pub(super) fn check_product(action: &Action, table: &Table) -> Result<(), Mistake> {
    let barred = ["cost", "take", "hold", "send", "args", "auto"].map(|key| table.node.child(key));
    let for_players = table.node.child("caller").filter(|caller| caller.text() == Ok("player"));
    match barred.into_iter().flatten().chain(for_players).next() {
        Some(key) if action.product.is_some() => {
            Err(key.key_mistake(format!("an order grants a product, so it has no `{}`", key.key)))
        }
        _ => Ok(()),
    }
}
