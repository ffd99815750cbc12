//! `statledger audit`.

use anyhow::ensure;
use clap::Args;

use super::common::{DatabaseFlag, progress};
use crate::{
    audit::{
        check::{Audit, Totals},
        queries::Snapshot,
    },
    database::Access,
};

/// Check that the receipts explain every balance, hold, parcel and pool, and that none is negative
#[derive(Args)]
#[command(after_help = "It is safe beside a running server. On a mismatch it names the player or \
pool and exits with 1.

Example:
  statledger audit --database sqlite://statledger.db")]
pub struct AuditCommand {
    #[command(flatten)]
    database: DatabaseFlag,
}

impl AuditCommand {
    pub async fn run(self) -> anyhow::Result<()> {
        let mut snapshot = Snapshot::begin(&self.database.open(Access::Read).await?).await?;
        let bar = progress(snapshot.player_count().await? as u64, "players");
        let mut faults = 0;
        let mut report = |fault| {
            faults += 1;
            bar.suspend(|| println!("{fault}"));
        };
        let audit = Audit::new(snapshot, &mut report);
        let Totals { players, receipts, pools } =
            audit.run(|done| bar.set_position(done.players)).await?;
        bar.finish_and_clear();
        let checked = format!("players: {players}, receipts: {receipts}, pools: {pools}");
        ensure!(faults == 0, "the audit failed (mismatches: {faults}, {checked})");
        println!("The audit passed ({checked}).");
        Ok(())
    }
}
