//! Checks that the receipts explain every balance, every held amount and every pool.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use statledger_shared::{
    Amounts, Cause, Player, Receipt,
    decide::{Standing, StockHold},
};
use utoipa::ToSchema;

use crate::store::{self, PlayerRow, ReceiptAt, Snapshot};

/// The sums of a player's receipts up to `seq`. Pruning stores one in their place.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Checkpoint {
    pub seq: i64,
    pub at_ms: i64,
    /// The spendable amount of each stat.
    #[schema(value_type = BTreeMap<String, i64>)]
    pub amounts: Amounts,
    #[schema(value_type = BTreeMap<String, i64>)]
    pub held: Amounts,
    /// Stock, by pool.
    #[schema(value_type = BTreeMap<String, i64>)]
    pub taken: Amounts,
}

fn add(sums: &mut Amounts, name: &str, delta: i64) -> i64 {
    let sum = sums.entry(name.into()).or_default();
    *sum = sum.saturating_add(delta);
    *sum
}

impl Checkpoint {
    /// Adds the next receipt, and says what is wrong with it.
    pub fn fold(&mut self, receipt: &Receipt) -> Vec<String> {
        let (seq, mut faults) = (receipt.seq, Vec::new());
        faults.extend(missing(self.seq + 1, seq - 1));
        (self.seq, self.at_ms) = (seq, receipt.at_ms);
        for change in &receipt.changes {
            let (stat, balance) = (&change.stat, change.balance);
            let sum = add(&mut self.amounts, stat, change.delta);
            if sum != balance {
                faults.push(format!(
                    "receipt {seq} has {stat} at {balance}, but the deltas add up to {sum}"
                ));
                // From here on the receipt's figure counts, so that one fault is named once.
                self.amounts.insert(stat.clone(), balance);
            }
            if balance < 0 {
                faults.push(format!("receipt {seq} leaves {stat} negative, at {balance}"));
            }
            if matches!(change.cause, Cause::Hold | Cause::Release) {
                add(&mut self.held, stat, -change.delta);
            }
        }
        for (stat, spent) in &receipt.detail.spent {
            add(&mut self.held, stat, -spent);
        }
        for (pool, delta) in &receipt.detail.pools {
            add(&mut self.taken, pool, -delta);
        }
        faults
    }

    /// What is wrong with the state that should follow from these sums.
    fn compare(&self, version: i64, player: &Player) -> Vec<String> {
        let mut faults = Vec::from_iter(missing(self.seq + 1, version));
        if self.seq > version || player.version != version {
            faults.push(format!("is at version {version}, but the last receipt is {}", self.seq));
        }
        let amounts = player.stats.iter().map(|(stat, balance)| (stat.clone(), balance.amount));
        let held = player.stats.keys().map(|stat| (stat.clone(), player.held(stat)));
        for (what, stored, sums) in [
            ("", amounts.collect(), &self.amounts),
            ("held ", held.collect(), &self.held),
            ("stock from ", player.taken.clone(), &self.taken),
        ] {
            let unstored = sums.keys().filter(|name| !stored.contains_key(*name));
            for name in stored.keys().chain(unstored) {
                let [stored, sum] = [&stored, sums].map(|of| of.get(name).copied().unwrap_or(0));
                if stored != sum {
                    faults.push(format!(
                        "{what}{name} is {stored}, but the receipts add up to {sum}"
                    ));
                }
                if stored < 0 {
                    faults.push(format!("{what}{name} is negative, at {stored}"));
                }
            }
        }
        faults
    }
}

fn missing(first: i64, last: i64) -> Option<String> {
    match last - first {
        ..0 => None,
        0 => Some(format!("receipt {first} is missing")),
        _ => Some(format!("receipts {first} to {last} are missing")),
    }
}

#[derive(Default)]
pub struct Totals {
    pub players: u64,
    pub receipts: u64,
    pub pools: u64,
}

/// Walks players and receipts side by side, a page of each at a time.
pub struct Audit<'a> {
    snapshot: Snapshot,
    receipts: VecDeque<ReceiptAt>,
    last_receipt: Option<(String, i64)>,
    taken: Amounts,
    totals: Totals,
    report: &'a mut dyn FnMut(String),
}

impl<'a> Audit<'a> {
    /// `report` gets a line for each fault.
    pub fn new(snapshot: Snapshot, report: &'a mut dyn FnMut(String)) -> Self {
        let (receipts, taken, totals) = Default::default();
        Self { snapshot, receipts, last_receipt: Some(Default::default()), taken, totals, report }
    }

    pub async fn run(mut self, progress: impl Fn(&Totals)) -> store::Result<Totals> {
        let mut after = String::new();
        loop {
            let players = self.snapshot.players_after(&after).await?;
            let Some(last) = players.last().map(|(player, _)| player.clone()) else { break };
            let mut stock_holds = BTreeMap::<_, Vec<_>>::new();
            for (player, hold) in self.snapshot.stock_holds(&after, &last).await? {
                stock_holds.entry(player).or_default().push(hold);
            }
            for (player, row) in players {
                self.strays(Some(&player)).await?;
                let stock_holds = stock_holds.remove(&player).unwrap_or_default();
                self.player(&player, row, stock_holds).await?;
                progress(&self.totals);
            }
            after = last;
        }
        self.strays(None).await?;
        self.pools().await?;
        Ok(self.totals)
    }

    async fn player(
        &mut self,
        id: &str,
        row: store::Result<PlayerRow>,
        mut stock_holds: Vec<StockHold>,
    ) -> store::Result<()> {
        self.totals.players += 1;
        let mut sums = row.iter().find_map(|row| row.checkpoint.clone()).unwrap_or_default();
        while let Some(next) = self.next_receipt(|player| player == id).await? {
            let faults = next.receipt.map_or_else(|e| vec![e.to_string()], |r| sums.fold(&r));
            self.blame(id, faults);
        }
        let faults = match row {
            Err(error) => vec![error.to_string()],
            Ok(PlayerRow { standing: Standing::Active(player), version, .. }) => {
                let mut faults = sums.compare(version, &player);
                for (pool, taken) in &player.taken {
                    add(&mut self.taken, pool, *taken);
                }
                let mut open = StockHold::all_of(&player);
                open.sort();
                stock_holds.sort();
                if open != stock_holds {
                    faults.push("the pools list other holds than the player has".into());
                }
                faults
            }
            Ok(_) if sums.seq > 0 => vec!["is erased, but still has receipts".into()],
            Ok(_) => Vec::new(),
        };
        self.blame(id, faults);
        Ok(())
    }

    /// Receipts that come before this player, or after the last, belong to nobody.
    async fn strays(&mut self, before: Option<&str>) -> store::Result<()> {
        let mut named = None;
        while let Some(stray) = self.next_receipt(|p| before.is_none_or(|next| p < next)).await? {
            if named.as_ref() != Some(&stray.player) {
                self.blame(&stray.player, vec!["has receipts, but does not exist".into()]);
                named = Some(stray.player);
            }
        }
        Ok(())
    }

    async fn pools(&mut self) -> store::Result<()> {
        for pool in self.snapshot.pools().await? {
            self.totals.pools += 1;
            let (name, remaining, supplied) = (&pool.name, pool.remaining, pool.supplied);
            let taken = add(&mut self.taken, name, pool.erased);
            if remaining < 0 || remaining.saturating_add(taken) != supplied {
                (self.report)(format!(
                    "pool {name}: {remaining} remain and {taken} were taken, but {supplied} were supplied"
                ));
            }
        }
        Ok(())
    }

    async fn next_receipt(
        &mut self,
        wanted: impl Fn(&str) -> bool,
    ) -> store::Result<Option<ReceiptAt>> {
        if let Some((player, seq)) = self.last_receipt.as_ref().filter(|_| self.receipts.is_empty())
        {
            self.receipts = self.snapshot.receipts_after(player, *seq).await?.into();
            self.last_receipt = self.receipts.back().map(|last| (last.player.clone(), last.seq));
        }
        let next = self.receipts.pop_front_if(|next| wanted(&next.player));
        self.totals.receipts += u64::from(next.is_some());
        Ok(next)
    }

    fn blame(&mut self, player: &str, faults: Vec<String>) {
        faults.into_iter().for_each(|fault| (self.report)(format!("player {player}: {fault}")));
    }
}
