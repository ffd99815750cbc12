//! Players who send each other parcels and pay for orders, and the check of their goods and scores.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::json;
use statledger_shared::{
    Actor, Argument, Cause, Command, End, EndHold, Kind, Op, Outcome, Perform, PlayerId,
    TakeParcel,
    api::{OrderBody, settling},
    decide::{Request, Secrets, score_of},
};
use uuid::Uuid;

use super::{
    servers,
    tables::{Tables, economy_text},
    world::World,
};
use crate::economy::outline::parse_version;

fn any_id(world: &World) -> Uuid {
    uuid::Builder::from_random_bytes(std::array::from_fn(|_| world.pick(0..256) as u8)).into_uuid()
}

/// Sends each command without waiting for the one before.
pub async fn trade(world: Arc<World>) {
    let traders = ["t0", "t1", "t2"].map(|name| PlayerId::parse(name).unwrap());
    while world.is_stormy() {
        let (trader, other) = (world.choose(&traders).clone(), world.choose(&traders));
        let (parcels, gear) = {
            let memory = world.memory();
            let state = |id| memory.ledger.players.get(id)?.status.active(id).ok();
            let all = traders.iter().filter_map(state).flat_map(|it| it.parcels());
            let names = state(&trader).into_iter().flat_map(|it| it.stat_names());
            let mut gear = names.filter_map(|name| name.strip_prefix("gear.")?.get(..22));
            let parcels: Vec<_> = all.map(|(hold, _)| hold.id).chain([Uuid::nil()]).collect();
            (parcels, gear.next().unwrap_or_default().to_owned())
        };
        let perform = |action, name: &str, value| {
            Op::Perform(Perform {
                args: [(name.into(), Argument::Text(value))].into(),
                ..Perform::new(action, 1)
            })
        };
        let parcel = *world.choose(&parcels);
        let op = match world.pick(0..12) {
            0 => {
                tokio::spawn(state_order(world.clone(), trader));
                continue;
            }
            1 => Op::Perform(Perform::new("tailor", 1)),
            2 | 3 => perform("give", "to", Secrets::default().tag_candidate(other, 0)),
            4 | 5 => perform("sell", "g", gear),
            6 => Op::EndHold(EndHold::new(parcel, End::Release)),
            7 => Op::TakeParcel(TakeParcel::Decline(parcel)),
            _ => Op::TakeParcel(TakeParcel::Accept(parcel)),
        };
        let request = Request::new(trader, vec![Command::new(any_id(&world), op, Actor::Player)]);
        let sender = world.clone();
        tokio::spawn(
            async move { servers::send(&sender, Request { create: true, ..request }).await },
        );
        world.pause(0..120).await;
    }
}

async fn state_order(world: Arc<World>, player: PlayerId) {
    let (order, ids) = (format!("{player}-{}", world.pick(0..8)), [any_id(&world), any_id(&world)]);
    let body = json!({"player": player, "action": "purse", "amount": 100, "currency": "usd",
        "returned": world.pick(0..60), "as_of_ms": world.pick(0..1000)});
    let statement = serde_json::from_value::<OrderBody>(body).unwrap().read(order.clone()).unwrap();
    let request = {
        let _row = world.locks.pools.lock().await;
        let ledger = &mut world.memory().ledger;
        let record = ledger.orders.entry(order).or_insert(statement.first(0, &ledger.secrets));
        assert!(statement.amend(record, &ledger.secrets).is_ok());
        settling(record, &Actor::Key("shop".into()), None, ids)
    };
    if let Some(request) = request {
        servers::send(&world, Request { create: true, ..request }).await;
    }
}

pub fn check(memory: &Tables) {
    // For each parcel, how often its recipient and its sender got a receipt of acceptance.
    let (mut accepts, mut orders) =
        (BTreeMap::<_, [i64; 2]>::new(), BTreeMap::<_, (i64, i64)>::new());
    let (mut coins, mut gear) = (0, 0);
    for receipt in memory.ledger.receipts.iter().filter(|it| it.outcome == Outcome::Applied) {
        let detail = &receipt.detail;
        if receipt.kind == Kind::Accept {
            accepts.entry(detail.parcel).or_default()[usize::from(detail.hold.is_some())] += 1;
            coins -= i64::from(detail.hold.is_some() && detail.action.as_deref() == Some("sell"));
        }
        gear += i64::from(detail.action.as_deref() == Some("tailor"));
        if let Some(order) = &detail.order {
            let own = receipt
                .changes
                .iter()
                .filter(|it| it.stat == "coins" && it.cause != Cause::Release);
            let (grants, given) = orders.entry(order).or_default();
            *grants += i64::from(receipt.kind == Kind::Action);
            *given += own.map(|it| it.delta).sum::<i64>();
        }
    }
    assert!(accepts.len() > 5, "the traders did next to nothing");
    assert!(
        accepts.values().all(|both| *both == [1, 1]),
        "a parcel was accepted twice, or by half"
    );
    for (name, (grants, given)) in orders {
        let record = &memory.ledger.orders[name];
        let kept =
            20 - record.order.returned / 5 + record.order.shortfall.get("coins").unwrap_or(&0);
        assert!(grants == 1 && (record.is_due || given == kept), "{given} coins for {record:?}");
        coins += given;
    }
    let owned = |count: &dyn Fn(&statledger_shared::Player) -> i64| {
        memory.ledger.active().map(|(_, player)| count(player)).sum::<i64>()
    };
    assert_eq!(
        owned(&|it| it.balance("coins") + it.held("coins")),
        coins,
        "coins were made or lost"
    );
    let is_gear = |name: &&str| name.starts_with("gear.") && name.ends_with(".level");
    assert_eq!(
        owned(&|it| it.stat_names().filter(is_gear).count() as i64),
        gear,
        "gear was made or lost"
    );
}

/// A seller's score changes in the buyer's commit, and a buyer's also by a refund.
pub fn check_scores(memory: &Tables) {
    let economy = parse_version(1, &economy_text(1)).unwrap();
    for (id, player) in memory.ledger.active() {
        let key = player.scores.get("rich").and_then(|score| score.2);
        let score = key.and_then(|key| score_of(&economy.leaderboards["rich"], key)?.as_i64());
        let coins = player.balance("coins") + player.held("coins");
        assert_eq!(score.unwrap_or(0), coins, "{id} has a wrong score");
    }
}
