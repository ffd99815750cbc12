//! Actions and commits that take arguments.

use statledger_shared::{Args, Argument, End, Perform, RefusalCode};
use statledger_wasm::{Input, Route};
use uuid::Uuid;

use crate::{connected_with_formulas, economies::FORMULAS, server::ECONOMY, tab::Tab};

fn args(name: &str, number: i64) -> Args {
    [(name.into(), Argument::Number(number))].into()
}

fn bet(stake: i64) -> Perform {
    Perform { args: args("stake", stake), ..Perform::new("bet", 1) }
}

fn commit(tab: &mut Tab, hold: Uuid, args: Args) {
    tab.submit(Input::EndHold { hold: hold.to_string(), end: End::Commit, args });
}

#[test]
fn arguments_are_predicted_shared_with_other_tabs_and_sent_after_a_reload() {
    let (mut server, mut tab) = connected_with_formulas();
    let hold = tab.perform("raid");
    tab.exchange(&mut server);
    server.now_ms += 5_000;
    tab.pass(5_000);
    let mut other = tab.reopen(false);
    tab.messages.clear();
    tab.submit(Input::Perform(bet(4)));
    commit(&mut tab, hold, args("score", 10));
    tab.finish_storing();
    tab.messages.drain(..).for_each(|message| other.input(Input::Message(message)));

    let mut reloaded = tab.reopen(true);
    for tab in [&tab, &other, &reloaded] {
        assert_eq!((tab.stat("energy").amount, tab.stat("gold").amount), (66, 38));
    }
    reloaded.exchange(&mut server);
    assert_eq!((reloaded.seen("gold"), reloaded.view().pending), (vec![38], 0));
    assert_eq!(server.receipts.last().unwrap().detail.args, args("score", 10));
}

#[test]
fn a_check_names_the_argument_or_the_condition() {
    let (_, mut tab) = connected_with_formulas();
    let extra = Perform { args: args("tip", 1), ..Perform::new("dig", 1) };
    for (request, name) in [(Perform::new("bet", 1), "stake"), (bet(11), "stake"), (extra, "tip")] {
        let check = tab.predicted().check(&request).unwrap();
        assert_eq!((check.code, check.argument), (RefusalCode::BadArgument, Some(name.into())));
        assert_eq!(tab.predicted().price(&request), None);
        tab.submit(Input::Perform(request));
    }
    assert_eq!((tab.outcomes(), tab.view().pending), (vec!["bad_argument".into(); 3], 0));
    let check = tab.predicted().check(&bet(0)).unwrap();
    assert_eq!((check.condition, check.ready_in_ms), (Some("real_stake".into()), None));
    assert_eq!(tab.predicted().price(&bet(7)), Some([("energy".into(), 7)].into()));
}

#[test]
fn a_cooldown_shows_although_the_lowest_argument_would_be_refused() {
    let (mut server, mut tab) = connected_with_formulas();
    tab.submit(Input::Perform(bet(3)));
    tab.exchange(&mut server);
    tab.pass(4_000);
    assert_eq!(tab.view().cooldowns, [("bet".into(), Some(6_000))]);
    tab.pass(6_000);
    assert_eq!(tab.view().cooldowns, []);
}

#[test]
fn a_hold_counts_down_to_its_commit_and_refuses_one_before() {
    let (mut server, mut tab) = connected_with_formulas();
    let hold = tab.perform("raid");
    tab.exchange(&mut server);
    tab.pass(4_999);
    assert_eq!(tab.view().holds[0].ready_in_ms, Some(1));
    commit(&mut tab, hold, args("score", 1));
    tab.pass(1_001);
    assert_eq!(tab.view().holds[0].ready_in_ms, Some(0));
    commit(&mut tab, hold, Args::new());
    assert_eq!(tab.outcomes(), ["applied", "not_ready", "bad_argument"]);
}

#[test]
fn the_commit_of_a_hold_from_an_earlier_version_pays_only_once_it_is_answered() {
    let (mut server, mut tab) = connected_with_formulas();
    let hold = tab.perform("raid");
    tab.exchange(&mut server);
    server.now_ms += 5_000;
    tab.pass(5_000);
    server.publish(&format!("{ECONOMY}{}", FORMULAS.replace("3 * $score", "100 * $score")));
    tab.event("economy", "{}");
    tab.exchange(&mut server);
    commit(&mut tab, hold, args("score", 2));
    assert_eq!((tab.view().holds.len(), tab.stat("gold").amount), (0, 0));
    tab.exchange(&mut server);
    assert_eq!(tab.seen("gold"), [0, 6]);
}

#[test]
fn a_stored_command_with_arguments_of_a_later_form_is_sent_as_it_is() {
    let (_, mut tab) = connected_with_formulas();
    let command = format!(r#"{{"id":"{:032x}","action":"dig","args":{{"at":[1,2]}}}}"#, 1);
    tab.input(Input::Loaded(vec![command.clone()]));
    assert_eq!(tab.request().1, Route::Sync { body: format!(r#"{{"commands":[{command}]}}"#) });
    assert_eq!(tab.stat("gold").amount, 0);
}
