//! A page of a leaderboard.

use std::sync::Arc;

use statledger_shared::{
    EXACT_RANKS, PlayerId,
    api::{
        BoardEntry, BoardPage, BoardPart, BoardRequest, Identity, Problem, Standing, cut_to_page,
        find_board,
    },
    decide::score_of,
};

use super::queries::{self, Ranked};
use crate::{
    commands::sources::Sources,
    database::Conn,
    error::Result,
    figures::queries::scores::{BUCKET_SHIFT, round_id},
    players::profiles::Profiles,
    records::profiles::owners_of,
};

pub struct BoardPages {
    pub sources: Sources,
    pub profiles: Arc<Profiles>,
}

/// The entries of one page, each with its rank.
#[derive(Default)]
struct Ranks {
    players: i64,
    entries: Vec<(i64, Ranked)>,
    own: Option<(i64, Ranked)>,
    next: Option<String>,
}

impl BoardPages {
    pub async fn page(
        &self,
        name: &str,
        request: BoardRequest,
        identity: &Identity,
    ) -> Result<BoardPage, Problem> {
        let Sources { database, economies, players, .. } = &self.sources;
        let (now, versions) = economies.refresh().await?;
        let (economy, now_ms) =
            (versions.current(), now.game_ms().max(versions.current().since_ms));
        let (board, mut round) = (find_board(economy, name)?, economy.round_of(name, now_ms));
        if let Some(running) = round.filter(|_| request.is_last_round) {
            let rounds = queries::kept_rounds(&mut database.reader().await?).await?;
            round = economy.last_round(
                name,
                now_ms,
                queries::latest_ended(&rounds, name, running.edition),
            );
        }
        let Some(round) = round else { return Ok(BoardPage::default()) };
        let caller = match identity {
            Identity::Player { id, .. } => players.resolve(vec![id]).await?.pop(),
            Identity::Key { .. } => None,
        };
        let ranks =
            self.ranks(round_id(name, round.edition, round.number), &request, caller).await?;

        let listed: Vec<_> =
            ranks.entries.iter().chain(&ranks.own).filter_map(|(_, (_, id))| id.as_ref()).collect();
        let profiles = self.profiles.of(&listed).await?;
        let entry = |(rank, (standing, id)): &(i64, Ranked)| {
            let (profile, player) =
                (profiles.get(id.as_ref()?)?.clone(), id.clone().filter(|_| !identity.is_player()));
            Some(BoardEntry {
                rank: *rank,
                score: score_of(board, standing.key),
                tag: profile.tag,
                name: profile.name,
                player,
            })
        };
        Ok(BoardPage {
            round: board.per.as_ref().map(|_| round.number),
            ends_at_ms: round.ends_at_ms,
            players: ranks.players,
            entries: ranks.entries.iter().filter_map(entry).collect(),
            me: ranks.own.as_ref().and_then(entry),
            next: ranks.next,
        })
    }

    async fn ranks(
        &self,
        round: i64,
        request: &BoardRequest,
        caller: Option<PlayerId>,
    ) -> Result<Ranks> {
        let (database, limit) = (&self.sources.database, request.limit);
        let mut conn = database.batch_reader().await?;
        let own = queries::entries_of(&mut conn, round, &Vec::from_iter(&caller)).await?;
        let tags = if let BoardPart::Tags(tags) = &request.part { &tags[..] } else { &[] };
        let friends = owners_of(&mut conn, tags).await?;
        let friends =
            queries::entries_of(&mut conn, round, &Vec::from_iter(friends.values())).await?;
        drop(conn);

        let conn = &mut database.reader().await?;
        let (players, _) = queries::counts_up_to(conn, round, i64::MAX).await?;
        let mut ranks =
            Ranks { players, own: with_ranks(conn, round, own).await?.pop(), ..Ranks::default() };
        let (first_rank, entries) = match (&request.part, &ranks.own) {
            (BoardPart::Tags(_), _) => {
                ranks.entries =
                    with_ranks(conn, round, friends.into_iter().take(limit).collect()).await?;
                return Ok(ranks);
            }
            (BoardPart::AroundMe, Some((rank, own))) => {
                let mut entries = queries::next_to(conn, round, own.0, false, limit / 2).await?;
                entries.reverse();
                let first_rank = (rank - entries.len() as i64).max(1);
                entries.push(own.clone());
                entries.extend(
                    queries::next_to(conn, round, own.0, true, limit + 1 - entries.len()).await?,
                );
                (first_rank, entries)
            }
            (BoardPart::After(last, rank), _) if *rank > 0 => {
                let entries = queries::next_to(conn, round, *last, true, limit + 1).await?;
                // An approximate rank goes on from the page before, so that it never falls.
                let first =
                    with_ranks(conn, round, entries.iter().take(1).cloned().collect()).await?.pop();
                (
                    first.map(|it| it.0).filter(|first| *first <= EXACT_RANKS).unwrap_or(rank + 1),
                    entries,
                )
            }
            _ => (1, queries::next_to(conn, round, Standing::TOP, true, limit + 1).await?),
        };
        ranks.entries = (first_rank..).zip(entries).collect();
        ranks.next =
            cut_to_page(&mut ranks.entries, limit).map(|(rank, (last, _))| last.cursor(*rank));
        // The caller has one rank on one page.
        if let Some(own) = &mut ranks.own {
            own.0 =
                ranks.entries.iter().find(|(_, entry)| entry.0 == own.1.0).map_or(own.0, |it| it.0);
        }
        Ok(ranks)
    }
}

/// Takes entries in their order. The buckets say how many lie in the ranges before each. Within its own
/// range they are counted, up to 10,000 for all entries together, and past that estimated.
async fn with_ranks(
    conn: &mut Conn,
    round: i64,
    entries: Vec<Ranked>,
) -> Result<Vec<(i64, Ranked)>> {
    let (mut ranked, mut left) = (Vec::<(i64, Ranked)>::new(), EXACT_RANKS);
    for entry @ (standing, _) in entries {
        let bucket = standing.key >> BUCKET_SHIFT;
        let (before, inside) = queries::counts_up_to(conn, round, bucket).await?;
        let start =
            (before + 1, Standing { key: bucket << BUCKET_SHIFT, arrived_ms: i64::MIN, turn: 0 });
        let previous = ranked.last().map(|(rank, (standing, _))| (*rank, *standing));
        let (rank, from) = previous.filter(|(_, previous)| *previous >= start.1).unwrap_or(start);
        let between = if left > 0 {
            queries::count_between(conn, round, from, standing, left).await?
        } else {
            0
        };
        let rank = if between < left {
            rank + between
        } else {
            (rank + between.max(1)).max(before + inside / 2)
        };
        left -= between;
        ranked.push((rank, entry));
    }
    Ok(ranked)
}
