//! The one statement that reads a group's players, their receipts and the time.

use std::collections::{BTreeMap, BTreeSet};

use sqlx::FromRow;
use statledger_shared::{
    PlayerId,
    decide::{Account, Standing},
};
use uuid::Uuid;

use super::{
    Database, Error, LoadKeys, Result,
    conn::{Conn, Rows},
    format::admit,
    holdings::{Holdings, RecentHoldings},
    player_id,
    players::decode_standing,
    receipts::{self, ReceiptRow},
};
use crate::clock::DbNow;

// The kinds of row, as the column `kind` of `LOAD` numbers them.
const NOW: i64 = 0;
const PLAYER: i64 = 1;
const RECEIPT: i64 = 2;
const REVERSAL: i64 = 3;
const OLDEST_FORMAT: i64 = 4;

/// Five queries in one statement, which is one snapshot and one round trip. `k` lists what is
/// wanted, and each branch finds one kind of [`LoadRow`]. Whatever does not exist gives no row.
///
/// For a player, `k.id` is the stamp of the holdings that this server has in memory.
///
/// The branches share their columns, since every further column costs time in each row.
/// `CROSS JOIN` makes SQLite start from `k` and look each entry up in an index.
const LOAD: &str = "WITH k AS (SELECT * FROM {rows})
    SELECT k.kind, k.player, holdings_stamp, feed_alias, id_horizon_ms, newest_id_ms, state,
            CASE WHEN holdings_stamp = k.id THEN NULL ELSE holdings END
        FROM k CROSS JOIN players p WHERE k.kind = 1 AND p.player = k.player
    UNION ALL SELECT k.kind, k.player, k.id, seq, at_ms, content_fingerprint, changes, body
        FROM k CROSS JOIN receipts r WHERE k.kind = 2 AND r.player = k.player AND r.id = k.id
    UNION ALL SELECT k.kind, k.player, k.id, NULL, NULL, NULL, NULL, NULL
        FROM k CROSS JOIN receipts r
        WHERE k.kind = 3 AND r.player = k.player AND r.reverses = k.id
    UNION ALL SELECT 0, '', NULL, {now}, dev_clock_ms, current_economy, NULL, NULL FROM ledger
    UNION ALL SELECT 4, '', NULL, oldest_format, NULL, NULL, NULL, NULL FROM ledger";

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
    pub accounts: BTreeMap<PlayerId, Account>,
    pub marks: BTreeMap<PlayerId, Marks>,
}

/// A row of [`LOAD`].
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

/// The only code that knows which column holds what. Each arm mirrors a branch of [`LOAD`].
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
        let is_absent = |player: &&PlayerId| matches!(accounts[*player].standing, Standing::Absent);
        let absent = keys.players.iter().copied().filter(is_absent).collect();
        for (name, (standing, _)) in self.taken_names(conn, absent).await? {
            accounts.entry(name.clone()).or_default().standing = standing;
        }
        Ok(found)
    }

    pub async fn standings(
        &self,
        players: BTreeSet<&PlayerId>,
    ) -> Result<BTreeMap<PlayerId, Standing>> {
        if players.is_empty() {
            return Ok(BTreeMap::new());
        }
        let keys = LoadKeys { players, ..LoadKeys::default() };
        let Found { accounts, .. } =
            self.read_accounts(&mut self.batch_reader().await?, &keys).await?;
        Ok(accounts.into_iter().map(|(player, account)| (player, account.standing)).collect())
    }
}

impl Conn {
    async fn read_rows(&mut self, keys: &LoadKeys<'_>, recent: &RecentHoldings) -> Result<Found> {
        let known = keys.players.iter().filter_map(|player| Some((*player, recent.get(player)?)));
        let known: BTreeMap<_, _> = known.collect();
        let stamp = |player| known.get(player).and_then(Holdings::stamp);
        let mut wanted: Vec<_> =
            keys.players.iter().map(|player| (PLAYER, *player, stamp(*player))).collect();
        let ids = keys.receipts.iter().filter(|key| !keys.expects_new(key));
        wanted.extend(ids.map(|(player, id)| (RECEIPT, *player, Some(*id))));
        wanted.extend(keys.reversals.iter().map(|(player, id)| (REVERSAL, *player, Some(*id))));
        let wanted = Rows::of(wanted)
            .column("kind", |(kind, ..)| kind)
            .column("player", |(_, player, _)| player)
            .column("id", |(.., id)| id)
            .build();

        let mut accounts: BTreeMap<_, _> =
            keys.players.iter().map(|player| ((*player).clone(), Account::default())).collect();
        let (mut now, mut all_marks) = (None, BTreeMap::new());
        let mut rows = self.fetch_rows(LOAD, wanted).await?;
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
                    account.standing = decode_standing(&player, state, holdings)?;
                    account.horizon_ms = horizon_ms;
                }
                LoadRow::Receipt(row) => {
                    let account = accounts.entry(player_id(&row.player)?).or_default();
                    account.receipts.insert(row.id, receipts::decode(row)?);
                }
                LoadRow::Reversal { player, receipt } => {
                    accounts.entry(player_id(&player)?).or_default().reversed.insert(receipt);
                }
                LoadRow::Now(row) => now = Some(row),
                LoadRow::OldestFormat(format) => admit(format)?,
            }
        }
        let now = now.ok_or_else(|| Error::Damaged("the ledger's row is missing".into()))?;
        Ok(Found { now, accounts, marks: all_marks })
    }
}
