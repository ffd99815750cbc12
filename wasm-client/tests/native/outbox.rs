//! How commands reach the server.

use statledger_shared::{Args, End, Perform};
use statledger_wasm::{Input, Route, Status};

use crate::{
    connected,
    tab::{Storage, Tab},
};

fn size(route: &Route) -> usize {
    let Route::Sync { body } = route else { panic!("{route:?} is not a sync") };
    body.matches(r#""id""#).count()
}

/// How long it takes until the next request.
fn wait(tab: &mut Tab) -> i64 {
    let from_ms = tab.now.steady_ms;
    while tab.requests.is_empty() {
        assert!(tab.now.steady_ms - from_ms < 60_000, "no request came");
        tab.pass(tab.client.sleep_ms().max(1));
    }
    tab.now.steady_ms - from_ms
}

#[test]
fn a_command_is_sent_only_after_it_is_stored() {
    let (_, mut tab) = connected();
    tab.submit(Input::Perform(Perform::new("quest", 1)));
    assert_eq!((tab.stat("energy").amount, tab.requests.len()), (50, 0));
    tab.finish_storing();
    assert_eq!(size(&tab.request().1), 1);
}

#[test]
fn after_a_lost_reply_and_a_reload_the_same_command_goes_out_and_counts_once() {
    let (mut server, mut tab) = connected();
    tab.perform("quest");
    let (_, sent) = tab.request();
    server.answer(&sent);

    let mut reloaded = tab.reopen(true);
    assert!(reloaded.requests.iter().any(|(_, route)| *route == sent));
    reloaded.exchange(&mut server);
    assert_eq!((reloaded.seen("energy"), reloaded.outcomes()), (vec![50], vec!["applied".into()]));
    assert!(reloaded.storage.0.borrow().commands.is_empty());
}

#[test]
fn the_stored_form_of_a_command_is_the_one_that_the_api_takes() {
    let (_, mut tab) = connected();
    let id = tab.perform("dungeon");
    let end =
        tab.submit(Input::EndHold { hold: id.to_string(), end: End::Commit, args: Args::new() });
    let expected = [
        format!(r#"{{"id":"{id}","action":"dungeon","quantity":1,"max_cost":{{"energy":10}}}}"#),
        format!(r#"{{"id":"{end}","hold":"{id}","end":"commit"}}"#),
    ];
    assert_eq!(tab.storage.0.borrow().commands, expected);
}

#[test]
fn damaged_storage_costs_only_what_is_damaged() {
    let (mut server, mut tab) = connected();
    tab.perform("quest");
    {
        let mut saved = tab.storage.0.borrow_mut();
        saved.commands.insert(0, "{".into());
        (saved.state, saved.economy) = (Some("[]".into()), Some("{}".into()));
    }
    let mut reloaded = tab.reopen(true);
    reloaded.exchange(&mut server);
    assert_eq!((reloaded.stat("energy").amount, reloaded.outcomes()), (50, vec!["applied".into()]));
}

#[test]
fn a_backlog_goes_out_in_batches_and_has_a_limit() {
    let (mut server, mut tab) = connected();
    let commands = (0..1_000)
        .map(|n| format!(r#"{{"id":"00000000000040008000{n:012x}","action":"dig","quantity":1}}"#));
    tab.input(Input::Loaded(commands.collect()));
    tab.perform("dig");
    assert_eq!((tab.outcomes(), size(&tab.requests[0].1)), (vec!["queue_full".into()], 100));
    tab.exchange(&mut server);
    assert_eq!((tab.view().pending, tab.stat("gold").amount), (0, 1_000));
}

#[test]
fn retries_back_off_with_jitter_up_to_a_ceiling() {
    let (_, mut tab) = connected();
    tab.perform("dig");
    let mut waits = Vec::new();
    for ceiling_ms in [500, 1_000, 2_000, 4_000, 8_000, 15_000, 15_000, 15_000] {
        let (ticket, _) = tab.request();
        tab.reply(ticket, 0, "");
        waits.push(wait(&mut tab));
        assert!((ceiling_ms / 2..ceiling_ms).contains(waits.last().unwrap()), "{waits:?}");
    }
    assert_ne!(waits[6], waits[7]);
}

#[test]
fn coming_back_online_ends_the_backoff_but_not_retry_after() {
    let (mut server, mut tab) = connected();
    tab.perform("dig");
    let (ticket, _) = tab.request();
    tab.input(Input::Reply { ticket, status: 429, retry_after_ms: 30_000, body: String::new() });
    tab.input(Input::Wake);
    tab.exchange(&mut server);
    assert!(wait(&mut tab) >= 30_000);

    let (ticket, _) = tab.request();
    tab.reply(ticket, 0, "");
    tab.input(Input::Wake);
    tab.exchange(&mut server);
    assert_eq!(tab.outcomes(), ["applied"]);
}

#[test]
fn reads_that_work_do_not_cut_the_backoff_of_commands_that_fail() {
    let (mut server, mut tab) = connected();
    tab.perform("dig");
    let (ticket, _) = tab.request();
    tab.reply(ticket, 500, "");
    let stream = tab.stream.take().unwrap();
    tab.reply(stream, 502, "");
    tab.exchange(&mut server);
    assert_eq!((tab.view().pending, tab.stream), (1, None));
}

#[test]
fn a_reply_that_settles_nothing_keeps_the_command() {
    let unknown = r#"{"results":[{"status":503,"body":{"code":"unavailable"}}],"player":null}"#;
    let stateless = r#"{"results":[{"status":200,"body":{}}],"player":null}"#;
    for (status, body, shown) in [
        (401, r#"{"code":"unauthenticated","detail":""}"#, Status::Unauthenticated),
        (429, r#"{"code":"rate_limited","detail":""}"#, Status::Online),
        (503, r#"{"code":"unavailable"}"#, Status::Offline),
        (200, unknown, Status::Offline),
        (200, stateless, Status::Offline),
        (200, "<h1>Log in to the hotel's Wi-Fi</h1>", Status::Offline),
        (400, "<h1>Bad Request</h1>", Status::Offline),
    ] {
        let (mut server, mut tab) = connected();
        tab.perform("quest");
        let (ticket, _) = tab.request();
        tab.reply(ticket, status, body);
        assert_eq!((tab.view().pending, tab.view().status), (1, shown), "{status} {body}");
        wait(&mut tab);
        tab.exchange(&mut server);
        assert_eq!((tab.outcomes(), tab.view().status), (vec!["applied".into()], Status::Online));
    }
}

#[test]
fn whatever_a_proxy_answers_the_player_is_offline_and_keeps_their_commands() {
    let pages = ["<h1>No</h1>", r#"{"code":"forbidden"}"#, r#"{"code":"waf","detail":"blocked"}"#];
    for status in [400, 401, 403, 404, 410, 413, 422, 429] {
        for page in pages {
            let (mut server, mut tab) = connected();
            tab.perform("dig");
            tab.perform("dig");
            tab.input(Input::Wake);
            for _ in 0..6 {
                wait(&mut tab);
                let (ticket, _) = tab.requests.remove(0);
                tab.reply(ticket, status, page);
            }
            let mut shown: Vec<_> = tab.views.iter().map(|view| view.status).collect();
            shown.dedup();
            assert_eq!(shown, [Status::Online, Status::Offline], "{status} {page}");
            tab.input(Input::Wake);
            tab.exchange(&mut server);
            tab.input(Input::Wake);
            tab.exchange(&mut server);
            assert_eq!(tab.outcomes(), ["applied"; 2], "{status} {page}");
        }
    }
}

#[test]
fn an_expired_command_is_dropped_and_the_next_one_runs() {
    let (mut server, mut tab) = connected();
    tab.perform("quest");
    tab.pass(1_000);
    server.now_ms += 1_000;
    let now_ms = server.now_ms;
    server.players.values_mut().for_each(|record| record.horizon_ms = now_ms);
    tab.perform("dig");
    tab.exchange(&mut server);
    assert_eq!(tab.outcomes(), ["id_expired", "applied"]);
    assert_eq!(tab.stat("energy").amount, 75);
}

#[test]
fn a_command_that_gets_whole_batches_rejected_is_found_and_dropped() {
    let (mut server, mut tab) = connected();
    for action in ["dig", "dig", "quest", "dig", "dig"] {
        tab.perform(action);
    }
    while let Some((ticket, route)) = tab.requests.pop() {
        if matches!(&route, Route::Sync { body } if body.contains("quest")) {
            tab.reply(ticket, 400, r#"{"code":"bad_request","detail":""}"#);
        } else {
            tab.reply(ticket, 200, &server.answer(&route));
        }
    }
    assert_eq!(tab.outcomes(), ["applied", "applied", "bad_request", "applied", "applied"]);
}

#[test]
fn a_second_tab_sends_and_listens_through_the_first() {
    let (mut server, mut first) = connected();
    let mut second = first.reopen(false);
    second.exchange(&mut server);
    second.perform("quest");
    assert_eq!((second.requests.len(), second.stream), (0, None));

    second.messages.drain(..).for_each(|message| first.input(Input::Message(message)));
    assert_eq!(first.stat("energy").amount, 50);
    first.exchange(&mut server);
    first.messages.drain(..).for_each(|message| second.input(Input::Message(message)));
    assert_eq!((second.outcomes(), second.seen("energy")), (vec!["applied".into()], vec![75, 50]));
    assert_eq!(second.view(), first.view());
}

#[test]
fn a_new_leader_hears_of_commands_behind_one_that_is_being_stored() {
    let (mut server, mut first) = connected();
    first.input(Input::Lead(false));
    first.submit(Input::Perform(Perform::new("quest", 1)));
    first.input(Input::Loaded(vec![format!(
        r#"{{"id":"00000000000040008000{:012x}","action":"dig","quantity":1}}"#,
        7
    )]));

    let mut second = Tab::new(&Storage::default(), server.now_ms, 2);
    second.start(true);
    second.messages.drain(..).for_each(|message| first.input(Input::Message(message)));
    first.messages.drain(..).for_each(|message| second.input(Input::Message(message)));
    second.exchange(&mut server);
    assert_eq!(second.stat("gold").amount, 1);
}
