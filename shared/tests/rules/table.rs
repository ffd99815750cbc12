//! A ledger in memory, in which every request sees everything and always commits.

use std::{collections::BTreeMap, sync::Arc};

use statledger_shared::{
    Actor, Command, Economy, Op, Perform, Player, PlayerId, Receipt, Rules,
    decide::{Account, Answer, Facts, Known, Rejection, Request, Standing, Stock, decide},
    file,
};
use uuid::Uuid;

/// 2026-10-30T12:00:00Z, two days before New York's clocks go back.
pub const START_MS: i64 = 1_793_361_600_000;

#[derive(Clone)]
pub struct Table {
    pub now_ms: i64,
    pub economies: Vec<Arc<Economy>>,
    pub accounts: BTreeMap<PlayerId, Account>,
    pub pools: BTreeMap<String, i64>,
    /// In the order of their commits.
    pub receipts: Vec<Arc<Receipt>>,
    ids: u128,
}

pub fn player(number: usize) -> PlayerId {
    PlayerId::parse(&format!("p{number}")).unwrap()
}

pub fn perform(action: &str, quantity: i64) -> Op {
    Op::Perform(Perform { action: action.into(), quantity, max_cost: None })
}

impl Table {
    /// With two players.
    pub fn new(source: &str) -> Self {
        let accounts = (0..2).map(|number| (player(number), Account::default())).collect();
        let (economies, pools, receipts) = Default::default();
        let mut table = Self { now_ms: START_MS, economies, accounts, pools, receipts, ids: 0 };
        table.publish(source);
        (0..2).for_each(|number| drop(table.run(number, Vec::new())));
        table
    }

    pub fn publish(&mut self, source: &str) {
        let economy = file::parse(source).unwrap_or_else(|error| panic!("{source}\n{error:?}"));
        for (name, pool) in &economy.pools {
            self.pools.entry(name.clone()).or_insert(pool.initial);
        }
        let version = self.economies.len() as i64 + 1;
        self.economies.push(Arc::new(Economy { version, since_ms: self.now_ms, ..economy }));
    }

    pub fn rules(&self) -> Rules<'_> {
        Rules::new(&self.economies)
    }

    pub fn stored(&self, number: usize) -> &Player {
        self.accounts[&player(number)].standing.active(&player(number)).unwrap()
    }

    /// The player now.
    pub fn state(&self, number: usize) -> Player {
        self.rules().draft(self.stored(number).clone(), self.now_ms).into_player()
    }

    pub fn command(&mut self, op: Op) -> Command {
        self.ids += 1;
        Command::new(Uuid::from_u128(self.ids), op, Actor::Key("test".into()))
    }

    /// For the first player.
    pub fn send(&mut self, op: Op) -> Arc<Receipt> {
        let command = self.command(op);
        self.run(0, vec![command]).remove(0).unwrap().receipt
    }

    pub fn run(&mut self, number: usize, commands: Vec<Command>) -> Vec<Result<Answer, Rejection>> {
        let lapsed: Vec<_> = self.accounts.keys().cloned().collect();
        let stock = |remaining| Stock { remaining, lapsed: lapsed.iter().cloned().collect() };
        let facts = Facts {
            now_ms: self.now_ms,
            accounts: self.accounts.clone(),
            pools: self.pools.iter().map(|(name, left)| (name.clone(), stock(*left))).collect(),
            atomic: true,
        };
        let request = Request { create: true, ..Request::new(player(number), commands) };
        let mut turn = self.ids as i64;
        let roll = &mut |below| {
            turn += 7;
            turn % below
        };
        let mut decision = decide(facts, [&request], self.rules(), Uuid::nil(), roll);

        for (name, change) in decision.effects.pools {
            *self.pools.get_mut(&name).unwrap() += change.remaining;
        }
        for write in decision.effects.writes {
            let account = self.accounts.get_mut(&write.player).unwrap();
            account.standing = Standing::Active(write.state.unwrap());
            for stored in write.receipts {
                let detail = &stored.receipt.detail;
                account.reversed.extend(detail.reverses.filter(|_| detail.refusal.is_none()));
                self.receipts.push(stored.receipt.clone());
                account.receipts.insert(stored.receipt.id, Known::Stored(stored));
            }
        }
        decision.replies.remove(0).unwrap().answers
    }
}
