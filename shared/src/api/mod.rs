//! The API without its transport: what a request may say, how that becomes work for `decide`, and
//! the reply or the problem that comes of it. The server's routes and test games both call this.

mod adjustment;
mod batch;
mod boards;
mod checkpoint;
mod commands;
mod envelope;
mod game_parcels;
mod history;
mod identity;
mod listing;
mod load_keys;
mod orders;
mod parcels;
mod parse;
mod problem;
mod profiles;
mod route;
mod sync;
mod totals;

pub use self::{
    adjustment::AdjustmentBody,
    batch::*,
    boards::*,
    checkpoint::{Checkpoint, add_to_sum},
    commands::{COMMAND_ROUTES, own_link},
    envelope::{check_reason, command_id},
    game_parcels::*,
    history::{ReceiptFilter, ReceiptPage, cut_to_page, page_size},
    identity::{Identity, Tags},
    listing::*,
    load_keys::LoadKeys,
    orders::*,
    parcels::*,
    parse::{parse_json, parse_query, parse_uuid},
    problem::{Problem, ProblemBody, Status},
    profiles::*,
    route::{Call, CommandRoute},
    sync::{SyncBody, Synced},
    totals::{
        CountBody, Counted, CounterKey, CounterValue, Remaining, TotalAdjustment, TotalBody,
        check_pool, find_counter, may_count, may_read_counter,
    },
};
