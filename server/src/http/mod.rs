//! What the routes of all features have in common: reading a request, limits, and responses.
//!
//! A handler's argument types authorise (`auth::access`), and its body parses and hands over to a
//! part of the ledger, which it takes as `Data`.

pub mod headers;
mod input;
mod limits;
mod respond;
mod trace;

pub use self::{
    input::{Body, Json, Path, Query, duration_ms, part},
    limits::{Admission, Limits},
    respond::{HttpError, REPLAYED, Response, etag, no_route, ok, once, respond, with_json},
    trace::{REQUEST_ID, trace},
};
