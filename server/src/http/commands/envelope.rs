//! The fields that all commands share.

use serde::Deserialize;
use serde_json::{Map, Value};
use statledger_shared::{Command, Content, PlayerId, Senders};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::{auth::Identity, http::Problem, text};

const MAX_META_BYTES: usize = 1024;
/// Well below the depth at which the stored receipt could no longer be read.
const MAX_META_DEPTH: usize = 16;
const MAX_CLAIM_CHARS: usize = 255;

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
    pub claim: Option<String>,
    pub made_at_ms: Option<i64>,
    pub create: bool,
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
        Self { id, reason, meta, ..Self::default() }
    }
}

impl Envelope {
    /// Checks the envelope and the content, and makes a command of the two.
    pub fn seal<C: Content>(
        self,
        content: C,
        player: &PlayerId,
        identity: &Identity,
    ) -> Result<Command, Problem> {
        let Self { id, mut reason, meta, claim, made_at_ms, create } = self;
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
        reason.as_deref().map(text::check_reason).transpose().map_err(Problem::bad_request)?;
        meta.as_ref().map(check_meta).transpose()?;
        claim.as_deref().map(check_claim).transpose()?;
        let command = Command::new(id, op, identity.actor());
        Ok(Command { reason, meta, claim, made_at_ms, create, ..command })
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
