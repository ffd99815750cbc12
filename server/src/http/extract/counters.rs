//! Extractors that authorise by a counter's own `caller` and `read_by`, which the economy sets.

use actix_web::{FromRequest, HttpRequest, dev::Payload};
use futures_util::future::LocalBoxFuture;
use statledger_shared::{Counter, CounterCaller, CounterMode, Role};

use super::{
    Path,
    access::{check_token, identity_if_any},
    app, require,
};
use crate::{
    auth::Identity,
    http::{Problem, headers},
};

/// A caller who may add to the counter in the path, is within their rate limit, and is neither
/// frozen nor erased.
pub struct MayCount {
    pub identity: Option<Identity>,
    pub name: String,
    pub mode: CounterMode,
}

impl FromRequest for MayCount {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            let identity = identity_if_any(&request).await?;
            app(&request).limits.count(&request, identity.as_ref())?;
            let name = Path::of(&request).text("name")?;
            let admit = |counter: &Counter| match (&identity, counter.caller) {
                (Some(key @ Identity::Key { .. }), _) => require(key, Role::Server),
                (_, CounterCaller::Anyone) | (Some(_), CounterCaller::Player) => Ok(()),
                (Some(player), CounterCaller::Server) => require(player, Role::Server),
                (None, _) => headers::credential(&request).map(drop),
            };
            let mode = find_counter(&request, &name, admit).await?.mode;
            if let Some(player @ Identity::Player { id, .. }) = &identity {
                app(&request).ledger.standings.check_recent(id, player.credential()).await?;
            }
            Ok(Self { identity, name, mode })
        })
    }
}

/// A caller who may read the counter in the path.
pub struct MayReadCounter {
    pub identity: Option<Identity>,
    pub name: String,
}

impl FromRequest for MayReadCounter {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            let identity = identity_if_any(&request).await?;
            app(&request).limits.read(&request, identity.as_ref())?;
            let name = Path::of(&request).text("name")?;
            let admit = |counter: &Counter| match (&identity, counter.read_by, counter.caller) {
                (_, Some(CounterCaller::Anyone), _) | (_, None, CounterCaller::Anyone) => Ok(()),
                (None, ..) => headers::credential(&request).map(drop),
                (Some(identity), Some(CounterCaller::Server), _) => require(identity, Role::Viewer),
                (Some(_), Some(CounterCaller::Player) | None, _) => Ok(()),
            };
            find_counter(&request, &name, admit).await?;
            if let Some(identity) = &identity {
                check_token(identity, &request).await?;
            }
            Ok(Self { identity, name })
        })
    }
}

/// The counter, if it exists and `admit` agrees.
pub async fn find_counter(
    request: &HttpRequest,
    name: &str,
    admit: impl Fn(&Counter) -> Result<(), Problem>,
) -> Result<Counter, Problem> {
    let app = app(request);
    let check = |counter: Option<&Counter>| match counter {
        Some(counter) => admit(counter).map(|()| *counter),
        None => Err(Problem::not_found(format!("the economy has no counter {name:?}"))),
    };
    if let Ok(counter) = check(app.ledger.economies.known().current().counters.get(name)) {
        return Ok(counter);
    }
    // Another server may have published a moment ago. Anyone can ask, so the query is shared.
    app.ledger.economies.refresh_shared().await?;
    check(app.ledger.economies.known().current().counters.get(name))
}
