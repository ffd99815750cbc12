//! The feed of all receipts.

use std::time::Duration;

use actix_web::web::Data;
use serde::{Deserialize, Serialize};
use statledger_shared::{
    Kind, Receipt,
    api::{Problem, page_size},
    check_name, check_stat_name,
};
use tokio::time::{Instant, sleep_until};
use utoipa::{IntoParams, ToSchema};

use super::{filter::FeedFilter, follow::Feed, page::Cursor};
use crate::{
    auth::access::{Key, Viewer},
    economy::current::Economies,
    http::{Query, Response, duration_ms, ok},
    tasks::Stopping,
};

/// Short enough that a proxy does not take the request for dead.
const LONGEST_WAIT_MS: i64 = 30_000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FeedQuery {
    /// The `next` of the page before. Without it the page has the oldest receipts.
    after: Option<String>,
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<usize>,
    /// How long to wait for a receipt if there is none, such as `25s`. At most `30s`.
    wait: Option<String>,
    /// Only receipts that name this action.
    action: Option<String>,
    #[param(inline)]
    kind: Option<Kind>,
    /// Only receipts that change this stat.
    stat: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct FeedPage {
    /// Oldest first.
    receipts: Vec<Receipt>,
    /// Pass it as `after`. It stays the same while nothing has been added.
    #[schema(value_type = String)]
    next: Cursor,
}

/// Follow all receipts
///
/// A reader gets every receipt once, and each player's in the order of `seq`. One page looks through
/// at most 5,000, so with a filter it may be empty although more follow. A cursor from before a prune
/// that removed unread receipts is answered 410 `cursor_expired`. Role: `viewer`.
#[utoipa::path(get, path = "/v1/admin/receipts", tag = "admin", params(FeedQuery),
    responses((status = 200, body = FeedPage)))]
pub async fn read_feed(
    _: Key<Viewer>,
    stopping: Data<Stopping>,
    feed: Data<Feed>,
    economies: Data<Economies>,
    query: Query<FeedQuery>,
) -> Response {
    let FeedQuery { after, limit, wait, action, kind, stat } = query.parse()?;
    let after = after.map(|text| text.parse()).transpose();
    let after = after.map_err(|error| Problem::bad_request(format!("`after`: {error}")))?;
    action.iter().try_for_each(|name| check_name("action", name)).map_err(Problem::bad_request)?;
    stat.iter().try_for_each(|name| check_stat_name("stat", name)).map_err(Problem::bad_request)?;
    let wait_ms = wait.map_or(Ok(0), |text| duration_ms("wait", &text))?;
    if wait_ms > LONGEST_WAIT_MS {
        return Err(Problem::bad_request("`wait` is at most 30s").into());
    }

    let deadline = Instant::now() + Duration::from_millis(wait_ms as u64);

    let patience = async {
        if wait_ms > 0 {
            tokio::select! {
                () = sleep_until(deadline) => {}
                () = stopping.wait() => {}
            }
        }
    };
    let filter = FeedFilter { economies: economies.into_inner(), action, kind, stat };
    let page = feed.page(after, &filter, page_size(limit)?, patience).await?;
    let receipts = page.receipts.into_iter().map(|(_, receipt)| receipt).collect();
    ok(&FeedPage { receipts, next: page.next })
}
