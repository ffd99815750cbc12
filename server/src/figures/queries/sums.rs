//! The tables of sums, by clock hour and by game day.

use statledger_shared::MAX_AMOUNT;

use crate::{
    database::{Conn, Database, Rows, args, named_row},
    error::Result,
    figures::{row::Totals, sums::Measure},
    json::word,
};

/// Its name, and that of its first column.
#[derive(Clone, Copy)]
pub struct Table(&'static str, &'static str);

impl Table {
    pub const HOURS: Self = Self("activity", "hour_ms");
    pub const DAYS: Self = Self("activity_days", "date");

    fn adding(self, rows: &str) -> String {
        let Self(table, when) = self;
        format!(
            "INSERT INTO {table} ({when}, measure, name, part, total) {rows}
            ON CONFLICT ({when}, measure, name, part) DO UPDATE SET total =
                CASE WHEN {table}.total + excluded.total > {MAX_AMOUNT} THEN {MAX_AMOUNT}
                ELSE {table}.total + excluded.total END"
        )
    }
}

named_row! {
    pub struct SumRow {
        /// The start of the hour, or the date.
        pub when: i64,
        pub name: String,
        pub part: String,
        pub total: i64,
    }
}

pub async fn add(conn: &mut Conn, table: Table, totals: &Totals) -> Result<()> {
    let rows = Rows::of(totals)
        .column("at", |((when, ..), _)| *when)
        .column("measure", |((_, measure, ..), _)| word(measure))
        .column("name", |((.., name, _), _)| name)
        .column("part", |((.., part), _)| part)
        .column("total", |(_, total)| *total);
    conn.execute_rows(&table.adding("SELECT * FROM {rows} WHERE true"), rows.build())
        .await
        .map(drop)
}

/// Adds the sums of the hours or days that have not begun to those of the running one.
pub async fn bring_back(
    database: &Database,
    table @ Table(name, when): Table,
    running: i64,
) -> Result<()> {
    let mut tx = database.transaction().await?;
    let rows = format!(
        "SELECT CAST($1 AS BIGINT), measure, name, part,
            CASE WHEN SUM(total) > {MAX_AMOUNT} THEN {MAX_AMOUNT} ELSE SUM(total) END
        FROM {name} WHERE {when} > $1 GROUP BY measure, name, part"
    );
    tx.execute(&table.adding(&rows), args![running]).await?;
    tx.execute(&format!("DELETE FROM {name} WHERE {when} > $1"), args![running]).await?;
    tx.commit().await
}

/// The rows from that hour or date on.
pub async fn since(
    database: &Database,
    Table(table, when): Table,
    measure: Measure,
    first: i64,
) -> Result<Vec<SumRow>> {
    let sql = format!(
        "SELECT {when}, name, part, total FROM {table} WHERE {when} >= $1 AND measure = $2"
    );
    database.reader().await?.fetch(&sql, args![first, word(&measure)]).await
}
