//! The stored form of an order.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::decide::OrderRecord;

use crate::{
    database::{Conn, Rows, args, from_json},
    error::Result,
    json::to_json,
};

/// The column `urgency` of an order that waits for support.
pub const WAITING: i64 = 2;

/// Those that exist, locked in the order of their names.
pub async fn lock_orders(
    conn: &mut Conn,
    names: &BTreeSet<String>,
) -> Result<BTreeMap<String, OrderRecord>> {
    let sql = "WITH k AS (SELECT * FROM {rows})
        SELECT o.name, o.record FROM k CROSS JOIN product_orders o WHERE o.name = k.name ORDER BY o.name {lock}";
    let rows: Vec<(String, String)> =
        conn.fetch_rows(sql, Rows::of(names).column("name", |name| name).build()).await?;
    rows.into_iter()
        .map(|(name, json)| from_json(&json, &name).map(|record| (name, record)))
        .collect()
}

pub fn urgency(record: &OrderRecord) -> i64 {
    if record.is_waiting() { WAITING } else { (!record.order.shortfall.is_empty()).into() }
}

/// The order must be locked.
pub async fn put_order(conn: &mut Conn, record: &OrderRecord) -> Result<()> {
    let sql = "UPDATE product_orders SET record = $2, player = $3, is_due = $4, urgency = $5, revenue = $6 WHERE name = $1";
    let (order, is_due) = (&record.order, i64::from(record.is_due));
    let revenue = order.amount - order.returned;
    conn.execute(
        sql,
        args![
            &order.order,
            to_json(record),
            order.player.as_ref(),
            is_due,
            urgency(record),
            revenue
        ],
    )
    .await
}

/// Takes an erased player's name from their orders. The sums of money stay.
pub async fn forget_buyer(conn: &mut Conn, player: &str) -> Result<()> {
    let sql = "SELECT record FROM product_orders WHERE player = $1 ORDER BY name {lock}";
    for (json,) in conn.fetch::<(String,)>(sql, args![player]).await? {
        let mut record: OrderRecord = from_json(&json, "an order")?;
        record.leave("player_erased");
        put_order(conn, &record).await?;
    }
    Ok(())
}
