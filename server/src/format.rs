//! The number by which programs of different releases tell whether they can share a ledger.

/// What this program stores, in the database and in Redis. `docs/architecture.md` says when to
/// raise it.
pub const FORMAT: i64 = 3;
