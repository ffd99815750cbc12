//! Forward only. A released migration is never edited: its checksum is in users' databases.

use anyhow::anyhow;
use sqlx::{
    SqlSafeStr,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

pub const NO_LEDGER: &str = "this database holds no ledger yet: `statledger serve` starts one";

/// Both databases have the same migrations, so one number says how far either has come.
macro_rules! migrations {
    ($($file:literal,)*) => {
        pub const POSTGRES: &[&str] =
            &[$(include_str!(concat!("../../../migrations/postgres/", $file))),*];
        pub const SQLITE: &[&str] =
            &[$(include_str!(concat!("../../../migrations/sqlite/", $file))),*];
    };
}

migrations! {
    "0001_ledger.sql",
    "0002_format_2.sql",
    "0003_bounds.sql",
    "0004_holdings.sql",
    "0005_links.sql",
    "0006_feed.sql",
    "0007_newest_id.sql",
    "0008_format_3.sql",
    "0009_outbox.sql",
    "0010_receipt_lists.sql",
    "0011_parcels.sql",
    "0012_boards.sql",
    "0013_orders.sql",
}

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
