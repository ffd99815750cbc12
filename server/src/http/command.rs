//! What all commands share: their ids, their common fields and the form of their answers.

use std::sync::Arc;

use actix_web::HttpResponse;
use serde::Deserialize;
use serde_json::{Map, Value};
use statledger_shared::{
    Amounts, Command, End, MAX_AMOUNT, Op, Perform, PlayerId, Receipt, decide::Answer, is_name,
};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{Call, Problem, Reply, mark_replayed, ok};
use crate::{auth::Identity, text};

const MAX_META_BYTES: usize = 1024;
/// Well below the depth at which the stored receipt could no longer be read.
const MAX_META_DEPTH: usize = 16;
const MAX_IDEMPOTENCY_KEY_CHARS: usize = 255;

pub type Meta = Map<String, Value>;

/// Describes the headers of a command in the OpenAPI document.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "only its description is used")]
pub struct Headers {
    /// For keys, instead of `id`: any text that names the command, such as an order number.
    #[param(rename = "Idempotency-Key", min_length = 1, max_length = 255, nullable = false)]
    idempotency_key: Option<String>,
    /// Run the command only if the player is at this version, such as `"7"`.
    #[param(rename = "If-Match", nullable = false, pattern = r#"^"[0-9]+"$"#)]
    if_match: Option<String>,
}

/// The fields that do not make two commands different.
#[derive(Default)]
pub struct Envelope {
    pub id: Option<Uuid>,
    pub reason: Option<String>,
    pub meta: Option<Meta>,
    pub create: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ActionBody {
    /// A player's token uses version 4 or 7. A key may send `Idempotency-Key` instead.
    id: Option<Uuid>,
    #[schema(pattern = "^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
    action: String,
    #[schema(minimum = 1, default = 1)]
    quantity: Option<i64>,
    /// Refuses a total price above this. A stat that is left out counts as 0.
    #[schema(value_type = Option<BTreeMap<String, i64>>)]
    max_cost: Option<Amounts>,
    /// Keys only.
    #[schema(min_length = 1, max_length = 1000)]
    reason: Option<String>,
    /// Keys only: up to 1 KiB, kept on the receipt.
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
    /// Lets a key create the player.
    #[serde(default)]
    create: bool,
}

impl ActionBody {
    pub fn parse(self) -> Result<(Envelope, Op), Problem> {
        let Self { id, action, quantity, mut max_cost, reason, meta, create } = self;
        check_name("action", &action)?;
        let quantity = quantity.unwrap_or(1);
        check_range("quantity", quantity, 1)?;
        if let Some(max_cost) = &mut max_cost {
            check_amounts("max_cost", max_cost, 0)?;
            // Spelling out the default must not make it another command.
            max_cost.retain(|_, amount| *amount > 0);
        }
        Ok((
            Envelope { id, reason, meta, create },
            Op::Perform(Perform { action, quantity, max_cost }),
        ))
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EndBody {
    id: Uuid,
    hold: Uuid,
    end: End,
    /// Keys only.
    #[schema(min_length = 1, max_length = 1000)]
    reason: Option<String>,
    /// Keys only.
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
}

impl EndBody {
    pub fn parse(self) -> (Envelope, Op) {
        let Self { id, hold, end, reason, meta } = self;
        (Envelope { id: Some(id), reason, meta, create: false }, Op::EndHold { hold, end })
    }
}

/// The body of a command that its path describes in full.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BareBody {
    id: Option<Uuid>,
    /// Keys only, and required under `/v1/admin`.
    #[schema(min_length = 1, max_length = 1000)]
    reason: Option<String>,
    /// Keys only.
    #[schema(value_type = Option<Object>)]
    meta: Option<Meta>,
}

impl From<BareBody> for Envelope {
    fn from(BareBody { id, reason, meta }: BareBody) -> Self {
        Self { id, reason, meta, create: false }
    }
}

impl Envelope {
    pub fn seal(self, op: Op, identity: &Identity) -> Result<Command, Problem> {
        let Self { id, reason, meta, create } = self;
        let id = id.ok_or_else(|| Problem::bad_request("a command needs an `id`, a UUID"))?;
        if identity.is_player() {
            check_players_id(id)?;
            if reason.is_some() || meta.is_some() {
                return Err(Problem::bad_request("only a key may send `reason` or `meta`"));
            }
        }
        reason.as_deref().map(text::check_reason).transpose().map_err(Problem::bad_request)?;
        meta.as_ref().map(check_meta).transpose()?;
        Ok(Command { reason, meta, create, ..Command::new(id, op, identity.actor()) })
    }
}

impl Call {
    /// The id in the body, or the one that a key's `Idempotency-Key` stands for.
    pub fn command_id(&self, id: Option<Uuid>, is_key: bool) -> Result<Option<Uuid>, Problem> {
        let Some(text) = self.header("idempotency-key")? else { return Ok(id) };
        let text = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
        if !is_key {
            Err(Problem::bad_request("only a key may send `Idempotency-Key`; send an `id`"))
        } else if id.is_some() {
            Err(Problem::bad_request("send an `id` or an `Idempotency-Key`, not both"))
        } else if !(1..=MAX_IDEMPOTENCY_KEY_CHARS).contains(&text.chars().count()) {
            Err(Problem::bad_request("an `Idempotency-Key` has 1 to 255 characters"))
        } else {
            let name = format!("statledger:key:{text}");
            Ok(Some(Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes())))
        }
    }

    /// Sends one command down the write path and answers with its receipt.
    pub async fn run(
        &self,
        identity: &Identity,
        player: PlayerId,
        envelope: Envelope,
        op: Op,
    ) -> Reply {
        let id = self.command_id(envelope.id, !identity.is_player())?;
        let command = Envelope { id, ..envelope }.seal(op, identity)?;
        let command = Command { if_match: self.if_match()?, ..command };
        self.app.limits.commands(identity, 1)?;
        let Answer { receipt, replayed } = self.app.ledger.command(player, command).await?;
        let response = match verdict(receipt, identity) {
            Ok(receipt) => ok(&receipt)?,
            Err(refused) => HttpResponse::from_error(refused),
        };
        Ok(mark_replayed(response, replayed))
    }
}

/// The receipt as this caller may see it.
pub fn shown(receipt: Arc<Receipt>, identity: &Identity) -> Arc<Receipt> {
    if identity.is_player() && receipt.has_secrets() {
        return Arc::new(Arc::unwrap_or_clone(receipt).for_player());
    }
    receipt
}

/// The body that answers a command: its receipt, or for a refusal a problem that holds it.
pub fn verdict(receipt: Arc<Receipt>, identity: &Identity) -> Result<Arc<Receipt>, Problem> {
    let receipt = shown(receipt, identity);
    match receipt.detail.refusal.clone() {
        None => Ok(receipt),
        Some(refusal) => Err(Problem::refused(refusal, Some(Arc::unwrap_or_clone(receipt)))),
    }
}

/// Other versions are derived from text, and a player must not be able to occupy those first.
pub fn check_players_id(id: Uuid) -> Result<(), Problem> {
    match id.get_version_num() {
        4 | 7 => Ok(()),
        _ => Err(Problem::bad_request("a player's `id` must be a version 4 or 7 UUID")),
    }
}

pub fn check_name(field: &str, name: &str) -> Result<(), Problem> {
    if is_name(name) {
        return Ok(());
    }
    Err(Problem::bad_request(format!(
        "`{field}`: a name starts with a letter and has up to 64 letters, digits, `_` or `-`"
    )))
}

pub fn check_range(field: &str, number: i64, min: i64) -> Result<(), Problem> {
    if (min..=MAX_AMOUNT).contains(&number) {
        return Ok(());
    }
    Err(Problem::bad_request(format!(
        "`{field}` must be a whole number from {min} to {MAX_AMOUNT}"
    )))
}

pub fn check_amounts(field: &str, amounts: &Amounts, min: i64) -> Result<(), Problem> {
    amounts.iter().try_for_each(|(stat, amount)| {
        check_name(field, stat)?;
        check_range(field, *amount, min)
    })
}

fn check_meta(meta: &Meta) -> Result<(), Problem> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    if serde_json::to_vec(meta).is_ok_and(|json| json.len() > MAX_META_BYTES) {
        Err(Problem::bad_request("`meta` has at most 1 KiB"))
    } else if meta.values().any(|value| depth(value) >= MAX_META_DEPTH) {
        Err(Problem::bad_request(format!("`meta` is nested at most {MAX_META_DEPTH} deep")))
    } else {
        Ok(())
    }
}
