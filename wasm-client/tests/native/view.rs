//! What the player is shown.

use statledger_shared::{Args, End, Perform, RefusalCode};
use statledger_wasm::{Answer, Input, Route, StatView, Status};

use crate::{
    connected,
    server::{ECONOMY, Server},
    tab::{Storage, Tab},
};

const DAY_MS: i64 = 86_400_000;

#[test]
fn three_fast_spends_never_show_the_bar_rising() {
    let (mut server, mut tab) = connected();
    let mut late = vec![server.answer(&Route::Events)];
    for _ in 0..3 {
        tab.perform("quest");
        let (ticket, route) = tab.request();
        let reply = server.answer(&route);
        late.push(server.answer(&Route::Events));
        // The event overtakes the reply, and earlier ones come again after it.
        tab.event("player", late.last().unwrap());
        tab.reply(ticket, 200, &reply);
        tab.reply(ticket, 200, &reply);
        late.iter().rev().for_each(|state| tab.event("player", state));
    }
    assert_eq!(tab.seen("energy"), [75, 50, 25, 0]);
    assert_eq!(tab.outcomes(), ["applied"; 3]);
}

#[test]
fn a_grant_that_arrives_during_a_command_shows_with_its_answer() {
    let (mut server, mut tab) = connected();
    tab.perform("quest");
    let (ticket, route) = tab.request();
    let reply = server.answer(&route);
    server.adjust("gold", 100);
    tab.event("player", &server.answer(&Route::Events));
    tab.reply(ticket, 200, &reply);
    assert_eq!(tab.seen("gold"), [0, 10, 110]);
}

#[test]
fn a_refusal_by_the_server_rolls_the_view_back() {
    let (mut server, mut tab) = connected();
    tab.perform("crown");
    tab.perform("crown");
    tab.exchange(&mut server);
    assert_eq!(tab.seen("energy"), [75, 74, 73, 74]);
    assert_eq!(tab.outcomes(), ["applied", "sold_out"]);
    assert!(matches!(tab.answers[1].1, Answer::Refused { receipt: Some(_), .. }));
}

#[test]
fn what_the_prediction_refuses_is_never_sent() {
    let (_, mut tab) = connected();
    for action in ["chest", "jackpot", "typo"] {
        tab.perform(action);
    }
    tab.submit(Input::EndHold { hold: "not an id".into(), end: End::Commit, args: Args::new() });
    assert_eq!(tab.outcomes(), ["insufficient", "not_allowed", "unknown_action", "unknown_hold"]);
    assert!(tab.requests.is_empty() && tab.storage.0.borrow().commands.is_empty());
}

#[test]
fn loot_shows_only_once_the_server_has_rolled() {
    let (mut server, mut tab) = connected();
    tab.perform("gift");
    tab.perform("chest");
    assert_eq!(tab.stat("gold").amount, 0);
    tab.exchange(&mut server);
    assert!([2, 7].contains(&tab.stat("gold").amount));
}

#[test]
fn a_hold_can_be_ended_before_the_server_has_heard_of_it() {
    let (mut server, mut tab) = connected();
    let hold = tab.perform("dungeon");
    assert_eq!((tab.stat("energy").held, tab.view().holds[0].id), (10, hold));
    tab.submit(Input::EndHold { hold: hold.to_string(), end: End::Commit, args: Args::new() });
    tab.exchange(&mut server);
    assert_eq!((tab.seen("gold"), tab.seen("energy")), (vec![0, 30], vec![75, 65]));
    assert_eq!(tab.outcomes(), ["applied"; 2]);
}

#[test]
fn check_waits_for_the_last_of_all_obstacles() {
    let (mut server, mut tab) = connected();
    tab.perform("arena");
    tab.exchange(&mut server);
    let check = tab.check("arena").unwrap();
    assert_eq!((check.code, check.ready_in_ms), (RefusalCode::CoolingDown, Some(30_000)));
    assert_eq!(tab.view().cooldowns, [("arena".into(), Some(30_000))]);

    tab.pass(30_000);
    assert_eq!(tab.check("arena"), None);
    tab.perform("arena");
    let check = tab.check("arena").unwrap();
    assert_eq!(check.ready_in_ms, Some(DAY_MS / 2 - 30_000), "tickets come back at midnight");
}

#[test]
fn a_price_that_rose_after_it_was_shown_is_refused() {
    let (mut server, mut tab) = connected();
    server.publish(&ECONOMY.replace("energy = 25", "energy = 30"));
    tab.perform("quest");
    tab.exchange(&mut server);
    assert_eq!(tab.outcomes(), ["price_changed"]);
    assert_eq!(
        tab.predicted().price(&Perform::new("quest", 2)),
        Some([("energy".into(), 60)].into())
    );
}

#[test]
fn listeners_hear_each_second_of_a_countdown_and_nothing_at_rest() {
    let (mut server, mut tab) = connected();
    let at_rest = tab.views.len();
    tab.pass(5_000);
    assert_eq!(tab.views.len(), at_rest);

    server.now_ms += 5_000;
    tab.perform("quest");
    tab.exchange(&mut server);
    let counting = tab.views.len();
    tab.pass(400);
    assert_eq!((tab.views.len(), tab.client.sleep_ms()), (counting, 600));
    tab.pass(600);
    assert_eq!(tab.views.len(), counting + 1);
}

#[test]
fn a_device_clock_that_is_wrong_or_moved_changes_no_countdown() {
    let mut server = Server::new();
    let mut tab = Tab::new(&Storage::default(), server.now_ms - DAY_MS, 1);
    tab.start(true);
    tab.exchange(&mut server);
    let id = tab.perform("quest");
    tab.exchange(&mut server);
    assert_eq!((id.get_version_num(), (id.as_u128() >> 80) as i64), (7, server.now_ms));

    tab.now.wall_ms += 3 * DAY_MS;
    tab.pass(1_000);
    server.now_ms += 1_000;
    assert_eq!(tab.stat("energy").next_in_ms, Some(299_000));
    tab.exchange(&mut server);
    assert_eq!(tab.seen("energy"), [75, 50]);
    assert_eq!(tab.reopen(true).stat("energy").next_in_ms, Some(299_000));
}

#[test]
fn after_sleep_the_countdown_catches_up_and_the_stream_is_reopened() {
    // On some devices the steady clock stops in sleep, and on others it runs on.
    for steady_ms in [0, 3_600_000] {
        let (mut server, mut tab) = connected();
        tab.perform("quest");
        tab.exchange(&mut server);
        let stream = tab.stream;
        server.now_ms += 3_600_000;
        tab.now.wall_ms += 3_600_000 - steady_ms;
        tab.pass(steady_ms);
        tab.exchange(&mut server);
        assert_eq!(tab.stat("energy").amount, 62);
        assert!(tab.stream > stream);
    }
}

#[test]
fn offline_a_returning_player_gets_the_last_view_moved_on_in_time() {
    let (mut server, mut tab) = connected();
    tab.perform("quest");
    tab.exchange(&mut server);
    tab.now.wall_ms += 600_000;
    let mut later = tab.reopen(true);
    assert_eq!(later.connected, None, "it first gives the server a chance");
    later.reply(later.requests[0].0, 0, "");
    assert_eq!(later.connected, Some(Ok(())));
    assert_eq!((later.stat("energy").amount, later.view().status), (52, Status::Offline));

    let mut slow = tab.reopen(true);
    slow.pass(2_000);
    assert_eq!(slow.connected, Some(Ok(())));
}

#[test]
fn a_first_visit_tries_three_times_and_then_fails() {
    let mut tab = Tab::new(&Storage::default(), 0, 1);
    tab.start(true);
    for _ in 0..3 {
        assert_eq!(tab.connected, None);
        for (ticket, _) in std::mem::take(&mut tab.requests) {
            tab.reply(ticket, 502, "<h1>Bad Gateway</h1>");
        }
        tab.pass(1_000);
    }
    assert_eq!(tab.connected, Some(Err("unavailable".into())));
}

#[test]
fn a_database_that_starts_over_is_followed_but_an_old_reply_is_not() {
    let (mut server, mut tab) = connected();
    let old = server.answer(&Route::Events);
    tab.perform("quest");
    tab.exchange(&mut server);
    tab.input(Input::Wake);
    let (ticket, route) = tab.request();
    assert_eq!(route, Route::Player { min_version: 2 });
    tab.reply(ticket, 200, &old);
    assert_eq!(tab.stat("energy").amount, 50);

    let mut restored = Server::new();
    restored.now_ms += 1;
    tab.input(Input::Wake);
    tab.exchange(&mut restored);
    assert_eq!((tab.stat("energy").amount, tab.view().version), (75, 1));
}

#[test]
fn offline_a_countdown_that_a_queued_command_starts_is_null_and_others_run() {
    let (mut server, mut tab) = connected();
    tab.perform("gift");
    for action in ["arena", "dungeon", "quest", "quest"] {
        tab.perform(action);
    }
    assert_eq!(tab.stat("energy").next_in_ms, Some(300_000), "online, the answer is about to come");
    let (ticket, _) = tab.request();
    tab.reply(ticket, 0, "");
    tab.pass(10_000);

    let (energy, view) = (tab.stat("energy"), tab.view());
    assert_eq!((energy.next_in_ms, energy.full_in_ms), (None, None));
    assert_eq!(view.holds[0].expires_in_ms, None);
    assert_eq!(tab.check("quest").unwrap().ready_in_ms, None);
    let midnight_ms = Some(DAY_MS / 2 - 10_000);
    assert_eq!(view.cooldowns, [("arena".into(), None), ("gift".into(), midnight_ms)]);
    assert_eq!(tab.stat("tickets").next_in_ms, midnight_ms);

    server.now_ms += 10_000;
    tab.exchange(&mut server);
    assert_eq!(tab.stat("energy").next_in_ms, Some(300_000));
}

#[test]
fn offline_a_tick_that_began_before_the_queued_command_keeps_running() {
    let (mut server, mut tab) = connected();
    tab.perform("quest");
    tab.exchange(&mut server);
    tab.perform("quest");
    let (ticket, _) = tab.request();
    tab.reply(ticket, 0, "");
    tab.pass(10_000);
    assert_eq!(tab.stat("energy").next_in_ms, Some(290_000));
}

#[test]
fn under_a_dev_clock_time_moves_only_when_the_servers_does() {
    let (mut server, mut tab) = connected();
    tab.perform("quest");
    tab.exchange(&mut server);
    let state_after = |server: &mut Server, ms| {
        server.now_ms += ms;
        serde_json::to_string(&server.view().under_dev_clock(true)).unwrap()
    };
    let early = state_after(&mut server, 999);
    tab.event("player", &early);
    tab.pass(60_000);
    assert_eq!((tab.stat("energy").next_in_ms, tab.client.sleep_ms()), (Some(299_001), 1_000));
    assert_eq!(tab.reopen(true).stat("energy").next_in_ms, Some(299_001));

    tab.input(Input::Wake);
    let (overtaken, _) = tab.request();
    tab.pass(10);
    tab.event("player", &state_after(&mut server, 1_000));
    tab.reply(overtaken, 200, &early);
    assert_eq!(tab.stat("energy").next_in_ms, Some(298_001));

    let mut tab = tab.reopen(true);
    let (ticket, _) = tab.request();
    tab.reply(ticket, 200, &state_after(&mut Server::new(), 5));
    let id = tab.perform("dig");
    assert_eq!((id.as_u128() >> 80) as i64, Server::new().now_ms + 5, "a new database goes back");
}

#[test]
fn nothing_is_left_of_an_erased_player_in_any_tab_or_in_storage() {
    let (mut server, mut first) = connected();
    first.perform("dungeon");
    first.exchange(&mut server);
    let mut second = first.reopen(false);
    first.input(Input::Wake);
    let (ticket, _) = first.request();
    first.reply(ticket, 410, r#"{"code":"player_erased","detail":""}"#);
    first.messages.drain(..).for_each(|message| second.input(Input::Message(message)));
    assert!(!first.storage.0.borrow().state.as_ref().unwrap().contains("amount"));
    for mut tab in [first.reopen(true), second, first] {
        tab.pass(3_600_000);
        let view = tab.view();
        assert_eq!((view.erased, view.status), (true, Status::Unauthenticated));
        assert_eq!((tab.stat("energy"), view.holds.len()), (StatView::default(), 0));
        tab.perform("dig");
        assert_eq!(
            (tab.outcomes().last().unwrap().as_str(), tab.view().pending),
            ("player_erased", 0)
        );
    }
}

#[test]
fn a_stat_that_is_renamed_never_shows_as_empty() {
    let (mut server, mut tab) = connected();
    tab.perform("gift");
    tab.exchange(&mut server);
    let renamed = ECONOMY.replace("gold", "coins");
    server.publish(&renamed.replace("[stats.coins]", "[stats.coins]\nwas = \"gold\""));
    tab.event("player", &server.answer(&Route::Events));
    tab.exchange(&mut server);
    assert_eq!((tab.seen("gold"), tab.seen("coins")), (vec![0, 5], vec![5]));
}
