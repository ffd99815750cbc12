//! Commands for several players that apply all or not at all.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    adjustment::AdjustmentBody,
    envelope::{JsonObject, check_reason},
    identity::Identity,
    parse::parse_json,
    problem::Problem,
    sync::{self, MAX_COMMANDS, Parsed, SyncResult},
};
use crate::{
    base::PlayerId,
    decide::{CommandError, Reply, Request, commands::Command},
};

const MAX_PLAYERS: usize = 16;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct BatchBody {
    /// For each command that has none of its own.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: String,
    /// Each is a command of a `sync` or an adjustment, with its `player`.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Object>, max_items = 100))]
    commands: Vec<JsonObject>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Batched {
    /// One for each command, in order.
    results: Vec<SyncResult>,
}

/// A batch that has been read. Its players may still be named by their accounts.
pub struct ReadBatch {
    pub commands: Vec<Command>,
    parsed: Parsed,
}

impl BatchBody {
    pub fn read(self, identity: &Identity) -> Result<ReadBatch, Problem> {
        check_reason(&self.reason).map_err(Problem::bad_request)?;
        let players: BTreeSet<_> =
            self.commands.iter().filter_map(|it| it.get("player")?.as_str()).collect();
        if self.commands.len() > MAX_COMMANDS || players.len() > MAX_PLAYERS {
            return Err(Problem::bad_request(format!(
                "a batch has at most {MAX_COMMANDS} commands, for at most {MAX_PLAYERS} players"
            )));
        }
        let read = self.commands.into_iter().map(|fields| command(fields, &self.reason, identity));
        let (commands, parsed) = Parsed::split(read);
        Ok(ReadBatch { commands, parsed })
    }
}

fn command(mut fields: JsonObject, reason: &str, identity: &Identity) -> Result<Command, Problem> {
    let Some(Value::String(player)) = fields.remove("player") else {
        return Err(Problem::bad_request("each command of a batch needs a `player`"));
    };
    let player = PlayerId::parse(&player).map_err(Problem::bad_request)?;
    let is_of_sync =
        ["action", "hold", "parcel", "code"].iter().any(|key| fields.contains_key(*key));
    let json = Value::Object(fields).to_string();
    let command = if is_of_sync {
        sync::command(json.as_bytes(), &player, identity)?
    } else {
        let (mut envelope, adjust) = parse_json::<AdjustmentBody>(json.as_bytes())?.split();
        envelope.reason.get_or_insert_with(|| reason.into());
        envelope.seal(adjust, &player, identity)?
    };
    Ok(Command {
        player: Some(player),
        reason: command.reason.clone().or(Some(reason.into())),
        ..command
    })
}

impl ReadBatch {
    /// `None` if no command could be read.
    pub fn request(&self) -> Option<Request> {
        let request = Request::new(self.commands.first()?.player.clone()?, self.commands.clone());
        Some(Request { batch: self.parsed.all_or_none(), ..request })
    }

    pub fn reply(self, reply: Option<Reply>, identity: &Identity) -> Result<Batched, Problem> {
        match reply {
            Some(Reply { player: Err(mix @ CommandError::IdReused(_)), .. }) => Err(mix.into()),
            _ => Ok(Batched {
                results: self.parsed.results(reply.map_or(Vec::new(), |it| it.answers), identity),
            }),
        }
    }
}
