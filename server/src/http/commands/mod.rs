//! The routes that send commands, in a file for each command. Who may send one, when it is valid
//! and what it does are in `shared/src/decide/commands`.

pub mod adjust;
pub mod end_hold;
mod envelope;
pub mod freeze;
pub mod link;
pub mod perform;
pub mod reverse;
mod sender;
pub mod sync;
pub mod transfer;

pub use self::envelope::check_players_id;
use self::{
    envelope::{BareBody, Envelope, Headers, Meta},
    sender::{Preview, Sender},
};
