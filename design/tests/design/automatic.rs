//! What the designers' tools make of automatic actions.

use crate::{is_silent, warns};

#[test]
fn the_examples_with_automatic_actions_get_no_warning() {
    is_silent(include_str!("../../../examples/colony.toml"));
    is_silent(include_str!("../../../examples/outpost.toml"));
}

#[test]
fn an_absence_that_can_use_up_the_steps_is_named_with_its_length() {
    let rules = r#"stats.wood = {}
        actions.rare = { auto.after = "day", reward.wood = 1 }
        actions.chop = { auto = { every = "1s" }, reward.wood = 1 }"#;
    warns(
        rules,
        "use up their steps after 1d 22h away, and then all of them pause until the player's next command: give `chop`",
    );
    is_silent(&rules.replace("\"1s\"", "\"1s\", away = \"1d\""));
}

const YARD: &str = r#"stats.gold.initial = 100
    timers.t = {}
    actions.build = { when = "not during(t)", cost.gold = 10, start.t = "1h" }
    actions.hurry = { when = "during(t)", cost.gold = 5, finish = ["t"] }
    actions.done = { auto.after = "t", reward.gold = 15 }"#;

#[test]
fn a_stop_of_a_timer_that_an_action_waits_for_is_named() {
    is_silent(YARD);
    warns(&YARD.replace("finish", "stop"), "so that `done` does not run");
}

#[test]
fn a_loop_may_go_through_what_a_command_sets_off() {
    warns(&YARD.replace("gold = 15", "gold = 16"), "a loop: build, hurry, done gains 1 gold");
    let levels = r#"stats = { gold.initial = 100, xp = {} }
        actions.train = { cost.gold = 1, reward.xp = 10 }
        actions.bonus = { auto = true, cost.xp = 50, reward.gold = 6 }"#;
    warns(levels, "a loop: train ×5, bonus gains 1 gold");
    is_silent(&levels.replace("gold = 6", "gold = 5"));
    is_silent(&levels.replace("auto = true", "auto = { every = \"1m\", away = \"1h\" }"));
}
