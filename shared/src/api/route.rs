//! What a route that sends one command consists of.

use serde::de::DeserializeOwned;
#[cfg(feature = "openapi")]
use utoipa::{
    ToSchema,
    openapi::{RefOr, Schema},
};

use super::{
    envelope::{Envelope, command_id},
    identity::Identity,
    parse::parse_json,
    problem::Problem,
};
use crate::{
    base::{PlayerId, Senders},
    decide::commands::{Command, Content},
};

/// A `POST` that sends one command, and is answered with its receipt.
pub struct CommandRoute {
    /// The operation's id in the OpenAPI document, and the name by which a test game calls it.
    pub name: &'static str,
    pub path: &'static str,
    /// For that document: a line of summary, and then the description.
    pub about: &'static str,
    /// A body that works against the economy that `init` writes. Each needs an id of its own.
    pub example: &'static str,
    /// What the example depends on, if anything.
    pub example_note: &'static str,
    pub body: &'static dyn CommandBody,
}

/// A request to a [`CommandRoute`], from a caller whom its senders admit.
pub struct Call<'a> {
    pub identity: &'a Identity,
    /// The player in the path, if admitting the caller has had to read it.
    pub player: Option<PlayerId>,
    /// Gives a parameter of the path by its name.
    pub parameter: &'a dyn Fn(&str) -> Result<String, Problem>,
    pub idempotency_key: Option<&'a str>,
    pub if_match: Option<i64>,
    pub body: &'a [u8],
}

pub trait CommandBody: Sync {
    fn senders(&self) -> Senders;

    /// The command that the call asks for, checked, and the name of its player.
    fn read(&self, call: &Call) -> Result<(PlayerId, Command), Problem>;

    /// The schemas that describe it, each with its name. Its own is the first.
    #[cfg(feature = "openapi")]
    fn schemas(&self) -> Vec<(String, RefOr<Schema>)>;
}

/// Takes a body of the type `B` apart, into an envelope and the content `C`.
pub(super) struct Reader<B, C>(pub fn(B, &Call) -> Parts<C>);

pub(super) type Parts<C> = Result<(Envelope, C), Problem>;

#[cfg(not(feature = "openapi"))]
trait ToSchema {}
#[cfg(not(feature = "openapi"))]
impl<T> ToSchema for T {}

impl<B: DeserializeOwned + ToSchema, C: Content> CommandBody for Reader<B, C> {
    fn senders(&self) -> Senders {
        C::SENDERS
    }

    fn read(&self, call: &Call) -> Result<(PlayerId, Command), Problem> {
        let (mut envelope, content) = self.0(parse_json(call.body)?, call)?;
        let player = match call.player.clone().or(envelope.player.take()) {
            Some(player) => player,
            None => PlayerId::parse(&(call.parameter)("player")?).map_err(Problem::bad_request)?,
        };
        envelope.id = command_id(envelope.id, call.idempotency_key, !call.identity.is_player())?;
        let command = envelope.seal(content, &player, call.identity)?;
        Ok((player, Command { if_match: call.if_match, ..command }))
    }

    #[cfg(feature = "openapi")]
    fn schemas(&self) -> Vec<(String, RefOr<Schema>)> {
        let mut schemas = vec![(B::name().into(), B::schema())];
        B::schemas(&mut schemas);
        schemas
    }
}
