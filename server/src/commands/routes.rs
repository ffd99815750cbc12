//! The routes that send commands. What each takes is in `statledger_shared::api`.

use actix_web::{HttpRequest, web::Data};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use statledger_shared::{
    Command, Content, PlayerId, PlayerView, Receipt, RefusalCode, Reverse, Senders,
    api::{
        AdjustmentBody, BatchBody, Batched, Call, CommandRoute, Identity, Problem, SyncBody,
        Synced, own_link,
    },
    decide::{Answer, CommandError, Refusals, Request},
};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::write_path::WritePath;
use crate::{
    auth::{
        access::{Account, Key, Server, admit_sender},
        identify::Auth,
    },
    error::Error,
    http::{
        Admission, Body, Json, Limits, Path, Response,
        headers::{self, KnownMembers},
        ok, once, part,
    },
    records::players::Players,
    tasks::to_the_end,
};

/// Describes the headers of a command in the OpenAPI document.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "only its description is used")]
pub struct Headers {
    /// For keys, instead of `id`: any text that names the command, such as an order number.
    #[param(rename = "Idempotency-Key", min_length = 1, max_length = 255, nullable = false)]
    idempotency_key: Option<String>,
    /// Run the command only if the player is at this version, such as `"7"`.
    #[param(rename = "If-Match", nullable = false, pattern = r#"^"[0-9]+"$"#)]
    if_match: Option<String>,
}

// The handler of every `CommandRoute`. Each completes this description with its own.
#[utoipa::path(post, path = "", params(Headers), responses((status = 200, body = Receipt)))]
pub async fn run_command(route: &CommandRoute, request: HttpRequest, body: Body) -> Response {
    let (identity, player) = admit_sender(&request, route.body.senders()).await?;
    let body = body.read(Some(&identity)).await?;
    let (player, command) = route.body.read(&Call {
        identity: &identity,
        player,
        parameter: &|name| Path::of(&request).text(name),
        idempotency_key: headers::idempotency_key(&request)?,
        if_match: headers::if_match(&request)?,
        body: &body,
    })?;
    answer(&request, &identity, player, command).await
}

/// Runs a command that the caller may send, and answers with its receipt.
async fn answer(
    request: &HttpRequest,
    identity: &Identity,
    player: PlayerId,
    command: Command,
) -> Response {
    let mut admission = part::<Limits>(request).admit(request, identity, 1)?;
    part::<Limits>(request).guess(request, &mut admission, [&command])?;
    let (writes, credential) = (part::<WritePath>(request).clone(), identity.credential());
    // A caller who hangs up is charged for their refusal all the same.
    let answer = to_the_end(async move {
        let answer = writes.command(player, credential, command, refusals(&admission)).await?;
        if let Some(admission) = admission {
            let refusal = answer.as_ref().ok().and_then(|a| a.receipt.detail.refusal.as_ref());
            let is_frozen = refusal.is_some_and(|refusal| refusal.code == RefusalCode::Frozen);
            admission.settle(std::slice::from_ref(&answer), is_frozen);
        }
        answer.map_err(Error::from)
    });
    let Answer { receipt, replayed } = answer.await?;
    once(identity.answer(receipt), replayed)
}

fn refusals(admission: &Option<Admission>) -> Refusals {
    admission.as_ref().map_or(Refusals::Stored, |admission| admission.refusals)
}

/// Run up to 100 commands
///
/// They run in order, are judged one by one, and commit together. With `atomic`, all are
/// applied or none.
#[utoipa::path(post, path = "/v1/players/{player}/sync", tag = "players",
    params(KnownMembers), request_body = SyncBody, responses((status = 200, body = Synced)))]
pub async fn sync(writes: Data<WritePath>, request: HttpRequest, body: Body) -> Response {
    let (identity, player) = admit_sender(&request, SyncBody::SENDERS).await?;
    let player = player.expect("a player may send it");
    let KnownMembers { known_members } = KnownMembers::of(&request)?;
    let body = SyncBody::parse(&body.read(Some(&identity)).await?)?;
    if headers::idempotency_key(&request)?.or(headers::single(&request, "if-match")?).is_some() {
        return Err(Problem::bad_request("`sync` takes no `Idempotency-Key` or `If-Match`").into());
    }
    let mut admission = part::<Limits>(&request).admit(&request, &identity, body.count())?;
    let (work, parsed) = body.into_request(player, &identity);
    part::<Limits>(&request).guess(&request, &mut admission, &work.commands)?;
    let (work, path) = (Request { refusals: refusals(&admission), ..work }, writes.clone());
    // A caller who hangs up is charged for their refusals all the same.
    let committed = to_the_end(async move {
        let committed = path.sync(work).await?;
        if let Some(admission) = admission {
            let is_frozen = committed.reply.player.as_ref().is_ok_and(|player| player.frozen);
            admission.settle(&committed.reply.answers, is_frozen);
        }
        Ok::<_, Error>(committed)
    });
    let committed = committed.await?;
    // For the whole request, which makes a client wait and send it again. What ran then repeats.
    let is_stop = |error: &&CommandError| {
        matches!(error, CommandError::TooManyRefusals | CommandError::TooMuchWork)
    };
    if let Some(stop) =
        committed.reply.answers.iter().filter_map(|it| it.as_ref().err()).find(is_stop)
    {
        return Err(stop.clone().into());
    }
    let mut view = writes.view_after(&committed).await?;
    view.omit_members(known_members);
    ok(&parsed.reply(committed.reply.answers, view, &identity))
}

/// Run commands for several players
///
/// Up to 100 commands for up to 16 players apply all or not at all. They are all repeats or all new, and
/// a mix is a 422 `id_reused`. Role: `server`.
#[utoipa::path(post, path = "/v1/admin/batches", tag = "admin",
    request_body(content = BatchBody, example = json!({"reason": "Match 41", "commands": [
        {"id": "0b7e4c52-6d1f-4a83-9c25-000000000017", "player": "alice", "add": {"gold": 20}, "create": true},
        {"id": "0b7e4c52-6d1f-4a83-9c25-000000000018", "player": "dave", "action": "quest", "create": true}]})),
    responses((status = 200, body = Batched)))]
pub async fn run_batch(
    key: Key<Server>,
    writes: Data<WritePath>,
    request: HttpRequest,
    body: Json<BatchBody>,
) -> Response {
    let mut batch = body.read(&key.0).await?.read(&key.0)?;
    if headers::idempotency_key(&request)?.or(headers::single(&request, "if-match")?).is_some() {
        return Err(Problem::bad_request("a batch takes no `Idempotency-Key` or `If-Match`").into());
    }
    let names = batch.commands.iter().filter_map(|command| command.player.as_ref()).collect();
    let ids = part::<Players>(&request).resolve(names).await?;
    batch.commands.iter_mut().zip(ids).for_each(|(command, id)| command.player = Some(id));
    let reply = match batch.request() {
        Some(work) => Some(writes.submit(work).await?.reply),
        None => None,
    };
    ok(&batch.reply(reply, &key.0)?)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnLinkBody {
    /// The guest's token. It may have expired, and in a repeat been revoked.
    guest: String,
}

/// Link your account to your guest
///
/// Send the account's token as the bearer. The account becomes another name of the guest, whose
/// tokens stop working. It is safe to repeat. A 409 is `account_in_use` or `already_linked`.
#[utoipa::path(post, path = "/v1/guests/link", tag = "guests",
    responses((status = 200, body = Receipt)),
    request_body(content = OwnLinkBody,
        description = "This takes two tokens: one from \"Become a guest\", and an account's.",
        example = json!({"guest": "eyJ…"})))]
pub async fn link_own_guest(
    Account(account, identity): Account,
    auth: Data<Auth>,
    request: HttpRequest,
    body: Json<OwnLinkBody>,
) -> Response {
    let guest = auth.tokens.guest_of(&body.read(&identity).await?.guest);
    let guest = guest.map_err(|why| Problem::unauthenticated(&format!("`guest`: {why}")))?;
    let (_, row) = part::<Players>(&request).read(&guest).await?;
    let command = own_link(&guest, &row.status, account)?;
    answer(&request, &identity, guest, command).await
}

#[derive(Serialize, ToSchema)]
struct Preview {
    /// The receipt that the command would get now, applied or refused. It is not stored.
    receipt: Receipt,
    /// The player as they would be after it.
    player: PlayerView,
}

/// Answers with what the command would do, by the same rules that would run it.
async fn preview<B: DeserializeOwned, C: Content>(
    request: HttpRequest,
    body: Json<B>,
    content: fn(B) -> C,
) -> Response {
    const { assert!(matches!(C::SENDERS, Senders::Key(_)), "a preview hides no secrets") };
    let (identity, _) = admit_sender(&request, C::SENDERS).await?;
    let (body, player) = (body.read(&identity).await?, Path::of(&request).player()?);
    let op = content(body).validate(&player).map_err(Problem::bad_request)?;
    let command = Command::new(Uuid::new_v4(), op, identity.actor());
    let writes = part::<WritePath>(&request);
    let mut rehearsed =
        writes.rehearse(vec![Request::new(player, vec![command])]).await.remove(0)?;
    let answer = rehearsed.reply.answers.remove(0)?;
    let player = writes.view_after(&rehearsed).await?;
    ok(&Preview { receipt: Receipt::clone(&answer.receipt), player })
}

/// Preview an adjustment
///
/// Changes nothing. A refusal is a 200 too, and is on the receipt. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/adjustments/preview", tag = "admin",
    responses((status = 200, body = Preview)),
    request_body(content = AdjustmentBody,
        description = "The example needs `alice`, whom an example action creates.",
        example = json!({"add": {"gold": 100}})))]
pub async fn preview_adjustment(request: HttpRequest, body: Json<AdjustmentBody>) -> Response {
    preview(request, body, |body| body.split().1).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReversalPreviewBody {
    receipt: Uuid,
    #[serde(default)]
    partial: bool,
    #[schema(default = true)]
    refund: Option<bool>,
    #[serde(default)]
    clear: bool,
}

/// Preview a reversal
///
/// Changes nothing. A refusal is a 200 too, and is on the receipt. Role: `support`.
#[utoipa::path(post, path = "/v1/admin/players/{player}/reversals/preview", tag = "admin",
    responses((status = 200, body = Preview)),
    request_body(content = ReversalPreviewBody,
        description = "The example needs the receipt of the example action.",
        example = json!({"receipt": "0b7e4c52-6d1f-4a83-9c25-000000000001"})))]
pub async fn preview_reversal(request: HttpRequest, body: Json<ReversalPreviewBody>) -> Response {
    let content = |ReversalPreviewBody { receipt, partial, refund, clear }| Reverse {
        receipt,
        partial,
        keep_cost: refund == Some(false),
        clear,
        commit: false,
    };
    preview(request, body, content).await
}
