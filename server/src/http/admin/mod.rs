//! The routes under `/v1/admin`, which only keys reach. Its commands are in `commands`.

pub mod economy;
pub mod feed;
pub mod keys;
pub mod overview;
pub mod players;
pub mod reversals;
pub mod scans;
pub mod timeline;
pub mod totals;
pub mod windows;

use super::Problem;

fn duration_ms(field: &str, text: &str) -> Result<i64, Problem> {
    statledger_shared::parse_duration_ms(text)
        .map_err(|error| Problem::bad_request(format!("`{field}`: {error:.200}")))
}
