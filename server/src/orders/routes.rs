//! Stating, reading and granting orders, and Stripe's webhook.

use actix_web::{HttpRequest, web::Data};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use statledger_shared::{
    PlayerId,
    api::{GrantBody, OrderBody, Problem, check_order_name, cut_to_page, page_size, parse_json},
    decide::Order,
};
use utoipa::{IntoParams, ToSchema};

use super::{
    book::OrderBook,
    stripe::{Event, Webhook},
};
use crate::{
    auth::{
        access::{Key, Server, Support, Viewer},
        tokens::unix_seconds,
    },
    http::{Body, Json, Path, Query, Response, headers, ok},
    records::orders::urgency,
};

fn name_in(path: &Path) -> Result<String, Problem> {
    let name = path.text("order")?;
    check_order_name(&name).map(|()| name)
}

/// State an order
///
/// The first statement grants its product, or keeps it `waiting`. Later ones say how much was
/// `returned`, and that share is taken back. Any order of statements and any repeats end alike. One that
/// changes another field is a 422 `id_reused`. Role: `server`.
#[utoipa::path(put, path = "/v1/admin/orders/{order}", tag = "admin",
    request_body(content = OrderBody, description = "The `init` economy has no product, so the example waits.",
        example = json!({"player": "alice", "action": "gem_pack", "amount": 499, "currency": "usd",
            "returned": 0, "as_of_ms": 1767614400000_i64})),
    responses((status = 200, body = Order)))]
pub async fn state_order(
    key: Key<Server>,
    orders: Data<OrderBook>,
    path: Path,
    body: Json<OrderBody>,
) -> Response {
    let statement = body.read(&key.0).await?.read(path.text("order")?)?;
    ok(&orders.state(&statement, &key.actor()).await?)
}

/// Grant an order that waits
///
/// The product's conditions, limit and cooldown do not count. A 409 is `already_granted`. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/orders/{order}/grant", tag = "admin",
    request_body(content = GrantBody, description = "The example needs the example of an order.",
        example = json!({"reason": "Ticket 1234"})),
    responses((status = 200, body = Order)))]
pub async fn grant_order(
    key: Key<Support>,
    orders: Data<OrderBook>,
    path: Path,
    body: Json<GrantBody>,
) -> Response {
    ok(&orders.grant(&name_in(&path)?, &body.read(&key.0).await?, &key.actor()).await?)
}

/// Read an order
///
/// Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/orders/{order}", tag = "admin", responses((status = 200, body = Order)))]
pub async fn read_order(_: Key<Viewer>, orders: Data<OrderBook>, path: Path) -> Response {
    ok(&orders.find(&name_in(&path)?).await?)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OrderQuery {
    /// Only this player's.
    #[param(value_type = Option<String>)]
    player: Option<PlayerId>,
    /// The `next` of the page before.
    after: Option<String>,
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct OrderPage {
    orders: Vec<Order>,
    next: Option<String>,
}

/// List orders
///
/// First those that wait, then those with a shortfall, then the rest, each newest first. Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/orders", tag = "admin", params(OrderQuery),
    responses((status = 200, body = OrderPage)))]
pub async fn list_orders(
    _: Key<Viewer>,
    orders: Data<OrderBook>,
    query: Query<OrderQuery>,
) -> Response {
    fn parse(cursor: &str) -> Option<(i64, i64, &str)> {
        let [urgency, placed_ms, name] = cursor.splitn(3, '~').collect::<Vec<_>>()[..] else {
            return None;
        };
        check_order_name(name).ok().and(Some((
            urgency.parse().ok()?,
            placed_ms.parse().ok()?,
            name,
        )))
    }
    let OrderQuery { player, after, limit } = query.parse()?;
    let after = after.as_deref().map_or(Some((i64::MAX, 0, "")), parse);
    let (after, limit) = (
        after.ok_or_else(|| Problem::bad_request("`after` is not the `next` of a page"))?,
        page_size(limit)?,
    );
    let mut found = orders.list(player.as_ref(), after, limit + 1).await?;
    let next = cut_to_page(&mut found, limit)
        .map(|last| format!("{}~{}~{}", urgency(last), last.order.placed_ms, last.order.order));
    ok(&OrderPage { orders: found.into_iter().map(|record| record.order).collect(), next })
}

/// Take an event from Stripe
///
/// The endpoint of a webhook whose secret is in `STATLEDGER_STRIPE_WEBHOOK_SECRET`. It takes no key,
/// since `Stripe-Signature` vouches for the body.
#[utoipa::path(post, path = "/v1/stripe", tag = "payments", security(()),
    request_body(content = Object, description = "Only Stripe can sign one.", example = json!({"type": "checkout.session.completed"})),
    responses((status = 200, body = Object)))]
pub async fn hear_stripe(
    webhook: Data<Webhook>,
    orders: Data<OrderBook>,
    request: HttpRequest,
    body: Body,
) -> Response {
    if !webhook.is_on() {
        return Err(
            Problem::not_found("this server has no STATLEDGER_STRIPE_WEBHOOK_SECRET").into()
        );
    }
    let signature = headers::single(&request, "stripe-signature")?.unwrap_or_default();
    let body = body.read(None).await?;
    webhook.verify(signature, &body, unix_seconds())?;
    if let Some(event) = Event::read(&parse_json::<Value>(&body)?) {
        orders.hear(event).await?;
    }
    ok(&json!({"received": true}))
}
