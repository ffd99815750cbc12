//! A whole ledger in memory, for test games, previews and tests. It loads, decides and commits as a
//! server does with its database.

mod boards;
pub mod calls;
mod ledger;
mod profiles;

pub use self::ledger::Memory;
