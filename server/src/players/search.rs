//! Finding players by their names.

use std::collections::BTreeMap;

use statledger_shared::{PlayerId, api::cut_to_page, decide::PlayerStatus};

use super::queries::{self, PlayerSummary};
use crate::{commands::sources::Sources, database::player_id, error::Result};

/// No index helps to find a part of a name, so one page looks through only so many.
const SEARCHED_NAMES: usize = 20_000;

pub struct Search {
    pub sources: Sources,
}

impl Search {
    /// Players who are not erased, each under the name of theirs that has the prefix, in the order
    /// of those names' bytes. Also gives the name to go on after, if there may be more.
    pub async fn starting_with(
        &self,
        prefix: &str,
        after: &str,
        limit: usize,
    ) -> Result<(Vec<PlayerSummary>, Option<PlayerId>)> {
        let rows = limit as i64 + 1;
        let players =
            queries::player_summaries(&self.sources.database, prefix, after, rows).await?;
        let mut by_name: BTreeMap<_, _> =
            players.into_iter().map(|summary| (summary.player.clone(), summary)).collect();
        // Where the prefix fits every guest's id, all of them are found by that.
        if !PlayerId::GUEST_PREFIX.starts_with(prefix) {
            let links = queries::links(&self.sources.database, prefix, after, rows).await?;
            for (id, status) in self.sources.players.statuses(links.values().collect()).await? {
                if let PlayerStatus::Active(guest) = status
                    && let Some(account) = guest.account.clone()
                {
                    by_name.insert(account, PlayerSummary::of(id, &guest));
                }
            }
        }
        let next = by_name.keys().nth(limit - 1).filter(|_| by_name.len() > limit).cloned();
        Ok((by_name.into_values().take(limit).collect(), next))
    }

    /// The same for names that contain the text, in any letter case. A page may be empty although
    /// more follow.
    pub async fn containing(
        &self,
        text: &str,
        after: &str,
        limit: usize,
    ) -> Result<(Vec<PlayerSummary>, Option<PlayerId>)> {
        let Sources { database, players, .. } = &self.sources;
        let lists = queries::names_after(database, after, SEARCHED_NAMES as i64).await?;
        // Beyond the end of a list that was cut, the other one alone would leave gaps.
        let end = lists.iter().filter_map(|names| names.get(SEARCHED_NAMES - 1)).min();
        let text = text.to_lowercase();
        let fits = |name: &str| name.to_lowercase().contains(&text);
        let searched = lists.iter().flatten().filter(|name| end.is_none_or(|end| *name <= end));
        let mut names: Vec<_> = searched.filter(|name| fits(name)).collect();
        names.sort();
        let next = cut_to_page(&mut names, limit).copied().or(end);
        let names = names.into_iter().map(|name| player_id(name));
        let names = names.collect::<Result<Vec<_>>>()?;

        let ids = players.resolve(names.iter().collect()).await?;
        let statuses = players.statuses(ids.iter().collect()).await?;
        // A guest whose two names both fit is listed under their id.
        let once = names.iter().zip(&ids).filter(|(name, id)| name == id || !fits(id.as_str()));
        let summary = |(_, id): (_, &PlayerId)| {
            Some(PlayerSummary::of(id.clone(), statuses[id].active(id).ok()?))
        };
        Ok((once.filter_map(summary).collect(), next.map(|name| player_id(name)).transpose()?))
    }
}
