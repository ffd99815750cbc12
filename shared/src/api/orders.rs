//! Statements about orders, and what each does to the order's record.

use serde::Deserialize;
use uuid::Uuid;

use super::{
    envelope::check_reason,
    problem::{Problem, Status},
};
use crate::{
    base::{Actor, Amounts, PlayerId},
    decide::{
        CommandError, Order, OrderRecord, OrderStatus, Reply, Request, Secrets,
        commands::{Command, Op, OrderStep, SettleOrder, check_name, check_range},
    },
};

const MAX_ORDER_CHARS: usize = 128;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct OrderBody {
    player: PlayerId,
    /// An action with `product`.
    action: String,
    /// In the currency's smallest unit.
    #[cfg_attr(feature = "openapi", schema(minimum = 0))]
    amount: i64,
    /// Such as `usd`. It is kept in small letters.
    #[cfg_attr(feature = "openapi", schema(pattern = "^[A-Za-z0-9_-]{1,32}$"))]
    currency: String,
    /// How much of the amount has gone back, by refunds and chargebacks.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(minimum = 0))]
    returned: i64,
    /// When this was so. The latest statement counts, and of equal ones the higher `returned`.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(minimum = 0))]
    as_of_ms: i64,
    /// It was paid with test money.
    #[serde(default)]
    test: bool,
}

/// What a payment provider says of an order.
pub struct Statement {
    pub order: String,
    /// As the provider names them.
    pub buyer: String,
    pub player: Option<PlayerId>,
    pub action: String,
    pub amount: i64,
    pub currency: String,
    pub returned: i64,
    pub as_of_ms: i64,
    pub test: bool,
}

pub fn check_order_name(order: &str) -> Result<(), Problem> {
    if (1..=MAX_ORDER_CHARS).contains(&order.chars().count()) && !order.contains(char::is_control) {
        return Ok(());
    }
    Err(Problem::bad_request(format!(
        "an order's name has 1 to {MAX_ORDER_CHARS} characters, and no control characters"
    )))
}

pub fn unknown_order() -> Problem {
    Problem::not_found("there is no such order")
}

impl OrderBody {
    pub fn read(self, order: String) -> Result<Statement, Problem> {
        let Self { player, action, amount, currency, returned, as_of_ms, test } = self;
        check_order_name(&order)?;
        let checks = check_name("action", &action).and(check_range("amount", amount, 0));
        checks.and(check_range("as_of_ms", as_of_ms, 0)).map_err(Problem::bad_request)?;
        if !(0..=amount).contains(&returned) {
            return Err(Problem::bad_request("`returned` is from 0 to `amount`"));
        }
        if currency.len() > 32 || !crate::base::is_member_name(&currency) {
            return Err(Problem::bad_request("`currency` is a code such as usd"));
        }
        let (buyer, currency) = (player.to_string(), currency.to_ascii_lowercase());
        Ok(Statement {
            order,
            buyer,
            player: Some(player),
            action,
            amount,
            currency,
            returned,
            as_of_ms,
            test,
        })
    }
}

impl Statement {
    /// The record that it makes if it is the first.
    pub fn first(&self, now_ms: i64, secrets: &Secrets) -> OrderRecord {
        let Self { buyer, action, amount, currency, test, .. } = self;
        let order = Order {
            order: self.order.clone(),
            player: self.player.clone(),
            action: action.clone(),
            amount: *amount,
            currency: currency.clone(),
            returned: self.returned,
            as_of_ms: self.as_of_ms,
            placed_ms: now_ms,
            status: OrderStatus::Waiting,
            why: self.player.is_none().then(|| "unknown_player".into()),
            shortfall: Amounts::new(),
            test: *test,
            receipts: Vec::new(),
        };
        let terms =
            secrets.hash(&format!("Order\n{buyer}\n{action}\n{amount}\n{currency}\n{test}"));
        OrderRecord { is_due: order.player.is_some(), order, terms, is_forced: false, grant: None }
    }

    pub fn amend(&self, record: &mut OrderRecord, secrets: &Secrets) -> Result<(), Problem> {
        if self.first(0, secrets).terms != record.terms {
            let detail = "this order has another player, action, amount or currency, and only `returned` can change";
            return Err(Problem::new(Status::UNPROCESSABLE_ENTITY, "id_reused", detail));
        }
        record.restate(self.returned, self.as_of_ms);
        Ok(())
    }
}

#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct GrantBody {
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    pub reason: String,
    /// In place of the order's own.
    pub player: Option<PlayerId>,
    /// Likewise.
    action: Option<String>,
}

impl GrantBody {
    /// For an order that is granted already, the same request is a repeat.
    pub fn amend(&self, record: &mut OrderRecord) -> Result<(), Problem> {
        let checks = self.action.iter().try_for_each(|action| check_name("action", action));
        check_reason(&self.reason).and(checks).map_err(Problem::bad_request)?;
        let order = &mut record.order;
        let (player, action) = (
            self.player.clone().or(order.player.clone()),
            self.action.as_ref().unwrap_or(&order.action).clone(),
        );
        if record.grant.is_some() {
            let granted =
                || Problem::new(Status::CONFLICT, "already_granted", "this order has been granted");
            return (player == order.player && action == order.action)
                .then_some(())
                .ok_or_else(granted);
        }
        order.player = Some(
            player
                .ok_or_else(|| Problem::bad_request("this order has no player: send `player`"))?,
        );
        (order.action, record.is_due, record.is_forced) = (action, true, true);
        Ok(())
    }
}

/// The request that brings the order's player in line with it, if that is due.
pub fn settling(
    record: &OrderRecord,
    actor: &Actor,
    reason: Option<&String>,
    ids: [Uuid; 2],
) -> Option<Request> {
    let player = record.order.player.clone().filter(|_| record.is_due)?;
    let command = |(step, id)| {
        let op = Op::SettleOrder(SettleOrder {
            order: record.order.order.clone(),
            player: player.clone(),
            step,
        });
        Command { reason: reason.cloned(), ..Command::new(id, op, actor.clone()) }
    };
    let commands =
        [OrderStep::Grant, OrderStep::Return].into_iter().zip(ids).map(command).collect();
    Some(Request::new(player, commands))
}

/// Why that request found no player, if it did not.
pub fn lacking_player(reply: &Reply) -> Option<&'static str> {
    match reply.player {
        Err(CommandError::UnknownPlayer(_)) => Some("unknown_player"),
        Err(CommandError::PlayerErased(_)) => Some("player_erased"),
        _ => None,
    }
}
