//! Judges the ledger by the journal. It shares no code with the server, and knows the prices itself.

use std::collections::{BTreeMap, BTreeSet};

use super::clients::PLAYERS;
use super::deployment::Deployment;
use super::journal::{Answer, Command, Journal};
use crate::feed::read_to_the_end;
use crate::prelude::*;

const ENERGY_PER_SECOND: i64 = 8;
const RELICS: i64 = 25;
const SEATS: i64 = 3;

/// Each player's receipts, oldest first.
type Histories = BTreeMap<String, Vec<Value>>;
type Deltas = BTreeMap<String, i64>;

pub async fn check(deployment: &Deployment, journal: &Journal) {
    let admin = Client::new(deployment.balancer.servers()).with_bearer(ADMIN_KEY);
    let figure = async |path: &str, name: &str| admin.get(path).await.ok()[name].as_i64().unwrap();
    let mut histories = Histories::new();
    for name in PLAYERS {
        let player = Player::new(name, &admin);
        eventually("every hold has ended", async || player.state().await["holds"] == json!([]))
            .await;
        // This also checks that no id comes twice, and that the sums agree and are never negative.
        let history = player.history().await;
        let state = player.state().await;
        assert_eq!(state["version"], history.len());
        assert_eq!(state["stats"]["gold"]["amount"], *balances(&history, "gold").last().unwrap());
        regeneration_kept_its_pace(&history);
        mills_kept_their_rules(&history);
        the_bag_never_overflowed(&history);
        nothing_was_placed_too_early(&history);
        each_hold_ended_once(&history);
        assert!(applied(&history, "gift") <= 1, "{name} got the gift twice");
        histories.insert(name.to_owned(), history);
    }
    every_answer_is_in_the_history(journal, &histories);
    every_receipt_was_asked_for_and_has_its_price(journal, &histories);
    every_read_showed_a_committed_state(journal, &histories);
    every_transfer_arrived(&histories);
    let (rest, _) = read_to_the_end(&admin, journal.feed.1.as_deref(), "").await;
    let feed = [&journal.feed.0[..], &rest].concat();
    the_feed_had_each_receipt_once_and_in_order(&feed, &histories);
    journal.trades.check(&admin).await;
    for signup in &journal.signups {
        signup.check(&admin).await;
    }

    let all = |action| histories.values().map(|history| applied(history, action)).sum::<i64>();
    assert_eq!(figure("/v1/pools/relics", "remaining").await, RELICS - all("relic"));
    assert!(all("relic") <= RELICS);
    assert_eq!(figure("/v1/pools/seats", "remaining").await, SEATS);
    assert_eq!(figure("/v1/counters/quests", "value").await, all("quest"));
    assert_eq!(figure("/v1/counters/clicks", "value").await, journal.clicks);
    let views = figure("/v1/counters/views", "value").await;
    assert!(views <= journal.views, "{views} views were counted of {}", journal.views);
    statledger(&["audit", "--database", &deployment.database]).await.succeeded();

    let with = |status| journal.answers.iter().filter(|answer| answer.status == status).count();
    let (applied, refused, reused) = (with(200), with(409), with(422));
    let Journal { sent, reads, unavailable, lost, .. } = journal;
    println!(
        "{} ids got {} answers: {applied} applied, {refused} refused, {reused} id_reused.",
        sent.len(),
        journal.answers.len()
    );
    println!("{unavailable} attempts got a 503 and {lost} no answer. {} reads.", reads.len());
    println!(
        "The feed gave {} receipts, {} of them during the run.",
        feed.len(),
        journal.feed.0.len()
    );
    println!("{} accounts went to one of two guests.", journal.signups.len());
    println!("{views} of {} buffered counts were kept. Every check passed.", journal.views);
    assert!(applied > 0 && refused > 0 && !reads.is_empty(), "the clients did too little");
}

fn every_answer_is_in_the_history(journal: &Journal, histories: &Histories) {
    let receipts: BTreeMap<_, _> =
        histories.values().flatten().map(|receipt| (text(&receipt["id"]), receipt)).collect();
    for answer @ Answer { command, status, body } in &journal.answers {
        let stored = receipts.get(command.id());
        let stored =
            *stored.unwrap_or_else(|| panic!("an answer is not in the history: {answer:?}"));
        let (given, outcome) = match status {
            200 => (body, "applied"),
            409 => (&body["receipt"], "refused"),
            422 if !explains(command, stored) => continue,
            _ => panic!("an answer that nothing accounts for: {answer:?}"),
        };
        assert_eq!(given, stored, "an answer differs from the history");
        assert_eq!(stored["outcome"], outcome, "{answer:?}");
        assert!(explains(command, stored), "the answer to another command: {answer:?}");
    }
}

fn explains(command: &Command, receipt: &Value) -> bool {
    let kind = command.path.rsplit('/').next().unwrap().trim_end_matches('s');
    let is_action = kind == "action";
    receipt["player"] == command.player
        && receipt["kind"] == kind
        && (!is_action || receipt["action"] == command.body["action"])
}

fn every_receipt_was_asked_for_and_has_its_price(journal: &Journal, histories: &Histories) {
    for receipt in histories.values().flatten() {
        let sent = journal.sent.get(text(&receipt["id"])).into_iter().flatten();
        let command = sent.into_iter().find(|command| explains(command, receipt));
        let (kind, action) = (text(&receipt["kind"]), receipt["action"].as_str().unwrap_or(""));
        let price = match (kind, action, command) {
            ("create", ..) if receipt["seq"] == 1 => vec![("energy", 20), ("gold", 20)],
            ("timeout", ..) => vec![("energy", 2)],
            ("transfer", ..) if receipt["to"] == receipt["player"] => vec![("gold", 3)],
            (.., None) => panic!("a receipt that nobody asked for: {receipt}"),
            _ if receipt["outcome"] == "refused" => vec![],
            ("action", "quest", _) => vec![("energy", -3), ("gold", 2)],
            ("action", "buy", _) => vec![("gold", -5), ("gems", 1)],
            ("action", "gift", _) => vec![("gems", 10)],
            ("action", "relic", _) => vec![("gems", -12), ("relics", 1)],
            ("action", "mill", _) => {
                let mills = receipt["changes"].as_array().unwrap().last().unwrap();
                vec![("flour", -1 - number(&mills["balance"])), ("mills", 1)]
            }
            ("action", "dig", _) if receipt["won"][0] == "ore.tin" => vec![("ore.tin", 1)],
            ("action", "dig", _) => vec![("ore.copper", 1)],
            ("action", "melt", _) => vec![("ore.tin", -1), ("ore.copper", -1), ("gold", 1)],
            ("action", "raid", _) => vec![("energy", -2)],
            ("commit", ..) => vec![("energy", 2), ("gold", 7)],
            ("release", ..) => vec![("energy", 2)],
            ("transfer", ..) => vec![("gold", -3)],
            (.., Some(adjustment)) => vec![("gold", number(&adjustment.body["add"]["gold"]))],
        };
        let price: Deltas = price.into_iter().map(|(stat, delta)| (stat.into(), delta)).collect();
        assert_eq!(
            deltas(receipt, |cause| cause != "regen" && cause != "rate"),
            price,
            "a wrong charge: {receipt}"
        );
    }
}

fn every_read_showed_a_committed_state(journal: &Journal, histories: &Histories) {
    let gold: BTreeMap<_, _> = histories
        .iter()
        .map(|(name, history)| (name.as_str(), balances(history, "gold")))
        .collect();
    for (min_version, state) in &journal.reads {
        let version = number(&state["version"]);
        assert!(version >= *min_version, "older than version {min_version}: {state}");
        let expected = gold[text(&state["player"])].get(version as usize - 1).copied();
        assert_eq!(state["stats"]["gold"]["amount"].as_i64(), expected, "a wrong read: {state}");
    }
}

fn the_feed_had_each_receipt_once_and_in_order(feed: &[Value], histories: &Histories) {
    for (name, history) in histories {
        let own: Vec<_> = feed.iter().filter(|r| r["player"] == **name).cloned().collect();
        assert!(own == *history, "{name}'s feed differs");
    }
}

fn every_transfer_arrived(histories: &Histories) {
    let mut under_way = BTreeMap::<_, i64>::new();
    for receipt in histories.values().flatten().filter(|receipt| receipt["kind"] == "transfer") {
        let pair = (receipt["from"].to_string(), receipt["to"].to_string());
        *under_way.entry(pair).or_default() += deltas(receipt, |_| true).get("gold").unwrap_or(&0);
    }
    assert!(under_way.values().all(|sum| *sum == 0), "half a transfer: {under_way:?}");
}

fn each_hold_ended_once(history: &[Value]) {
    let mut open = BTreeSet::new();
    for receipt in history.iter().filter(|receipt| receipt["outcome"] == "applied") {
        match (text(&receipt["kind"]), receipt["hold"].as_str()) {
            ("action", Some(hold)) => assert!(open.insert(hold)),
            (_, Some(hold)) => assert!(open.remove(hold), "a hold ended twice: {receipt}"),
            (_, None) => {}
        }
    }
    assert!(open.is_empty(), "holds without an end: {open:?}");
}

fn regeneration_kept_its_pace(history: &[Value]) {
    let mut regenerated = 0;
    for receipt in history {
        regenerated += deltas(receipt, |cause| cause == "regen").values().sum::<i64>();
        let seconds = (number(&receipt["at_ms"]) - number(&history[0]["at_ms"])) / SECOND;
        assert!(regenerated <= seconds * ENERGY_PER_SECOND, "time was paid twice by {receipt}");
    }
}

/// Works out the flour in thousandths, from the instants at which mills were built.
fn mills_kept_their_rules(history: &[Value]) {
    let (mut mills, mut wind_ms, mut earned, mut recorded) = (0, 0, 0, 0);
    for pair in history.windows(2) {
        let (from_ms, to_ms) = (accrued_until_ms(&pair[0]), accrued_until_ms(&pair[1]));
        earned += (1 + mills) * (to_ms - from_ms + (wind_ms.min(to_ms) - from_ms).max(0));
        recorded += deltas(&pair[1], |cause| cause == "rate").values().sum::<i64>();
        assert_eq!(recorded, earned / SECOND, "a wrong rate in {}", pair[1]);
        if applied(&pair[1..], "mill") == 1 {
            assert!(to_ms >= wind_ms, "a mill was built in the wind: {}", pair[1]);
            (mills, wind_ms) = (mills + 1, to_ms + SECOND);
        }
    }
}

/// A grant may leave the player's time before its own.
fn accrued_until_ms(receipt: &Value) -> i64 {
    number(receipt.get("accrued_until_ms").unwrap_or(&receipt["at_ms"]))
}

fn the_bag_never_overflowed(history: &[Value]) {
    for (tin, copper) in balances(history, "ore.tin").iter().zip(balances(history, "ore.copper")) {
        assert!(tin + copper <= 5 && *tin <= 3 && copper <= 3, "{tin} tin and {copper} copper");
    }
}

fn nothing_was_placed_too_early(history: &[Value]) {
    for receipt in history.iter().filter(|receipt| receipt["arrived_at_ms"].is_i64()) {
        let early_ms = number(&receipt["arrived_at_ms"]) - number(&receipt["at_ms"]);
        let is_shared = receipt["action"] == "relic" || receipt["action"] == "raid";
        assert!(early_ms <= 2 * SECOND && receipt["actor"] == "player" && !is_shared, "{receipt}");
    }
}

fn applied(history: &[Value], action: &str) -> i64 {
    let is_it = |r: &&Value| r["kind"] == "action" && r["action"] == action;
    history.iter().filter(is_it).filter(|receipt| receipt["outcome"] == "applied").count() as i64
}

/// The amount after each receipt.
fn balances(history: &[Value], stat: &str) -> Vec<i64> {
    let add = |sum: &mut i64, receipt| {
        *sum += deltas(receipt, |_| true).get(stat).unwrap_or(&0);
        Some(*sum)
    };
    history.iter().scan(0, add).collect()
}

fn deltas(receipt: &Value, has_cause: impl Fn(&str) -> bool) -> Deltas {
    let mut deltas = Deltas::new();
    for change in receipt["changes"].as_array().unwrap() {
        if has_cause(text(&change["cause"])) {
            *deltas.entry(text(&change["stat"]).into()).or_default() += number(&change["delta"]);
        }
    }
    deltas
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap()
}
