//! The requests of each workload, and what their answers must be.

use anyhow::{Result, ensure};
use uuid::Uuid;

use crate::{
    families::owned_item,
    game::Game,
    http::{Response, request},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Traffic {
    /// A fresh version 7 id for a random player.
    Spend,
    /// The same with a version 4 id.
    SpendWithRandomId,
    /// A spend whose amounts come from formulas.
    SpendByFormulas,
    /// Like `Spend`, but each tenth request is a connection's last one again.
    SpendWithRepeats,
    /// One spend for each connection, and then only that one again.
    Repeat,
    /// This many spends in one `sync`, for one player after another.
    Sync(u64),
    /// A spend that also takes from the one pool.
    Buy,
    /// A spend that also gives one more of an item.
    BuyItem,
    Count(&'static str),
    /// The state of one player after another.
    Read,
    History,
}

/// A request, and what it adds to the record once it is answered.
pub struct Shot {
    pub bytes: Vec<u8>,
    player: usize,
    repeat: bool,
}

pub fn action(name: &str) -> String {
    let now_ms = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    action_as(uuid::Builder::from_unix_timestamp_millis(now_ms, &rand::random()).into_uuid(), name)
}

fn action_as(id: Uuid, name: &str) -> String {
    format!(r#"{{"id":"{id}","action":"{name}"}}"#)
}

impl Traffic {
    /// How many commands, counts or reads a request is.
    pub fn weight(self) -> u64 {
        if let Self::Sync(commands) = self { commands } else { 1 }
    }

    /// Request `number` of a run. `last` is the one before it on the same connection.
    pub fn next(self, game: &Game, number: usize, last: Option<Shot>) -> Shot {
        let repeats =
            self == Self::Repeat || self == Self::SpendWithRepeats && number.is_multiple_of(10);
        if let Some(last) = last.filter(|_| repeats) {
            return Shot { repeat: true, ..last };
        }
        let player = match self {
            Self::Sync(_) | Self::Read => number % game.tokens.len(),
            _ => rand::random_range(0..game.tokens.len()),
        };
        let token = &game.tokens[player];
        let own = |route: &str, body: Option<&str>| {
            request(format_args!("/v1/players/player-{player}{route}"), token, body)
        };
        let bytes = match self {
            Self::Spend | Self::SpendWithRepeats | Self::Repeat => {
                own("/actions", Some(&action("quest")))
            }
            Self::SpendWithRandomId => {
                let id = uuid::Builder::from_random_bytes(rand::random()).into_uuid();
                own("/actions", Some(&action_as(id, "quest")))
            }
            Self::SpendByFormulas => own("/actions", Some(&action("scaled_quest"))),
            Self::Buy => own("/actions", Some(&action("buy"))),
            Self::BuyItem => {
                let args = format!(r#","args":{{"it":"{}"}}}}"#, owned_item(number));
                own("/actions", Some(&action("buy_item").replace('}', &args)))
            }
            Self::Sync(commands) => {
                let commands: Vec<_> = (0..commands).map(|_| action("quest")).collect();
                own("/sync", Some(&format!(r#"{{"commands":[{}]}}"#, commands.join(","))))
            }
            Self::Count(name) => request(format_args!("/v1/counters/{name}"), token, Some("{}")),
            Self::Read => own("", None),
            Self::History => own("/receipts?limit=10", None),
        };
        Shot { bytes, player, repeat: false }
    }

    /// A `sync` counts as applied in full here; the check of the balances shows if it was not.
    pub fn record(self, game: &Game, shot: &Shot, response: &Response) -> Result<()> {
        response.expect_ok()?;
        ensure!(response.replayed == shot.repeat, "a repeat was not recognised, or a fresh id was");
        match self {
            _ if shot.repeat => {}
            Self::Read | Self::History => {}
            Self::Count(_) => game.counted.update(|counted| counted + 1),
            _ => game.spends.borrow_mut()[shot.player] += self.weight(),
        }
        game.taken.update(|taken| taken + u64::from(self == Self::Buy));
        Ok(())
    }
}
