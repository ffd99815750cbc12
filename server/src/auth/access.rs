//! Extractors that let a caller in, or answer 401, 403 or 429 before the handler runs. A handler
//! takes at most one.

use std::marker::PhantomData;

use actix_web::{HttpMessage, HttpRequest};
use statledger_shared::{
    Actor, PlayerId, Role, Senders,
    api::{Identity, Problem},
    decide::Credential,
};

use super::identify::Auth;
use crate::{
    http::{Limits, Path, headers, part},
    records::players::Players,
};

/// Makes an extractor of a type that has `async fn admit(&HttpRequest) -> Result<Self, Problem>`.
macro_rules! extractor {
    ($name:ident $(<$generic:ident: $bound:ident>)?) => {
        impl$(<$generic: $bound>)? actix_web::FromRequest for $name$(<$generic>)? {
            type Error = $crate::http::HttpError;
            type Future = futures_util::future::LocalBoxFuture<'static, Result<Self, Self::Error>>;

            fn from_request(request: &HttpRequest, _: &mut actix_web::dev::Payload) -> Self::Future {
                let request = request.clone();
                Box::pin(async move { Ok(Self::admit(&request).await?) })
            }
        }
    };
}
pub(crate) use extractor;

/// The id of the player whose account's token came with the request.
struct OwnGuest(PlayerId);

/// For a token that was verified before, this neither waits nor allocates.
async fn identify(request: &HttpRequest) -> Result<Identity, Problem> {
    let identity = part::<Auth>(request).identify(headers::credential(request)?).await?;
    if let Identity::Player { id, .. } = &identity
        && identity.credential() == Credential::Account
        && request.match_info().get("player").is_some_and(|p| p.starts_with(PlayerId::GUEST_PREFIX))
    {
        part::<Limits>(request).read(request, Some(&identity))?;
        let guest = Box::pin(part::<Players>(request).resolve(vec![id])).await?.remove(0);
        request.extensions_mut().insert(OwnGuest(guest));
    }
    Ok(identity)
}

/// For a route that may need no credential. One that is sent must be good all the same.
pub async fn identity_if_any(request: &HttpRequest) -> Result<Option<Identity>, Problem> {
    match headers::single(request, "authorization")? {
        Some(_) => identify(request).await.map(Some),
        None => Ok(None),
    }
}

/// For a route that reads no player, and so would not notice that a link has ended the token.
pub async fn check_token(identity: &Identity, request: &HttpRequest) -> Result<(), Problem> {
    if let Identity::Player { id, .. } = identity {
        part::<Players>(request).check_token(id, identity.credential()).await?;
    }
    Ok(())
}

/// The player in the path, for their own token or a key with at least this role.
fn own_player_or(
    identity: &Identity,
    needed: Role,
    request: &HttpRequest,
) -> Result<PlayerId, Problem> {
    let player = Path::of(request).player()?;
    let is_own_guest = || request.extensions().get().is_some_and(|OwnGuest(id)| *id == player);
    match identity {
        // The token's own name, so that it reaches the guest only while the link stands.
        Identity::Player { id, .. } if *id == player || is_own_guest() => Ok(id.clone()),
        Identity::Player { .. } => Err(Problem::forbidden("this is another player's token")),
        Identity::Key { .. } => identity.require(needed).map(|()| player),
    }
}

/// Lets in a caller who may send a command, and also gives the
/// player in the path, if that had to be read.
pub async fn admit_sender(
    request: &HttpRequest,
    senders: Senders,
) -> Result<(Identity, Option<PlayerId>), Problem> {
    let identity = identify(request).await?;
    let player = match senders {
        Senders::PlayerOr(role) => Some(own_player_or(&identity, role, request)?),
        Senders::Key(role) => identity.require(role).map(|()| None)?,
    };
    part::<Limits>(request).may_send(&identity)?;
    Ok((identity, player))
}

/// Any player's token within its limit on reads, or a key of any role.
pub struct Authenticated(pub Identity);
extractor!(Authenticated);

impl Authenticated {
    pub async fn admit(request: &HttpRequest) -> Result<Self, Problem> {
        let identity = identify(request).await?;
        part::<Limits>(request).read(request, Some(&identity))?;
        check_token(&identity, request).await?;
        Ok(Self(identity))
    }
}

/// A player's token that is not a guest's, with the name that it has.
pub struct Account(pub PlayerId, pub Identity);
extractor!(Account);

impl Account {
    async fn admit(request: &HttpRequest) -> Result<Self, Problem> {
        let identity = identify(request).await?;
        match &identity {
            Identity::Player { id, .. } if !id.is_guest() => {
                part::<Limits>(request).may_send(&identity)?;
                Ok(Self(id.clone(), identity))
            }
            _ => Err(Problem::forbidden("this takes the token of the account")),
        }
    }
}

/// Whoever may read the player in the path: their own token within its limit on reads, or a key of
/// any role.
pub struct OwnPlayer {
    pub identity: Identity,
    pub player: PlayerId,
}
extractor!(OwnPlayer);

impl OwnPlayer {
    async fn admit(request: &HttpRequest) -> Result<Self, Problem> {
        let identity = identify(request).await?;
        let player = own_player_or(&identity, Role::Viewer, request)?;
        part::<Limits>(request).read(request, Some(&identity))?;
        Ok(Self { identity, player })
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
pub struct Key<R>(pub Identity, PhantomData<R>);
extractor!(Key<R: LeastRole>);

impl<R: LeastRole> Key<R> {
    pub async fn admit(request: &HttpRequest) -> Result<Self, Problem> {
        let identity = identify(request).await?;
        identity.require(R::ROLE)?;
        Ok(Self(identity, PhantomData))
    }

    pub fn actor(&self) -> Actor {
        self.0.actor()
    }
}
