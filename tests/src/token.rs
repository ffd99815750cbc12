//! Tokens, made as a game's backend makes them.

use std::time::{SystemTime, UNIX_EPOCH};

use jsonwebtoken::{EncodingKey, Header};
use serde_json::{Value, json};

use crate::TOKEN_SECRET;

/// An HS256 token with these claims.
pub fn sign(claims: &Value, secret: &str) -> String {
    let key = EncodingKey::from_secret(secret.as_bytes()).unwrap();
    jsonwebtoken::encode(&Header::default(), claims, &key).unwrap()
}

/// A token that is good for an hour.
pub fn token_for(player: &str) -> String {
    let claims = json!({"sub": player, "exp": unix_seconds() + 3600});
    sign(&claims, TOKEN_SECRET)
}

/// Real time, which tokens expire by.
pub fn unix_seconds() -> i64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    elapsed.as_secs().try_into().unwrap()
}
