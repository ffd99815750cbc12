//! The fields that all commands share.

use serde_json::{Map, Value};
use uuid::Uuid;

use super::{identity::Identity, problem::Problem};
use crate::{
    base::{PlayerId, Senders},
    decide::commands::{Command, Content},
};

const MAX_META_BYTES: usize = 1024;
/// Well below the depth at which the stored receipt could no longer be read.
const MAX_META_DEPTH: usize = 16;
const MAX_CLAIM_CHARS: usize = 255;
const MAX_REASON_CHARS: usize = 1000;
const MAX_IDEMPOTENCY_KEY_CHARS: usize = 255;

pub type JsonObject = Map<String, Value>;

/// The fields that do not make two commands different.
#[derive(Default)]
pub struct Envelope {
    /// Only for a route without a player in its path.
    pub player: Option<PlayerId>,
    pub id: Option<Uuid>,
    pub reason: Option<String>,
    pub meta: Option<JsonObject>,
    pub claim: Option<String>,
    pub made_at_ms: Option<i64>,
    pub create: bool,
}

impl Envelope {
    /// For a command that only a key may send, and so has a reason.
    pub fn of_key(id: Option<Uuid>, reason: String, meta: Option<JsonObject>) -> Self {
        Self { id, reason: Some(reason), meta, ..Self::default() }
    }

    /// Checks the envelope and the content, and makes a command of the two.
    pub fn seal<C: Content>(
        self,
        content: C,
        player: &PlayerId,
        identity: &Identity,
    ) -> Result<Command, Problem> {
        let Self { id, mut reason, meta, claim, made_at_ms, create, player: _ } = self;
        if matches!(C::SENDERS, Senders::Key(_)) {
            // A missing reason then fails as an empty one does.
            reason.get_or_insert_default();
        }
        let op = content.validate(player).map_err(Problem::bad_request)?;
        let id = id.ok_or_else(|| Problem::bad_request("a command needs an `id`, a UUID"))?;
        if identity.is_player() {
            check_players_id(id)?;
            if reason.is_some() || meta.is_some() || claim.is_some() {
                return Err(Problem::bad_request(
                    "only a key may send `reason`, `meta` or `claim`",
                ));
            }
        }
        reason.as_deref().map(check_reason).transpose().map_err(Problem::bad_request)?;
        meta.as_ref().map(check_meta).transpose()?;
        claim.as_deref().map(check_claim).transpose()?;
        let command = Command::new(id, op, identity.actor());
        Ok(Command { reason, meta, claim, made_at_ms, create, ..command })
    }
}

/// The id in the body, or the one that a key's `Idempotency-Key` stands for.
pub fn command_id(
    id: Option<Uuid>,
    idempotency_key: Option<&str>,
    is_key: bool,
) -> Result<Option<Uuid>, Problem> {
    let Some(text) = idempotency_key else { return Ok(id) };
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

pub fn check_reason(reason: &str) -> Result<(), String> {
    if reason.trim().is_empty() {
        Err("a `reason` is required and cannot be empty".into())
    } else if reason.chars().count() > MAX_REASON_CHARS || reason.contains('\0') {
        Err(format!("a `reason` has at most {MAX_REASON_CHARS} characters, none of them NUL"))
    } else {
        Ok(())
    }
}

/// Ids of other versions are derived from text, and a player must not be able to occupy those
/// first.
pub fn check_players_id(id: Uuid) -> Result<(), Problem> {
    match id.get_version_num() {
        4 | 7 => Ok(()),
        _ => Err(Problem::bad_request("a player's `id` must be a version 4 or 7 UUID")),
    }
}

fn check_claim(claim: &str) -> Result<(), Problem> {
    if (1..=MAX_CLAIM_CHARS).contains(&claim.chars().count()) {
        return Ok(());
    }
    Err(Problem::bad_request(format!("a `claim` has 1 to {MAX_CLAIM_CHARS} characters")))
}

pub(super) fn check_meta(meta: &JsonObject) -> Result<(), Problem> {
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
