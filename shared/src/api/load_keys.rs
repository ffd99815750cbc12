//! Which records some requests are decided on.

use std::collections::BTreeSet;

use uuid::Uuid;

use crate::{
    base::PlayerId,
    decide::{MissingRecords, Request},
};

/// The records that one load reads.
#[derive(Clone, Debug, Default)]
pub struct LoadKeys<'a> {
    pub players: BTreeSet<&'a PlayerId>,
    /// Ids of which to find out whether they are taken, and by which receipt.
    pub receipts: Vec<(&'a PlayerId, Uuid)>,
    /// Receipts of which to find out whether they were reversed.
    pub reversals: Vec<(&'a PlayerId, Uuid)>,
    /// What deciding has found to be needed. Its players are among `players`.
    pub shared: MissingRecords,
}

impl<'a> LoadKeys<'a> {
    /// Some of them show in the requests alone: each one's player, each command's id, which tells a
    /// repeat, and an earlier receipt that a command names, with whether it was reversed. The rest
    /// depends on the rules and on the player's state, so only deciding can find it. A request that
    /// lacks something changes nothing, and says what is `missing` for the next load.
    pub fn new(
        requests: impl IntoIterator<Item = &'a Request>,
        missing: &'a MissingRecords,
    ) -> Self {
        let players = missing.players.iter().collect();

        let mut keys = Self { players, shared: missing.clone(), ..Self::default() };
        for Request { player, commands, .. } in requests {
            keys.players.insert(player);
            for command in commands {
                let player = command
                    .player
                    .as_ref()
                    .inspect(|own| _ = keys.players.insert(own))
                    .unwrap_or(player);
                keys.receipts.push((player, command.id));
                if let Some(receipt) = command.op.earlier_receipt() {
                    keys.receipts.push((player, receipt));
                    keys.reversals.push((player, receipt));
                }
            }
        }
        keys
    }
}
