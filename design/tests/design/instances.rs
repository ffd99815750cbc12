//! What the designers' tools make of instances.

use crate::{is_silent, warns};

const FORGE: &str = include_str!("../../../examples/forge.toml");

#[test]
fn a_loop_may_make_an_instance_and_destroy_it() {
    is_silent(FORGE);
    let generous = FORGE.replace("$g.price / 2", "$g.price + 1");
    warns(&generous, "a loop: forge(it = ");
    warns(&generous, "gains 1 gold");
}

#[test]
fn a_stat_of_an_instance_is_used_up_like_any() {
    let rules = r#"stats.gold.initial = 10
        instances.pick = { stats.edge = { initial = 500, max = 1000 } }
        [actions]
        buy = { cost.gold = 5000, make.pick = {} }
        dig = { args.p = "pick", cost = { "$p.edge" = 1 }, reward.gold = 2 }
        hone = { args.p = "pick", cost.gold = 2, reward = { "$p.edge" = 1 } }"#;
    is_silent(rules);
    warns(&rules.replace("reward.gold = 2", "reward.gold = 3"), "a loop: hone, dig gains 1 gold");
}
