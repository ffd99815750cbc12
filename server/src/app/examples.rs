//! The examples in the OpenAPI document. Each works against the economy that `init` writes.
//!
//! The example body of a command is with its `CommandRoute`. The others are here.

use serde_json::{Value, json};
use utoipa::openapi::{RefOr, path::Operation};

use crate::economy::file::STARTER;

const PLAYER: &str = "alice";
const OTHER_PLAYER: &str = "bob";

// The ids of commands that another example refers to.
const QUEST: &str = "0b7e4c52-6d1f-4a83-9c25-000000000001";
const PARCEL: &str = "0b7e4c52-6d1f-4a83-9c25-000000000019";
const HOLD_TO_COMMIT: &str = "0b7e4c52-6d1f-4a83-9c25-000000000003";
const HOLD_TO_RELEASE: &str = "0b7e4c52-6d1f-4a83-9c25-000000000004";
const HOLD_TO_FORFEIT: &str = "0b7e4c52-6d1f-4a83-9c25-000000000005";

/// Each example needs a number of its own, also beside those of the commands.
fn example_id(number: u8) -> String {
    format!("0b7e4c52-6d1f-4a83-9c25-{number:012}")
}

/// Gives an operation its example body, and says what the example depends on.
pub fn add_body(operation: &mut Operation) {
    let name = operation.operation_id.as_deref().unwrap_or_default();
    let Some(RefOr::T(request)) = &mut operation.request_body else { return };
    request.description = note(name).map(Into::into).or(request.description.take());
    for content in request.content.values_mut() {
        if let RefOr::T(content) = content {
            content.example = body(name).or(content.example.take());
        }
    }
}

/// The example of a parameter in an operation's path.
pub fn segment(operation: &str, parameter: &str) -> Option<&'static str> {
    Some(match (operation, parameter) {
        // What cannot be undone is never one click away.
        ("erase_player" | "revoke_key" | "link_guest" | "unlink_guest" | "withdraw_parcel", _) => {
            return None;
        }
        ("create_player", "player") => OTHER_PLAYER,
        (_, "player") => PLAYER,
        ("read_receipt", "id") => QUEST,
        ("accept_parcel", "parcel") | ("read_codes", "id") => PARCEL,
        (_, "order") => "order-1001",
        ("commit_hold", "hold") => HOLD_TO_COMMIT,
        ("release_hold", "hold") => HOLD_TO_RELEASE,
        ("forfeit_hold", "hold") => HOLD_TO_FORFEIT,
        ("read_timeline", "stat") => "energy",
        ("read_pool" | "adjust_pool", "name") => "trophies",
        ("count" | "read_counter" | "adjust_counter", "name") => "dungeons_won",
        _ => return None,
    })
}

fn body(operation: &str) -> Option<Value> {
    Some(match operation {
        "sync" => json!({"commands": [
            {"id": HOLD_TO_COMMIT, "action": "dungeon", "create": true},
            {"id": HOLD_TO_RELEASE, "action": "dungeon"},
            {"id": HOLD_TO_FORFEIT, "action": "dungeon"},
        ]}),
        "count" => json!({"delta": 1}),
        "adjust_pool" => json!({"id": example_id(13), "reason": "A second batch", "add": 50}),
        "adjust_counter" => {
            json!({"id": example_id(14), "reason": "Won during the outage", "add": 3})
        }
        "start_telegram_session" => json!({"init_data": "user=…&auth_date=…&hash=…"}),
        "mint_token" => json!({"player": PLAYER, "ttl": "1h"}),
        "create_key" => json!({"name": "dashboard", "role": "viewer"}),
        "advance_clock" => json!({"advance": "5m"}),
        "publish_economy" | "check_economy" => STARTER.into(),
        _ => return None,
    })
}

fn note(operation: &str) -> Option<&'static str> {
    Some(match operation {
        "advance_clock" => "The clock moves only with `--dev-clock`.",
        "start_telegram_session" => "Only Telegram can make a valid one.",
        "publish_economy" => "The example is the `init` economy. Sending it replaces yours.",
        _ => return None,
    })
}
