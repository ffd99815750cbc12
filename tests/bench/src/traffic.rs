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
    /// As the package sends them, through `sync`. Every other request is a connection's first again.
    HalfReplays,
    /// This many spends in one `sync`, for one player after another.
    Sync(u64),
    /// A spend that also takes from the one pool.
    Buy,
    /// A spend that also gives one more of an item.
    BuyItem,
    /// A spend that also raises the level of one of the player's instances.
    Upgrade,
    /// Accepts another player's parcel on the market.
    Accept,
    Count(&'static str),
    /// The state of one player after another.
    Read,
    History,
}

/// A request, and what it adds to the record once it is answered.
#[derive(Clone)]
pub struct Shot {
    pub bytes: Vec<u8>,
    player: usize,
    repeat: bool,
}

/// What a connection has sent.
#[derive(Default)]
pub struct Sent {
    first: Option<Shot>,
    last: Option<Shot>,
}

impl Sent {
    pub fn add(&mut self, shot: Shot) {
        self.first.get_or_insert_with(|| shot.clone());
        self.last = Some(shot);
    }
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

    /// Request `number` of a run.
    pub fn next(self, game: &Game, number: usize, sent: &mut Sent) -> Shot {
        let repeated = match self {
            Self::Repeat => sent.last.take(),
            Self::SpendWithRepeats if number.is_multiple_of(10) => sent.last.take(),
            Self::HalfReplays if number.is_multiple_of(2) => sent.first.clone(),
            _ => None,
        };
        if let Some(shot) = repeated {
            return Shot { repeat: true, ..shot };
        }
        let listing = (self == Self::Accept).then(|| {
            game.listings.borrow_mut().pop().expect("the market is sold out: try fewer --seconds")
        });
        let player = match self {
            Self::Sync(_) | Self::Read => number % game.tokens.len(),
            Self::Accept => {
                (listing.as_ref().map_or(0, |it| it.0) + rand::random_range(1..game.tokens.len()))
                    % game.tokens.len()
            }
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
            Self::Upgrade => {
                let owned = &game.instances[player];
                let args = format!(r#","args":{{"g":"{}"}}}}"#, owned[number % owned.len()]);
                own("/actions", Some(&action("upgrade").replace('}', &args)))
            }
            Self::Sync(_) | Self::HalfReplays => {
                let commands: Vec<_> = (0..self.weight()).map(|_| action("quest")).collect();
                own("/sync", Some(&format!(r#"{{"commands":[{}]}}"#, commands.join(","))))
            }
            Self::Count(name) => request(format_args!("/v1/counters/{name}"), token, Some("{}")),
            Self::Accept => {
                let (route, id) =
                    (format!("/parcels/{}/accept", listing.unwrap_or_default().1), Uuid::now_v7());
                own(&route, Some(&format!(r#"{{"id":"{id}"}}"#)))
            }
            Self::Read => own("", None),
            Self::History => own("/receipts?limit=10", None),
        };
        Shot { bytes, player, repeat: false }
    }

    /// A `sync` counts as applied in full here; the check of the balances shows if it was not.
    pub fn record(self, game: &Game, shot: &Shot, response: &Response) -> Result<()> {
        response.expect_ok()?;
        let is_replayed = match self {
            Self::HalfReplays => {
                response.body.starts_with(br#"{"results":[{"status":200,"replayed":true"#)
            }
            _ => response.replayed,
        };
        ensure!(is_replayed == shot.repeat, "a repeat was not recognised, or a fresh id was");
        match self {
            _ if shot.repeat => {}
            Self::Read | Self::History | Self::Accept => {}
            Self::Count(_) => game.counted.update(|counted| counted + 1),
            _ => game.spends.borrow_mut()[shot.player] += self.weight(),
        }
        game.taken.update(|taken| taken + u64::from(self == Self::Buy));
        Ok(())
    }
}
