//! Those who are not honest clients: a cheat, a backend, people who sign up, and the weather.

use std::sync::Arc;

use statledger_shared::{
    Actor, Adjust, Amounts, Command, End, EndHold, LinkAccount, Op, Perform, PlayerId, Reverse,
    Transfer,
    decide::{Credential, Request},
};
use uuid::Uuid;

use super::{
    servers,
    world::{PLAYERS, SERVERS, World, player},
};

pub const ACTIONS: [&str; 10] =
    ["dig", "melt", "quest", "quest", "quest", "gift", "chest", "sit", "nap", "mill"];
pub const ENDS: [End; 3] = [End::Commit, End::Release, End::Forfeit];

/// Steps the clock both ways, publishes, prunes and kills servers.
pub async fn weather(world: Arc<World>) {
    while world.is_stormy() {
        match world.pick(0..5) {
            0 => world.memory().stepped_ms += world.pick(-8_000..8_000),
            1 => world.memory().publish(),
            2 => {
                let before_ms = world.memory().now().real_ms - world.pick(1_000..30_000);
                world.memory().trim_feed(before_ms);
                world.pause(0..300).await;
                world.memory().prune(before_ms);
                world.pause(0..300).await;
                world.memory().trim_feed(before_ms);
            }
            _ => servers::restart(&world, world.pick(0..SERVERS as i64) as usize),
        }
        world.pause(0..4_000).await;
    }
}

/// Races commands for one player at all servers, without waiting, and sends old ids again.
pub async fn pester(world: Arc<World>, victim: PlayerId, longest_pause_ms: i64) {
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
        tokio::spawn(
            async move { servers::send(&sender, Request { create: true, ..request }).await },
        );
        world.pause(0..longest_pause_ms).await;
    }
}

/// In each round two new guests and two new accounts race to link, while each of the four names
/// sends the same two commands, as a queue that is sent again after a link does.
pub async fn sign_up(world: Arc<World>) {
    for round in (0..).take_while(|_| world.is_stormy()) {
        let name = |prefix| PlayerId::parse(&format!("{prefix}{round}")).unwrap();
        let (guests, accounts) = (["guest:a", "guest:b"].map(name), ["x", "y"].map(name));
        let queue = [0, 1].map(|number| {
            Command::new(
                Uuid::from_u128(number),
                Op::Perform(Perform::new("quest", 1)),
                Actor::Player,
            )
        });
        for number in 2..14 {
            let (guest, account) = (world.choose(&guests).clone(), world.choose(&accounts).clone());
            let (credential, player, commands) = match world.pick(0..8) {
                0..4 => {
                    let link = Op::Link(LinkAccount { account });
                    let link = Command::new(Uuid::from_u128(number), link, Actor::Player);
                    (Credential::Account, guest, vec![link])
                }
                4 => (Credential::Account, account, Vec::new()),
                5 => (Credential::Account, account, queue.to_vec()),
                _ => (Credential::Guest, guest, queue.to_vec()),
            };
            let (sender, request) = (world.clone(), Request::new(player, commands));
            tokio::spawn(
                async move { servers::send(&sender, Request { credential, ..request }).await },
            );
            world.pause(0..20).await;
        }
        world.pause(0..2_000).await;
    }
}

fn fresh(world: &World, victim: &PlayerId, sent: &[Command]) -> Command {
    let bytes = |_| world.pick(0..256) as u8;
    let id = match world.pick(0..2) {
        0 => uuid::Builder::from_random_bytes(std::array::from_fn(bytes)),
        _ => {
            let made_ms = world.memory().now().real_ms + world.pick(-5_000..5_000);
            uuid::Builder::from_unix_timestamp_millis(made_ms as u64, &std::array::from_fn(bytes))
        }
    };
    let recent = &sent[sent.len().saturating_sub(8)..];
    let earlier = || if recent.is_empty() { Uuid::nil() } else { world.choose(recent).id };
    let gold = |range| Amounts::from([("gold".into(), world.pick(range))]);
    let to = player(world.pick(0..PLAYERS as i64) as usize);
    let (op, is_key) = match world.pick(0..10) {
        0 => (Op::Adjust(Adjust { add: gold(-6..6), ..Adjust::default() }), true),
        1 => (
            Op::Reverse(Reverse {
                receipt: earlier(),
                partial: world.fault(50),
                ..Reverse::default()
            }),
            true,
        ),
        2 if to != *victim => (Op::Transfer(Transfer { to, amounts: gold(1..6) }), true),
        3 => (Op::EndHold(EndHold::new(earlier(), *world.choose(&ENDS))), false),
        4 if world.pick(0..20) == 0 => (Op::Perform(Perform::new("drill", 400)), false),
        _ => (Op::Perform(Perform::new(world.choose::<&str>(&ACTIONS), 1)), false),
    };
    let actor = if is_key { Actor::Key("backend".into()) } else { Actor::Player };
    let claimed_ms = world.memory().now().real_ms + world.pick(-12_000..3_000);
    let made_at_ms = (world.pick(0..4) > 0).then_some(claimed_ms);
    Command { made_at_ms, ..Command::new(id.into_uuid(), op, actor) }
}
