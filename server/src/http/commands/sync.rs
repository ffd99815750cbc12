//! Many commands in one request.

use std::sync::Arc;

use actix_web::{HttpRequest, ResponseError, web::Data};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::value::RawValue;
use statledger_shared::{
    Command, Content, EndHold, Perform, PlayerId, PlayerView, Receipt, Role, Senders,
    decide::{Answer, Batch, CommandError, Refusals, Request},
};
use utoipa::ToSchema;

use super::{Sender, end_hold::EndBody, perform::ActionBody, sender::answer_body};
use crate::{
    auth::Identity,
    http::{
        App, Problem, Response,
        extract::{Json, parse_json},
        headers::{self, KnownMembers},
        limits::was_stopped,
        ok, problem,
    },
    ledger,
    tasks::Unstoppable,
};

const MAX_COMMANDS: usize = 100;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SyncBody {
    /// Left unparsed here, so that a malformed one does not fail the others.
    #[schema(value_type = Vec<SyncCommand>, max_items = 100)]
    commands: Vec<Box<RawValue>>,
    /// Apply all of them or none.
    #[serde(default)]
    atomic: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(untagged)]
enum SyncCommand {
    Action(ActionBody),
    End(EndBody),
}

// The route authorises once for all its commands, so every kind of them must have the same senders.
const _: () = assert!(matches!(
    [Perform::SENDERS, EndHold::SENDERS],
    [Senders::PlayerOr(Role::Server), Senders::PlayerOr(Role::Server)]
));

#[derive(Serialize, ToSchema)]
struct Synced {
    /// One for each command, in order.
    results: Vec<SyncResult>,
    /// The player after all of them.
    player: PlayerView,
}

#[derive(Serialize, ToSchema)]
struct SyncResult {
    /// The status that the command would have had on its own.
    status: u16,
    replayed: bool,
    body: ResultBody,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum ResultBody {
    #[schema(value_type = Receipt)]
    Receipt(Arc<Receipt>),
    #[schema(value_type = problem::Fields)]
    Problem(Problem),
}

/// Run up to 100 commands
///
/// They run in order, are judged one by one, and commit together. With `atomic`, all are
/// applied or none.
#[utoipa::path(post, path = "/v1/players/{player}/sync", tag = "players",
    params(KnownMembers), request_body = SyncBody, responses((status = 200, body = Synced)))]
pub async fn sync(
    sender: Sender<Perform>,
    app: Data<App>,
    request: HttpRequest,
    body: Json<SyncBody>,
) -> Response {
    let (player, identity) = (sender.player()?, sender.identity);
    let KnownMembers { known_members } = KnownMembers::of(&request)?;
    let SyncBody { commands: sent, atomic } = body.read().await?;
    if sent.len() > MAX_COMMANDS {
        return Err(Problem::bad_request(format!("`commands` has at most {MAX_COMMANDS} items")));
    }
    let header = |name| headers::single(&request, name);
    if header("idempotency-key")?.or(header("if-match")?).is_some() {
        return Err(Problem::bad_request("`sync` takes no `Idempotency-Key` or `If-Match`"));
    }
    let admission = app.limits.admit(&request, &identity, sent.len())?;

    let mut commands = Vec::new();
    let parsed = sent
        .into_iter()
        .map(|json| command(&json, &player, &identity).map(|sound| commands.push(sound)));
    let parsed: Vec<Result<(), Problem>> = parsed.collect();
    let batch = match atomic {
        false => Batch::Separate,
        true if parsed.iter().all(Result::is_ok) => Batch::Atomic,
        true => Batch::Spoiled,
    };
    let refusals = admission.as_ref().map_or(Refusals::Stored, |admission| admission.refusals);
    let (credential, writes) = (identity.credential(), app.ledger.writes.clone());
    let request = Request { credential, batch, refusals, ..Request::new(player, commands) };
    // A caller who hangs up is charged for their refusals all the same.
    let committed = Unstoppable::new(async move {
        let committed = writes.submit(request).await?;
        if let Some(admission) = admission {
            let is_frozen = committed.reply.player.as_ref().is_ok_and(|player| player.frozen);
            admission.settle(&committed.reply.answers, is_frozen);
        }
        ledger::Result::Ok(committed)
    });
    let committed = committed.await?;
    // For the whole request, which makes a client wait and send it again. What ran then repeats.
    if was_stopped(&committed.reply.answers) {
        return Err(CommandError::TooManyRefusals.into());
    }
    let mut view = app.ledger.reads.view_after(&committed).await?;
    view.omit_members(known_members);

    let mut answers = committed.reply.answers.into_iter();
    let results = parsed.into_iter().map(|parsed| {
        let answer = parsed.and_then(|()| Ok(answers.next().expect("one for each command")?));
        let replayed = matches!(answer, Ok(Answer { replayed: true, .. }));
        let (status, body) = match answer.and_then(|answer| answer_body(answer.receipt, &identity))
        {
            Ok(receipt) => (200, ResultBody::Receipt(receipt)),
            Err(problem) => (problem.status_code().as_u16(), ResultBody::Problem(problem)),
        };
        SyncResult { status, replayed, body }
    });
    ok(&Synced { results: results.collect(), player: view })
}

fn command(json: &RawValue, player: &PlayerId, identity: &Identity) -> Result<Command, Problem> {
    #[derive(Deserialize)]
    struct Shape {
        hold: Option<IgnoredAny>,
        end: Option<IgnoredAny>,
    }
    // Choosing the form first gives an error that names the field, which `untagged` cannot.
    let json = json.get().as_bytes();
    let command = match parse_json(json)? {
        Shape { hold: None, end: None } => SyncCommand::Action(parse_json(json)?),
        _ => SyncCommand::End(parse_json(json)?),
    };
    match command {
        SyncCommand::Action(body) => {
            let (envelope, perform) = body.split();
            envelope.seal(perform, player, identity)
        }
        SyncCommand::End(body) => {
            let (envelope, end) = body.split();
            envelope.seal(end, player, identity)
        }
    }
}
