//! The `initData` that Telegram signs for a Mini App.

use std::collections::BTreeMap;

use aws_lc_rs::hmac::{self, HMAC_SHA256, Key};
use statledger_shared::PlayerId;

use super::tokens::unix_seconds;
use crate::error::{Error, Result};

const MAX_AGE_S: u64 = 86_400;

pub struct Telegram(Key);

impl Telegram {
    pub fn new(bot_token: &str) -> Self {
        let secret = hmac::sign(&Key::new(HMAC_SHA256, b"WebAppData"), bot_token.as_bytes());
        Self(Key::new(HMAC_SHA256, secret.as_ref()))
    }

    pub fn player(&self, init_data: &str) -> Result<PlayerId> {
        let mut fields = BTreeMap::new();
        for (name, value) in form_urlencoded::parse(init_data.as_bytes()) {
            // What is signed is a line for each field, and it must not split into other fields.
            let is_ambiguous = name.contains(['=', '\n']) || value.contains('\n');
            if is_ambiguous || fields.insert(name, value).is_some() {
                return Err(Error::Unauthenticated("`init_data` is malformed"));
            }
        }
        let hash = fields.remove("hash").and_then(|hash| hex::decode(&*hash).ok());
        let lines: Vec<_> = fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
        hmac::verify(&self.0, lines.join("\n").as_bytes(), &hash.unwrap_or_default())
            .map_err(|_| Error::Unauthenticated("`init_data` was not signed for this bot"))?;

        let made_s = fields.get("auth_date").and_then(|date| date.parse::<u64>().ok());
        if made_s.is_none_or(|made_s| unix_seconds().saturating_sub(made_s) > MAX_AGE_S) {
            return Err(Error::Unauthenticated("`init_data` is older than a day"));
        }
        let user = fields.get("user").and_then(|user| serde_json::from_str(user).ok());
        let id = user.and_then(|user: serde_json::Value| user["id"].as_i64());
        let id = id.ok_or(Error::Unauthenticated("`init_data` names no user"))?;
        PlayerId::parse(&format!("telegram:{id}")).map_err(Error::Unauthenticated)
    }
}
