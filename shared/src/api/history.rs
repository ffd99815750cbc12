//! A page of a player's history, and the query that asks for one.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    checkpoint::Checkpoint,
    identity::{Identity, Tags},
    problem::Problem,
};
use crate::{
    base::is_member_name,
    decide::commands::check_stat_name,
    player::{Outcome, Receipt},
};

#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct ReceiptFilter {
    #[cfg_attr(feature = "openapi", param(minimum = 1, maximum = 500, default = 50))]
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub before: Option<i64>,
    /// In place of `before`: the page just after this `seq`. So 0 gives the oldest page.
    pub after: Option<i64>,
    /// Only receipts that change this stat.
    #[cfg_attr(feature = "openapi", param(pattern = "^[A-Za-z][A-Za-z0-9_-]{0,63}$"))]
    pub stat: Option<String>,
    /// Only receipts that change this stat or name it: in a refusal, as spent from a hold, as a
    /// shortfall or as free.
    #[cfg_attr(feature = "openapi", param(pattern = "^[A-Za-z][A-Za-z0-9_-]{0,63}$"))]
    pub about: Option<String>,
    /// Only receipts that change the instance with this id, or have it as an argument.
    #[cfg_attr(feature = "openapi", param(pattern = "^[A-Za-z0-9]{1,64}$"))]
    pub instance: Option<String>,
    #[cfg_attr(feature = "openapi", param(inline))]
    pub outcome: Option<Outcome>,
    /// From this instant on.
    pub since_ms: Option<i64>,
    /// Before this instant.
    pub until_ms: Option<i64>,
}

impl ReceiptFilter {
    /// Gives the size of the page.
    pub fn check(&self) -> Result<usize, Problem> {
        for (field, name) in [("stat", &self.stat), ("about", &self.about)] {
            name.iter()
                .try_for_each(|name| check_stat_name(field, name))
                .map_err(Problem::bad_request)?;
        }
        if self.instance.as_ref().is_some_and(|id| !is_member_name(id)) {
            return Err(Problem::bad_request("`instance` is an instance's id, without its kind"));
        }
        if self.before.is_some() && self.after.is_some() {
            return Err(Problem::bad_request("send `before` or `after`, not both"));
        }
        page_size(self.limit)
    }
}

/// The size of a page of any list.
pub fn page_size(limit: Option<usize>) -> Result<usize, Problem> {
    let limit = Some(limit.unwrap_or(50)).filter(|limit| (1..=500).contains(limit));
    limit.ok_or_else(|| Problem::bad_request("`limit` must be from 1 to 500"))
}

/// Cuts what was found down to one page. If more follow, gives the page's last item.
pub fn cut_to_page<T>(found: &mut Vec<T>, limit: usize) -> Option<&T> {
    let has_more = found.len() > limit;
    found.truncate(limit);
    found.last().filter(|_| has_more)
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReceiptPage {
    /// Newest first.
    pub receipts: Vec<Receipt>,
    /// Pass it as `before` for the next page, also if this one is short or empty. Null on the last.
    pub next: Option<i64>,
    /// Pass it as `after` for the page of newer receipts. Null if there are none.
    pub previous: Option<i64>,
    /// For each of these receipts that was reversed, the id of the reversal.
    pub reversed: BTreeMap<Uuid, Uuid>,
    /// The sums of the receipts that were pruned, if any were.
    pub checkpoint: Option<Checkpoint>,
}

impl ReceiptPage {
    pub fn shown_to(mut self, identity: &Identity, tags: &Tags) -> Self {
        let shown = |receipt| Arc::unwrap_or_clone(identity.sees(Arc::new(receipt), tags));
        self.receipts = self.receipts.into_iter().map(shown).collect();
        self
    }
}
