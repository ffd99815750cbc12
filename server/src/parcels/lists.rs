//! What a player can accept, what they have sent, and the market.

use std::sync::Arc;

use statledger_shared::{
    Economy, Player, PlayerId,
    api::{Listing, MarketQuery, ParcelPage, ParcelView, Place, Problem},
    decide::{Credential, Secrets},
};
use uuid::Uuid;

use super::queries::{self, ListedRow};
use crate::{
    commands::sources::Sources,
    error::Result,
    players::{
        profiles::Profiles,
        reads::{ReadOptions, Reads},
    },
    records::{claims::read_claims, profiles::owners_of},
};

pub struct ParcelLists {
    pub sources: Sources,
    pub reads: Arc<Reads>,
    pub profiles: Arc<Profiles>,
    pub secrets: Secrets,
}

impl ParcelLists {
    pub async fn inbox(
        &self,
        name: &PlayerId,
        credential: Credential,
        after: &Place,
        limit: usize,
    ) -> Result<ParcelPage> {
        let (id, player, now) = self.reads.stored(name, credential).await?;
        let (versions, now_ms) = (self.sources.economies.observe(now).await?, now.game_ms());
        // The page before may have ended among the game's parcels, or among the players'.
        let start = |key: i64| match after.key.cmp(&key) {
            std::cmp::Ordering::Less => (-1, Uuid::nil()),
            std::cmp::Ordering::Equal => (after.sent_ms, after.id),
            std::cmp::Ordering::Greater => (i64::MAX, Uuid::nil()),
        };
        let mut conn = self.sources.database.reader().await?;
        let (mut mail, mut listed) =
            (queries::mail_to_all(&mut conn, player.missed_parcels, now_ms).await?, Vec::new());
        let claim = |parcel| self.secrets.parcel_claim(parcel, &id);
        let used = read_claims(&mut conn, &mail.iter().map(|row| claim(row.id)).collect()).await?;
        mail.retain(|row| !used[&claim(row.id)]);
        for name in [&id].into_iter().chain(&player.account) {
            mail.extend(queries::mail_to(&mut conn, name, start(0), now_ms, limit + 1).await?);
            listed.extend(queries::sent_to(&mut conn, name, start(1), now_ms, limit + 1).await?);
        }
        let mut found = shown(listed, versions.current(), now_ms)?;
        for row in mail {
            let view = ParcelView::of_game(&row.decode()?, versions.current());
            found.push((Place::in_inbox(true, row.sent_ms, row.id), Some(view)));
        }
        Ok(ParcelPage::of(found, after, limit))
    }

    /// From the player's own state, so it is exact, and it has a frozen player's too.
    pub async fn sent(&self, name: &PlayerId, credential: Credential) -> Result<ParcelPage> {
        let view = self.reads.player(name, ReadOptions { credential, cached_from: None }).await?;
        let (now_ms, economies) = (view.now_ms, &self.sources.economies);
        let listings: Vec<_> = Listing::all_of(&Player::from(view.state)).collect();
        let tags = listings.iter().filter_map(|listing| listing.to.as_ref());
        let owners = owners_of(&mut self.sources.database.batch_reader().await?, tags).await?;
        let profiles =
            self.profiles.of(&owners.values().chain([&view.player]).collect::<Vec<_>>()).await?;
        let versions = economies.reach(&economies.at_least(view.economy)).await?;
        let shown = |listing: Listing| {
            let shown =
                listing.shown(versions.current(), now_ms, profiles.get(&view.player)?.clone())?;
            let to = listing.to.and_then(|tag| profiles.get(owners.get(&tag)?)).cloned();
            (shown.expires_at_ms > Some(now_ms)).then_some(ParcelView { to, ..shown })
        };
        Ok(ParcelPage { parcels: listings.into_iter().filter_map(shown).collect(), next: None })
    }

    pub async fn market(&self, query: MarketQuery) -> Result<ParcelPage, Problem> {
        let (now, versions) = self.sources.economies.refresh().await?;
        let (shelf, after, limit) = query.check(versions.current())?;
        let listed =
            queries::on_shelf(&self.sources.database, &shelf, &after, now.game_ms(), limit + 1)
                .await?;
        let mut found = shown(listed, versions.current(), now.game_ms())?;
        found.iter_mut().for_each(|(_, view)| _ = view.take_if(|view| !shelf.has(view)));
        Ok(ParcelPage::of(found, &after, limit))
    }
}

fn shown(
    listed: Vec<ListedRow>,
    economy: &Economy,
    now_ms: i64,
) -> Result<Vec<(Place, Option<ParcelView>)>> {
    let shown = |(listing, from): (Listing, _)| {
        (listing.place(economy), listing.shown(economy, now_ms, from))
    };
    listed.into_iter().map(|row| row.decode().map(shown)).collect()
}
