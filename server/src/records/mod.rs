//! Players, receipts, parcels and orders as they are kept: in the database, in Redis and in this server's memory.
//! Every feature that reads or writes a player goes through this.

pub mod claims;
pub mod inboxes;
pub mod last_writes;
pub mod load;
pub mod orders;
pub mod parcels;
pub mod player_cache;
pub mod player_row;
pub mod players;
pub mod profiles;
pub mod receipt_lists;
pub mod receipt_row;
pub mod redis_copies;
pub mod redis_notices;
pub mod taken_names;
pub mod watchers;
