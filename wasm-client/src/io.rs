//! What passes between the client and its shell. JSON that is only handed on travels as text.

use serde::{Deserialize, Serialize};
use statledger_shared::{Args, End, Perform};
use uuid::Uuid;

use crate::view::View;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Input {
    /// The first input.
    Start(Saved),
    /// Without a `max_cost` or a `min_reward`, the prediction stands for it.
    Perform(Perform),
    EndHold {
        hold: String,
        end: End,
        #[cfg_attr(test, ts(type = "Record<string, number | string>"))]
        args: Args,
    },
    /// Accepts a parcel, unless it declines it.
    Parcel {
        parcel: String,
        decline: bool,
    },
    Redeem(String),
    /// [`Effect::Store`] is over, whether or not it worked.
    Stored(Uuid),
    /// The answer to [`Effect::Load`].
    Loaded(Vec<String>),
    /// Storage is missing or has failed.
    Volatile,
    /// Each request gets one. For the event stream it marks the end. Status 0 is no response.
    Reply {
        ticket: u32,
        status: u16,
        retry_after_ms: i64,
        body: String,
    },
    Event {
        ticket: u32,
        name: String,
        data: String,
    },
    /// What another tab passed to [`Effect::Share`].
    Message(String),
    /// Whether this tab is the one that sends commands and keeps the stream open.
    Lead(bool),
    /// Whether a tab that leads should have a stream. At first it should.
    Listen(bool),
    /// The network or the player may be back.
    Wake,
    /// The player is gone from this page. Every pending command is dropped, except those in `keep`.
    SignOut {
        keep: Vec<String>,
    },
    /// The time that [`crate::Client::sleep_ms`] asked for has passed.
    Tick,
}

/// What storage holds for a player.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Saved {
    pub economy: Option<String>,
    pub state: Option<String>,
    /// In the order in which they were stored.
    pub commands: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "do", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Effect {
    /// There is a view, so `connect` may resolve.
    Ready,
    /// There is nothing to show, so `connect` fails. No detail means that nothing answered.
    Fail {
        code: String,
        detail: String,
    },
    /// The id of the command that this input made.
    Name {
        id: Uuid,
    },
    /// Append the command to the stored queue.
    Store {
        id: Uuid,
        command: String,
    },
    /// Read the stored queue again.
    Load,
    /// Replace the state and remove the commands that it includes, in one transaction.
    SaveState {
        state: String,
        forget: Vec<Uuid>,
    },
    SaveEconomy {
        economy: String,
    },
    Request {
        ticket: u32,
        route: Route,
    },
    /// The request is no longer wanted.
    Abort {
        ticket: u32,
    },
    /// Tell the player's other tabs.
    Share {
        message: String,
    },
    Show {
        view: View,
    },
    /// What the player can accept may have changed.
    Inbox,
    Settle {
        id: Uuid,
        answer: Answer,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "name", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Route {
    Economy,
    Player { min_version: i64 },
    Sync { body: String },
    Events,
}

/// How a command ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Answer {
    Applied {
        receipt: String,
    },
    /// There is no receipt if the client refused it without asking.
    Refused {
        refusal: String,
        receipt: Option<String>,
    },
    /// It can never be judged.
    Dropped {
        code: String,
        detail: String,
        /// The command as `sync` takes it.
        command: String,
    },
}
