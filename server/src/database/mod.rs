//! PostgreSQL and SQLite behind one interface, and the ledger's own row. Each feature has the
//! queries on its tables.

mod conn;
mod errors;
mod migrate;
mod opening;
mod pool;
mod postgres;
mod replace;
mod row;
mod scrub;
mod settings;
mod sqlite;
mod standby;
mod transaction;
mod values;

pub use self::{
    conn::{Conn, admit},
    errors::{from_json, player_id},
    opening::{files_of, is_migrated, open},
    pool::{Access, Connections, Database},
    postgres::suitability::weaknesses,
    replace::SqliteFile,
    row::{Cell, Columns, OneOf, ReadColumns},
    scrub::{Scrubbed, note_scrubbed, scrub},
    settings::{
        advance_dev_clock, offer_admin_key, offer_dev_clock, read_settings, share_wait_for_clock,
        write_log,
    },
    transaction::{MaybeTransaction, Transaction},
    values::{Arg, Rows, Value},
};
pub(crate) use self::{row::named_row, values::args};
