//! Accounts that are another name of a guest.
//!
//! A link takes the account's row in `players` through the version guard, and removes it in the same
//! transaction. So it is ordered with the account's own commands as an erasure is.

use std::collections::BTreeMap;

use statledger_shared::{PlayerId, decide::PlayerStatus};
use uuid::Uuid;

use super::{
    Database, Result,
    conn::{Conn, Rows, args},
    player_id,
};

impl Database {
    /// For names without a row in `players`: those that are erased or linked, each with its last
    /// version. One statement reads both tables, since an erasure turns a link into a tombstone.
    pub(super) async fn taken_names<'a>(
        &self,
        conn: &mut Conn,
        names: Vec<&'a PlayerId>,
    ) -> Result<BTreeMap<&'a PlayerId, (PlayerStatus, i64)>> {
        let mut by_hash = BTreeMap::new();
        for name in names {
            by_hash.insert(self.hash_of(conn, name.as_str()).await?, name);
        }
        let found: Vec<(Uuid, i64, Option<String>)> = match by_hash.first_key_value() {
            None => Vec::new(),
            // Any connection plans this well, and a read of one player comes on any.
            Some((hash, name)) if by_hash.len() == 1 => {
                let sql = "SELECT hash, version, CAST(NULL AS TEXT) FROM tombstones WHERE hash = $1
                    UNION ALL SELECT $1, 0, guest FROM links WHERE account = $2";
                conn.fetch(sql, args![*hash, *name]).await?
            }
            Some(_) => {
                let sql = "WITH k AS (SELECT * FROM {rows})
                    SELECT k.hash, s.version, CAST(NULL AS TEXT)
                        FROM k CROSS JOIN tombstones s WHERE s.hash = k.hash
                    UNION ALL SELECT k.hash, 0, l.guest
                        FROM k CROSS JOIN links l WHERE l.account = k.name";
                let rows = Rows::of(&by_hash).column("hash", |(hash, _)| *hash);
                conn.fetch_rows(sql, rows.column("name", |(_, name)| *name).build()).await?
            }
        };
        let taken = |(hash, version, guest): (Uuid, i64, Option<String>)| {
            let guest = guest.as_deref().map(player_id).transpose()?;
            Ok((
                by_hash[&hash],
                (guest.map_or(PlayerStatus::Erased, PlayerStatus::Linked), version),
            ))
        };
        found.into_iter().map(taken).collect()
    }

    /// The guest of each of these names that is a linked account's.
    pub async fn guests_of(&self, names: &[&PlayerId]) -> Result<BTreeMap<PlayerId, PlayerId>> {
        let sql = "WITH k AS (SELECT * FROM {rows})
            SELECT l.account, l.guest FROM k CROSS JOIN links l WHERE l.account = k.name";
        let rows = Rows::of(names).column("name", |name| *name).build();
        decode(self.batch_reader().await?.fetch_rows(sql, rows).await?)
    }

    /// The next accounts that start with the prefix, each with its guest.
    pub async fn links(
        &self,
        prefix: &str,
        after: &str,
        limit: i64,
    ) -> Result<BTreeMap<PlayerId, PlayerId>> {
        let sql = "SELECT account, guest FROM links
            WHERE account >= $1 AND account <> $2 ORDER BY account LIMIT $3";
        let values = args![prefix.max(after), after, limit];
        let mut links = decode(self.reader().await?.fetch(sql, values).await?)?;
        links.retain(|account, _| account.as_str().starts_with(prefix));
        Ok(links)
    }
}

fn decode(links: Vec<(String, String)>) -> Result<BTreeMap<PlayerId, PlayerId>> {
    links.iter().map(|(account, guest)| Ok((player_id(account)?, player_id(guest)?))).collect()
}

impl Conn {
    /// Called in the transaction that has written the account's row. It had at most its creation.
    pub(super) async fn link(&mut self, account: &PlayerId, guest: &PlayerId) -> Result<()> {
        self.execute("DELETE FROM receipts WHERE player = $1", args![account]).await?;
        self.execute("DELETE FROM players WHERE player = $1", args![account]).await?;
        let sql = "INSERT INTO links (account, guest) VALUES ($1, $2)";
        self.execute(sql, args![account, guest]).await
    }

    /// Gives the account that the guest had.
    pub(super) async fn unlink(&mut self, guest: &PlayerId) -> Result<Option<String>> {
        let sql = "DELETE FROM links WHERE guest = $1 RETURNING account";
        Ok(self.optional(sql, args![guest]).await?.map(|(account,)| account))
    }
}
