//! Players' tags and names, outside the write path.

use std::{collections::BTreeSet, sync::Arc};

use statledger_shared::{
    PlayerId, Receipt,
    api::{Identity, NameBody, Problem, Profile, Tags, unknown_tag},
    as_tag,
    decide::{CommandError, Credential},
};

use super::reads::Reads;
use crate::{
    commands::sources::Sources,
    database::write_log,
    error::Result,
    records::profiles::{
        ProfilesById, add_tags, free_tags, owners_of, read_profiles, remove_profile, set_name,
    },
};

pub struct Profiles {
    pub sources: Sources,
    pub reads: Arc<Reads>,
}

impl Profiles {
    /// Of those of these players who exist. Whoever has no tag yet gets one.
    pub async fn of(&self, ids: &[&PlayerId]) -> Result<ProfilesById> {
        let database = &self.sources.database;
        let mut profiles = read_profiles(&mut database.batch_reader().await?, ids).await?;
        let lacking = self
            .existing(ids.iter().copied().filter(|id| !profiles.contains_key(*id)).collect())
            .await?;
        if lacking.is_empty() {
            return Ok(profiles);
        }
        let mut tx = database.transaction().await?;
        let tags = free_tags(database, &mut tx, lacking.iter().copied().collect()).await?;
        add_tags(&mut tx, &tags).await?;
        profiles.extend(read_profiles(&mut tx, &Vec::from_iter(lacking.clone())).await?);
        tx.commit().await?;
        // An erasure that came in between may have missed the row.
        for erased in lacking.difference(&self.existing(lacking.clone()).await?) {
            profiles.remove(*erased);
            remove_profile(&mut database.writer().await?, erased.as_str()).await?;
        }
        Ok(profiles)
    }

    pub async fn own(&self, name: &PlayerId, credential: Credential) -> Result<Profile> {
        self.one(self.reads.stored(name, credential).await?.0).await
    }

    pub async fn owner(&self, tag: &str) -> Result<Option<PlayerId>> {
        let (tag, database) = (as_tag(tag), &self.sources.database);
        Ok(owners_of(&mut database.batch_reader().await?, &tag).await?.into_values().next())
    }

    pub async fn by_tag(&self, tag: &str) -> Result<(PlayerId, Profile), Problem> {
        let id = self.owner(tag).await?.ok_or_else(unknown_tag)?;
        self.of(&[&id]).await?.pop_first().ok_or_else(unknown_tag)
    }

    pub async fn rename(
        &self,
        player: &PlayerId,
        identity: &Identity,
        body: NameBody,
    ) -> Result<Profile, Problem> {
        let (id, state, now) = self.reads.stored(player, identity.credential()).await?;
        let name =
            body.check(identity, self.sources.economies.observe(now).await?.current(), &state)?;
        let known = self.one(id.clone()).await?;
        if known.name != name {
            let mut tx = self.sources.database.transaction().await?;
            set_name(&mut tx, &id, name.as_ref()).await?;
            if !identity.is_player() {
                write_log(&mut tx, &identity.actor().label(), "name_changed", &known.tag, None)
                    .await?;
            }
            tx.commit().await?;
        }
        Ok(Profile { name, ..known })
    }

    /// What this caller sees in place of the ids of other players in these receipts.
    pub async fn tags_in(&self, receipts: &[Receipt], identity: &Identity) -> Result<Tags> {
        let others =
            receipts.iter().filter_map(Receipt::other_player).filter(|_| identity.is_player());
        let others: BTreeSet<_> = others.filter_map(|id| PlayerId::parse(id).ok()).collect();
        if others.is_empty() {
            return Ok(Tags::new());
        }
        let profiles = self.of(&Vec::from_iter(&others)).await?;
        Ok(profiles.into_iter().map(|(id, profile)| (id.to_string(), profile.tag)).collect())
    }

    async fn one(&self, id: PlayerId) -> Result<Profile> {
        Ok(self.of(&[&id]).await?.remove(&id).ok_or(CommandError::PlayerErased(id))?)
    }

    async fn existing<'a>(
        &self,
        mut ids: BTreeSet<&'a PlayerId>,
    ) -> Result<BTreeSet<&'a PlayerId>> {
        let statuses = self.sources.players.statuses(ids.clone()).await?;
        ids.retain(|id| statuses[*id].active(id).is_ok());
        Ok(ids)
    }
}
