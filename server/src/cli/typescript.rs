//! What `statledger economy types` prints.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{Action, Economy, Parameter};

/// Fills in the package's `Names`. A name has no character that needs an escape.
pub fn declaration(economy: &Economy) -> String {
    let products = economy.actions.iter().filter(|(_, action)| action.product.is_some());
    let fields = [
        ("stat", union(economy.stats.keys())),
        ("action", union(economy.actions.keys())),
        ("automatic", union(economy.automatic_actions().map(|(name, ..)| name))),
        ("pool", union(economy.pools.keys())),
        ("counter", union(economy.counters.keys())),
        ("value", union(economy.values.keys())),
        ("timer", union(economy.timers.keys())),
        ("window", union(economy.windows.keys())),
        ("period", union(economy.periods.keys())),
        ("leaderboard", union(economy.leaderboards.keys())),
        ("product", union(products.map(|(name, _)| name))),
        ("members", members(economy)),
        ("instances", instances(economy)),
        ("args", arguments(economy, |action| &action.args)),
        ("commitArgs", arguments(economy, |action| &action.commit_args)),
    ];
    let fields = fields.map(|(name, of_type)| format!("    {name}: {of_type};\n")).concat();
    format!(
        "// Written by `statledger economy types`. Run it again when the economy changes.
import \"statledger\";

declare module \"statledger\" {{
  interface Names {{
{fields}  }}
}}
"
    )
}

fn union<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let sorted: BTreeSet<_> = names.into_iter().collect();
    let names: Vec<_> = sorted.iter().map(|name| format!("\"{name}\"")).collect();
    if names.is_empty() { "never".into() } else { names.join(" | ") }
}

/// An object with the members of each family.
fn members(economy: &Economy) -> String {
    let mut lines = String::new();
    for (name, family) in &economy.families {
        // The compiler works out the combinations, which would make a long file.
        let parts = family.of.iter().map(|part| format!("${{{}}}", member_of(part)));
        let names = match family.of.is_empty() {
            true => union(family.members.keys()),
            false => format!("`{}`", parts.collect::<Vec<_>>().join(".")),
        };
        lines += &format!("      \"{name}\": {names};\n");
    }
    object(&lines)
}

/// An object with the members, stats and timers of each kind.
fn instances(economy: &Economy) -> String {
    let mut lines = String::new();
    for (name, kind) in &economy.instances {
        let of = kind.of.as_deref().map_or("null".into(), member_of);
        let (stat, timer) = (union(kind.stats.keys()), union(&kind.timers));
        lines += &format!("      \"{name}\": {{ of: {of}; stat: {stat}; timer: {timer} }};\n");
    }
    object(&lines)
}

fn member_of(family: &str) -> String {
    format!("Names[\"members\"][\"{family}\"]")
}

fn object(lines: &str) -> String {
    if lines.is_empty() { "Record<never, never>".into() } else { format!("{{\n{lines}    }}") }
}

/// An object with the arguments of each action that has any.
fn arguments(economy: &Economy, of: fn(&Action) -> &BTreeMap<String, Parameter>) -> String {
    let mut lines = String::new();
    for (name, action) in economy.actions.iter().filter(|(_, action)| !of(action).is_empty()) {
        lines += &format!("      \"{name}\": {{\n");
        for (name, Parameter { family, instance, player, min, max }) in of(action) {
            if *player {
                lines += &format!("        /** A player's tag. */\n        \"{name}\": string;\n");
                continue;
            }
            if let Some(kind) = instance {
                lines += &format!(
                    "        \"{name}\": import(\"statledger\").InstanceId<\"{kind}\">;\n"
                );
                continue;
            }
            if let Some(family) = family {
                lines += &format!("        \"{name}\": {};\n", member_of(family));
                continue;
            }
            lines += &format!("        /** A whole number from {min} to {max}. */\n");
            lines += &format!("        \"{name}\": number;\n");
        }
        lines += "      };\n";
    }
    object(&lines)
}
