//! `statledger prune`.

use anyhow::ensure;
use clap::Args;
use statledger_shared::parse_duration_ms;

use super::{DatabaseFlag, progress};
use crate::store::{self, IfMissing};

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
        let database = self.database.open(IfMissing::Fail).await?;
        let before_ms = database.pulse().await?.now_ms() - self.older_than;
        let bar = progress(database.snapshot().await?.player_count().await? as u64, "players");
        let (mut after, mut pruned, mut damaged) = (String::new(), 0, 0);
        loop {
            let players = database.players_to_prune(&after, before_ms).await?;
            let Some((last, _)) = players.last() else { break };
            after = last.to_string();
            for (player, has_old) in players {
                let mut more = has_old;
                while more {
                    let count = match database.prune(&player, before_ms).await {
                        Err(error @ store::Error::Damaged(_)) => {
                            bar.suspend(|| eprintln!("left as it is: {error}"));
                            damaged += 1;
                            0
                        }
                        count => count?,
                    };
                    pruned += count;
                    more = count == store::PRUNED_AT_ONCE;
                }
                bar.inc(1);
            }
        }
        bar.finish_and_clear();
        database.close().await;
        println!("Receipts pruned: {pruned}.");
        ensure!(damaged == 0, "some histories do not add up: run `statledger audit`");
        Ok(())
    }
}
