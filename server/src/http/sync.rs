//! Many commands in one request.

use std::sync::Arc;

use actix_web::ResponseError;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::value::RawValue;
use statledger_shared::{
    Command, PlayerView, Receipt,
    decide::{Answer, Request},
};
use utoipa::ToSchema;

use super::{
    Call, Problem, Reply,
    call::parse,
    command::{ActionBody, EndBody, verdict},
    ok, problem,
};
use crate::auth::{Identity, Role};

const MAX_COMMANDS: usize = 100;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SyncBody {
    /// Left unparsed here, so that a malformed one does not fail the others.
    #[schema(value_type = Vec<SyncCommand>, max_items = 100)]
    commands: Vec<Box<RawValue>>,
}

#[derive(Deserialize, ToSchema)]
#[serde(untagged)]
enum SyncCommand {
    Action(ActionBody),
    End(EndBody),
}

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
/// They run in order, are judged one by one, and commit together.
#[utoipa::path(post, path = "/v1/players/{player}/sync", tag = "players",
    request_body = SyncBody, responses((status = 200, body = Synced)))]
pub async fn sync(mut call: Call) -> Reply {
    let (identity, player) = call.own_or(Role::Server).await?;
    let SyncBody { commands: sent } = call.json().await?;
    if sent.len() > MAX_COMMANDS {
        return Err(Problem::bad_request(format!("`commands` has at most {MAX_COMMANDS} items")));
    }
    if call.header("idempotency-key")?.or(call.header("if-match")?).is_some() {
        return Err(Problem::bad_request("`sync` takes no `Idempotency-Key` or `If-Match`"));
    }
    call.app.limits.commands(&identity, sent.len())?;

    let mut commands = Vec::new();
    let parsed = sent.iter().map(|json| command(json, &identity).map(|sound| commands.push(sound)));
    let parsed: Vec<Result<(), Problem>> = parsed.collect();
    let request =
        Request { create: identity.is_player(), ..Request::new(player.clone(), commands) };
    let settled = call.app.ledger.submit(request).await?;
    let view = call.app.ledger.view_after(&player, &settled).await?;

    let mut answers = settled.reply.answers.into_iter();
    let results = parsed.into_iter().map(|parsed| {
        let answer = parsed.and_then(|()| Ok(answers.next().expect("one for each command")?));
        let replayed = matches!(answer, Ok(Answer { replayed: true, .. }));
        let (status, body) = match answer.and_then(|answer| verdict(answer.receipt, &identity)) {
            Ok(receipt) => (200, ResultBody::Receipt(receipt)),
            Err(problem) => (problem.status_code().as_u16(), ResultBody::Problem(problem)),
        };
        SyncResult { status, replayed, body }
    });
    ok(&Synced { results: results.collect(), player: view })
}

fn command(json: &RawValue, identity: &Identity) -> Result<Command, Problem> {
    #[derive(Deserialize)]
    struct Shape {
        hold: Option<IgnoredAny>,
        end: Option<IgnoredAny>,
    }
    // Choosing the form first gives an error that names the field, which `untagged` cannot.
    let json = json.get().as_bytes();
    let command = match parse(json)? {
        Shape { hold: None, end: None } => SyncCommand::Action(parse(json)?),
        _ => SyncCommand::End(parse(json)?),
    };
    let (envelope, op) = match command {
        SyncCommand::Action(body) => body.parse()?,
        SyncCommand::End(body) => body.parse(),
    };
    envelope.seal(op, identity)
}
