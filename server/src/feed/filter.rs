//! Which receipts a reader of the feed or of an export wants.

use std::sync::Arc;

use statledger_shared::{Kind, Receipt};

use crate::{economy::current::Economies, error::Result};

#[derive(Clone)]
pub struct FeedFilter {
    /// A stat or an action is found under each name that it has had, and by each.
    pub economies: Arc<Economies>,
    pub action: Option<String>,
    pub kind: Option<Kind>,
    /// A stat that the receipt changes.
    pub stat: Option<String>,
}

impl FeedFilter {
    pub async fn wants(&self, receipt: &Receipt) -> Result<bool> {
        let Self { economies, action, kind, stat } = self;
        let is_of_kind = kind.is_none_or(|kind| receipt.kind == kind);
        if !is_of_kind || action.is_none() && stat.is_none() {
            return Ok(is_of_kind);
        }
        // The receipt may be under a version that this server has not heard of yet.
        let versions = economies.reach(&economies.at_least(receipt.economy)).await?;
        let economy = versions.current();
        let names_action = |wanted: &String| {
            let written = receipt.detail.action.as_ref();
            written.is_some_and(|it| {
                economy.action_since(it, receipt.economy) == economy.action_name(wanted)
            })
        };
        let changes_stat = |wanted: &String| {
            economy.stat_under(wanted, receipt.economy).is_some_and(|it| receipt.changes_stat(it))
        };
        Ok(action.as_ref().is_none_or(names_action) && stat.as_ref().is_none_or(changes_stat))
    }
}
