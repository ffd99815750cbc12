//! Sending a parcel from the game.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::{
    adjustment::{MakeBody, new_instances},
    envelope::{JsonObject, check_meta, check_reason, command_id},
    identity::Identity,
    problem::{Problem, Status},
};
use crate::{
    base::{Amounts, MAX_AMOUNT, PlayerId, Role, as_typed, parse_duration_ms},
    decide::{
        Audience, GameParcel, Goods, ParcelUses, Secrets,
        commands::{check_amounts, check_make, check_range, fingerprint},
    },
    economy::Economy,
    player::{Refusal, RefusalCode},
};

const DEFAULT_EXPIRY: &str = "7d";
const MAX_CODES: i64 = 100_000;
const MAX_CODE_CHARS: usize = 64;
const MAX_MESSAGE_CHARS: usize = 1000;
const MAX_CONTENTS: usize = 100;

/// It has exactly one of `player`, `all`, `code` and `codes`.
#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct GameParcelBody {
    /// Or send `Idempotency-Key`. It becomes the parcel's id.
    id: Option<Uuid>,
    /// Players never see it.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: String,
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    contents: Amounts,
    /// One new instance of each of these kinds.
    #[serde(default)]
    make: BTreeMap<String, MakeBody>,
    #[cfg_attr(feature = "openapi", schema(max_length = 1000))]
    message: Option<String>,
    /// Up to 1 KiB, which players see.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    meta: Option<JsonObject>,
    /// A duration such as `"30d"`, or `"never"`.
    #[cfg_attr(feature = "openapi", schema(default = "7d"))]
    expires: Option<String>,
    /// For this player. Role: `support`. The other three take `admin`.
    player: Option<PlayerId>,
    /// For each player who exists now, once.
    #[serde(default)]
    all: bool,
    /// For each player who types it, once.
    code: Option<String>,
    /// With `code`: how often it works in all.
    #[cfg_attr(feature = "openapi", schema(minimum = 1))]
    max_uses: Option<i64>,
    /// So many generated codes. Each works once, and a player may use only one of them.
    #[cfg_attr(feature = "openapi", schema(minimum = 1, maximum = 100_000))]
    codes: Option<i64>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SentParcel {
    pub id: Uuid,
    /// Empty unless it is accepted by code.
    pub codes: Vec<String>,
}

/// A parcel that is sound under every economy.
pub struct NewParcel {
    /// A parcel to all gets its number when it is stored.
    pub parcel: GameParcel,
    /// The one that the sender has chosen.
    pub code: Option<String>,
    pub reason: String,
    /// Tells a repeat from a reused id.
    pub fingerprint: i64,
}

impl GameParcelBody {
    pub fn read(
        self,
        identity: &Identity,
        idempotency_key: Option<&str>,
        now_ms: i64,
    ) -> Result<NewParcel, Problem> {
        let Self {
            id,
            reason,
            contents,
            make,
            message,
            meta,
            expires,
            player,
            all,
            code,
            max_uses,
            codes,
        } = self;
        let code = code.as_deref().map(as_typed);
        let audience = match (player.clone(), all, &code, codes) {
            (Some(player), false, None, None) => Audience::Player(player),
            (None, true, None, None) => Audience::All { number: 0 },
            (None, false, Some(_), None) => Audience::Code { max_uses },
            (None, false, None, Some(count)) => Audience::Codes(count),
            _ => {
                return Err(Problem::bad_request(
                    "a parcel has one of `player`, `all`, `code` and `codes`",
                ));
            }
        };
        identity.require(role_for(&audience))?;
        let id = command_id(id, idempotency_key, true)?;
        let id = id.ok_or_else(|| Problem::bad_request("a parcel needs an `id`, a UUID"))?;
        meta.as_ref().map(check_meta).transpose()?;
        let goods = Goods { economy: 0, contents, make: new_instances(make), message, meta };
        let lasts_ms = match expires.as_deref().unwrap_or(DEFAULT_EXPIRY) {
            "never" => Ok(None),
            text => parse_duration_ms(text)
                .map(Some)
                .map_err(|error| format!("`expires`: {error:.200}")),
        };
        let lasts_ms = lasts_ms.map_err(Problem::bad_request)?;
        let checks = check_reason(&reason).and(check_goods(&goods)).and(check_codes(
            code.as_deref(),
            max_uses,
            codes,
        ));
        checks
            .and(check_range("expires", lasts_ms.unwrap_or(1), 1))
            .map_err(Problem::bad_request)?;
        let fingerprint =
            fingerprint(&json!([goods, lasts_ms, player, all, code, max_uses, codes]));
        let (expires_at_ms, uses) = (lasts_ms.map(|ms| now_ms + ms), ParcelUses::default());
        let parcel = GameParcel {
            id,
            audience,
            goods,
            sent_ms: now_ms,
            expires_at_ms,
            is_withdrawn: false,
            uses,
        };
        Ok(NewParcel { parcel, code, reason, fingerprint })
    }
}

/// The least role that may send or withdraw such a parcel.
pub fn role_for(audience: &Audience) -> Role {
    if let Audience::Player(_) = audience { Role::Support } else { Role::Admin }
}

fn check_goods(Goods { contents, make, message, .. }: &Goods) -> Result<(), String> {
    check_amounts("contents", contents, 1).and(check_make(make))?;
    if contents.len() + make.len() > MAX_CONTENTS {
        return Err(format!("a parcel has at most {MAX_CONTENTS} things in `contents` and `make`"));
    }
    match message {
        Some(text) if text.chars().count() > MAX_MESSAGE_CHARS || text.contains('\0') => {
            Err(format!("a `message` has at most {MAX_MESSAGE_CHARS} characters, none of them NUL"))
        }
        None if contents.is_empty() && make.is_empty() => {
            Err("a parcel has `contents`, `make` or a `message`".into())
        }
        _ => Ok(()),
    }
}

fn check_codes(
    code: Option<&str>,
    max_uses: Option<i64>,
    count: Option<i64>,
) -> Result<(), String> {
    let is_sound = |code: &str| {
        (1..=MAX_CODE_CHARS).contains(&code.len())
            && code.bytes().all(|it| it.is_ascii_alphanumeric())
    };
    if !code.is_none_or(is_sound) {
        Err(format!(
            "a `code` has 1 to {MAX_CODE_CHARS} letters from A to Z and digits, besides spaces and dashes"
        ))
    } else if max_uses.is_some_and(|most| code.is_none() || !(1..=MAX_AMOUNT).contains(&most)) {
        Err("`max_uses` is a whole number from 1, and goes with `code`".into())
    } else if count.is_some_and(|count| !(1..=MAX_CODES).contains(&count)) {
        Err(format!("`codes` is from 1 to {MAX_CODES}"))
    } else {
        Ok(())
    }
}

impl NewParcel {
    /// Refuses goods that nobody could accept under this version, and gives them its names.
    pub fn admit(&mut self, economy: &Economy) -> Result<(), Problem> {
        let goods = &mut self.parcel.goods;
        (goods.economy, goods.contents) =
            (economy.version, economy.by_present_name(&goods.contents));
        let mut stats = goods.contents.keys();
        let unknown = stats.find(|stat| !economy.has_stat(stat) || economy.kind_of(stat).is_some());
        let unknown = unknown
            .map(|stat| Refusal { stat: Some(stat.clone()), ..RefusalCode::UnknownStat.into() });
        let refusal = unknown
            .or_else(|| goods.make.iter().find_map(|(kind, new)| new.checked(kind, economy).err()));
        refusal.map_or(Ok(()), |refusal| Err(Problem::refused(refusal, None)))
    }

    pub fn codes(&self, secrets: &Secrets) -> Vec<String> {
        codes_of(&self.parcel, self.code.clone(), secrets)
    }
}

/// The same each time, so generated codes need not be looked up.
pub fn codes_of(parcel: &GameParcel, chosen: Option<String>, secrets: &Secrets) -> Vec<String> {
    match parcel.audience {
        Audience::Codes(count) => {
            (0..count).map(|number| secrets.code(parcel.id, number)).collect()
        }
        _ => chosen.into_iter().collect(),
    }
}

pub fn unknown_game_parcel() -> Problem {
    Problem::not_found("the game has sent no such parcel")
}

pub fn code_in_use() -> Problem {
    Problem::new(
        Status::CONFLICT,
        "code_in_use",
        "another parcel has this code: withdraw that one first",
    )
}
