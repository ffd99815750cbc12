//! The game's own identity provider: whose signature counts, and what its tokens must say.

use std::sync::Arc;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    key_set::{KeySet, Signature},
    public_key::{from_base64, is_accepted},
};
use crate::error::{Error, Result};

/// How far the provider's clock may be ahead of ours, for `nbf`.
const LEEWAY_S: u64 = 60;

#[derive(Deserialize)]
pub(super) struct Claims {
    pub sub: String,
    /// The standard allows fractions.
    pub exp: f64,
    #[serde(default)]
    pub statledger_guest: bool,
}

pub struct Provider {
    pub keys: Arc<KeySet>,
    /// The claim that names the player.
    pub player_claim: String,
    /// Claims and their values, `iss` and `aud` among them, that show a token to be for this game.
    pub required: Vec<(String, String)>,
}

#[derive(Deserialize)]
pub(super) struct Header {
    pub alg: String,
    kid: Option<String>,
}

impl Header {
    pub fn of(token: &str) -> Option<Self> {
        part(token.split_once('.')?.0)
    }
}

fn part<T: DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_slice(&from_base64(text)?).ok()
}

impl Provider {
    pub(super) async fn verify(&self, token: &str, header: &Header) -> Result<Claims> {
        if !is_accepted(&header.alg) {
            return Err(Error::Unauthenticated("the token's algorithm is not accepted here"));
        }
        let malformed = || Error::Unauthenticated("the token is malformed");
        let (message, signature) = token.rsplit_once('.').ok_or_else(malformed)?;
        let bytes = &from_base64(signature).ok_or_else(malformed)?;
        let (alg, kid) = (&header.alg, header.kid.as_deref());
        self.keys.check(&Signature { alg, kid, message: message.as_bytes(), bytes }).await?;
        let claims = message.split_once('.').and_then(|(_, claims)| part(claims));
        self.admit(&claims.ok_or_else(malformed)?)
    }

    fn admit(&self, claims: &Value) -> Result<Claims> {
        if let Some((name, _)) = self.required.iter().find(|(name, want)| !has(&claims[name], want))
        {
            return Err(Error::Unauthenticated(match name.as_str() {
                "iss" => "the token is from another issuer",
                "aud" => "the token is for another audience",
                _ => "the token lacks a claim that `--jwt-require` asks for",
            }));
        }
        // By the clock as it stands, so that a jump which was right keeps no new token out.
        let latest_s = jsonwebtoken::get_current_timestamp() + LEEWAY_S;
        if claims["nbf"].as_f64().is_some_and(|from_s| from_s as u64 > latest_s) {
            return Err(Error::Unauthenticated("the token is not valid yet"));
        }
        let found = text(&claims[&self.player_claim]).zip(claims["exp"].as_f64());
        let lacking = "the token lacks `exp`, or the claim that names the player";
        let (sub, exp) = found.ok_or(Error::Unauthenticated(lacking))?;
        Ok(Claims { sub, exp, statledger_guest: false })
    }
}

/// A whole number counts as its digits.
fn text(claim: &Value) -> Option<String> {
    match claim {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if !number.is_f64() => Some(number.to_string()),
        _ => None,
    }
}

/// A list has a value if one of its items does, as with several audiences.
fn has(claim: &Value, wanted: &str) -> bool {
    match claim {
        Value::Array(items) => items.iter().any(|item| has(item, wanted)),
        Value::Bool(truth) => truth.to_string() == wanted,
        _ => text(claim).is_some_and(|text| text == wanted),
    }
}
