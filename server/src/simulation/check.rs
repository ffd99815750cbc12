//! Judges a run by its own arithmetic. It calls neither the rules nor the audit.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{
    Cause, Command, Kind, Op, Outcome, PlayerId, Receipt,
    decide::{Answer, CommandError, PlayerStatus, ReceiptLookup},
};
use uuid::Uuid;

use super::tables::{ENERGY_CAP, OFFLINE_S, SEATS, Tables, quest_price};

pub enum Told {
    /// An answer as it left a server.
    Server {
        player: PlayerId,
        command: Box<Command>,
        answer: Result<Answer, CommandError>,
        /// The current version when the command arrived.
        published: i64,
        /// The length of the history when it was answered.
        committed: usize,
    },
    /// A result that a client gave its game.
    Game { player: PlayerId, id: Uuid, answer: statledger_wasm::Answer },
    /// A server gave up on a command that nothing was wrong with.
    Failure(String),
}

pub fn answer(memory: &Tables, told: &Told) {
    let position = |player: &PlayerId, id| memory.positions.get(&(player.clone(), id)).copied();
    match told {
        Told::Server { player, command, answer: Ok(answer), published, committed } => {
            let position = position(player, command.id).filter(|position| position < committed);
            let stored =
                &memory.ledger.receipts[position.expect("an answer came before its commit")];
            assert_eq!(answer.receipt, *stored, "an answer is not the one that is stored");
            // Only a command that was made offline may be judged by the version of its day.
            assert!(
                answer.replayed
                    || stored.economy >= *published
                    || stored.arrival_ms() > stored.at_ms,
                "an old version judged {stored:?}"
            );
            assert_eq!(stored.kind, command.op.kind(), "a reused id got another command's answer");
            if let Op::Perform(perform) = &command.op {
                assert_eq!(stored.detail.action.as_ref(), Some(&perform.action));
            }
        }
        Told::Server { player, answer: Err(CommandError::IdReused(id)), .. } => {
            assert!(position(player, *id).is_some(), "an unused id was called reused");
        }
        Told::Server { player, answer: Err(CommandError::IdExpired(id)), .. } => {
            let known = memory.ledger.players[player].receipts.get(id);
            assert!(
                !matches!(known, Some(ReceiptLookup::Stored(_))),
                "an expired id ran afterwards"
            );
        }
        Told::Server { .. } => {}
        Told::Game { player, id, answer } => {
            use statledger_wasm::Answer::{Applied, Dropped, Refused};
            let stored = position(player, *id).map(|position| &*memory.ledger.receipts[position]);
            match answer {
                Applied { receipt } | Refused { receipt: Some(receipt), .. } => {
                    assert_eq!(Some(&serde_json::from_str::<Receipt>(receipt).unwrap()), stored);
                }
                Refused { receipt: None, .. } => {
                    assert_eq!(stored, None, "a local refusal was sent")
                }
                Dropped { code, .. } => assert_eq!(code, "id_expired"),
            }
        }
        Told::Failure(cause) => panic!("a server failed: {cause}"),
    }
}

#[derive(Default)]
struct Books<'a> {
    seq: i64,
    born_ms: i64,
    /// Up to when the receipts have recorded what time did.
    at_ms: i64,
    arrival_ms: i64,
    amounts: BTreeMap<&'a str, i64>,
    regenerated: i64,
    /// In thousandths: what the rate should have given, less what it did.
    flour_due: i64,
    wind_until_ms: i64,
    gift_days: BTreeSet<i64>,
    open_holds: BTreeMap<Uuid, i64>,
    seats: BTreeSet<Uuid>,
    reversed: BTreeSet<Uuid>,
    account: Option<&'a PlayerId>,
}

pub fn history(memory: &Tables) {
    assert_eq!(memory.positions.len(), memory.ledger.receipts.len(), "an id took effect twice");
    let mut players = BTreeMap::<_, Books>::new();
    let (mut quests, mut transferred) = (0, 0);
    for receipt in &memory.ledger.receipts {
        let books = players.entry(&receipt.player).or_default();
        books.enter(receipt);
        let applied_action = receipt.kind == Kind::Action && receipt.outcome == Outcome::Applied;
        quests += i64::from(applied_action && receipt.detail.action.as_deref() == Some("quest"));
        transferred += delta(receipt, Cause::Transfer);
    }
    let seated: i64 = players.values().map(|books| books.seats.len() as i64).sum();
    assert!(memory.ledger.pools["seats"] >= 0);
    let (seats, counted) = (memory.ledger.pools["seats"], memory.ledger.counter("quests", ""));
    assert_eq!((seats + seated, counted, transferred), (SEATS, quests, 0));
    for (id, books) in players {
        if let Some(account) = books.account {
            let status = &memory.ledger.players[account].status;
            assert!(matches!(status, PlayerStatus::Linked(to) if to == id), "{account} was taken");
        }
        if let PlayerStatus::Linked(_) = memory.ledger.players[id].status {
            assert_eq!(books.seq, 1, "a link replaced {id}, who had a history");
            continue;
        }
        let player = memory.ledger.players[id].status.active(id).unwrap();
        assert_eq!(player.version, books.seq);
        books.amounts.iter().for_each(|(stat, amount)| assert_eq!(player.balance(stat), *amount));
    }
}

fn delta(receipt: &Receipt, cause: Cause) -> i64 {
    receipt.changes.iter().filter(|change| change.cause == cause).map(|change| change.delta).sum()
}

impl<'a> Books<'a> {
    /// Checks the rate since the last receipt, and gives the number of mills in that time.
    fn enter_flour(&mut self, receipt: &Receipt, until_ms: i64) -> i64 {
        let mills = self.amounts.get("mills").copied().unwrap_or(0);
        if receipt.kind != Kind::Create {
            let windy_ms = (self.wind_until_ms.min(until_ms) - self.at_ms).max(0);
            self.flour_due += (1 + mills) * (until_ms - self.at_ms + windy_ms);
        }
        self.flour_due -= 1000 * delta(receipt, Cause::Rate);
        assert!((0..1000).contains(&self.flour_due), "a wrong rate in {receipt:?}");
        mills
    }

    fn enter(&mut self, receipt: &'a Receipt) {
        let detail = &receipt.detail;
        assert_eq!(receipt.seq, self.seq + 1, "{receipt:?} does not follow the one before");
        let until_ms = detail.accrued_until_ms.unwrap_or(receipt.at_ms);
        assert!(until_ms >= self.at_ms, "time moved backwards for {receipt:?}");
        assert!(receipt.arrival_ms() >= self.arrival_ms, "{receipt:?} arrived too early");
        assert_eq!(receipt.kind == Kind::Create, receipt.seq == 1);
        let is_own = receipt.actor == "player" && detail.action.as_deref() != Some("sit");
        let allowed_ms = if is_own { 1000 * OFFLINE_S } else { 0 };
        assert!(
            receipt.kind == Kind::Timeout || receipt.arrival_ms() - receipt.at_ms <= allowed_ms,
            "{receipt:?} was placed too early"
        );
        let mills = self.enter_flour(receipt, until_ms);
        (self.seq, self.at_ms, self.arrival_ms) = (receipt.seq, until_ms, receipt.arrival_ms());
        if receipt.kind == Kind::Create {
            self.born_ms = receipt.at_ms;
        }
        for change in &receipt.changes {
            let amount = self.amounts.entry(&change.stat).or_default();
            *amount += change.delta;
            assert!(*amount == change.balance && *amount >= 0, "{receipt:?} does not add up");
            assert!(change.cause != Cause::Regen || *amount <= ENERGY_CAP);
            let by_time = matches!(change.cause, Cause::Regen | Cause::Rate | Cause::Auto);
            assert!(by_time || receipt.outcome == Outcome::Applied);
        }
        // Under the fastest version it is 3 a second, however often the clock steps.
        self.regenerated += delta(receipt, Cause::Regen);
        assert!(
            self.regenerated <= 3 * (self.at_ms - self.born_ms) / 1000,
            "time was counted twice"
        );

        match (receipt.outcome, receipt.kind, detail.action.as_deref()) {
            (Outcome::Refused, ..) => {}
            (_, Kind::Action, Some("quest")) => {
                assert_eq!(-delta(receipt, Cause::Cost), quest_price(receipt.economy));
            }
            (_, Kind::Action, Some("gift")) => {
                assert!(self.gift_days.insert(receipt.at_ms / 86_400_000), "two gifts in a day");
            }
            (_, Kind::Action, Some("mill")) => {
                assert!(receipt.at_ms >= self.wind_until_ms, "a mill was built in the wind");
                assert_eq!(-delta(receipt, Cause::Cost), 2 + mills);
            }
            (_, Kind::Action, Some("dig")) => {
                let gems = ["gem.red", "gem.blue"].map(|gem| self.amounts.get(gem).unwrap_or(&0));
                assert!(gems[0] + gems[1] <= 9, "a full bag took a gem");
            }
            (_, Kind::Action, Some(action @ ("sit" | "nap" | "give" | "sell"))) => {
                self.seats.extend((action == "sit").then_some(receipt.id));
                self.open_holds.insert(detail.hold.unwrap(), receipt.at_ms + 2000);
            }
            (_, Kind::Commit | Kind::Release | Kind::Forfeit | Kind::Timeout | Kind::Accept, _)
                if detail.hold.is_some() =>
            {
                let deadline_ms =
                    self.open_holds.remove(&detail.hold.unwrap()).expect("a hold ended twice");
                self.seats.remove(&detail.hold.unwrap());
                assert!(receipt.at_ms <= deadline_ms);
                assert_eq!(receipt.kind == Kind::Timeout, receipt.at_ms == deadline_ms);
            }
            (_, Kind::Link, _) => {
                let account = detail.account.as_ref().unwrap();
                assert_eq!(*self.account.get_or_insert(account), account, "a second account");
            }
            (_, Kind::Reversal, _) if detail.order.is_none() => {
                assert!(self.reversed.insert(detail.reverses.unwrap()), "reversed twice")
            }
            _ => {}
        }
        self.wind_until_ms = *detail.timer_until_ms.get("wind").unwrap_or(&self.wind_until_ms);
    }
}
