//! What may be used only once in the whole ledger, by its keyed hash: a command's `claim`, a code, and
//! a player's share of a parcel that is for many.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use crate::{
    database::{Conn, Rows},
    error::Result,
};

/// Whether each of these is used.
pub async fn read_claims(conn: &mut Conn, hashes: &BTreeSet<Uuid>) -> Result<BTreeMap<Uuid, bool>> {
    let mut claims: BTreeMap<_, _> = hashes.iter().map(|hash| (*hash, false)).collect();
    if !hashes.is_empty() {
        let sql = "WITH k AS (SELECT * FROM {rows})
            SELECT c.hash FROM k CROSS JOIN claims c WHERE c.hash = k.hash";
        let rows = Rows::of(hashes).column("hash", |hash| *hash).build();
        let used: Vec<(Uuid,)> = conn.fetch_rows(sql, rows).await?;
        claims.extend(used.into_iter().map(|(hash,)| (hash, true)));
    }
    Ok(claims)
}

/// False if another transaction has used one of them since it was read.
pub async fn use_claims(conn: &mut Conn, hashes: &BTreeSet<Uuid>) -> Result<bool> {
    if hashes.is_empty() {
        return Ok(true);
    }
    let sql = "INSERT INTO claims (hash) SELECT * FROM {rows} WHERE true ON CONFLICT DO NOTHING";
    let rows = Rows::of(hashes).column("hash", |hash| *hash).build();
    Ok(conn.execute_rows(sql, rows).await? == hashes.len() as u64)
}
