//! Telling the event streams of all servers that an inbox has changed.

use std::{collections::BTreeSet, sync::Arc};

use statledger_shared::{Kind, PlayerId, api::Relisting, decide::Write};

use super::{
    profiles::owners_of,
    redis_notices::{Notice, Notices},
    watchers::Watchers,
};
use crate::{database::Database, error::Result};

#[derive(Clone)]
pub struct Inboxes {
    pub database: Database,
    pub watchers: Arc<Watchers>,
    pub notices: Option<Notices>,
}

impl Inboxes {
    /// Without players, everybody's has.
    pub async fn have_changed(&self, players: Option<Vec<PlayerId>>) {
        self.watchers.notify_inboxes(players.as_deref());
        if let Some(notices) = &self.notices {
            notices.send(Notice::Inboxes(players)).await;
        }
    }

    /// For the parcels that these writes have sent or ended. Nobody waits for it, and if it fails, the
    /// streams' poll makes up for that.
    pub fn note_commit(&self, writes: &[Write]) {
        let (mut tags, mut players) = (BTreeSet::new(), Vec::new());
        for write in
            writes.iter().take_while(|_| self.notices.is_some() || !self.watchers.is_empty())
        {
            let Relisting { removed, added } = Relisting::of(write);
            tags.extend(
                removed
                    .into_iter()
                    .map(|it| it.1)
                    .chain(added.into_iter().map(|it| it.to))
                    .flatten(),
            );
            let takes_one = write
                .receipts
                .iter()
                .any(|it| matches!(it.receipt.kind, Kind::Accept | Kind::Decline));
            players.extend(takes_one.then(|| write.player.clone()));
        }
        if !(tags.is_empty() && players.is_empty()) {
            tokio::spawn(self.clone().tell(tags, players));
        }
    }

    async fn tell(self, tags: BTreeSet<String>, mut players: Vec<PlayerId>) -> Result<()> {
        if !tags.is_empty() {
            players.extend(
                owners_of(&mut self.database.batch_reader().await?, &tags).await?.into_values(),
            );
        }
        self.have_changed(Some(players)).await;
        Ok(())
    }
}
