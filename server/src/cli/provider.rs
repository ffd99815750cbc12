//! The flags of `serve` that describe an identity provider.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use reqwest::Url;

use crate::auth::{key_set::KeySet, key_source::KeySource, provider::Provider};

/// A provider may sign for many games with one key, so the keys alone are never enough.
#[derive(Args)]
#[command(group = ArgGroup::new("keys").args(["jwks_url", "jwt_key"]).requires("game"))]
#[command(group = ArgGroup::new("game")
    .args(["jwt_issuer", "jwt_audience", "jwt_require"]).multiple(true).requires("keys"))]
pub struct ProviderFlags {
    /// Where your identity provider publishes its keys
    #[arg(long, value_name = "URL")]
    jwks_url: Option<Url>,
    /// The provider's public keys as PEM, in place of --jwks-url
    #[arg(long, value_name = "FILE")]
    pub jwt_key: Option<PathBuf>,
    /// The `iss` that the provider's tokens must have
    #[arg(long, value_name = "ISSUER")]
    jwt_issuer: Option<String>,
    /// The `aud` that the provider's tokens must have
    #[arg(long, value_name = "AUDIENCE")]
    jwt_audience: Option<String>,
    /// Another claim that they must have; may be repeated
    #[arg(long, value_name = "CLAIM=VALUE", value_delimiter = ',', value_parser = requirement)]
    jwt_require: Vec<(String, String)>,
    /// The claim of the provider's tokens that names the player
    #[arg(long, value_name = "NAME", default_value = "sub")]
    jwt_player_claim: String,
}

fn requirement(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((claim, value)) if !claim.is_empty() && !value.is_empty() => {
            Ok((claim.into(), value.into()))
        }
        _ => Err("write a claim and its value, such as gameId=20267"),
    }
}

impl ProviderFlags {
    pub async fn start(&self) -> anyhow::Result<Option<Provider>> {
        let source = match (&self.jwks_url, &self.jwt_key) {
            (Some(url), _) => KeySource::published_at(url.clone())?,
            (_, Some(path)) => KeySource::File(path.clone()),
            (None, None) => return Ok(None),
        };
        let keys = KeySet::start(source).await?;
        let named = [("iss", &self.jwt_issuer), ("aud", &self.jwt_audience)].into_iter();
        let named = named.filter_map(|(claim, value)| Some((claim.into(), value.clone()?)));
        let required = named.chain(self.jwt_require.iter().cloned()).collect();
        Ok(Some(Provider { keys, player_claim: self.jwt_player_claim.clone(), required }))
    }
}
