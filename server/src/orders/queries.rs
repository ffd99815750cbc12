//! Placing and finding orders, and keeping what Stripe has said of their money.

use statledger_shared::decide::OrderRecord;
use uuid::Uuid;

use super::stripe::Movement;
use crate::{
    database::{Conn, Database, args, from_json},
    error::Result,
    json::to_json,
    records::orders::{WAITING, urgency},
};

/// Does nothing if there is one of this name. `date` is the game day, and `payer` stands for the buyer.
pub async fn place(conn: &mut Conn, record: &OrderRecord, date: i64, payer: Uuid) -> Result<()> {
    let sql = "INSERT INTO product_orders (name, record, player, is_due, urgency, placed_ms, date, payer, currency, revenue)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING";
    let (order, is_due) = (&record.order, i64::from(record.is_due));
    let (date, payer) = ((!order.test).then_some(date), (order.amount > 0).then_some(payer));
    let (json, revenue) = (to_json(record), order.amount - order.returned);
    let values = args![
        &order.order,
        json,
        order.player.as_ref(),
        is_due,
        urgency(record),
        order.placed_ms,
        date,
        payer,
        &order.currency,
        revenue
    ];
    conn.execute(sql, values).await
}

fn decode(rows: Vec<(String,)>) -> Result<Vec<OrderRecord>> {
    rows.iter().map(|(json,)| from_json(json, "an order")).collect()
}

pub async fn find(database: &Database, name: &str) -> Result<Option<OrderRecord>> {
    let rows = database
        .reader()
        .await?
        .fetch("SELECT record FROM product_orders WHERE name = $1", args![name])
        .await?;
    Ok(decode(rows)?.pop())
}

/// The most urgent first, and then the newest, from after the one with this urgency, time and name.
/// `names` are a player's two.
pub async fn list(
    database: &Database,
    names: Option<[&str; 2]>,
    after: (i64, i64, &str),
    limit: usize,
) -> Result<Vec<OrderRecord>> {
    let only = if names.is_some() { "AND player IN ($5, $6)" } else { "" };
    let sql = format!(
        "SELECT record FROM product_orders WHERE (urgency, placed_ms, name) < ($1, $2, $3) {only}
        ORDER BY urgency DESC, placed_ms DESC, name DESC LIMIT $4"
    );
    let mut values = Vec::from(args![after.0, after.1, after.2, limit as i64]);
    values.extend(names.into_iter().flat_map(|[id, account]| args![id, account]));
    decode(database.reader().await?.fetch(&sql, values).await?)
}

/// How many orders wait for support, and whether any is due.
pub async fn backlog(database: &Database) -> Result<(i64, bool)> {
    let sql = format!(
        "SELECT COUNT(*), EXISTS (SELECT 1 FROM product_orders WHERE is_due = 1) FROM product_orders WHERE urgency = {WAITING}"
    );
    database.reader().await?.one(&sql, []).await
}

pub async fn due(database: &Database, limit: i64) -> Result<Vec<OrderRecord>> {
    let sql = "SELECT record FROM product_orders WHERE is_due = 1 ORDER BY name LIMIT $1";
    decode(database.reader().await?.fetch(sql, args![limit]).await?)
}

/// Keeps the later of two events about one part. Stripe's times are whole seconds, and within one the
/// later is that which undoes, or has more.
pub async fn note_movement(conn: &mut Conn, payment: &str, movement: &Movement) -> Result<()> {
    let sql = "INSERT INTO stripe_movements (payment, part, said_s, made_s, amount, is_undone) VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (payment, part) DO UPDATE SET said_s = excluded.said_s, amount = excluded.amount, is_undone = excluded.is_undone
        WHERE (excluded.said_s, excluded.is_undone, excluded.amount)
            > (stripe_movements.said_s, stripe_movements.is_undone, stripe_movements.amount)";
    let Movement { part, said_s, made_s, amount, is_undone } = movement;
    conn.execute(sql, args![payment, part, *said_s, *made_s, *amount, i64::from(*is_undone)]).await
}

pub async fn movements(conn: &mut Conn, payment: &str) -> Result<Vec<Movement>> {
    let sql =
        "SELECT part, said_s, made_s, amount, is_undone FROM stripe_movements WHERE payment = $1";
    let movement = |(part, said_s, made_s, amount, is_undone): (_, _, _, _, i64)| Movement {
        part,
        said_s,
        made_s,
        amount,
        is_undone: is_undone != 0,
    };
    Ok(conn.fetch(sql, args![payment]).await?.into_iter().map(movement).collect())
}

/// A free order keeps having none.
pub async fn set_payer(conn: &mut Conn, name: &str, payer: Uuid) -> Result<()> {
    let sql = "UPDATE product_orders SET payer = $2 WHERE name = $1 AND payer IS NOT NULL";
    conn.execute(sql, args![name, payer]).await
}
