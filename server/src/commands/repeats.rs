//! Answering a request from Redis if all its commands are repeats.

use std::sync::Arc;

use statledger_shared::{
    Player,
    decide::{Answer, CommandError, Request, StoredReceipt, fingerprint},
};

use super::group::CommittedReply;
use crate::{
    metrics::Metrics,
    records::{
        players::Players,
        redis_copies::{CopiedReceipt, Lease, RedisCopies},
    },
};

pub struct Repeats {
    pub copies: Option<Arc<RedisCopies>>,
    pub players: Arc<Players>,
    pub metrics: Arc<Metrics>,
}

pub enum Lookup {
    /// With the player after the commands, if that was asked for.
    Known(Vec<Result<Answer, CommandError>>, Option<Arc<Player>>),
    /// Pass the database's reply to [`Repeats::learn`] with this.
    Unknown(Option<Lesson>),
}

/// What Redis was asked for in vain.
pub struct Lesson {
    lease: Lease,
    fingerprints: Vec<i64>,
    with_state: bool,
}

impl Repeats {
    pub async fn look_up(&self, request: &Request, with_state: bool) -> Lookup {
        let Some(copies) = &self.copies else { return Lookup::Unknown(None) };
        // Counted, so that every id is remembered.
        let seen = request.commands.iter().filter(|it| self.players.cache.may_be_a_repeat(it.id));
        if seen.count() < request.commands.len().max(1) {
            return Lookup::Unknown(None);
        }
        Box::pin(self.ask(copies, request, with_state)).await
    }

    async fn ask(&self, copies: &RedisCopies, request: &Request, with_state: bool) -> Lookup {
        let Request { player, commands, .. } = request;
        let ids: Vec<_> = commands.iter().map(|command| command.id).collect();
        let Some((receipts, state)) = copies.receipts(player, &ids, with_state).await else {
            let fingerprints = commands.iter().map(|command| fingerprint(&command.op)).collect();
            let lease = copies.lease(player).await;
            return Lookup::Unknown(lease.map(|lease| Lesson { lease, fingerprints, with_state }));
        };
        if !receipts.iter().all(|copy| request.reaches(copy.account.as_ref())) {
            return Lookup::Unknown(None);
        }
        self.metrics.repeats.inc_by(commands.len() as u64);
        let stored =
            |CopiedReceipt { receipt, fingerprint, .. }| StoredReceipt { receipt, fingerprint };
        let answers = commands.iter().zip(receipts.into_iter().map(stored));
        Lookup::Known(
            answers.map(|(command, stored)| command.answer_from(&stored)).collect(),
            state,
        )
    }

    pub async fn learn(&self, lesson: Lesson, committed: &CommittedReply) {
        let (Lesson { lease, fingerprints, with_state }, reply) = (lesson, &committed.reply);
        let (Some(copies), Ok(player)) = (&self.copies, &reply.player) else { return };
        let copy = |(answer, fingerprint): (&Result<Answer, _>, i64)| {
            let receipt = answer.as_ref().ok().filter(|answer| answer.replayed)?.receipt.clone();
            Some(CopiedReceipt { receipt, fingerprint, account: player.account.clone() })
        };
        // A new command among them has made a commit, and so ended the lease.
        let receipts: Option<Vec<_>> = reply.answers.iter().zip(fingerprints).map(copy).collect();
        if let Some(receipts) = receipts.filter(|_| committed.player == lease.player) {
            let state = with_state.then_some(&**player);
            copies.fill(lease, state, &receipts, committed.now.real_ms).await;
        }
    }
}
