//! The API without its transport: what a request may say, how that becomes work for `decide`, and
//! the reply or the problem that comes of it. The server's routes and test games both call this.

mod checkpoint;
mod commands;
mod envelope;
mod history;
mod identity;
mod load_keys;
mod parse;
mod problem;
mod sync;
mod totals;

pub use self::{
    checkpoint::{Checkpoint, add_to_sum},
    commands::{
        COMMAND_ROUTES, Call, CommandRoute, MakeBody, durations_ms, new_instances, own_link,
    },
    envelope::{check_reason, command_id},
    history::{ReceiptFilter, ReceiptPage, page_size},
    identity::Identity,
    load_keys::LoadKeys,
    parse::{parse_json, parse_query, parse_uuid},
    problem::{Problem, ProblemBody, Status},
    sync::{SyncBody, Synced},
    totals::{
        CountBody, Counted, CounterKey, CounterValue, Remaining, TotalAdjustment, TotalBody,
        check_pool, find_counter, may_count, may_read_counter,
    },
};
