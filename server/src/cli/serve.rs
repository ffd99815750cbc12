//! `statledger serve`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use ipnet::IpNet;
use reqwest::Url;
use statledger_shared::file::CALENDAR_END_MS;
use tokio::sync::watch;

use super::{
    common::{ACTOR, DatabaseFlag, LogFormat, start_log},
    provider::ProviderFlags,
    secrets::Secrets,
};
use crate::{
    app::{
        ledger::Ledger,
        serve::{App, bind, serve},
        static_files::StaticFiles,
    },
    auth::{
        identify::{Auth, SignIn},
        telegram::Telegram,
        tokens::{Tokens, watch_clock},
    },
    database::{Access, Database, files_of, offer_dev_clock, read_settings, scrub, weaknesses},
    economy::{
        changes::Succession,
        file::{EconomyFile, review},
        publishing::{Publication, Published, Publisher},
        queries::{Version, flag_source},
    },
    http::Limits,
    orders::stripe::Webhook,
    tasks::Stopping,
};

/// Run the server
#[derive(Args)]
#[command(
    after_help = "Secrets come only from the environment. One that is not set is made at the \
first start and kept in the database:
  STATLEDGER_ADMIN_KEY     a key with the role `admin`, at least 16 characters
  STATLEDGER_TOKEN_SECRET  signs players' tokens, at least 32 characters

With STATLEDGER_TELEGRAM_BOT_TOKEN, players can sign in from that bot's Mini App.
With STATLEDGER_STRIPE_WEBHOOK_SECRET, POST /v1/stripe turns Stripe's events into orders.

Example:
  statledger serve --economy economy.toml --guests --cors-origin http://localhost:5173"
)]
pub struct Serve {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: String,
    #[command(flatten)]
    database: DatabaseFlag,
    /// redis://HOST or rediss://HOST, for faster reads, buffered counters and prompt events
    #[arg(long, value_name = "URL")]
    redis: Option<String>,
    /// Publish this file, if its text differs from the last one given with this flag
    #[arg(long, value_name = "FILE")]
    economy: Option<PathBuf>,
    /// Let anyone become a guest player
    #[arg(long)]
    guests: bool,
    /// An origin whose pages may call the API, or *; may be repeated
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    cors_origin: Vec<String>,
    /// Commands per second for each player; 0 turns all rate limits off
    #[arg(long, value_name = "N", default_value_t = 20)]
    rate_limit: u32,
    /// The address or network of a proxy whose X-Forwarded-For counts; may be repeated
    #[arg(long, value_name = "CIDR", value_delimiter = ',', value_parser = network)]
    trusted_proxy: Vec<IpNet>,
    /// Freeze game time at this instant until POST /v1/admin/clock moves it
    #[arg(long, value_name = "2026-01-05T12:00:00Z", value_parser = instant_ms)]
    dev_clock: Option<i64>,
    #[command(flatten)]
    provider: ProviderFlags,
    /// Also serve the files in this folder, such as your built game, at /
    #[arg(long = "static", value_name = "DIR")]
    static_dir: Option<PathBuf>,
    /// error, warn, info, or debug to log every request
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
    /// The form of the log, which goes to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
}

impl Serve {
    pub async fn run(self) -> anyhow::Result<()> {
        start_log(self.log_level, self.log_format);
        // What can fail without touching the database comes first.
        let secrets = Secrets::from_environment()?;
        let file = self.economy.as_deref().map(EconomyFile::read).transpose()?;
        let static_files = self.static_files()?;
        let provider = self.provider.start().await?;
        tokio::spawn(watch_clock());
        // Each player online is a connection, and a shell's usual limit is 1,024 files.
        if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
            tracing::warn!(%error, "cannot raise the limit on open files");
        }
        let listener = bind(&self.listen)
            .await
            .with_context(|| format!("cannot listen on {}", self.listen))?;

        let database = self.database.open(Access::Create).await?;
        // Nobody is waiting for a commit yet, so a file of any size can be rewritten.
        if let Err(error) = scrub(&database, i64::MAX).await {
            tracing::warn!(%error, "cannot rewrite the database's file, so erased ids may stay in it");
        }
        self.prepare(&database, file).await?;
        let own_secret = read_settings(&database).await?.token_secret;
        let tokens = Tokens::new(secrets.token_secret.as_ref().unwrap_or(&own_secret), provider)?;
        let ledger = Ledger::open(database.clone(), self.redis.as_deref()).await?;
        let auth = Auth::new(database.clone(), tokens, secrets.admin_key_hash(&database).await?);
        ledger.start_upkeep();

        let telegram = secrets.telegram_bot_token.as_deref().map(Telegram::new);
        let address = listener.local_addr()?;
        let app = App {
            ledger: ledger.clone(),
            auth: auth.into(),
            sign_in: SignIn { guests: self.guests, telegram }.into(),
            limits: Limits::new(self.rate_limit, self.trusted_proxy).into(),
            webhook: Webhook::new(&secrets.stripe_secrets).into(),
            dev_clock: self.dev_clock.is_some(),
            cors_origins: self.cors_origin,
            static_files,
            stopping: Stopping(stop_signal()?),
        };
        let server = serve(app, listener)?;
        println!("statledger is listening on http://{address}");
        server.await?;
        ledger.close().await;
        tracing::info!("stopped");
        Ok(())
    }

    fn static_files(&self) -> anyhow::Result<Option<StaticFiles>> {
        let Some(folder) = self.static_dir.clone() else { return Ok(None) };
        ensure!(folder.is_dir(), "--static: {} is not a folder", folder.display());
        let mut private = files_of(&self.database.database);
        private.extend([&self.economy, &self.provider.jwt_key].into_iter().flatten().cloned());
        private.extend(std::env::var_os("SSL_CERT_FILE").map(PathBuf::from));
        // These lead to the files that the output was sent to, and that has the first admin key.
        private.extend(["/dev/stdout", "/dev/stderr"].map(PathBuf::from));
        Ok(Some(StaticFiles { folder, private }))
    }

    /// Sets the clock of a new ledger, and publishes the economy.
    async fn prepare(&self, database: &Database, file: Option<EconomyFile>) -> anyhow::Result<()> {
        ensure!(
            file.is_some() || database.now().await?.economy > 0,
            "this database has no economy yet: pass --economy FILE (`statledger init` writes one)"
        );
        if let Some(at_ms) = self.dev_clock {
            offer_dev_clock(database, at_ms).await?;
        }
        match database.now().await?.dev_clock_ms {
            Some(now_ms) => {
                tracing::warn!(now_ms, "game time is frozen: this database has a dev clock")
            }
            None => ensure!(
                self.dev_clock.is_none(),
                "this database began on real time, so it refuses --dev-clock: use a new one"
            ),
        }
        for weakness in weaknesses(database).await? {
            tracing::warn!("{weakness}");
        }
        if let Some(file) = file {
            publish(database, &file).await?;
        }
        Ok(())
    }
}

/// Publishes the file of `--economy` if it has changed, and logs what that may do unintended.
async fn publish(database: &Database, new: &EconomyFile) -> anyhow::Result<()> {
    let last_file = flag_source(database).await?;
    if last_file.as_ref() == Some(&new.source) {
        return Ok(());
    }
    let publisher = Publisher::new(database.clone());
    let warnings = match publisher.current().await? {
        Some(old) => publisher.warnings(&Succession::new(&old, &new.economy)).await?,
        None => review(&new.economy).await.warnings,
    };
    let publication = Publication { from_flag: true, ..Publication::new(new, ACTOR, None) };
    let Published::New(version) = publisher.publish(publication).await? else { return Ok(()) };
    tracing::info!(version, "published the economy");
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));

    if let Some(Version { version: replaced, source, .. }) = publisher.version(version - 1).await?
        && Some(source) != last_file
    {
        tracing::warn!(
            "the --economy file has changed, and replaces version {replaced}, which was published \
             from the console, the API or `economy push`. To get it back, save the answer to \
             GET /v1/admin/economy?version={replaced} as a file and `statledger economy push` it"
        );
    }
    Ok(())
}

/// Turns true at Ctrl-C or SIGTERM.
fn stop_signal() -> std::io::Result<watch::Receiver<bool>> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    let (stop, stopping) = watch::channel(false);
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
        tracing::info!("stopping after the requests that are under way");
        stop.send_replace(true);
    });
    Ok(stopping)
}

/// In the form that a browser sends, which has no slash at the end.
fn origin(text: &str) -> Result<String, &'static str> {
    if text == "*" {
        return Ok(text.into());
    }
    let url = Url::parse(text.trim()).ok().filter(|url| url.has_host() && url.path().len() <= 1);
    let url = url.filter(|url| !url.authority().contains('*'));
    let url = url.ok_or("an origin is a scheme and a host, such as https://game.example, or *")?;
    Ok(format!("{}://{}", url.scheme(), url.authority()))
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let network =
        text.trim().parse().or_else(|_| text.trim().parse::<std::net::IpAddr>().map(IpNet::from));
    network.map_err(|_| "expected an address or a network, such as 10.0.0.0/8")
}

fn instant_ms(text: &str) -> Result<i64, &'static str> {
    let at_ms = text.parse::<jiff::Timestamp>().ok().map(jiff::Timestamp::as_millisecond);
    at_ms
        .filter(|at_ms| (0..CALENDAR_END_MS).contains(at_ms))
        .ok_or("expected an instant from 1970 to 2199, such as 2026-01-05T12:00:00Z")
}
