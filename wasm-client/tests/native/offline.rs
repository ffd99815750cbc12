//! Play without a network, in an economy where that counts.

use statledger_shared::{Args, End, RefusalCode};
use statledger_wasm::{Input, Random, View};

use crate::{
    connected_to,
    economies::{any_args, any_economy, any_request},
    server::Server,
    tab::Tab,
};

const MINUTE: i64 = 60_000;
const ECONOMY: &str = r#"
offline = "1h"
stats.energy = { initial = 10, cap = 10, regen = { amount = 1, every = "1m" } }
stats.gold = {}
actions.quest = { cost = { energy = 10 }, reward = { gold = 1 } }
actions.dig = { cooldown = "1m", reward = { gold = 1 } }
actions.daily = { reward = { gold = 5 }, offline = false }
actions.dungeon = { reward = { gold = 50 }, hold = { timeout = "2m" } }
"#;

impl Tab {
    /// Fails every request that is waiting.
    fn stay_offline(&mut self) {
        self.finish_storing();
        for (ticket, _) in std::mem::take(&mut self.requests) {
            self.reply(ticket, 0, "");
        }
    }

    fn go_offline(&mut self) {
        self.input(Input::Wake);
        self.stay_offline();
    }

    fn wait(&mut self, server: &mut Server, ms: i64) {
        server.now_ms += ms;
        self.pass(ms);
        self.stay_offline();
    }

    fn come_back(&mut self, server: &mut Server) {
        self.stay_offline();
        self.input(Input::Wake);
        self.exchange(server);
    }
}

fn offline() -> (Server, Tab) {
    let (server, mut tab) = connected_to(Server::with(ECONOMY));
    tab.go_offline();
    (server, tab)
}

#[test]
fn an_honest_client_has_every_command_applied_as_it_predicted() {
    for seed in 0..12 {
        // Dice are the one thing that no client predicts.
        let is_predicted = |action: &str| !["chest", "fish"].contains(&action);
        let (mut server, mut tab) =
            connected_to(Server::with(&format!("offline = \"2h\"\n{}", any_economy(seed))));
        let (random, mut queued) = (&mut Random(seed), 0);
        tab.go_offline();
        for _ in 0..150 {
            let request = any_request(random);
            match (random.below(20), tab.view().holds.first()) {
                (0, _) => tab = tab.reopen(true),
                (1..8, _) => tab.wait(&mut server, random.below(90_000)),
                (8..11, Some(hold)) => {
                    let args =
                        if hold.action == "raid" { any_args("score", random) } else { Args::new() };
                    tab.submit(Input::EndHold {
                        hold: hold.id.to_string(),
                        end: End::Commit,
                        args,
                    });
                }
                _ if is_predicted(&request.action) => drop(tab.submit(Input::Perform(request))),
                _ => {}
            }
            tab.stay_offline();
            queued = tab.view().pending;
        }
        let (predicted, answers) = (tab.view(), tab.answers.len());
        tab.come_back(&mut server);
        assert!(queued > 15, "seed {seed} did next to nothing");
        assert_eq!(tab.outcomes()[answers..], vec!["applied"; queued], "seed {seed}");
        let View { version, pending, status, .. } = predicted;
        assert_eq!(View { version, pending, status, ..tab.view() }, predicted, "seed {seed}");
    }
}

#[test]
fn a_queue_of_several_batches_never_shows_less_while_it_is_sent() {
    let (mut server, mut tab) = connected_to(Server::with(&ECONOMY.replace("1h", "8h")));
    tab.go_offline();
    for _ in 0..130 {
        tab.perform("dig");
        tab.wait(&mut server, MINUTE);
    }
    tab.come_back(&mut server);
    assert_eq!(tab.seen("gold"), Vec::from_iter(0..=130));
    assert_eq!(server.view().stats["gold"].amount, 130);
}

#[test]
fn a_hold_won_offline_stays_won_when_a_read_comes_before_the_answer() {
    let (mut server, mut tab) = connected_to(Server::with(ECONOMY));
    let hold = tab.perform("dungeon").to_string();
    tab.exchange(&mut server);
    tab.go_offline();
    tab.submit(Input::EndHold { hold, end: End::Commit, args: Args::new() });
    tab.wait(&mut server, 30 * MINUTE);
    let mut tab = tab.reopen(false);
    tab.exchange(&mut server);
    tab.input(Input::Lead(true));
    tab.exchange(&mut server);
    assert_eq!((tab.seen("gold"), tab.outcomes()), (vec![50], vec!["applied".into()]));
}

#[test]
fn sleep_counts_although_the_steady_clock_stops() {
    let (mut server, mut tab) = offline();
    tab.perform("quest");
    server.now_ms += 10 * MINUTE;
    tab.now.wall_ms += 10 * MINUTE;
    tab.wait(&mut server, 0);
    tab.perform("quest");
    tab.come_back(&mut server);
    assert_eq!(tab.outcomes(), ["applied", "applied"]);
}

#[test]
fn a_clock_that_is_set_back_changes_nothing_also_after_a_reload() {
    let (mut server, mut tab) = offline();
    tab.perform("quest");
    tab.now.wall_ms -= 24 * 60 * MINUTE;
    tab.wait(&mut server, 4 * MINUTE);
    let mut tab = tab.reopen(true);
    tab.wait(&mut server, MINUTE);
    assert_eq!(tab.stat("energy").amount, 5);

    tab.perform("dig");
    tab.now.wall_ms -= 24 * 60 * MINUTE;
    let mut tab = tab.reopen(true);
    tab.wait(&mut server, MINUTE);
    assert_eq!(tab.stat("energy").amount, 6);
}

#[test]
fn what_a_clock_that_was_set_ahead_allowed_is_refused_and_the_game_is_told() {
    let (mut server, mut tab) = offline();
    tab.perform("quest");
    tab.now.wall_ms += 10 * MINUTE;
    tab.wait(&mut server, 0);
    tab.perform("quest");
    tab.come_back(&mut server);
    assert_eq!(tab.outcomes(), ["applied", "insufficient"]);
    assert_eq!((tab.stat("gold").amount, tab.stat("energy").amount), (1, 0));
}

#[test]
fn online_a_clock_that_is_set_ahead_shows_nothing_early() {
    let (mut server, mut tab) = connected_to(Server::with(ECONOMY));
    tab.perform("quest");
    tab.exchange(&mut server);
    tab.now.wall_ms += 10 * MINUTE;
    tab.pass(0);
    tab.exchange(&mut server);
    assert_eq!(tab.seen("energy"), [10, 0]);
}

#[test]
fn a_queue_older_than_the_window_is_shown_as_it_will_be_judged() {
    let (mut server, mut tab) = offline();
    for _ in 0..5 {
        tab.perform("dig");
        tab.wait(&mut server, MINUTE);
    }
    tab.wait(&mut server, 57 * MINUTE);
    assert_eq!(tab.stat("gold").amount, 3);
    tab.come_back(&mut server);
    assert_eq!(tab.outcomes(), ["applied", "cooling_down", "cooling_down", "applied", "applied"]);
}

#[test]
fn a_queue_of_the_first_release_is_judged_on_arrival_and_so_is_what_follows_it() {
    let (mut server, tab) = offline();
    let stored = r#"{"id":"019b8e0c-0000-7000-8000-000000000001","action":"quest","quantity":1,"max_cost":{"energy":10}}"#;
    tab.storage.0.borrow_mut().commands.push(stored.into());
    let mut tab = tab.reopen(true);
    tab.wait(&mut server, 20 * MINUTE);
    tab.perform("dig");
    assert_eq!((tab.stat("energy").amount, tab.stat("energy").next_in_ms), (0, None));
    tab.come_back(&mut server);
    assert_eq!(tab.outcomes(), ["applied", "applied"]);
    assert_eq!(server.view().stats["energy"].amount, 0);
}

#[test]
fn a_sale_whose_price_was_cut_on_the_way_keeps_the_goods() {
    let shop = format!(
        "{ECONOMY}stats.lanterns.initial = 1\nactions.sell = {{ cost.lanterns = 1, reward.gold = 6 }}"
    );
    let (mut server, mut tab) = connected_to(Server::with(&shop));
    tab.go_offline();
    tab.perform("sell");
    tab.perform("quest");
    tab.wait(&mut server, MINUTE);
    let poorer = shop.replacen("{ gold = 1 }", "{ energy = 1 }", 1);
    server.publish(&poorer.replace("gold = 6", "gold = 1"));
    tab.come_back(&mut server);
    assert_eq!(tab.outcomes(), ["price_changed", "applied"], "a quest's reward is not bought");
    assert_eq!(tab.stat("lanterns").amount, 1);
}

#[test]
fn a_gift_during_offline_play_shows_and_costs_nothing_that_was_played() {
    let (mut server, mut tab) = offline();
    for _ in 0..5 {
        tab.perform("dig");
        tab.wait(&mut server, MINUTE);
    }
    server.adjust("energy", 7);
    tab.wait(&mut server, MINUTE);
    tab.come_back(&mut server);
    assert_eq!(tab.outcomes(), ["applied"; 5]);
    assert_eq!((tab.stat("gold").amount, tab.stat("energy").amount), (5, 17));
}

#[test]
fn an_action_that_needs_the_network_is_refused_only_without_one() {
    let (mut server, mut tab) = offline();
    assert_eq!(tab.check("daily").unwrap().code, RefusalCode::NeedsNetwork);
    tab.perform("daily");
    tab.come_back(&mut server);
    tab.perform("daily");
    tab.exchange(&mut server);
    assert_eq!(tab.outcomes(), ["needs_network", "applied"]);
}

#[test]
fn under_rules_without_offline_play_a_command_has_no_time() {
    let (_, mut tab) = connected_to(Server::new());
    tab.perform("quest");
    assert!(!tab.storage.0.borrow().commands[0].contains("made_at_ms"));
}

#[test]
fn time_goes_on_after_a_reload_although_the_clock_was_wrong_at_the_last_reply() {
    let (mut server, mut tab) = connected_to(Server::with(ECONOMY));
    tab.perform("quest");
    tab.now.wall_ms += 24 * 60 * MINUTE;
    tab.exchange(&mut server);
    tab.now.wall_ms -= 24 * 60 * MINUTE;
    for energy in [2, 4] {
        tab = tab.reopen(true);
        tab.wait(&mut server, 2 * MINUTE);
        assert_eq!(tab.stat("energy").amount, energy);
    }
}

#[test]
fn a_hold_that_timed_out_is_listed_until_it_has_a_receipt() {
    let (mut server, mut tab) = connected_to(Server::with(ECONOMY));
    let [won, lost] = [(); 2].map(|()| tab.perform("dungeon"));
    tab.exchange(&mut server);
    let timed_out = |tab: &Tab| Vec::from_iter(tab.view().timed_out.iter().map(|hold| hold.id));
    tab.submit(Input::EndHold { hold: won.to_string(), end: End::Commit, args: Args::new() });
    tab.wait(&mut server, 2 * MINUTE - 1);
    assert!(timed_out(&tab).is_empty());
    tab.wait(&mut server, 1);
    assert_eq!(timed_out(&tab), [lost]);
    tab.come_back(&mut server);
    assert_eq!((timed_out(&tab), tab.view().version), (vec![lost], 4));

    tab.perform("dig");
    tab.exchange(&mut server);
    assert_eq!((timed_out(&tab), tab.view().version), (vec![], 6));
}
