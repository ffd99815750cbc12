//! Checks that the receipts explain every balance, every held amount and every pool, and that the
//! lists have just the open parcels.

use std::collections::{BTreeMap, VecDeque};

use statledger_shared::{
    Amounts, PlayerId,
    api::add_to_sum,
    decide::{PlayerStatus, StockHold},
};

use super::queries::{ReceiptAt, Snapshot};
use crate::{clock::instant_text, error::Result, records::player_row::PlayerRow};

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
    /// How many open parcels were found listed.
    parcels: i64,
    totals: Totals,
    report: &'a mut dyn FnMut(String),
}

impl<'a> Audit<'a> {
    /// `report` gets a line for each fault.
    pub fn new(snapshot: Snapshot, report: &'a mut dyn FnMut(String)) -> Self {
        let (receipts, taken, totals) = Default::default();
        Self {
            snapshot,
            receipts,
            last_receipt: Some(Default::default()),
            taken,
            parcels: 0,
            totals,
            report,
        }
    }

    pub async fn run(mut self, progress: impl Fn(&Totals)) -> Result<Totals> {
        if let Some((version, since_ms)) = self.snapshot.version_in_the_future().await? {
            (self.report)(format!("economy {version}: {}", in_the_future(since_ms)));
        }
        let mut after = String::new();
        loop {
            let players = self.snapshot.players_after(&after).await?;
            let Some(last) = players.last().map(|(player, _)| player.clone()) else { break };
            let mut stock_holds = BTreeMap::<_, Vec<_>>::new();
            for (player, hold) in self.snapshot.stock_holds(&after, &last).await? {
                stock_holds.entry(player).or_default().push(hold);
            }
            let accounts = self.snapshot.accounts(&after, &last).await?;
            for (player, row) in players {
                if let Ok(PlayerRow { status: PlayerStatus::Active(state), .. }) = &row
                    && state.account.as_ref().map(PlayerId::as_str)
                        != accounts.get(&player).map(String::as_str)
                {
                    self.blame(&player, vec!["the links list another account than theirs".into()]);
                }
                let stock_holds = stock_holds.remove(&player).unwrap_or_default();
                self.player(&player, row, stock_holds).await?;
                progress(&self.totals);
            }
            after = last;
        }
        self.strays().await?;
        self.pools().await?;
        self.parcels().await?;
        Ok(self.totals)
    }

    async fn player(
        &mut self,
        id: &str,
        row: Result<PlayerRow>,
        mut stock_holds: Vec<StockHold>,
    ) -> Result<()> {
        self.totals.players += 1;
        let mut sums = row.iter().find_map(|row| row.checkpoint.clone()).unwrap_or_default();
        while let Some(next) = self.next_receipt(|player| player == id).await? {
            let faults = next.receipt.map_or_else(|e| vec![e.to_string()], |r| sums.fold(&r));
            self.blame(id, faults);
        }
        let faults = match row {
            Err(error) => vec![error.to_string()],
            Ok(PlayerRow { status: PlayerStatus::Active(player), version, .. }) => {
                let mut faults = sums.compare(version, &player);
                if self.snapshot.is_in_the_future(player.latest_ms()) {
                    faults.push(in_the_future(player.latest_ms()));
                }
                for (pool, taken) in &player.taken {
                    add_to_sum(&mut self.taken, pool, *taken);
                }
                let sent: Vec<_> = player.parcels().map(|(hold, _)| hold.id).collect();
                let listed = self.snapshot.senders_of(sent.clone()).await?;
                self.parcels += listed.len() as i64;
                for parcel in sent
                    .iter()
                    .filter(|parcel| listed.get(parcel).is_none_or(|sender| sender != id))
                {
                    faults.push(format!(
                        "has the parcel {parcel} open, which is not listed as theirs"
                    ));
                }
                let mut open = StockHold::all_of(&player);
                open.sort();
                stock_holds.sort();
                if open != stock_holds {
                    faults.push("the pools list other holds than the player has".into());
                }
                faults
            }
            Ok(_) if self.snapshot.is_erasing(id) => Vec::new(),
            Ok(_) => vec!["is erased, but nothing is removing their receipts".into()],
        };
        self.blame(id, faults);
        Ok(())
    }

    /// Receipts that no history has led to.
    async fn strays(&mut self) -> Result<()> {
        for player in self.snapshot.strays().await? {
            self.blame(&player, vec!["has receipts, but does not exist".into()]);
        }
        let unlisted = self.snapshot.receipt_count().await? - self.totals.receipts as i64;
        if unlisted > 0 {
            (self.report)(format!("receipts that are in no player's history: {unlisted}"));
        }
        Ok(())
    }

    async fn parcels(&mut self) -> Result<()> {
        let unheld = self.snapshot.parcel_count().await? - self.parcels;
        if unheld > 0 {
            (self.report)(format!("parcels that are listed, and that no player holds: {unheld}"));
        }
        for (id,) in self.snapshot.overused_parcels().await? {
            (self.report)(format!("parcel {id}: was accepted more often than it may be"));
        }
        Ok(())
    }

    async fn pools(&mut self) -> Result<()> {
        for pool in self.snapshot.pools().await? {
            self.totals.pools += 1;
            let (name, remaining, supplied) = (&pool.name, pool.remaining, pool.supplied);
            let taken = add_to_sum(&mut self.taken, name, pool.erased);
            if remaining < 0 || remaining.saturating_add(taken) != supplied {
                (self.report)(format!(
                    "pool {name}: {remaining} remain and {taken} were taken, but {supplied} were supplied"
                ));
            }
        }
        Ok(())
    }

    async fn next_receipt(&mut self, wanted: impl Fn(&str) -> bool) -> Result<Option<ReceiptAt>> {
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

fn in_the_future(at_ms: i64) -> String {
    format!("is in the future, at {}: see `statledger repair-time --help`", instant_text(at_ms))
}
