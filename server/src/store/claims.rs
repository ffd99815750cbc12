//! The hashes of the claims that are used.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::{
    Result,
    conn::{Conn, Rows},
};

impl Conn {
    /// Whether each of these is used.
    pub(super) async fn read_claims(
        &mut self,
        hashes: &BTreeSet<Uuid>,
    ) -> Result<BTreeMap<Uuid, bool>> {
        let mut claims: BTreeMap<_, _> = hashes.iter().map(|hash| (*hash, false)).collect();
        if !hashes.is_empty() {
            let sql = "WITH k AS (SELECT * FROM {rows})
                SELECT c.hash FROM k CROSS JOIN claims c WHERE c.hash = k.hash";
            let rows = Rows::of(hashes).column("hash", |hash| *hash).build();
            let used: Vec<(Uuid,)> = self.fetch_rows(sql, rows).await?;
            claims.extend(used.into_iter().map(|(hash,)| (hash, true)));
        }
        Ok(claims)
    }

    /// False if another transaction has used one of them since it was read.
    pub(super) async fn use_claims(&mut self, hashes: &BTreeSet<Uuid>) -> Result<bool> {
        if hashes.is_empty() {
            return Ok(true);
        }
        let sql =
            "INSERT INTO claims (hash) SELECT * FROM {rows} WHERE true ON CONFLICT DO NOTHING";
        let rows = Rows::of(hashes).column("hash", |hash| *hash).build();
        Ok(self.execute_rows(sql, rows).await? == hashes.len() as u64)
    }
}
