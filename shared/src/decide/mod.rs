//! The middle step of the write path: `load` gives [`Records`], [`decide`] turns them into
//! [`Effects`], and `commit` stores those.
//!
//! From the bottom up: the `journal` holds the records as they change, and the `recorder` writes
//! receipts to it. A `context` is what one of the `commands` may do with that. The `judge` takes
//! each command of a `request` through its checks.

mod allowance;
pub(crate) mod commands;
mod context;
mod dice;
mod gains;
mod game_parcel;
mod journal;
mod judge;
mod new_instance;
mod order;
mod recorder;
mod records;
mod request;
mod scores;
mod secrets;

use std::sync::atomic::AtomicI64;

pub use self::{
    allowance::Allowance, commands::fingerprint, game_parcel::*, order::*, records::*, request::*,
    scores::*, secrets::*,
};
use self::{journal::Journal, judge::Judge, recorder::Recorder};
use crate::{
    base::{MAX_AMOUNT, PlayerId},
    player::{Refusal, RefusalCode},
    rules::{Meter, Rules},
};

pub struct Decision {
    /// One for each request.
    pub replies: Vec<Result<Reply, Undecided>>,
    pub effects: Effects,
}

/// Judges the requests in order, each on top of those before it.
pub fn decide<'r>(
    records: Records,
    requests: impl IntoIterator<Item = &'r Request>,
    rules: Rules,
    secrets: Secrets,
    allowance: Allowance,
) -> Decision {
    let steps_left = AtomicI64::new(0);
    let rules = rules.metered(Meter::new(&steps_left));
    let recorder = Recorder { journal: Journal::new(records), rules, secrets };
    let mut judge = Judge::new(recorder, &steps_left, allowance);
    let replies = requests.into_iter().map(|request| judge.request(request)).collect();
    Decision { replies, effects: judge.recorder.journal.into_effects() }
}

/// Stores what time did to a player up to the publication of the last of these rules' versions,
/// before which no command can be placed any more.
pub fn pass_versions(
    records: Records,
    id: &PlayerId,
    rules: Rules,
    secrets: Secrets,
) -> Result<Effects, MissingRecords> {
    let mut recorder = Recorder { journal: Journal::new(records), rules, secrets };
    recorder.pass_versions(id);
    let missing = std::mem::take(&mut recorder.journal.missing);
    if missing.is_empty() { Ok(recorder.journal.into_effects()) } else { Err(missing) }
}

/// The total of a pool or counter after an adjustment. `most` is what it could come back to: for
/// a pool that includes the stock that is out.
pub fn adjust_total(total: i64, most: i64, add: i64) -> Result<i64, Refusal> {
    let room = (MAX_AMOUNT - most).max(0);
    if -add > total {
        Err(RefusalCode::Insufficient.short(-add, total))
    } else if add > room {
        Err(RefusalCode::OverMax.short(add, room))
    } else {
        Ok((total + add).min(MAX_AMOUNT))
    }
}
