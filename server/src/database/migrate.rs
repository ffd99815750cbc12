//! Forward only. A released migration is never edited: its checksum is in users' databases.

use anyhow::anyhow;
use sqlx::{
    SqlSafeStr,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

pub const NO_LEDGER: &str = "this database holds no ledger yet: `statledger serve` starts one";

pub fn migrator(scripts: &[&'static str]) -> Migrator {
    let migration = |(sql, version): (&&'static str, i64)| {
        Migration::new(
            version,
            "statledger".into(),
            MigrationType::Simple,
            sql.into_sql_str(),
            false,
        )
    };
    let mut migrator = Migrator::with_migrations(scripts.iter().zip(1..).map(migration).collect());
    // Whether a newer schema admits this program is for its `oldest_format` to say.
    migrator.set_ignore_missing(true);
    migrator
}

pub fn explain(error: MigrateError) -> anyhow::Error {
    anyhow!("cannot migrate the database: {error}")
}
