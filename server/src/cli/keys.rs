//! `statledger keys` and `statledger token`.

use anyhow::{anyhow, ensure};
use clap::{
    Args, Subcommand,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};
use statledger_shared::{PlayerId, Role, parse_duration_ms};

use super::{
    common::{ACTOR, DatabaseFlag},
    secrets::Secrets,
};
use crate::{
    auth::{keys::ApiKeys, tokens::Tokens},
    database::{Access, read_settings},
    json::{from_word, word},
};

/// List, create and revoke API keys
#[derive(Subcommand)]
#[command(after_help = "Example:\n  statledger keys create backend --role server")]
pub enum Keys {
    /// List the keys' names and roles
    #[command(after_help = "Example:\n  statledger keys list")]
    List {
        #[command(flatten)]
        database: DatabaseFlag,
    },
    /// Create a key and print it, this once
    #[command(after_help = "Example:\n  statledger keys create backend --role server")]
    Create {
        /// Shown on the receipts that the key makes
        name: String,
        /// What the key may do
        #[arg(long, value_parser = role_parser())]
        role: Role,
        #[command(flatten)]
        database: DatabaseFlag,
    },
    /// Stop a key on every server, within two seconds
    #[command(after_help = "Example:\n  statledger keys revoke backend")]
    Revoke {
        name: String,
        #[command(flatten)]
        database: DatabaseFlag,
    },
}

fn role_parser() -> impl TypedValueParser<Value = Role> {
    let roles = [
        (Role::Viewer, "Reads"),
        (Role::Support, "Also adjusts, reverses and freezes"),
        (
            Role::Server,
            "Also performs actions, ends holds, counts, transfers, creates players and mints tokens",
        ),
        (Role::Admin, "Also erases, and manages the economy and the keys"),
    ];
    let values = roles.map(|(role, help)| PossibleValue::new(word(&role)).help(help));
    PossibleValuesParser::new(values).try_map(|name| from_word(&name))
}

impl Keys {
    pub async fn run(self) -> anyhow::Result<()> {
        let (Self::List { database }
        | Self::Create { database, .. }
        | Self::Revoke { database, .. }) = &self;
        let access = if matches!(self, Self::List { .. }) { Access::Read } else { Access::Write };
        let database = database.open(access).await?;
        let keys = ApiKeys::new(database.clone());
        match self {
            Self::List { .. } => {
                for key in keys.list().await? {
                    let created = jiff::Timestamp::from_millisecond(key.created_ms)?;
                    println!("{}\t{}\t{created:.0}", key.name, word(&key.role));
                }
            }
            Self::Create { name, role, .. } => {
                println!("{}", keys.create(&name, role, ACTOR).await?);
            }
            Self::Revoke { name, .. } => {
                ensure!(
                    keys.revoke(&name, None, ACTOR).await?,
                    "there is no key {name:?} to revoke"
                );
                println!("Revoked {name}.");
            }
        }
        database.close().await;
        Ok(())
    }
}

/// Print a token for a player
#[derive(Args)]
#[command(
    after_help = "It is signed with STATLEDGER_TOKEN_SECRET, or else with the database's own \
secret.

Example:
  statledger token alice --ttl 8h"
)]
pub struct Token {
    /// The player, who need not exist yet
    #[arg(value_parser = PlayerId::parse)]
    player: PlayerId,
    /// How long the token lasts
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = parse_duration_ms)]
    ttl: i64,
    #[command(flatten)]
    database: DatabaseFlag,
}

impl Token {
    pub async fn run(self) -> anyhow::Result<()> {
        let secret = match Secrets::from_environment()?.token_secret {
            Some(secret) => secret,
            None => read_settings(&self.database.open(Access::Read).await?).await?.token_secret,
        };
        let token = Tokens::new(&secret, None)?.mint(&self.player, self.ttl);
        println!("{}", token.map_err(|why| anyhow!(why))?);
        Ok(())
    }
}
