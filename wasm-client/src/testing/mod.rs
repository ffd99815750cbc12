//! The server of `statledger/testing`: the real `decide`, over a ledger in memory.
//!
//! It is the whole of a second wasm, which players never download. The rules and the reader of
//! economy files are those of `shared`. What is here stands in for the database and the routes.

mod backend;
mod fields;
mod game;
mod players;
mod problem;
mod store;
mod totals;

use serde_json::{Value, json};
use statledger_shared::PlayerId;
use wasm_bindgen::prelude::wasm_bindgen;

use self::{fields::Fields, game::Game, problem::Problem};
use crate::json::to_json;

/// The body of a successful answer, or what went wrong.
type Answer = Result<Value, Problem>;

/// One game as JavaScript calls it. Each call gives the JSON of a status and the text of a body.
#[wasm_bindgen]
pub struct Server(Game);

#[wasm_bindgen]
impl Server {
    /// The first call must be `start`.
    #[wasm_bindgen(constructor)]
    pub fn new(seed: i64) -> Self {
        Self(Game::new(seed as u64))
    }

    /// A call with an API key.
    pub fn as_backend(&mut self, call: &str, fields: &str) -> String {
        reply(Fields::parse(fields).and_then(|fields| backend::answer(&mut self.0, call, fields)))
    }

    /// A call with this player's token.
    pub fn as_player(&mut self, player: &str, call: &str, fields: &str) -> String {
        let player = PlayerId::parse(player).map_err(Problem::bad_request);
        let game = &mut self.0;
        reply(player.and_then(|player| players::answer(game, player, call, Fields::parse(fields)?)))
    }

    /// Every name of the players who have got a receipt since this was last asked.
    pub fn take_changed(&mut self) -> String {
        to_json(&self.0.store.take_changed())
    }

    pub fn now_ms(&self) -> f64 {
        self.0.now_ms() as f64
    }

    /// The seed of one more client, which makes its ids from it.
    pub fn next_seed(&mut self) -> u64 {
        self.0.random.below(i64::MAX) as u64
    }
}

/// The body stays text, because a player's state may have numbers that JavaScript would round.
fn reply(answer: Answer) -> String {
    let (status, body) = status_and_body(answer);
    json!([status, body.to_string()]).to_string()
}

fn status_and_body(answer: Answer) -> (u16, Value) {
    answer.map_or_else(|problem| (problem.status, problem.body), |body| (200, body))
}
