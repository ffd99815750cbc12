//! Secrets come from the environment, or else from the database, which made them at its start.

use anyhow::ensure;

use crate::{
    auth::keys::random_key,
    database::{Database, offer_admin_key, read_settings},
    secret::hash,
};

/// HS256 can be guessed offline from one token, so it needs more than a key that a server checks.
const MIN_TOKEN_SECRET_CHARS: usize = 32;
const MIN_ADMIN_KEY_CHARS: usize = 16;

pub struct Secrets {
    pub token_secret: Option<String>,
    pub telegram_bot_token: Option<String>,
    /// Empty without one.
    pub stripe_secrets: String,
    admin_key: Option<String>,
}

fn variable(name: &str, min_chars: usize) -> anyhow::Result<Option<String>> {
    let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let value = value.into_string().unwrap_or_default();
    let varied = value.chars().any(|other| !value.starts_with(other));
    ensure!(
        value.chars().count() >= min_chars && varied,
        "{name} is too weak: it needs at least {min_chars} random characters, \
         such as `openssl rand -hex 32` prints"
    );
    Ok(Some(value))
}

impl Secrets {
    pub fn from_environment() -> anyhow::Result<Self> {
        let admin_key = variable("STATLEDGER_ADMIN_KEY", MIN_ADMIN_KEY_CHARS)?;
        // A secret that was read from a file often ends in a line break.
        let admin_key = admin_key.map(|key| key.trim().to_owned());
        ensure!(
            admin_key.iter().all(|key| key.len() >= MIN_ADMIN_KEY_CHARS && key.is_ascii()),
            "STATLEDGER_ADMIN_KEY travels in a header, so it must be {MIN_ADMIN_KEY_CHARS} or more \
             ASCII characters"
        );
        let token_secret = variable("STATLEDGER_TOKEN_SECRET", MIN_TOKEN_SECRET_CHARS)?;
        let bot_token = std::env::var("STATLEDGER_TELEGRAM_BOT_TOKEN").unwrap_or_default();
        let telegram_bot_token = Some(bot_token.trim().to_owned()).filter(|it| !it.is_empty());
        let stripe_secrets = std::env::var("STATLEDGER_STRIPE_WEBHOOK_SECRET").unwrap_or_default();
        Ok(Self { token_secret, stripe_secrets, telegram_bot_token, admin_key })
    }

    /// A key that this call makes goes to standard output, and not to the log.
    pub async fn admin_key_hash(&self, database: &Database) -> anyhow::Result<String> {
        if let Some(key) = &self.admin_key {
            return Ok(hash(key));
        }
        let key = random_key();
        if offer_admin_key(database, &hash(&key)).await? {
            println!("The admin key, shown only this once: {key}");
        }
        Ok(read_settings(database).await?.admin_key_hash.expect("one has been offered"))
    }
}
