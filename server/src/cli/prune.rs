//! `statledger prune`.

use anyhow::ensure;
use clap::Args;
use statledger_shared::parse_duration_ms;

use super::common::{DatabaseFlag, progress};
use crate::{audit::queries::Snapshot, database::Access, pruning::pruner::Pruner};

/// Fold old receipts into checkpoints and remove them
#[derive(Args)]
#[command(after_help = "A pruned id is answered 410 and never runs again. It is safe beside a \
running server, and safe to kill.

Example:
  statledger prune --older-than 90d")]
pub struct Prune {
    /// The age, in game time, of the receipts to remove
    #[arg(long, value_name = "DURATION", value_parser = parse_duration_ms)]
    older_than: i64,
    #[command(flatten)]
    database: DatabaseFlag,
}

impl Prune {
    pub async fn run(self) -> anyhow::Result<()> {
        let database = self.database.open(Access::Write).await?;
        let mut pruner = Pruner::new(database.clone(), self.older_than).await?;
        let bar =
            progress(Snapshot::begin(&database).await?.player_count().await? as u64, "players");
        let (mut pruned, mut damaged) = (0, 0);
        while let Some(step) = pruner.prune_receipts().await? {
            for error in &step.damaged {
                bar.suspend(|| eprintln!("left as it is: {error}"));
            }
            (pruned, damaged) = (pruned + step.receipts, damaged + step.damaged.len());
            bar.inc(step.players as u64);
        }
        bar.finish_and_clear();
        let count_ids = pruner.prune_count_ids().await?;
        database.close().await;
        println!("Receipts pruned: {pruned}. Ids of counts forgotten: {count_ids}.");
        ensure!(damaged == 0, "some histories do not add up: run `statledger audit`");
        Ok(())
    }
}
