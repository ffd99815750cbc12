//! The real judgement of commands, over one player in memory.

use std::sync::Arc;

use serde_json::{Value, json};
use statledger_shared::{
    Actor, Adjust, Command, Economy, EndHold, Op, Outcome, Perform, PlayerId, PlayerView, Receipt,
    Rules,
    decide::{
        CommandError, PlayerRecord, ReceiptLookup, Records, Reply, Request, Secrets, Stock, decide,
    },
    file,
};
use statledger_wasm::Route;
use uuid::Uuid;

pub const ECONOMY: &str = include_str!("../economy.toml");
/// 2026-01-05T12:00:00Z.
const START_MS: i64 = 1_767_614_400_000;

pub struct Server {
    pub now_ms: i64,
    pub account: PlayerRecord,
    pub receipts: Vec<Arc<Receipt>>,
    economies: Vec<Arc<Economy>>,
    crowns: i64,
}

fn alice() -> PlayerId {
    PlayerId::parse("alice").unwrap()
}

impl Server {
    pub fn with(economy: &str) -> Self {
        let mut server = Self {
            now_ms: START_MS,
            account: PlayerRecord::default(),
            receipts: Vec::new(),
            economies: Vec::new(),
            crowns: 1,
        };
        server.publish(economy);
        server.run(Vec::new());
        server
    }

    pub fn publish(&mut self, source: &str) {
        let previous = self.economies.last().map(Arc::as_ref);
        let economy = file::parse(source).expect(source);
        let economy = statledger_shared::publish(economy, self.now_ms, previous);
        self.economies.push(Arc::new(economy));
    }

    pub fn adjust(&mut self, stat: &str, delta: i64) {
        let op = Op::Adjust(Adjust { add: [(stat.into(), delta)].into(), ..Adjust::default() });
        let id = Uuid::from_u128(self.receipts.len() as u128);
        self.run(vec![Command::new(id, op, Actor::Key("admin".into()))]);
    }

    pub fn view(&self) -> PlayerView {
        let player = self.account.status.active(&alice()).unwrap();
        Rules::new(&self.economies).view(&alice(), player, self.now_ms)
    }

    /// The body of a 200, or of a stream's `player` event.
    pub fn answer(&mut self, route: &Route) -> String {
        match route {
            Route::Economy => json!(self.economies.last()),
            Route::Player { .. } | Route::Events => json!(self.view()),
            Route::Sync { body } => self.sync(body),
        }
        .to_string()
    }

    fn sync(&mut self, body: &str) -> Value {
        let body: Value = serde_json::from_str(body).unwrap();
        let commands = body["commands"].as_array().unwrap();
        assert!((1..=100).contains(&commands.len()));
        let reply = self.run(commands.iter().map(command).collect());
        let results = reply.answers.into_iter().map(|answer| match answer {
            Ok(answer) if answer.receipt.outcome == Outcome::Applied => {
                json!({ "status": 200, "body": answer.receipt })
            }
            Ok(answer) => {
                let refusal = answer.receipt.detail.refusal.as_ref().unwrap();
                let body =
                    json!({ "code": refusal.code, "refusal": refusal, "receipt": answer.receipt });
                json!({ "status": 409, "body": body })
            }
            Err(CommandError::IdExpired(_)) => {
                json!({ "status": 410, "body": { "code": "id_expired" } })
            }
            Err(other) => panic!("an honest client was answered {other:?}"),
        });
        json!({ "results": results.collect::<Vec<_>>(), "player": self.view() })
    }

    fn run(&mut self, commands: Vec<Command>) -> Reply {
        let records = Records {
            now_ms: self.now_ms,
            players: [(alice(), self.account.clone())].into(),
            pools: [("crowns".into(), Stock { remaining: self.crowns, ..Stock::default() })].into(),
            atomic: true,
            ..Records::default()
        };
        let request = Request { create: true, ..Request::new(alice(), commands) };
        let rules = Rules::new(&self.economies);
        let mut decision = decide(records, [&request], rules, Secrets::default());
        self.crowns += decision.effects.pools.get("crowns").map_or(0, |pool| pool.remaining);
        for write in decision.effects.writes {
            self.account.status = write.status;
            for stored in write.receipts {
                self.receipts.push(stored.receipt.clone());
                self.account.receipts.insert(stored.receipt.id, ReceiptLookup::Stored(stored));
            }
        }
        decision.replies.remove(0).unwrap()
    }
}

fn command(body: &Value) -> Command {
    let id = |field: &str| body[field].as_str().unwrap().parse().unwrap();
    let op = match body.get("end") {
        Some(end) => Op::EndHold(EndHold {
            args: serde_json::from_value(body.get("args").cloned().unwrap_or(json!({}))).unwrap(),
            hold: id("hold"),
            end: serde_json::from_value(end.clone()).unwrap(),
        }),
        None => Op::Perform(serde_json::from_value::<Perform>(body.clone()).unwrap()),
    };
    Command { made_at_ms: body["made_at_ms"].as_i64(), ..Command::new(id("id"), op, Actor::Player) }
}
