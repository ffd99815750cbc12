//! Values, rates, timers and windows in the view.

use statledger_shared::{Perform, RefusalCode};
use statledger_wasm::{Input, Route, TimerView, View, WindowView};

use crate::{
    connected_with_formulas, rules::exchange_with_later_release, server::Server, tab::Tab,
};

fn grant(server: &mut Server, tab: &mut Tab, stat: &str, amount: i64) {
    server.adjust(stat, amount);
    tab.event("player", &server.answer(&Route::Events));
}

/// Lets time pass as a shell does, and gives each view that listeners got with its instant.
fn watch(tab: &mut Tab, for_ms: i64) -> Vec<(i64, View)> {
    let (from_ms, mut heard) = (tab.now.steady_ms, Vec::new());
    tab.views.clear();
    while tab.now.steady_ms + tab.client.sleep_ms() <= from_ms + for_ms {
        tab.pass(tab.client.sleep_ms());
        heard.extend(tab.views.drain(..).map(|view| (tab.now.steady_ms - from_ms, view)));
    }
    heard
}

/// The instants at which listeners saw a part of the view change.
fn changes<T: PartialEq>(tab: &mut Tab, for_ms: i64, part: impl Fn(&View) -> T) -> Vec<i64> {
    let mut heard = vec![(0, tab.view())];
    heard.extend(watch(tab, for_ms));
    heard.dedup_by_key(|(_, view)| part(view));
    heard[1..].iter().map(|(at_ms, _)| *at_ms).collect()
}

fn amount(stat: &str) -> impl Fn(&View) -> Option<i64> {
    move |view| view.stats.iter().find(|(name, _)| name == stat).map(|(_, stat)| stat.amount)
}

#[test]
fn values_and_rates_keep_their_fractions_and_follow_pending_commands() {
    let (_, mut tab) = connected_with_formulas();
    assert_eq!(tab.view().values, [("each".into(), None), ("share".into(), Some(0.0))]);
    tab.perform("dig");
    tab.perform("saw");
    assert_eq!(tab.view().values, [("each".into(), Some(0.0)), ("share".into(), Some(0.125))]);
    let stats = ["wood", "saws", "gold"].map(|name| tab.stat(name)).map(|s| (s.rate_per_s, s.max));
    assert_eq!(stats, [(Some(0.4), Some(1_000_000)), (None, Some(5_000)), (None, None)]);
}

#[test]
fn listeners_hear_at_the_instant_at_which_a_window_or_a_timer_starts_or_ends() {
    let (mut server, mut tab) = connected_with_formulas();
    server.now_ms += 300;
    tab.pass(300);
    let closed = WindowView { open: false, opens_in_ms: Some(59_700), closes_in_ms: Some(119_700) };
    assert_eq!(tab.view().windows, [("sale".into(), closed)]);
    tab.perform("boost");
    tab.exchange(&mut server);
    assert_eq!(tab.view().timers, [("boost".into(), TimerView { ends_in_ms: Some(20_000) })]);
    let check = tab.check("boost").unwrap();
    assert_eq!((check.code, check.ready_in_ms), (RefusalCode::ConditionNotMet, Some(20_000)));

    let running = |view: &View| (view.timers.len(), view.windows[0].1.open);
    assert_eq!(changes(&mut tab, 130_000, running), [20_000, 59_700, 119_700]);
    let over = WindowView { open: false, opens_in_ms: None, closes_in_ms: None };
    assert_eq!(tab.view().windows[0].1, over);
}

#[test]
fn listeners_hear_each_unit_of_a_slow_rate_and_of_a_fast_one_ten_times_a_second() {
    let (mut server, mut tab) = connected_with_formulas();
    grant(&mut server, &mut tab, "saws", 1);
    assert_eq!(changes(&mut tab, 10_000, amount("wood")), [2_500, 5_000, 7_500, 10_000]);
    server.now_ms += 10_000;
    grant(&mut server, &mut tab, "saws", 4_000);
    assert_eq!(watch(&mut tab, 3_000).len(), 30);
}

#[test]
fn listeners_hear_each_unit_that_a_negative_rate_takes() {
    let (mut server, mut tab) = connected_with_formulas();
    tab.perform("boost");
    tab.exchange(&mut server);
    assert_eq!(changes(&mut tab, 1_000, amount("water")), [250, 500, 750, 1_000]);
}

#[test]
fn a_purchase_in_flight_when_a_sale_ends_is_refused_and_costs_nothing() {
    let (mut server, mut tab) = connected_with_formulas();
    server.now_ms += 119_999;
    tab.pass(119_999);
    tab.exchange(&mut server);
    tab.perform("saw");
    assert_eq!(tab.stat("energy").amount, 73);
    server.now_ms += 1;
    tab.pass(1);
    assert_eq!(tab.stat("saws").amount, 0, "the prediction already knows");
    tab.exchange(&mut server);
    assert_eq!((tab.outcomes(), tab.stat("energy").amount), (vec!["price_changed".into()], 75));
}

#[test]
fn a_random_reward_shows_only_once_the_server_has_drawn_it() {
    let (mut server, mut tab) = connected_with_formulas();
    tab.perform("fish");
    assert_eq!((tab.stat("gold").amount, tab.view().pending), (0, 1));
    tab.exchange(&mut server);
    assert!((3..=6).contains(&tab.stat("gold").amount));
}

#[test]
fn offline_what_a_queued_command_starts_stands_still_and_the_rest_runs_without_flicker() {
    let (mut server, mut tab) = connected_with_formulas();
    grant(&mut server, &mut tab, "saws", 1);
    tab.perform("dungeon");
    tab.exchange(&mut server);
    for action in ["boost", "raid"] {
        tab.perform(action);
    }
    let (ticket, _) = tab.request();
    tab.reply(ticket, 0, "");
    // This passes the instant at which the dungeon times out.
    tab.pass(59_800);
    for _ in 0..400 {
        let view = tab.view();
        let waits: Vec<_> = view.holds.iter().map(|hold| hold.ready_in_ms).collect();
        assert!(waits == [Some(0), None] || waits == [None], "{waits:?}");
        assert_eq!(view.timers[0].1.ends_in_ms, None);
        assert!(view.windows[0].1.closes_in_ms.is_some());
        assert!(tab.stat("wood").next_in_ms.is_some());
        tab.pass(1);
    }
}

#[test]
fn offline_listeners_and_checks_see_a_new_commands_countdowns_stand_still_at_once() {
    // The client compares with an instant that it kept, which 97 ms later is the present one.
    for wait_ms in [0, 97, 600, 5_000] {
        let (_, mut tab) = connected_with_formulas();
        tab.perform("gift");
        let (ticket, _) = tab.request();
        tab.reply(ticket, 0, "");
        tab.now.steady_ms += wait_ms;
        tab.now.wall_ms += wait_ms;
        tab.submit(Input::Perform(Perform::new("boost", 1)));
        let heard = tab.views.last().unwrap();
        assert_eq!(*heard, tab.view());
        assert!(heard.timers[0].1.ends_in_ms.is_none() && heard.cooldowns[0].1.is_some());
        let waits = ["boost", "gift"].map(|action| tab.check(action).unwrap().ready_in_ms);
        assert_eq!(waits, [None, heard.cooldowns[0].1]);
    }
}

#[test]
fn without_prediction_values_timers_and_rates_are_the_servers() {
    let (mut server, mut tab) = connected_with_formulas();
    for action in ["dig", "boost", "raid"] {
        tab.perform(action);
    }
    tab.exchange(&mut server);
    server.now_ms += 2_000;
    tab.pass(2_000);
    let predicted = tab.view();
    tab.event("economy", "{}");
    exchange_with_later_release(&mut tab, &mut server);
    let view = tab.view();
    assert_eq!((view.predicted, view.windows), (false, vec![]));
    assert_eq!(view.values, predicted.values);
    assert_eq!((view.timers, view.holds), (predicted.timers, predicted.holds));
    assert_eq!((tab.stat("water").rate_per_s, tab.stat("wood").max), (Some(-4.0), Some(1_000_000)));

    server.now_ms += 10_000;
    tab.pass(10_000);
    tab.input(Input::Wake);
    exchange_with_later_release(&mut tab, &mut server);
    tab.pass(8_000);
    assert_eq!(tab.view().timers, []);
    assert!(matches!(tab.request().1, Route::Player { .. }), "the timer's end may change the rest");
}
