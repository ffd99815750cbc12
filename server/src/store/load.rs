//! Reading a group's players, their receipts and the time, in one snapshot.

use std::collections::{BTreeMap, BTreeSet};

use sqlx::FromRow;
use statledger_shared::{
    PlayerId,
    decide::{PlayerRecord, PlayerStatus},
};
use uuid::Uuid;

use super::{
    Database, Error, LoadKeys, Result,
    conn::{Conn, Rows},
    format::admit,
    holdings::{Holdings, RecentHoldings},
    player_id,
    players::decode_status,
    receipts::{self, ReceiptRow},
};
use crate::clock::DbNow;

// The kinds of row, as the first column numbers them.
const NOW: i64 = 0;
const PLAYER: i64 = 1;
const RECEIPT: i64 = 2;
const REVERSAL: i64 = 3;
const OLDEST_FORMAT: i64 = 4;

// The queries of a load, which for PostgreSQL make one statement. Each branch finds one kind of
// `LoadRow`, and whatever does not exist gives no row. The branches share their columns, since every
// further column costs time in each row. `CROSS JOIN` makes SQLite start from `t` and look each
// entry up in an index.

/// `t.id` is the stamp of the holdings that this server has in memory.
const PLAYERS_AND_LEDGER: &str = "SELECT CAST(1 AS BIGINT) AS kind, t.player, holdings_stamp,
            feed_alias, id_horizon_ms, newest_id_ms, state,
            CASE WHEN holdings_stamp = t.id THEN NULL ELSE holdings END
        FROM {rows} CROSS JOIN players p WHERE p.player = t.player
    UNION ALL SELECT 0, '', NULL, {now}, dev_clock_ms, current_economy, NULL, NULL FROM ledger
    UNION ALL SELECT 4, '', NULL, oldest_format, NULL, NULL, NULL, NULL FROM ledger";
const RECEIPTS: &str = "SELECT 2, t.player, t.id, seq, at_ms, content_fingerprint, changes, body
    FROM {rows} CROSS JOIN receipts r WHERE r.player = t.player AND r.id = t.id";
const REVERSALS: &str = "SELECT 3, t.player, t.id, NULL, NULL, NULL, NULL, NULL
    FROM {rows} CROSS JOIN receipts r WHERE r.player = t.player AND r.reverses = t.id";

/// What a player's row has for the store's own use, which their next write carries on.
#[derive(Clone, Copy, Default)]
pub(super) struct Marks {
    pub feed_alias: Option<i64>,
    pub newest_id_ms: Option<i64>,
}

/// What one load found.
pub(super) struct Found {
    pub now: DbNow,
    /// Every player of the keys has one, also one who does not exist.
    pub accounts: BTreeMap<PlayerId, PlayerRecord>,
    pub marks: BTreeMap<PlayerId, Marks>,
}

/// A row of the load.
enum LoadRow {
    Player {
        player: String,
        horizon_ms: i64,
        marks: Marks,
        state: Option<String>,
        holdings: (Option<Uuid>, Option<String>),
    },
    Receipt(ReceiptRow),
    /// Says that this receipt was reversed.
    Reversal {
        player: String,
        receipt: Uuid,
    },
    Now(DbNow),
    OldestFormat(i64),
}

type Number = Option<i64>;
type Text = Option<String>;
type Columns = (i64, String, Option<Uuid>, Number, Number, Number, Text, Text);

/// The only code that knows which column holds what. Each arm mirrors a branch of the queries.
impl<'r, R: sqlx::Row> FromRow<'r, R> for LoadRow
where
    Columns: FromRow<'r, R>,
{
    fn from_row(row: &'r R) -> sqlx::Result<Self> {
        Ok(match Columns::from_row(row)? {
            (
                PLAYER,
                player,
                stamp,
                feed_alias,
                Some(horizon_ms),
                newest_id_ms,
                state,
                holdings,
            ) => {
                let marks = Marks { feed_alias, newest_id_ms };
                Self::Player { player, horizon_ms, marks, state, holdings: (stamp, holdings) }
            }
            (RECEIPT, player, Some(id), seq, at_ms, fingerprint, changes, body) => {
                Self::Receipt(ReceiptRow { player, id, seq, at_ms, fingerprint, changes, body })
            }
            (REVERSAL, player, Some(receipt), ..) => Self::Reversal { player, receipt },
            (NOW, _, _, Some(real_ms), dev_clock_ms, Some(economy), ..) => {
                Self::Now(DbNow { real_ms, dev_clock_ms, economy })
            }
            (OLDEST_FORMAT, _, _, Some(format), ..) => Self::OldestFormat(format),
            (kind, ..) => {
                let source = format!("a row of kind {kind} lacks a value").into();
                return Err(sqlx::Error::ColumnDecode { index: "kind".into(), source });
            }
        })
    }
}

impl Database {
    pub(super) async fn read_accounts(
        &self,
        conn: &mut Conn,
        keys: &LoadKeys<'_>,
    ) -> Result<Found> {
        let mut found = conn.read_rows(keys, &self.holdings).await?;
        conn.find_doubtful_ids(keys, &mut found).await?;
        let accounts = &mut found.accounts;
        let is_absent =
            |player: &&PlayerId| matches!(accounts[*player].status, PlayerStatus::Absent);
        let absent = keys.players.iter().copied().filter(is_absent).collect();
        for (name, (status, _)) in self.taken_names(conn, absent).await? {
            accounts.entry(name.clone()).or_default().status = status;
        }
        Ok(found)
    }

    pub async fn standings(
        &self,
        players: BTreeSet<&PlayerId>,
    ) -> Result<BTreeMap<PlayerId, PlayerStatus>> {
        if players.is_empty() {
            return Ok(BTreeMap::new());
        }
        let keys = LoadKeys { players, ..LoadKeys::default() };
        let Found { accounts, .. } =
            self.read_accounts(&mut self.batch_reader().await?, &keys).await?;
        Ok(accounts.into_iter().map(|(player, account)| (player, account.status)).collect())
    }
}

impl Conn {
    async fn read_rows(&mut self, keys: &LoadKeys<'_>, recent: &RecentHoldings) -> Result<Found> {
        let known = keys.players.iter().filter_map(|player| Some((*player, recent.get(player)?)));
        let known: BTreeMap<_, _> = known.collect();
        let stamp = |player| known.get(player).and_then(Holdings::stamp);
        let players = Rows::of(keys.players.iter().copied())
            .column("player", |player| player)
            .column("id", stamp)
            .build();
        let receipts = id_rows(keys.receipts.iter().filter(|key| !keys.expects_new(key)));
        let reversals = id_rows(&keys.reversals);
        let queries = [(PLAYERS_AND_LEDGER, players), (RECEIPTS, receipts), (REVERSALS, reversals)];

        let mut accounts: BTreeMap<_, _> = keys
            .players
            .iter()
            .map(|player| ((*player).clone(), PlayerRecord::default()))
            .collect();
        let (mut now, mut all_marks) = (None, BTreeMap::new());
        let mut rows = self.fetch_union(queries).await?;
        // The format is judged first, since a newer one may be why another row is unreadable.
        if let Some(at) = rows.iter().rposition(|row| matches!(row, LoadRow::OldestFormat(_))) {
            rows.swap(0, at);
        }
        for row in rows {
            match row {
                LoadRow::Player { player, horizon_ms, marks, state, holdings } => {
                    let id = player_id(&player)?;
                    let holdings = recent.decode(&id, known.get(&id).cloned(), holdings)?;
                    all_marks.insert(id.clone(), marks);
                    let account = accounts.entry(id).or_default();
                    account.status = decode_status(&player, state, holdings)?;
                    account.horizon_ms = horizon_ms;
                }
                LoadRow::Receipt(row) => {
                    let account = accounts.entry(player_id(&row.player)?).or_default();
                    account.receipts.insert(row.id, receipts::decode(row)?);
                }
                LoadRow::Reversal { player, receipt } => {
                    accounts.entry(player_id(&player)?).or_default().reversed.insert(receipt);
                }
                LoadRow::Now(row) => {
                    now = Some(DbNow { real_ms: self.time_from(row.real_ms), ..row })
                }
                LoadRow::OldestFormat(format) => admit(format)?,
            }
        }
        let now = now.ok_or_else(|| Error::Damaged("the ledger's row is missing".into()))?;
        Ok(Found { now, accounts, marks: all_marks })
    }
}

/// A table of ids, each with its player.
pub(super) fn id_rows<'a>(keys: impl IntoIterator<Item = &'a (&'a PlayerId, Uuid)>) -> Rows {
    Rows::of(keys).column("player", |(player, _)| *player).column("id", |(_, id)| *id).build()
}
