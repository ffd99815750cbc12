//! The client as JavaScript calls it: JSON text in, JSON text out, and never a call back.

use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    client::Client,
    clock::Now,
    json::{from_json, to_json},
};

#[wasm_bindgen]
pub struct Machine {
    client: Client,
    now: Now,
}

#[wasm_bindgen]
impl Machine {
    #[wasm_bindgen(constructor)]
    pub fn new(steady_ms: f64, wall_ms: f64, seed: u64) -> Self {
        let now = Now { steady_ms: steady_ms as i64, wall_ms: wall_ms as i64 };
        Self { client: Client::new(now, seed), now }
    }

    /// Sets the time for the calls that follow.
    pub fn at(&mut self, steady_ms: f64, wall_ms: f64) {
        self.now = Now { steady_ms: steady_ms as i64, wall_ms: wall_ms as i64 };
    }

    /// The effects, or nothing for an input that cannot be read.
    pub fn handle(&mut self, input: &str) -> Option<String> {
        Some(to_json(&self.client.handle(self.now, from_json(input)?)))
    }

    pub fn sleep_ms(&self) -> f64 {
        self.client.sleep_ms() as f64
    }

    pub fn view(&self) -> String {
        to_json(&self.client.view(self.now))
    }

    pub fn members(&self) -> Option<String> {
        self.client.members(self.now)
    }

    /// 0 for none.
    pub fn known_members(&self) -> f64 {
        self.client.known_members().unwrap_or(0) as f64
    }

    /// Takes a request or `null`. Nothing for one that cannot be read.
    pub fn offers(&self, only: &str) -> Option<String> {
        let only = from_json(only)?;
        Some(to_json(&self.client.predict(self.now).map_or(Ok(Vec::new()), |it| it.offers(only))))
    }

    /// The `offer`, `check` or `price` of a request. Nothing for one that cannot be read.
    pub fn ask(&self, question: &str, request: &str) -> Option<String> {
        let request = from_json(request)?;
        Some(match (self.client.predict(self.now), question) {
            (None, _) => "null".into(),
            (Some(prediction), "offer") => to_json(&prediction.offer(&request)),
            (Some(prediction), "check") => to_json(&prediction.check(&request)),
            (Some(prediction), _) => to_json(&prediction.price(&request)),
        })
    }
}
