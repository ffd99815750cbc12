//! The arguments of handlers.
//!
//! actix polls all of a handler's extractors side by side, and answers with the first error that it
//! gets. The API's order is 401, 403 and then 400, and no body may be read for a caller who will be
//! turned away. So there are two kinds:
//!
//! - Those in `access` and `counters`, and a command's `Sender`, authorise and can fail. A handler
//!   takes at most one.
//! - Those in `input` never fail and read nothing. The handler asks them for their content, which
//!   it can do only once the caller has been let in.
//!
//! `web::Json`, `web::Query` and `web::Path` would break that order, so no handler takes them.

mod access;
mod counters;
mod input;

pub use self::{
    access::{
        Account, Admin, Authenticated, Authorising, Key, OwnPlayer, Server, Support, Viewer, app,
        authorise, own_player_or, require,
    },
    counters::{MayCount, MayReadCounter, find_counter},
    input::{Body, Json, Path, Query, parse_json},
};
