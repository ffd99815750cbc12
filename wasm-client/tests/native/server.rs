//! The real API, over a ledger in memory that has one player.

use std::ops::{Deref, DerefMut};

use serde_json::json;
use statledger_shared::{
    Actor, Adjust, Command, Op, PlayerId, PlayerView,
    decide::{Request, Secrets},
    file,
    memory::Memory,
};
use statledger_wasm::Route;
use uuid::Uuid;

pub const ECONOMY: &str = include_str!("../economy.toml");
/// 2026-01-05T12:00:00Z.
const START_MS: i64 = 1_767_614_400_000;

pub struct Server(Memory);

fn alice() -> PlayerId {
    PlayerId::parse("alice").unwrap()
}

impl Server {
    pub fn with(economy: &str) -> Self {
        let mut server = Self(Memory::new(START_MS, Secrets::default()));
        server.publish(economy);
        server.run(Request { create: true, ..Request::new(alice(), Vec::new()) });
        server
    }

    pub fn publish(&mut self, source: &str) {
        self.0.publish(file::parse(source).expect(source));
    }

    pub fn adjust(&mut self, stat: &str, delta: i64) {
        let op = Op::Adjust(Adjust { add: [(stat.into(), delta)].into(), ..Adjust::default() });
        let id = Uuid::from_u128(self.receipts.len() as u128);
        self.run(Request::new(alice(), vec![Command::new(id, op, Actor::Key("admin".into()))]));
    }

    pub fn view(&self) -> PlayerView {
        let player = self.players[&alice()].status.active(&alice()).unwrap();
        self.rules().view(&alice(), player, self.now_ms)
    }

    /// The body of a 200, or of a stream's `player` event.
    pub fn answer(&mut self, route: &Route) -> String {
        match route {
            Route::Economy => json!(self.economies.last()),
            Route::Player { .. } | Route::Events => json!(self.view()),
            Route::Sync { body } => {
                let synced = json!(self.sync(alice(), body).unwrap());
                let results = synced["results"].as_array().unwrap();
                assert!(!results.is_empty());
                for result in results {
                    let is_fair = [200, 409, 410].iter().any(|status| result["status"] == *status);
                    assert!(is_fair, "an honest client was answered {result}");
                }
                synced
            }
        }
        .to_string()
    }
}

impl Deref for Server {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.0
    }
}

impl DerefMut for Server {
    fn deref_mut(&mut self) -> &mut Memory {
        &mut self.0
    }
}
