//! The server of `statledger/testing`: the API of `shared`, over its ledger in memory.
//!
//! It is the whole of a second wasm, which players never download.

mod backend;
mod game;
mod players;

use std::collections::BTreeSet;

use statledger_shared::{PlayerId, api::Problem};
use wasm_bindgen::prelude::wasm_bindgen;

use self::game::{Answer, Game};
use crate::json::to_json;

/// One game as JavaScript calls it. Each call gives the JSON of a status and the text of a body.
#[wasm_bindgen]
pub struct Server {
    game: Game,
    /// How many of the game's receipts `take_changed` has told of.
    told: usize,
}

#[wasm_bindgen]
impl Server {
    /// The first call must be `start`.
    #[wasm_bindgen(constructor)]
    pub fn new(seed: i64) -> Self {
        Self { game: Game::new(seed as u64), told: 0 }
    }

    /// A call with an API key.
    pub fn as_backend(&mut self, call: &str, fields: &str) -> String {
        reply(backend::answer(&mut self.game, call, fields))
    }

    /// A request with this player's token. A `GET` has an empty body.
    pub fn as_player(&mut self, player: &str, target: &str, body: &str) -> String {
        let player = PlayerId::parse(player).map_err(Problem::bad_request);
        reply(player.and_then(|player| players::answer(&mut self.game, player, target, body)))
    }

    /// Every name of the players who have got a receipt since this was last asked, and whether
    /// any of those receipts names a parcel.
    pub fn take_changed(&mut self) -> String {
        let (memory, mut names) = (&self.game.memory, BTreeSet::new());
        for id in memory.receipts[self.told..].iter().map(|receipt| &receipt.player) {
            let player = memory.players[id].status.active(id).ok();
            names.extend(player.and_then(|player| player.account.as_ref()).into_iter().chain([id]));
        }
        let has_parcel = memory.receipts[self.told..].iter().any(|it| it.detail.parcel.is_some());
        self.told = memory.receipts.len();
        to_json(&(names, has_parcel))
    }

    pub fn now_ms(&self) -> f64 {
        self.game.memory.now_ms as f64
    }

    /// The seed of one more client, which makes its ids from it.
    pub fn next_seed(&mut self) -> u64 {
        self.game.random.below(i64::MAX) as u64
    }
}

/// The body stays text, because a player's state may have numbers that JavaScript would round.
fn reply(answer: Answer) -> String {
    to_json(&answer.map_or_else(|problem| (problem.status, to_json(&problem)), |body| (200, body)))
}
