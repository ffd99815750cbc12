//! One player's routes.

use std::collections::HashMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{Call, Client, token_for};

/// A fresh id for a command.
pub fn new_id() -> String {
    Uuid::new_v4().to_string()
}

/// A player who calls with their own token. What a test inspects or adjusts goes by the admin key.
#[derive(Clone)]
pub struct Player {
    pub name: String,
    caller: Client,
    admin: Client,
}

impl Player {
    pub fn new(name: &str, admin: &Client) -> Self {
        Self {
            name: name.to_owned(),
            caller: admin.with_bearer(&token_for(name)),
            admin: admin.clone(),
        }
    }

    /// The same routes, called by someone else.
    pub fn called_by(&self, caller: &Client) -> Self {
        Self { caller: caller.clone(), ..self.clone() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        self.called_by(&self.caller.with_bearer(token))
    }

    /// The same routes, called with the admin key.
    pub fn by_key(&self) -> Self {
        self.called_by(&self.admin)
    }

    /// The same caller, talking to just this server or proxy.
    pub fn at(&self, url: &str) -> Self {
        self.called_by(&self.caller.at(url))
    }

    pub fn client(&self) -> &Client {
        &self.caller
    }

    /// `/v1/players/{p}`, followed by `rest`.
    pub fn path(&self, rest: &str) -> String {
        format!("/v1/players/{}{rest}", self.encoded_name())
    }

    pub fn get(&self, rest: &str) -> Call {
        self.caller.get(&self.path(rest))
    }

    pub fn post(&self, rest: &str, body: Value) -> Call {
        self.caller.post(&self.path(rest), body)
    }

    /// Sends this body as an action.
    pub fn send(&self, body: Value) -> Call {
        self.post("/actions", body)
    }

    /// Performs an action under a fresh id.
    pub fn act(&self, action: &str) -> Call {
        self.act_as(&new_id(), action)
    }

    pub fn act_as(&self, id: &str, action: &str) -> Call {
        self.send(json!({"id": id, "action": action}))
    }

    pub fn act_times(&self, quantity: i64, action: &str) -> Call {
        self.send(json!({"id": new_id(), "action": action, "quantity": quantity}))
    }

    /// Performs an action that must start a hold, and gives the hold's id.
    pub async fn hold(&self, action: &str) -> String {
        let id = new_id();
        self.act_as(&id, action).await.applied();
        id
    }

    /// `end` is `commit`, `release` or `forfeit`.
    pub fn end(&self, hold: &str, end: &str) -> Call {
        self.post(&format!("/holds/{hold}/{end}"), json!({"id": new_id()}))
    }

    pub fn sync(&self, commands: Value) -> Call {
        self.post("/sync", json!({"commands": commands}))
    }

    /// The commands of a `sync` that performs one action so many times.
    pub fn repeated(action: &str, times: usize) -> Value {
        (0..times).map(|_| json!({"id": new_id(), "action": action})).collect()
    }

    /// Lengthens the history by so many hundreds of one action, sent with the admin key.
    pub async fn act_hundreds(&self, hundreds: usize, action: &str) {
        for _ in 0..hundreds {
            self.by_key().sync(Self::repeated(action, 100)).until_answered().await.ok();
        }
    }

    /// Sends exactly this body as an adjustment.
    pub fn adjustment(&self, body: Value) -> Call {
        let path = format!("/v1/admin/players/{}/adjustments", self.encoded_name());
        self.admin.post(&path, body)
    }

    pub fn add(&self, stat: &str, amount: i64) -> Call {
        self.adjustment(json!({"id": new_id(), "reason": "a test", "add": {stat: amount}}))
    }

    pub fn set(&self, stat: &str, amount: i64) -> Call {
        self.adjustment(json!({"id": new_id(), "reason": "a test", "set": {stat: amount}}))
    }

    /// The state in the database.
    pub async fn state(&self) -> Value {
        self.by_key().get("").await.ok()
    }

    pub async fn version(&self) -> i64 {
        self.state().await["version"].as_i64().unwrap()
    }

    pub async fn stat(&self, stat: &str) -> Value {
        self.state().await["stats"][stat].clone()
    }

    pub async fn amount(&self, stat: &str) -> i64 {
        let amount = self.stat(stat).await["amount"].as_i64();
        amount.unwrap_or_else(|| panic!("{} has no {stat}", self.name))
    }

    /// Every receipt, oldest first, after checking that they have no gap and add up.
    pub async fn history(&self) -> Vec<Value> {
        let mut receipts = Vec::new();
        let mut query = "/receipts?limit=500".to_owned();
        loop {
            let page = self.by_key().get(&query).await.ok();
            receipts.extend_from_slice(page["receipts"].as_array().unwrap());
            if page["next"].is_null() {
                break;
            }
            query = format!("/receipts?limit=500&before={}", page["next"]);
        }
        receipts.reverse();
        assert_adds_up(&receipts);
        receipts
    }

    fn encoded_name(&self) -> String {
        utf8_percent_encode(&self.name, NON_ALPHANUMERIC).to_string()
    }
}

fn assert_adds_up(receipts: &[Value]) {
    let mut balances = HashMap::<&str, i64>::new();
    let mut seqs_by_id = HashMap::new();
    let mut latest_ms = i64::MIN;
    for (seq, receipt) in (1..).zip(receipts) {
        assert_eq!(receipt["seq"], seq, "a gap before {receipt}");
        let earlier = seqs_by_id.insert(receipt["id"].as_str().unwrap(), seq);
        assert_eq!(earlier, None, "a second receipt for one id: {receipt}");
        let at_ms = receipt.get("arrived_at_ms").unwrap_or(&receipt["at_ms"]).as_i64().unwrap();
        assert!(
            at_ms >= latest_ms || receipt["kind"] == "time_repair",
            "{receipt} arrived before the one before"
        );
        latest_ms = at_ms;
        for change in receipt["changes"].as_array().unwrap() {
            let stat = change["stat"].as_str().unwrap();
            let balance = balances.entry(stat).or_default();
            *balance += change["delta"].as_i64().unwrap();
            assert_eq!(change["balance"], *balance, "{stat} is off in {receipt}");
            assert!(*balance >= 0, "{stat} is negative in {receipt}");
        }
    }
}
