//! The number by which programs of different releases tell whether they can share a ledger.
//!
//! The column `ledger.oldest_format` is the lowest format that may use the database. Every write
//! checks it, and a lane does so within its load. If a lane loaded just before the column was
//! raised, the version guard still keeps it from overwriting a newer server's write. Format 1 has
//! no such check, so migration 2 stops its servers by renaming columns that they cannot do without.

/// What this program stores, in the database and in Redis. `docs/architecture.md` says when to
/// raise it.
pub const FORMAT: i64 = 3;
