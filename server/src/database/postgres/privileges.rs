//! Keeping other roles out of the ledger's tables, of which one holds the token secret.
//!
//! Default privileges open each new table to the roles that they name. A host may have set them for
//! the roles of a public data API.

use anyhow::ensure;
use sqlx::{AssertSqlSafe, Executor, PgConnection};

/// Each object with one of these names, or that is a sequence of such a table, with each role that
/// has a right on it and is neither its owner nor connected here. A function is at first open to all.
const GRANTS: &str = "WITH named AS (SELECT to_regclass(name)::oid AS id FROM unnest($1) AS name),
    relations AS (SELECT oid AS id, relowner, relacl FROM pg_class
        WHERE oid IN (SELECT id FROM named) OR relkind = 'S' AND oid IN (
            SELECT objid FROM pg_depend WHERE refobjid IN (SELECT id FROM named))),
    objects (object, owner, rights) AS (
        SELECT 'TABLE ' || id::regclass::text, relowner, relacl FROM relations
        UNION ALL SELECT 'TABLE ' || id::regclass::text, relowner, attacl
            FROM relations JOIN pg_attribute ON attrelid = id WHERE NOT attisdropped
        UNION ALL SELECT 'FUNCTION ' || oid::regprocedure::text, proowner,
                COALESCE(proacl, acldefault('f', proowner))
            FROM pg_proc WHERE proname = ANY ($2) AND pg_function_is_visible(oid))
    SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, object
    FROM objects, aclexplode(rights)
    WHERE grantee <> owner AND pg_get_userbyid(grantee) <> current_user ORDER BY 1, 2";

/// What migrations have made. A function may have the name of a table that is not the ledger's, and
/// the other way round.
#[derive(Default)]
pub(super) struct Objects<'a> {
    pub relations: Vec<&'a str>,
    pub functions: Vec<&'a str>,
}

/// Gives the roles that had rights on any of the objects.
pub(super) async fn revoke_from_others(
    conn: &mut PgConnection,
    objects: &Objects<'_>,
) -> anyhow::Result<Vec<String>> {
    let mut roles = Vec::new();
    for (role, object) in grants(conn, objects).await? {
        // PostgreSQL has quoted both names.
        conn.execute(AssertSqlSafe(format!("REVOKE ALL ON {object} FROM {role} CASCADE"))).await?;
        roles.push(role);
    }
    // For a role that does not own the object, `REVOKE` does nothing and only warns.
    ensure!(
        grants(conn, objects).await?.is_empty(),
        "cannot close the ledger's tables to other roles, and nothing was changed: start \
         `statledger serve` once as the role that owns them"
    );
    roles.dedup();
    Ok(roles)
}

async fn grants(
    conn: &mut PgConnection,
    Objects { relations, functions }: &Objects<'_>,
) -> sqlx::Result<Vec<(String, String)>> {
    sqlx::query_as(GRANTS).bind(relations).bind(functions).fetch_all(conn).await
}
