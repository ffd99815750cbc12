//! Publishing the economy, and reading the texts that were published.

use statledger_shared::Economy;

use super::{
    changes::Succession,
    file::{EconomyFile, review},
    outline::{Outline, parse_version},
    queries::{self, Version, VersionStore, VersionSummary},
};
use crate::{
    clock::JUMP_MS,
    database::{Database, Transaction, write_log},
    error::Result,
    json::to_json,
};

pub struct Publication<'a> {
    pub file: &'a EconomyFile,
    pub actor: &'a str,
    /// Publish only on top of this version.
    pub if_version: Option<i64>,
    /// The file was given with `--economy`, so it is published only if that flag last gave another
    /// text. Otherwise each restart would undo what was published in other ways since.
    pub from_flag: bool,
}

impl<'a> Publication<'a> {
    pub fn new(file: &'a EconomyFile, actor: &'a str, if_version: Option<i64>) -> Self {
        Self { file, actor, if_version, from_flag: false }
    }
}

/// Each with the version that is current afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Published {
    New(i64),
    Unchanged(i64),
    Mismatch(i64),
}

/// It needs no open `Ledger`, which cannot exist before the first version.
pub struct Publisher {
    database: Database,
}

impl Publisher {
    pub fn new(database: Database) -> Self {
        Self { database }
    }

    /// Reads and parses it, so an open ledger asks its `economies` instead. `None` before the first
    /// version.
    pub async fn current(&self) -> Result<Option<Economy>> {
        let version = self.database.now().await?.economy;
        if version == 0 {
            return Ok(None);
        }
        let (source, outline) = self.database.source_and_outline(version).await?;
        Outline::from_json(&outline)?.filled_in(&source).map(Some)
    }

    /// Gives the versions that format 1 published their outlines. It goes on where it was stopped.
    pub async fn outline_earlier_versions(&self) -> Result<()> {
        let mut next = queries::last_outlined(&self.database).await? + 1;
        while let Some(Version { version, since_ms, source }) =
            queries::version(&self.database, next).await?
        {
            let economy = parse_version(version, &source)?;
            let mut tx = self.database.transaction().await?;
            derive_outline(&mut tx, version, since_ms, economy, None).await?;
            tx.commit().await?;
            next += 1;
        }
        Ok(())
    }

    pub async fn version(&self, version: i64) -> Result<Option<Version>> {
        queries::version(&self.database, version).await
    }

    /// Newest first.
    pub async fn summaries(&self) -> Result<Vec<VersionSummary>> {
        queries::version_summaries(&self.database).await
    }

    /// What the publisher may not intend. Ask before publishing, which makes the new pools.
    pub async fn warnings(&self, succession: &Succession<'_>) -> Result<Vec<String>> {
        let (stocks, now) =
            (queries::pool_stocks(&self.database).await?, self.database.now().await?);
        let mut warnings = succession.warnings(&stocks, now.game_ms());
        warnings.extend(review(succession.unpublished()).await.warnings);
        Ok(warnings)
    }

    pub async fn publish(&self, publication: Publication<'_>) -> Result<Published> {
        let Publication { file, actor, if_version, from_flag } = publication;
        let mut tx = self.database.transaction().await?;
        let last = queries::lock_economy(&mut tx).await?;
        let current = last.current;
        let flag_is_unchanged = from_flag && last.flag_source.as_ref() == Some(&file.source);

        let published = if if_version.is_some_and(|version| version != current.version) {
            Published::Mismatch(current.version)
        } else if current.source == file.source || flag_is_unchanged {
            Published::Unchanged(current.version)
        } else {
            let version = current.version + 1;
            // The clock may have stepped back, but versions must stay in order of time.
            let since_ms = tx.now().await?.game_ms().max(current.since_ms);
            queries::add_version(
                &mut tx,
                Version { version, since_ms, source: file.source.clone() },
                actor,
            )
            .await?;
            // Only offline play asks which actions a version has changed.
            let earlier = Some(current.source.as_str()).filter(|_| file.economy.offline_ms > 0);
            derive_outline(&mut tx, version, since_ms, file.economy.clone(), earlier).await?;
            queries::add_pools(&mut tx, &file.economy).await?;
            write_log(&mut tx, actor, "economy_published", &version.to_string(), None).await?;
            Published::New(version)
        };
        if from_flag {
            queries::set_flag_source(&mut tx, &file.source).await?;
        }
        tx.commit().await?;
        Ok(published)
    }

    /// If the current version was published in the future, publishes its text again as of now, and
    /// gives that version. Changing the first one's time would not do, since servers and browsers keep
    /// a version for good.
    pub async fn republish_at_present(&self, actor: &str) -> Result<Option<i64>> {
        let mut tx = self.database.transaction().await?;
        let Version { version: current, since_ms, source } =
            queries::lock_economy(&mut tx).await?.current;
        let now_ms = tx.now().await?.game_ms();
        if since_ms <= now_ms + JUMP_MS {
            return tx.rollback().await.map(|()| None);
        }
        let (version, in_force) = (current + 1, queries::version_at(&self.database, now_ms).await?);
        let previous = queries::outline(&mut tx, current).await?;
        let in_force = queries::outline(&mut tx, in_force).await?;
        let mut outline = Outline::published(parse_version(current, &source)?, now_ms, previous);
        let in_force = in_force.as_ref().map(|outline| &outline.economy);
        statledger_shared::overtake(&mut outline.economy, in_force);
        queries::add_version(&mut tx, Version { version, since_ms: now_ms, source }, actor).await?;
        queries::add_outline(&mut tx, version, to_json(&outline)).await?;
        let note = Some(format!("version {current} was published in the future"));
        write_log(&mut tx, actor, "economy_published", &version.to_string(), note).await?;
        tx.commit().await.map(|()| Some(version))
    }
}

async fn derive_outline(
    tx: &mut Transaction,
    version: i64,
    since_ms: i64,
    economy: Economy,
    previous_source: Option<&str>,
) -> Result<()> {
    let mut previous = queries::outline(tx, version - 1).await?;
    if let Some((outline, source)) = previous.as_mut().zip(previous_source) {
        outline.economy = outline.filled_in(source)?;
    }
    queries::add_outline(tx, version, to_json(&Outline::published(economy, since_ms, previous)))
        .await
}
