//! Reading a URL of PostgreSQL as libpq does, where sqlx alone would read it otherwise.

use std::{env, path::PathBuf};

use anyhow::{Context, bail, ensure};
use reqwest::Url;
use sqlx::{
    ConnectOptions,
    postgres::{PgConnectOptions, PgSslMode},
};

const MODE: [&str; 2] = ["sslmode", "ssl-mode"];
const ROOTS: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];
const CLIENT_FILES: [&str; 4] = ["sslcert", "ssl-cert", "sslkey", "ssl-key"];
/// The other parameters that sqlx follows. It would log the value of any that it does not know.
const FOLLOWED: [&str; 9] = [
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
    "statement-cache-capacity",
];
/// Without these the server would connect elsewhere, or with fewer checks than the URL asks for.
const UNSUPPORTED: [&str; 7] =
    ["service", "passfile", "require_auth", "requirepeer", "sslcrl", "sslcrldir", "sslpassword"];

/// No error repeats a value from the URL.
pub(super) fn options(url: &str) -> anyhow::Result<PgConnectOptions> {
    const SEVERAL_HOSTS: &str =
        "the database URL names several hosts: give one address that follows the primary";
    let authority = url.split(['/', '?']).nth(2).unwrap_or_default();
    ensure!(!authority.rsplit('@').next().is_some_and(|hosts| hosts.contains(',')), SEVERAL_HOSTS);

    let mut url = Url::parse(url).context("the database URL is not valid")?;
    let mut followed = Vec::new();
    for (name, value) in url.query_pairs().into_owned() {
        match (name.as_str(), value.as_str()) {
            ("host" | "hostaddr" | "port", _) if value.contains(',') => bail!(SEVERAL_HOSTS),
            ("ssl", "true") | ("requiressl", "1") => {
                followed.insert(0, ("sslmode".into(), "require".into()));
            }
            ("channel_binding" | "gssencmode", "require") => bail!(
                "the database URL has {name}=require, which statledger cannot do: remove it, and \
                 set sslmode=verify-full, which also keeps out a server that only poses as yours"
            ),
            ("channel_binding" | "gssencmode", "prefer" | "disable") => {}
            (key, _) if UNSUPPORTED.contains(&key) => {
                bail!("the database URL has `{name}`, which statledger does not support")
            }
            (key, _) if is_followed(key) => followed.push((name, value)),
            _ => tracing::warn!("the database URL's parameter {name:?} is ignored"),
        }
    }
    url.query_pairs_mut().clear().extend_pairs(&followed);
    let options = PgConnectOptions::from_url(&url).context("the database URL is not valid")?;

    let setting = |names: &[&str], variable| {
        let given = followed.iter().rfind(|(name, _)| names.contains(&name.as_str()));
        given.map(|(_, value)| value.clone()).or_else(|| env::var(variable).ok())
    };
    Ok(match (setting(&ROOTS, "PGSSLROOTCERT").as_deref(), options.get_ssl_mode()) {
        (Some("system"), mode) => {
            ensure!(
                matches!(mode, PgSslMode::VerifyFull) || setting(&MODE, "PGSSLMODE").is_none(),
                "sslrootcert=system needs sslmode=verify-full, since anyone can get a certificate \
                 from one of the system's roots"
            );
            // sqlx always trusts the system's roots, and would look for a file of that name.
            options.ssl_mode(PgSslMode::VerifyFull).ssl_root_cert_from_pem(Vec::new())
        }
        (Some(file), PgSslMode::Require | PgSslMode::VerifyCa) if is_the_only_root(file) => {
            options.ssl_mode(PgSslMode::VerifyCa)
        }
        // Anyone can get a certificate from one of the system's roots, for a host of their own.
        (Some(_), PgSslMode::Require) | (_, PgSslMode::VerifyCa) => {
            options.ssl_mode(PgSslMode::VerifyFull)
        }
        _ => options,
    })
}

/// These two variables replace the system's roots, which sqlx adds to those of `sslrootcert`.
fn is_the_only_root(file: &str) -> bool {
    env::var("SSL_CERT_FILE").is_ok_and(|roots| roots == file)
        && env::var_os("SSL_CERT_DIR").is_none()
}

fn is_followed(name: &str) -> bool {
    [&MODE[..], &ROOTS, &CLIENT_FILES, &FOLLOWED].iter().any(|names| names.contains(&name))
        || name.starts_with("options[")
}

/// The certificates, keys and password files that a connection to this URL may read.
pub fn files(url: &str) -> Vec<PathBuf> {
    const VARIABLES: [&str; 4] = ["PGSSLROOTCERT", "PGSSLCERT", "PGSSLKEY", "PGPASSFILE"];
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let named = form_urlencoded::parse(query.as_bytes())
        .filter(|(name, _)| ROOTS.contains(&&**name) || CLIENT_FILES.contains(&&**name))
        .map(|(_, path)| PathBuf::from(&*path));
    named.chain(VARIABLES.into_iter().filter_map(env::var_os).map(PathBuf::from)).collect()
}
