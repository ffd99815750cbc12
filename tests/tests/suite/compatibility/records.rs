//! Fills a ledger with every kind of record, and notes what it answers.

use super::level_3;
use crate::counters::count;
use crate::prelude::*;

pub const ECONOMY: &str = r#"
timezone = "Europe/Berlin"
stats.energy = { initial = 9, cap = 10, max = 12, regen = { amount = 1, every = "5m" } }
stats.tickets = { cap = 3, refill = "week" }
stats.gold = { initial = 100 }
pools.swords = { initial = 5 }
counters.hits = {}
counters.views = { mode = "buffered", flush_every = "1s" }
actions.quest = { cost = { energy = 2 }, cooldown = "1h", limit = { times = 2, per = "ever" }, count = { hits = 1 } }
actions.boost = { reward = { energy = 50 }, free = { tickets = "30d" }, refill = ["tickets"] }
actions.chest = { loot = [{ weight = 1, reward = { gold = 7 } }] }
actions.buy = { cost = { gold = 1 }, take = { swords = 1 } }
actions.brief = { cost = { gold = 1 }, hold = { timeout = "1s" } }
actions.rent = { cost = { gold = 2 }, take = { swords = 1 }, loot = [{ weight = 1, reward = { gold = 3 } }], hold = { timeout = "9d" } }
"#;

/// What a later version adds to that: rules of level 2, and a rename.
const LEVEL_2: &str = r#"
offline = "8h"
stats.jewels = { was = "gems" }
stats.wood = { rate = { amount = "0.3", per = "1h", away = "12h" } }
stats.points = { reset = "season" }
values.worth = "gold + 3 * total(item)"
windows.season = { until = 2100-01-01 }
timers.feast = {}
families.item = { max = 9, members = { potion = { price = 3 }, relic = {} } }
actions.shop = { args = { it = "item" }, cost = { gold = "$it.price" }, reward = { "item.$it" = 1 }, limit = { times = 1, per = "ever", each = "it" } }
actions.feast = { start = { feast = "4h" }, set = { points = 5 }, loot = [{ name = "prize", weight = 1, reward = { "item.relic" = 1 } }] }
actions.trade = { reward = { gold = "2 * points" }, hold = { timeout = "9d" } }
actions.raid = { reward = { gold = "$score" }, hold = { timeout = "9d", ready_after = "1m", args = { score = { max = 100 } } } }
"#;

/// Requests with their answers. Sent again later, each must be answered the same.
struct Record<'a>(&'a Client, Vec<Value>);

impl Record<'_> {
    async fn add(&mut self, path: &str, body: Value) -> Value {
        let reply = send(self.0, path, &body).await;
        assert!([200, 409, 410].contains(&reply.status), "{path}: {}", reply.text);
        self.1.push(
            json!({"path": path, "body": body, "status": reply.status, "answer": reply.body}),
        );
        reply.body
    }

    async fn act(&mut self, player: &str, action: &str) -> String {
        let id = new_id();
        self.add(
            &format!("/v1/players/{player}/actions"),
            json!({"id": id, "action": action, "create": true}),
        )
        .await;
        id
    }

    async fn admin(&mut self, path: &str, mut body: Value) -> Value {
        (body["id"], body["reason"]) = (new_id().into(), "Zoë's \"reason\"".into());
        self.add(&format!("/v1/admin/{path}"), body).await
    }
}

pub fn send(client: &Client, path: &str, body: &Value) -> Call {
    if body.is_null() { client.get(path) } else { client.post(path, body.clone()) }
}

/// Makes every kind of record, and gives what is needed to check them all.
pub async fn fill(game: &Game) -> Value {
    let (pruned, mut record) = (game.player("pruned").await, Record(&game.admin, Vec::new()));
    let old_ids = [new_id(), "019b8e07-0000-7000-8000-000000000000".into()];
    for id in &old_ids {
        pruned.act_as(id, "chest").await.applied();
    }
    game.player("erased").await.act("buy").await.applied();
    game.admin.request("DELETE", "/v1/admin/players/erased").await.with_status(204);
    game.advance("2d").await;
    game.command(&["prune", "--older-than", "1d"]).await.succeeded();
    for id in old_ids {
        let expired =
            record.add(&pruned.path("/actions"), json!({"id": id, "action": "chest"})).await;
        assert_eq!(expired["code"], "id_expired");
    }

    for action in ["quest", "quest", "boost", "buy", "brief"] {
        record.act("alice", action).await;
    }
    for end in ["commit", "release", "forfeit"] {
        let hold = record.act("alice", "rent").await;
        record.add(&format!("/v1/players/alice/holds/{hold}/{end}"), json!({"id": new_id()})).await;
    }
    let open_hold = record.act("alice", "rent").await;
    game.publish(&format!("{ECONOMY}stats.gems = {{ initial = 4 }}")).await.ok();
    game.advance("7d").await;
    let paid = json!({"add": {"gems": 500}, "set": {"energy": 1}, "meta": {"order": [1.5]}});
    let paid = record.admin("players/alice/adjustments", paid).await["id"].clone();
    record
        .admin("transfers", json!({"from": "alice", "to": "pruned", "amounts": {"gems": 503}}))
        .await;
    for _ in 0..2 {
        record.admin("players/alice/reversals", json!({"receipt": paid, "partial": true})).await;
    }
    record.admin("players/alice/adjustments", json!({"set": {"gold": 0}})).await;
    for route in ["freeze", "unfreeze", "freeze"] {
        record.admin(&format!("players/pruned/{route}"), json!({})).await;
    }
    record.admin("pools/swords/adjustments", json!({"add": 2})).await;
    record.admin("counters/hits/adjustments", json!({"add": -9})).await;
    record.add("/v1/counters/hits", json!({"id": new_id(), "delta": 4})).await;
    count(&game.admin, "views", json!({"key": "a", "delta": 6})).await.ok();
    record.admin("counters/views/adjustments", json!({"key": "a", "add": -1})).await;
    let mut sequel = fill_level_2(game, &mut record).await;
    game.publish(&(rules_of_level_2() + level_3::RULES)).await.ok();
    for (path, body, refusal) in level_3::fill(game).await {
        let (status, answer) =
            refusal.map_or((200, json!({})), |code| (409, json!({"code": code})));
        sequel.push(command(&path, body, status, answer));
    }
    let key = game.admin.post("/v1/admin/keys", json!({"name": "old", "role": "server"})).await;

    for path in [
        "players/alice",
        "players/alice/receipts",
        "players/pruned",
        "players/pruned/receipts",
        "players/erased",
        "players/bob",
        "players/bob/receipts",
        "admin/receipts?limit=500",
        "economy",
        "pools/swords",
        "counters/hits",
        "counters/views?key=a",
        "admin/players",
        "admin/keys",
        "admin/log",
        "admin/economy/versions",
        "admin/overview?hours=744",
    ]
    .into_iter()
    .chain(level_3::READS)
    {
        record.add(&format!("/v1/{path}"), Value::Null).await;
    }
    let key = &key.with_status(201)["key"];
    json!({"key": key, "open_hold": open_hold, "requests": record.1, "sequel": sequel})
}

/// Makes the records of format 2, on a guest who is linked to `bob`. Some of them show in no read, so
/// this gives new commands, which are not sent here, with a part of the answer that each must get.
async fn fill_level_2(game: &Game, record: &mut Record<'_>) -> Vec<Value> {
    game.publish(&rules_of_level_2()).await.ok();
    let (guest, _) = game.new_guest().await;
    guest.act("feast").await.applied();
    let (trade, raid) = (guest.hold("trade").await, guest.hold("raid").await);

    let made_at_ms = game.advance("1h").await - 60_000;
    let (id, args) = ("019b8e07-0000-7000-8000-000000000001", json!({"it": "potion"}));
    let offline = json!({"id": id, "action": "shop", "args": args, "made_at_ms": made_at_ms});
    assert_eq!(guest.send(offline.clone()).await.applied()["at_ms"], made_at_ms);
    record.admin(&format!("players/{}/link", guest.name), json!({"account": "bob"})).await;
    record.add("/v1/players/bob/actions", offline).await;
    let paid = json!({"set": {"points": 1}, "add": {"badge7": 1}, "claim": "order 1"});
    record.admin("players/bob/adjustments", paid).await;

    let refused = |path, body, code| command(path, body, 409, json!({"code": code}));
    let commit = |hold, body, gold| {
        let answer = json!({"changes": [{"stat": "gold", "delta": gold}]});
        command(&format!("bob/holds/{hold}/commit"), body, 200, answer)
    };
    vec![
        refused("alice/actions", json!({"action": "chest", "claim": "order 1"}), "already_claimed"),
        refused("bob/actions", json!({"action": "shop", "args": args}), "limit_reached"),
        // It pays by the 5 points that the guest had at its start.
        commit(trade, json!({}), 10),
        commit(raid, json!({"args": {"score": 42}}), 42),
    ]
}

fn rules_of_level_2() -> String {
    // Stats rest only in an economy that has many.
    let resting = (0..40).map(|n| format!("stats.badge{n} = {{ initial = {n} }}\n"));
    [ECONOMY, LEVEL_2, &resting.collect::<String>()].concat()
}

/// A command of the sequel, with a part of the answer that it must get.
fn command(path: &str, mut body: Value, status: u16, answer: Value) -> Value {
    body["id"] = new_id().into();
    json!({"path": format!("/v1/players/{path}"), "body": body, "status": status, "answer": answer})
}
