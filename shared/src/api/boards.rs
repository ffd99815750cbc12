//! A page of a leaderboard, and the prizes of a round.

use serde::{Deserialize, Serialize};
use serde_json::{Number, json};

use super::problem::Problem;
use crate::{
    base::{Amounts, PlayerId, as_tag},
    decide::{Audience, GameParcel, Goods, ParcelUses, Secrets},
    economy::{Economy, Leaderboard},
};

const MAX_ENTRIES: usize = 100;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct BoardQuery {
    #[cfg_attr(feature = "openapi", param(minimum = 1, maximum = 100, default = 50))]
    limit: Option<usize>,
    /// The `next` of the page before.
    after: Option<String>,
    /// `me`: the page that has the caller in its middle.
    around: Option<String>,
    /// Only these players: up to 100 tags, with commas between them.
    tags: Option<String>,
    /// `last`: the round before the running one.
    round: Option<String>,
}

pub struct BoardRequest {
    pub part: BoardPart,
    pub limit: usize,
    pub is_last_round: bool,
}

pub enum BoardPart {
    /// Those after this entry, which had this rank.
    After(Standing, i64),
    AroundMe,
    Tags(Vec<String>),
}

/// Where an entry stands. The best is the least, and no two of a round are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standing {
    pub key: i64,
    pub arrived_ms: i64,
    /// Orders the scores of one millisecond.
    pub turn: i64,
}

impl Standing {
    pub const TOP: Self = Self { key: i64::MIN, arrived_ms: 0, turn: 0 };

    /// The `next` of a page that ends with this entry.
    pub fn cursor(self, rank: i64) -> String {
        format!("{}~{}~{}~{rank}", self.key, self.arrived_ms, self.turn)
    }
}

impl BoardQuery {
    pub fn check(self) -> Result<BoardRequest, Problem> {
        let bad = |detail: &str| Problem::bad_request(detail);
        let part = match (self.after, self.around.as_deref(), self.tags) {
            (None, None, None) => BoardPart::After(Standing::TOP, 0),
            (Some(cursor), None, None) => {
                match cursor.split('~').map(str::parse).collect::<Result<Vec<i64>, _>>().as_deref()
                {
                    Ok(&[key, arrived_ms, turn, rank @ 0..=1_000_000_000_000]) => {
                        BoardPart::After(Standing { key, arrived_ms, turn }, rank)
                    }
                    _ => return Err(bad("`after` is not the `next` of a page")),
                }
            }
            (None, Some("me"), None) => BoardPart::AroundMe,
            (None, Some(_), None) => return Err(bad("`around` can only be `me`")),
            (None, None, Some(tags)) if tags.split(',').count() > MAX_ENTRIES => {
                return Err(bad("`tags` has at most 100 tags"));
            }
            (None, None, Some(tags)) => {
                BoardPart::Tags(tags.split(',').filter_map(as_tag).collect())
            }
            _ => return Err(bad("send only one of `after`, `around` and `tags`")),
        };
        let limit =
            self.limit.unwrap_or(if let BoardPart::Tags(_) = part { MAX_ENTRIES } else { 50 });
        if !(1..=MAX_ENTRIES).contains(&limit) {
            return Err(bad("`limit` must be from 1 to 100"));
        }
        if self.round.as_ref().is_some_and(|round| round != "last") {
            return Err(bad("`round` can only be `last`"));
        }
        Ok(BoardRequest { part, limit, is_last_round: self.round.is_some() })
    }
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BoardPage {
    /// The number of the round's period. Null on a board without rounds.
    pub round: Option<i64>,
    pub ends_at_ms: Option<i64>,
    /// How many are listed.
    pub players: i64,
    pub entries: Vec<BoardEntry>,
    /// The caller's entry, if they are listed.
    pub me: Option<BoardEntry>,
    /// Pass it as `after` for the next page. Null on the last.
    pub next: Option<String>,
}

#[derive(Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BoardEntry {
    /// From 1. Past 10,000 it may be approximate.
    pub rank: i64,
    #[cfg_attr(feature = "openapi", schema(value_type = f64))]
    pub score: Option<Number>,
    pub tag: String,
    pub name: Option<String>,
    /// Shown to keys only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub player: Option<PlayerId>,
}

pub fn find_board<'e>(economy: &'e Economy, name: &str) -> Result<&'e Leaderboard, Problem> {
    let unknown = || Problem::not_found(format!("the economy has no leaderboard {name:?}"));
    economy.leaderboards.get(name).ok_or_else(unknown)
}

/// A round that has ended, with the version that it ended under.
pub struct EndedRound<'a> {
    pub economy: &'a Economy,
    pub board: &'a str,
    pub number: i64,
    pub ended_ms: i64,
}

impl EndedRound<'_> {
    pub fn prizes_due_ms(&self) -> i64 {
        self.ended_ms + self.economy.leaderboards[self.board].prizes_after_ms
    }

    /// The lowest rank that wins anything.
    pub fn last_winner(&self) -> i64 {
        self.economy.leaderboards[self.board].prizes.last().map_or(0, |prize| prize.top)
    }

    /// The parcel for the player of this rank.
    pub fn prize(&self, rank: i64, player: PlayerId, secrets: &Secrets) -> Option<GameParcel> {
        let Self { economy, board, number, ended_ms } = *self;
        let contents: Amounts = economy.leaderboards[board].prize(rank)?.clone();
        let meta =
            json!({"leaderboard": board, "round": number, "rank": rank}).as_object().cloned();
        Some(GameParcel {
            id: secrets.hash(&format!("Prize\n{board}\n{number}\n{ended_ms}\n{rank}")),
            audience: Audience::Player(player),
            goods: Goods { economy: economy.version, contents, meta, ..Goods::default() },
            sent_ms: self.prizes_due_ms(),
            expires_at_ms: None,
            is_withdrawn: false,
            uses: ParcelUses::default(),
        })
    }
}
