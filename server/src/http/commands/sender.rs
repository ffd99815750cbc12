//! The caller of a command's route, and the way from their request to its answer.

use std::{marker::PhantomData, sync::Arc};

use actix_web::{FromRequest, HttpRequest, HttpResponse, dev::Payload};
use serde::Serialize;
use statledger_shared::{
    Command, Content, PlayerId, PlayerView, Receipt, RefusalCode, Senders,
    decide::{Answer, Refusals, Request},
};
use utoipa::ToSchema;
use uuid::Uuid;

use super::Envelope;
use crate::{
    auth::Identity,
    http::{
        Problem, Response,
        extract::{Authorising, Path, app, authorise, own_player_or, require},
        headers, mark_replayed, ok,
        receipts::shown_to,
    },
    ledger,
    tasks::Unstoppable,
};

/// A caller whom `C::SENDERS` admits. It can send commands of that kind and no other.
pub struct Sender<C> {
    pub identity: Identity,
    request: HttpRequest,
    /// The player in the path, if authorising has had to read it.
    player: Option<PlayerId>,
    content: PhantomData<C>,
}

impl<C: Content + 'static> FromRequest for Sender<C> {
    type Error = Problem;
    type Future = Authorising<Self>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        authorise(request, |identity, request| {
            let player = match C::SENDERS {
                Senders::PlayerOr(role) => Some(own_player_or(&identity, role, request)?),
                Senders::Key(role) => require(&identity, role).map(|()| None)?,
            };
            app(request).limits.may_send(&identity)?;
            Ok(Self { identity, request: request.clone(), player, content: PhantomData })
        })
    }
}

#[derive(Serialize, ToSchema)]
pub struct Preview {
    /// The receipt that the command would get now, applied or refused. It is not stored.
    receipt: Receipt,
    /// The player as they would be after it.
    player: PlayerView,
}

impl<C: Content> Sender<C> {
    /// The player in the path.
    pub fn player(&self) -> Result<PlayerId, Problem> {
        self.player.clone().map_or_else(|| Path::of(&self.request).player(), Ok)
    }

    /// Runs the command for the player in the path, and answers with its receipt.
    pub async fn send(&self, envelope: Envelope, content: C) -> Response {
        self.run(self.player()?, envelope, content).await
    }

    /// The same for a player whom the body names.
    pub async fn send_for(&self, player: PlayerId, envelope: Envelope, content: C) -> Response {
        const { assert!(matches!(C::SENDERS, Senders::Key(_)), "only a key may choose the player") };
        self.run(player, envelope, content).await
    }

    /// Answers with what the command would do, by the same rules that would run it.
    pub async fn preview(&self, content: C) -> Response {
        const { assert!(matches!(C::SENDERS, Senders::Key(_)), "a preview hides no secrets") };
        let (player, ledger) = (self.player()?, &app(&self.request).ledger);
        let op = content.validate(&player).map_err(Problem::bad_request)?;
        let command = Command::new(Uuid::new_v4(), op, self.identity.actor());
        let request = Request::new(player, vec![command]);
        let mut rehearsed = ledger.writes.rehearse(vec![request]).await.remove(0)?;
        let answer = rehearsed.reply.answers.remove(0)?;
        let player = ledger.reads.view_after(&rehearsed).await?;
        ok(&Preview { receipt: Receipt::clone(&answer.receipt), player })
    }

    async fn run(&self, player: PlayerId, envelope: Envelope, content: C) -> Response {
        let Self { identity, request, .. } = self;
        let id = headers::command_id(request, envelope.id, !identity.is_player())?;
        let command = Envelope { id, ..envelope }.seal(content, &player, identity)?;
        let command = Command { if_match: headers::if_match(request)?, ..command };
        answer(request, identity, player, command).await
    }
}

/// Runs a command that the caller may send, and answers with its receipt.
pub(super) async fn answer(
    request: &HttpRequest,
    identity: &Identity,
    player: PlayerId,
    command: Command,
) -> Response {
    let app = app(request);
    let admission = app.limits.admit(request, identity, 1)?;
    let (writes, credential) = (app.ledger.writes.clone(), identity.credential());
    // A caller who hangs up is charged for their refusal all the same.
    let answer = Unstoppable::new(async move {
        let refusals = admission.as_ref().map_or(Refusals::Stored, |a| a.refusals);
        let answer = writes.command(player, credential, command, refusals).await?;
        if let Some(admission) = admission {
            let refusal = answer.as_ref().ok().and_then(|a| a.receipt.detail.refusal.as_ref());
            let is_frozen = refusal.is_some_and(|refusal| refusal.code == RefusalCode::Frozen);
            admission.settle(std::slice::from_ref(&answer), is_frozen);
        }
        ledger::Result::Ok(answer?)
    });
    let Answer { receipt, replayed } = answer.await?;
    let response = match answer_body(receipt, identity) {
        Ok(receipt) => ok(&receipt)?,
        Err(refused) => HttpResponse::from_error(refused),
    };
    Ok(mark_replayed(response, replayed))
}

/// The body that answers a command: its receipt, or for a refusal a problem that holds it.
pub fn answer_body(receipt: Arc<Receipt>, identity: &Identity) -> Result<Arc<Receipt>, Problem> {
    let receipt = shown_to(identity, receipt);
    match receipt.detail.refusal.clone() {
        None => Ok(receipt),
        Some(refusal) => Err(Problem::refused(refusal, Some(Arc::unwrap_or_clone(receipt)))),
    }
}
