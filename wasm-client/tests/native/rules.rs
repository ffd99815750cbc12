//! Rules that change, and rules that the client cannot read.

use serde_json::{Value, json};
use statledger_shared::Perform;
use statledger_wasm::{Input, Route};

use crate::{
    connected,
    server::{ECONOMY, Server},
    tab::{Storage, Tab},
};

fn quest_at(energy: i64) -> String {
    ECONOMY.replace("energy = 25", &format!("energy = {energy}"))
}

fn quest_price(tab: &Tab) -> i64 {
    tab.predicted().price(&Perform::new("quest", 1)).unwrap()["energy"]
}

/// Answers requests as a later release would, whose rules and state have another form.
pub fn exchange_with_later_release(tab: &mut Tab, server: &mut Server) {
    tab.finish_storing();
    while let Some((ticket, route)) = tab.requests.pop() {
        let mut body: Value = serde_json::from_str(&server.answer(&route)).unwrap();
        match route {
            Route::Economy => body = json!({ "level": 1_000, "version": body["version"] }),
            Route::Sync { .. } => body["player"]["state"] = json!("opaque"),
            _ => body["state"] = json!("opaque"),
        }
        tab.reply(ticket, 200, &body.to_string());
    }
}

#[test]
fn a_restored_database_is_followed_to_a_lower_or_equal_economy_version() {
    for publishes in [0, 1] {
        let (mut server, mut tab) = connected();
        server.publish(&quest_at(5));
        tab.event("player", &server.answer(&Route::Events));
        tab.exchange(&mut server);
        assert_eq!((quest_price(&tab), tab.view().economy), (5, 2));

        let mut restored = Server::new();
        restored.now_ms += 1;
        (0..publishes).for_each(|_| restored.publish(&quest_at(25)));
        let heard = tab.views.len();
        tab.event("player", &restored.answer(&Route::Events));
        tab.exchange(&mut restored);
        assert_eq!((quest_price(&tab), tab.view().economy), (25, 1 + publishes));
        assert!(tab.views.len() > heard);
    }
}

#[test]
fn a_refusal_that_contradicts_the_rules_has_them_read_again() {
    let (mut server, mut tab) = connected();
    server.publish(&quest_at(5));
    tab.event("economy", "{}");
    tab.exchange(&mut server);
    // The same version, published at the same instant, as happens under a dev clock.
    let mut other = Server::new();
    other.publish(&quest_at(30));
    tab.perform("quest");
    tab.exchange(&mut other);
    assert_eq!((tab.outcomes(), quest_price(&tab)), (vec!["price_changed".into()], 30));
}

#[test]
fn rules_that_match_the_player_are_not_read_again() {
    let (mut server, mut tab) = connected();
    tab.perform("quest");
    let (ticket, route) = tab.request();
    tab.reply(ticket, 200, &server.answer(&route));
    assert_eq!(tab.requests, []);
}

#[test]
fn without_prediction_the_player_is_read_when_a_countdown_ends_and_not_in_a_loop() {
    let mut server = Server::new();
    server.publish(&ECONOMY.replace(r#"every = "5m""#, r#"every = "5s""#));
    let mut tab = Tab::new(&Storage::default(), server.now_ms, 1);
    tab.start(true);
    exchange_with_later_release(&mut tab, &mut server);
    tab.perform("quest");
    exchange_with_later_release(&mut tab, &mut server);
    tab.pass(2_000);
    assert_eq!((tab.stat("energy").next_in_ms, tab.requests.len()), (Some(3_000), 0));

    tab.pass(3_000);
    server.now_ms += 5_000;
    assert_eq!(tab.stat("energy").next_in_ms, Some(0));
    exchange_with_later_release(&mut tab, &mut server);
    assert_eq!((tab.stat("energy").amount, tab.stat("energy").next_in_ms), (51, Some(5_000)));

    tab.pass(5_000);
    let (ticket, _) = tab.request();
    tab.reply(ticket, 0, "");
    assert_eq!((tab.stat("energy").next_in_ms, tab.requests.len()), (None, 0));
}

#[test]
fn without_prediction_a_second_tab_and_a_reload_show_the_servers_view() {
    let (mut server, mut first) = connected();
    first.event("economy", "{}");
    exchange_with_later_release(&mut first, &mut server);
    let mut second = first.reopen(false);
    first.messages.clear();
    first.perform("quest");
    exchange_with_later_release(&mut first, &mut server);
    first.messages.drain(..).for_each(|message| second.input(Input::Message(message)));
    for tab in [second, first.reopen(true)] {
        assert_eq!((tab.stat("energy").amount, tab.view().predicted), (50, false));
    }
}

#[test]
fn what_the_first_release_stored_still_gives_amounts_under_unreadable_rules() {
    let (server, tab) = connected();
    let player = json!(server.view().state).to_string();
    {
        let mut saved = tab.storage.0.borrow_mut();
        saved.state = Some(json!({ "offset_ms": 0, "player": player }).to_string());
        saved.economy = Some(r#"{"level":1000}"#.into());
    }
    assert_eq!(tab.reopen(true).stat("energy").amount, 75);
}
