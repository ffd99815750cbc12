//! Tags and names. So few players are in memory that each has the first of their candidates.

use std::collections::BTreeMap;

use crate::{api::Profile, base::PlayerId, decide::Secrets};

#[derive(Clone, Default)]
pub struct Profiles {
    owners: BTreeMap<String, PlayerId>,
    pub by_player: BTreeMap<PlayerId, Profile>,
}

impl Profiles {
    pub fn add(&mut self, player: &PlayerId, secrets: &Secrets) {
        let tag = secrets.tag_candidate(player, 0);
        self.owners.insert(tag.clone(), player.clone());
        self.by_player.entry(player.clone()).or_insert(Profile { tag, name: None });
    }

    pub fn owner(&self, tag: &str) -> Option<&PlayerId> {
        self.owners.get(tag)
    }
}
