//! Those who are not honest clients: a cheat, a backend, and the weather.

use std::sync::Arc;

use statledger_shared::{Actor, Amounts, Command, End, Op, Perform, PlayerId, decide::Request};

use super::{PLAYERS, SERVERS, World, player};

pub const ACTIONS: [&str; 6] = ["quest", "quest", "quest", "gift", "chest", "sit"];
pub const ENDS: [End; 3] = [End::Commit, End::Release, End::Forfeit];

/// Steps the clock both ways, publishes, prunes and kills servers.
pub async fn weather(world: Arc<World>) {
    while world.is_stormy() {
        match world.pick(0..5) {
            0 => world.memory().stepped_ms += world.pick(-8_000..8_000),
            1 => world.memory().publish(),
            2 => {
                let mut memory = world.memory();
                let before_ms = memory.pulse().real_ms - world.pick(1_000..30_000);
                memory.prune(before_ms);
            }
            _ => world.restart(world.pick(0..SERVERS as i64) as usize),
        }
        world.pause(0..4_000).await;
    }
}

/// Races commands for one player at all servers, without waiting, and sends old ids again.
pub async fn pester(world: Arc<World>, victim: PlayerId) {
    let mut sent: Vec<Command> = Vec::new();
    while world.is_stormy() {
        let mut commands = Vec::new();
        for _ in 0..world.pick(1..4) {
            let mut command = fresh(&world, &victim, &sent);
            match world.pick(0..10) {
                _ if sent.is_empty() => {}
                0 | 1 => command = world.choose(&sent).clone(),
                2 => command = sent[sent.len() - 1].clone(),
                3 => command.id = world.choose(&sent).id,
                _ => {}
            }
            sent.push(command.clone());
            commands.push(command);
        }
        let (sender, request) = (world.clone(), Request::new(victim.clone(), commands));
        tokio::spawn(async move { sender.send(Request { create: true, ..request }).await });
        world.pause(0..400).await;
    }
}

fn fresh(world: &World, victim: &PlayerId, sent: &[Command]) -> Command {
    let bytes = |_| world.pick(0..256) as u8;
    let id = match world.pick(0..2) {
        0 => uuid::Builder::from_random_bytes(std::array::from_fn(bytes)),
        _ => {
            let made_ms = world.memory().pulse().real_ms + world.pick(-5_000..5_000);
            uuid::Builder::from_unix_timestamp_millis(made_ms as u64, &std::array::from_fn(bytes))
        }
    };
    let recent = &sent[sent.len().saturating_sub(8)..];
    let earlier = || if recent.is_empty() { uuid::Uuid::nil() } else { world.choose(recent).id };
    let gold = |range| Amounts::from([("gold".into(), world.pick(range))]);
    let to = player(world.pick(0..PLAYERS as i64) as usize);
    let (op, is_key) = match world.pick(0..10) {
        0 => (Op::Adjust { add: gold(-6..6), set: Amounts::new() }, true),
        1 => (Op::Reverse { receipt: earlier(), partial: world.fault(50) }, true),
        2 if to != *victim => (Op::Transfer { to, amounts: gold(1..6) }, true),
        3 => (Op::EndHold { hold: earlier(), end: *world.choose(&ENDS) }, false),
        _ => {
            let action = (*world.choose(&ACTIONS)).into();
            (Op::Perform(Perform { action, quantity: 1, max_cost: None }), false)
        }
    };
    Command::new(
        id.into_uuid(),
        op,
        if is_key { Actor::Key("backend".into()) } else { Actor::Player },
    )
}
