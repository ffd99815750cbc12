//! Extractors that let a caller in, or answer 401 or 403 before the handler runs.

use std::{
    future::{Ready, ready},
    marker::PhantomData,
};

use actix_web::{FromRequest, HttpMessage, HttpRequest, dev::Payload, web::Data};
use futures_util::future::{Either, LocalBoxFuture};
use statledger_shared::{Actor, PlayerId, Role, decide::Credential};

use super::Path;
use crate::{
    auth::Identity,
    http::{App, Problem, headers},
    json::word,
};

/// The future of [`authorise`]. For a token that was verified before it is ready at once, so a
/// player's command allocates nothing here.
pub type Authorising<T> =
    Either<Ready<Result<T, Problem>>, LocalBoxFuture<'static, Result<T, Problem>>>;

pub fn app(request: &HttpRequest) -> &Data<App> {
    request.app_data().expect("`serve` adds it")
}

/// Finds out who is calling, and then lets `admit` accept or refuse them.
pub fn authorise<T: 'static>(
    request: &HttpRequest,
    admit: fn(Identity, &HttpRequest) -> Result<T, Problem>,
) -> Authorising<T> {
    let recognised = match headers::credential(request) {
        Ok(credential) => app(request).auth.recognise(credential),
        Err(problem) => return Either::Left(ready(Err(problem))),
    };
    match recognised {
        Ok(identity) if !may_name_its_guest(&identity, request) => {
            Either::Left(ready(admit(identity, request)))
        }
        _ => {
            let request = request.clone();
            Either::Right(Box::pin(async move {
                let (auth, credential) = (&app(&request).auth, headers::credential(&request)?);
                let identity = match recognised {
                    Ok(identity) => identity,
                    Err(hash) => auth.identify_anew(credential, hash).await?,
                };
                if may_name_its_guest(&identity, &request) {
                    find_own_guest(&identity, &request).await?;
                }
                admit(identity, &request)
            }))
        }
    }
}

/// The id of the player whose account's token came with the request.
struct OwnGuest(PlayerId);

fn may_name_its_guest(identity: &Identity, request: &HttpRequest) -> bool {
    identity.credential() == Credential::Account
        && request.match_info().get("player").is_some_and(|p| p.starts_with(PlayerId::GUEST_PREFIX))
}

async fn find_own_guest(identity: &Identity, request: &HttpRequest) -> Result<(), Problem> {
    if let Identity::Player { id, .. } = identity {
        app(request).limits.read(request, Some(identity))?;
        let guest = app(request).ledger.names.resolve(vec![id]).await?.remove(0);
        request.extensions_mut().insert(OwnGuest(guest));
    }
    Ok(())
}

/// For a route that reads no player, and so would not notice that a link has ended the token.
pub async fn check_token(identity: &Identity, request: &HttpRequest) -> Result<(), Problem> {
    if let Identity::Player { id, .. } = identity {
        app(request).ledger.standings.check_token(id, identity.credential()).await?;
    }
    Ok(())
}

/// For a route that may need no credential. One that is sent must be good all the same.
pub async fn identity_if_any(request: &HttpRequest) -> Result<Option<Identity>, Problem> {
    match headers::single(request, "authorization")? {
        Some(_) => authorise(request, |identity, _| Ok(Some(identity))).await,
        None => Ok(None),
    }
}

/// Passes a key with at least this role.
pub fn require(identity: &Identity, needed: Role) -> Result<(), Problem> {
    match identity {
        Identity::Key { role, .. } if *role >= needed => Ok(()),
        _ => Err(Problem::forbidden(format!("this takes a key with the role `{}`", word(&needed)))),
    }
}

/// The player in the path, for their own token or a key with at least this role.
pub fn own_player_or(
    identity: &Identity,
    needed: Role,
    request: &HttpRequest,
) -> Result<PlayerId, Problem> {
    let player = Path::of(request).player()?;
    let is_own_guest = || request.extensions().get().is_some_and(|OwnGuest(id)| *id == player);
    match identity {
        Identity::Player { id, .. } if *id == player || is_own_guest() => Ok(player),
        Identity::Player { .. } => Err(Problem::forbidden("this is another player's token")),
        Identity::Key { .. } => require(identity, needed).map(|()| player),
    }
}

/// Any player's token within its limit on reads, or a key of any role.
pub struct Authenticated(pub Identity);

impl FromRequest for Authenticated {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            let identity = authorise(&request, |identity, _| Ok(identity)).await?;
            app(&request).limits.read(&request, Some(&identity))?;
            check_token(&identity, &request).await?;
            Ok(Self(identity))
        })
    }
}

/// A player's token that is not a guest's, with the name that it has.
pub struct Account(pub PlayerId, pub Identity);

impl FromRequest for Account {
    type Error = Problem;
    type Future = Authorising<Self>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        authorise(request, |identity, request| match &identity {
            Identity::Player { id, .. } if !id.is_guest() => {
                app(request).limits.may_send(&identity)?;
                Ok(Self(id.clone(), identity))
            }
            _ => Err(Problem::forbidden("this takes the token of the account")),
        })
    }
}

/// Whoever may read the player in the path: their own token within its limit on reads, or a key of
/// any role.
pub struct OwnPlayer {
    pub identity: Identity,
    pub player: PlayerId,
}

impl FromRequest for OwnPlayer {
    type Error = Problem;
    type Future = Authorising<Self>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        authorise(request, |identity, request| {
            let player = own_player_or(&identity, Role::Viewer, request)?;
            app(request).limits.read(request, Some(&identity))?;
            Ok(Self { identity, player })
        })
    }
}

/// A [`Role`] as a type, for [`Key`].
pub trait LeastRole: 'static {
    const ROLE: Role;
}

macro_rules! least_roles {
    ($($role:ident),*) => {$(
        pub enum $role {}

        impl LeastRole for $role {
            const ROLE: Role = Role::$role;
        }
    )*};
}
least_roles!(Viewer, Support, Server, Admin);

/// A key with at least the role `R`.
pub struct Key<R>(Identity, PhantomData<R>);

impl<R> Key<R> {
    pub fn actor(&self) -> Actor {
        self.0.actor()
    }
}

impl<R: LeastRole> FromRequest for Key<R> {
    type Error = Problem;
    type Future = Authorising<Self>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        authorise(request, |identity, _| {
            require(&identity, R::ROLE)?;
            Ok(Self(identity, PhantomData))
        })
    }
}
