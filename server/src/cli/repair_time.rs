//! `statledger repair-time`.

use anyhow::ensure;
use clap::Args;

use super::common::{ACTOR, DatabaseFlag, confirm};
use crate::{audit::time_repair::TimeRepair, clock::instant_text};

/// Bring back the times that a jump of the database's clock left in the future
#[derive(Args)]
#[command(after_help = "Put the clock right first. It changes no amount and no receipt, and is \
safe beside a running server and safe to run again. On a terminal it asks first.

Example:
  statledger repair-time --dry-run")]
pub struct RepairTime {
    /// Only count what lies in the future
    #[arg(long)]
    dry_run: bool,
    /// Repair without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    database: DatabaseFlag,
    /// The servers' Redis, so that open games show the repair at once
    #[arg(long, value_name = "URL")]
    redis: Option<String>,
}

impl RepairTime {
    pub async fn run(self) -> anyhow::Result<()> {
        let (database, ledger) =
            self.database.open_ledger(!self.dry_run, self.redis.as_deref()).await?;
        let now = database.now().await?;
        let repair = TimeRepair::new(&database, &ledger.writes);

        println!("By the database's clock it is {}.", instant_text(now.game_ms()));
        let (version, players) = repair.count().await?;
        println!("Players in the future: {players}.");
        if let Some(version) = version {
            println!("Version {version} of the economy was published in the future.");
        }
        if self.dry_run {
            println!("This was a dry run. Nothing was changed.");
            return Ok(());
        }
        // With a clock that is behind, every player would gain the difference once it is right.
        ensure!(self.yes || confirm("Is that the right time?")?, "nothing was changed");
        if let Some(version) = ledger.publisher.republish_at_present(ACTOR).await? {
            println!("Published its text again, as version {version}.");
        }
        println!(
            "Players brought back: {}.",
            repair.run(ledger.economies.known().current()).await?
        );
        ledger.close().await;
        Ok(())
    }
}
