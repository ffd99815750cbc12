//! Many commands in one request.

use std::sync::Arc;

use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::value::RawValue;
use uuid::Uuid;

use super::{
    commands::{ActionBody, CodeBody},
    envelope::{Envelope, JsonObject},
    identity::Identity,
    parse::parse_json,
    problem::Problem,
};
use crate::{
    base::{Args, PlayerId, Role, Senders},
    decide::{
        Answer, Batch, CommandError, Request,
        commands::{Command, Content, EndHold, TakeParcel},
    },
    player::{End, PlayerView, Receipt},
    rules::Perform,
};

pub(super) const MAX_COMMANDS: usize = 100;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct SyncBody {
    /// Left unparsed here, so that a malformed one does not fail the others.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<SyncCommand>, max_items = 100))]
    commands: Vec<Box<RawValue>>,
    /// Apply all of them or none.
    #[serde(default)]
    atomic: bool,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub(super) enum SyncCommand {
    Action(ActionBody),
    End(EndBody),
    Parcel(ParcelBody),
    Redeem(CodeBody),
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct EndBody {
    id: Uuid,
    hold: Uuid,
    end: End,
    /// For a commit: the arguments that the hold declares.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, crate::base::Argument>))]
    args: Args,
    /// When the player made it. It counts only for their own token, in an economy with `offline`.
    made_at_ms: Option<i64>,
    /// Keys only.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: Option<String>,
    /// Keys only.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    meta: Option<JsonObject>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct ParcelBody {
    id: Uuid,
    parcel: Uuid,
    /// Without this, the parcel is accepted.
    #[serde(default)]
    decline: bool,
}

// The route authorises once for all its commands, so every kind of them must have the same senders.
const _: () = assert!(matches!(
    [SyncBody::SENDERS, EndHold::SENDERS, TakeParcel::SENDERS],
    [
        Senders::PlayerOr(Role::Server),
        Senders::PlayerOr(Role::Server),
        Senders::PlayerOr(Role::Server)
    ]
));

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Synced {
    /// One for each command, in order.
    results: Vec<SyncResult>,
    /// The player after all of them.
    player: PlayerView,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SyncResult {
    /// The status that the command would have had on its own.
    status: u16,
    replayed: bool,
    body: ResultBody,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
enum ResultBody {
    #[cfg_attr(feature = "openapi", schema(value_type = Receipt))]
    Receipt(Arc<Receipt>),
    #[cfg_attr(feature = "openapi", schema(value_type = super::problem::ProblemBody))]
    Problem(Problem),
}

/// For each command that was sent, whether it could be read. Only those that could are decided.
pub struct Parsed(Vec<Result<(), Problem>>);

impl SyncBody {
    pub const SENDERS: Senders = Perform::SENDERS;

    pub fn parse(json: &[u8]) -> Result<Self, Problem> {
        let body: Self = parse_json(json)?;
        if body.count() > MAX_COMMANDS {
            return Err(Problem::bad_request(format!(
                "`commands` has at most {MAX_COMMANDS} items"
            )));
        }
        Ok(body)
    }

    pub fn count(&self) -> usize {
        self.commands.len()
    }

    pub fn into_request(self, player: PlayerId, identity: &Identity) -> (Request, Parsed) {
        let read = self.commands.iter().map(|it| command(it.get().as_bytes(), &player, identity));
        let (commands, parsed) = Parsed::split(read);
        let batch = if self.atomic { parsed.all_or_none() } else { Batch::Separate };
        let (credential, stores_runs) = (identity.credential(), self.commands.is_empty());
        (Request { credential, batch, stores_runs, ..Request::new(player, commands) }, parsed)
    }
}

impl Parsed {
    /// Takes out the commands that could be read.
    pub(super) fn split(
        read: impl Iterator<Item = Result<Command, Problem>>,
    ) -> (Vec<Command>, Self) {
        let mut commands = Vec::new();
        let parsed = Self(read.map(|it| it.map(|sound| commands.push(sound))).collect());
        (commands, parsed)
    }

    pub(super) fn all_or_none(&self) -> Batch {
        if self.0.iter().all(Result::is_ok) { Batch::Atomic } else { Batch::Spoiled }
    }

    /// Takes the answers to the request, and the player after them.
    pub fn reply(
        self,
        answers: Vec<Result<Answer, CommandError>>,
        player: PlayerView,
        identity: &Identity,
    ) -> Synced {
        Synced { results: self.results(answers, identity), player }
    }

    pub(super) fn results(
        self,
        answers: Vec<Result<Answer, CommandError>>,
        identity: &Identity,
    ) -> Vec<SyncResult> {
        let mut answers = answers.into_iter();
        let results = self.0.into_iter().map(|parsed| {
            let answer = parsed.and_then(|()| Ok(answers.next().expect("one for each command")?));
            let replayed = matches!(answer, Ok(Answer { replayed: true, .. }));
            let (status, body) = match answer.and_then(|answer| identity.answer(answer.receipt)) {
                Ok(receipt) => (200, ResultBody::Receipt(receipt)),
                Err(problem) => (problem.status, ResultBody::Problem(problem)),
            };
            SyncResult { status, replayed, body }
        });
        results.collect()
    }
}

pub(super) fn command(
    json: &[u8],
    player: &PlayerId,
    identity: &Identity,
) -> Result<Command, Problem> {
    #[derive(Deserialize)]
    struct Shape {
        hold: Option<IgnoredAny>,
        end: Option<IgnoredAny>,
        parcel: Option<IgnoredAny>,
        code: Option<IgnoredAny>,
    }
    // Choosing the form first gives an error that names the field, which `untagged` cannot.

    let command = match parse_json(json)? {
        Shape { parcel: Some(_), .. } => SyncCommand::Parcel(parse_json(json)?),
        Shape { code: Some(_), .. } => SyncCommand::Redeem(parse_json(json)?),
        Shape { hold: None, end: None, .. } => SyncCommand::Action(parse_json(json)?),
        _ => SyncCommand::End(parse_json(json)?),
    };
    match command {
        SyncCommand::Action(body) => {
            let (envelope, perform) = body.split();
            envelope.seal(perform, player, identity)
        }
        SyncCommand::Parcel(ParcelBody { id, parcel, decline }) => {
            let content =
                if decline { TakeParcel::Decline(parcel) } else { TakeParcel::Accept(parcel) };
            Envelope { id: Some(id), ..Envelope::default() }.seal(content, player, identity)
        }
        SyncCommand::Redeem(CodeBody { id, code }) => {
            Envelope { id, ..Envelope::default() }.seal(TakeParcel::Redeem(code), player, identity)
        }
        SyncCommand::End(EndBody { id, hold, end, args, made_at_ms, reason, meta }) => {
            let envelope =
                Envelope { id: Some(id), reason, meta, made_at_ms, ..Envelope::default() };
            envelope.seal(EndHold { hold, end, args }, player, identity)
        }
    }
}
