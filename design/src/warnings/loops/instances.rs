//! Instances as amounts. A move names a member where its action takes an instance, and `gear.sword`
//! stands for all gear of that member. The stats of a kind's instances count together, in parentheses.

use statledger_shared::{
    Action, Argument, Detail, Draft, Economy, Perform, Player, Refusal, RefusalCode, instances_of,
    rules::probe, split_instance,
};

/// The name for the instances of one member, which is empty for a kind without a family.
fn amount_name(kind: &str, of: &str) -> String {
    if of.is_empty() { kind.into() } else { format!("{kind}.{of}") }
}

/// The kind and the member, if the name is such a one.
pub fn named<'a>(economy: &Economy, name: &'a str) -> Option<(&'a str, &'a str)> {
    Some(name.split_once('.').unwrap_or((name, "")))
        .filter(|it| economy.instances.contains_key(it.0))
}

/// The request with the player's newest instance of each member that it names.
pub fn with_owned(
    economy: &Economy,
    player: &Player,
    action: &Action,
    request: &Perform,
) -> Result<Perform, Refusal> {
    let mut bound = request.clone();
    for (argument, kind) in action.instance_args() {
        let member = request.args[argument].to_string();
        let is_unused = |id: &String| !bound.args.values().any(|it| it.to_string() == *id);
        let mut all = instances_of(&player.inventory, economy, kind).into_iter().rev();
        let Some((id, _)) = all.find(|(id, of)| *of == member && is_unused(id)) else {
            let stat = Some(amount_name(kind, &member));
            return Err(Refusal { stat, short: Some(1), ..RefusalCode::Insufficient.into() });
        };
        bound.args.insert(argument.clone(), Argument::Text(id));
    }
    Ok(bound)
}

/// What a move makes on average, if its loot is rolled once.
pub fn made(
    draft: &Draft,
    action: &Action,
    request: &Perform,
    by_member: &Perform,
) -> Vec<(String, f64)> {
    let mut sources = vec![(&action.make, 1.0, by_member.args.clone())];
    if action.loot.iter().any(|entry| !entry.make.is_empty()) {
        for chance in probe::odds(draft, request) {
            let args = by_member.args.clone().into_iter().chain(chance.members).collect();
            sources.push((&action.loot[chance.entry].make, chance.chance, args));
        }
    }
    let mut all = Vec::new();
    for (makes, chance, args) in sources {
        for (kind, make) in makes {
            let given = make.of.strip_prefix('$').and_then(|name| args.get(name));
            all.push((
                amount_name(kind, &given.map_or(make.of.clone(), Argument::to_string)),
                chance,
            ));
        }
    }
    all
}

/// The name under which a change counts. `detail` lists the instances that have come or left, whose
/// stats go with them. Nothing for such a stat.
pub fn counted_as(economy: &Economy, detail: &Detail, stat: String) -> Option<String> {
    if economy.kind_of(&stat).is_none() {
        return Some(stat);
    }
    let (kind, id, part) = split_instance(&stat);
    let made = detail.made.iter().map(|it| (&it.id, &it.of));
    let moved = made.chain(detail.removed.iter().map(|it| (&it.id, &it.of))).find(|it| it.0 == id);
    match (moved, part) {
        (Some((_, of)), "") => Some(amount_name(kind, of.as_deref().unwrap_or_default())),
        (None, "") | (Some(_), _) => None,
        (None, part) => Some(format!("({kind}.{part})")),
    }
}

/// The same for a move that is only measured, with instances that were lent for `request`.
pub fn measured_as(
    economy: &Economy,
    request: &Perform,
    by_member: &Perform,
    stat: String,
) -> String {
    if economy.kind_of(&stat).is_none() {
        return stat;
    }
    let (kind, id, part) = split_instance(&stat);
    match request.args.iter().find(|(_, value)| value.to_string() == id) {
        Some((argument, _)) if part.is_empty() => {
            amount_name(kind, &by_member.args[argument].to_string())
        }
        _ => format!("({kind}.{part})"),
    }
}
