//! A scan's way through the players, in the order of their ids.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::queries;
use crate::{database::Database, error::Result};

/// The players that one page reads.
pub(super) const PAGE_PLAYERS: i64 = 250;
/// The players that one page counts. A single count of them all could outlast a query's deadline.
const COUNTED_PLAYERS: i64 = 5000;

#[derive(Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    /// How many players the scan has come to.
    pub done: i64,
    /// How many there are. It grows in the first steps, which count them.
    pub players: i64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Walk {
    stage: Stage,
    /// The last player who was counted, and in the next stage the last who was come to.
    after: String,
    progress: Progress,
}

#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
enum Stage {
    #[default]
    Counting,
    Reading,
    Done,
}

impl Walk {
    pub fn is_done(&self) -> bool {
        self.stage == Stage::Done
    }

    pub fn progress(&self) -> Progress {
        self.progress
    }

    pub fn is_counting(&self) -> bool {
        self.stage == Stage::Counting
    }

    pub async fn count(&mut self, database: &Database) -> Result<()> {
        let (count, last) = queries::count_players(database, &self.after, COUNTED_PLAYERS).await?;
        self.progress.players += count;
        match last.filter(|_| count == COUNTED_PLAYERS) {
            Some(last) => self.after = last,
            None => (self.stage, self.after) = (Stage::Reading, String::new()),
        }
        Ok(())
    }

    pub(super) fn after(&self) -> &str {
        &self.after
    }

    pub(super) fn come_to(&mut self, player: &str) {
        player.clone_into(&mut self.after);
        self.progress.done += 1;
        self.progress.players = self.progress.players.max(self.progress.done);
    }

    pub(super) fn end(&mut self) {
        (self.stage, self.progress.players) = (Stage::Done, self.progress.done);
    }
}
