//! Which player a name stands for. A linked account's stands for its guest, and any other for itself.

use std::time::Duration;

use statledger_shared::{PlayerId, decide::CommandError};

use super::{Error, Result};
use crate::{memo::Memo, store::Database};

const REMEMBERED_LINKS: usize = 200_000;
/// A link never changes, so only a database that was restored could make an entry wrong.
const LIFETIME: Duration = Duration::from_secs(600);

pub struct Names {
    database: Database,
    /// Guests, by their accounts. With it, a linked player costs no more queries than another.
    guests: Memo<PlayerId, PlayerId>,
}

impl Names {
    pub(super) fn new(database: &Database) -> Self {
        Self { database: database.clone(), guests: Memo::new(REMEMBERED_LINKS, LIFETIME) }
    }

    /// The id of each name's player.
    pub async fn resolve(&self, names: Vec<&PlayerId>) -> Result<Vec<PlayerId>> {
        let mut ids: Vec<_> = names.into_iter().map(|name| self.known(name)).collect();
        let unknown: Vec<_> = ids.iter().filter(|id| !id.is_guest()).collect();
        if !unknown.is_empty() {
            let guests = self.database.guests_of(&unknown).await?;
            for id in &mut ids {
                if let Some(guest) = guests.get(id) {
                    self.learn(std::mem::replace(id, guest.clone()), guest.clone());
                }
            }
        }
        Ok(ids)
    }

    /// The name itself, unless this server knows it to be linked.
    pub(super) fn known(&self, name: &PlayerId) -> PlayerId {
        self.guests.get(name).unwrap_or_else(|| name.clone())
    }

    pub(super) fn learn(&self, account: PlayerId, guest: PlayerId) {
        self.guests.insert(account, guest);
    }

    /// Reads the name's player. A link that is new to this server shows in the first read itself,
    /// so a name that is not linked costs no query of its own.
    pub(super) async fn follow<T, F: Future<Output = Result<T>>>(
        &self,
        name: &PlayerId,
        read: impl Fn(PlayerId) -> F,
    ) -> Result<T> {
        let mut id = self.known(name);
        loop {
            match read(id).await {
                Err(Error::Rejected(CommandError::StandsFor(guest))) => id = guest,
                other => return other,
            }
            self.learn(name.clone(), id.clone());
        }
    }
}
