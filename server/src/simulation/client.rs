//! An honest player: the browser package's state machine in a tab that is sometimes reloaded.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use statledger_shared::{
    Args, Perform, PlayerId,
    api::{Identity, SyncBody},
};
use statledger_wasm::{Client, Effect, Input, Now, Route, Saved, View};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{
    callers::{ACTIONS, ENDS},
    check::Told,
    servers,
    world::{STORMY_FOR, World},
};

/// Longer than any backoff and any late copy of a request.
const CALM_FOR: Duration = Duration::from_secs(120);

/// Plays through the storm, and must then come to show what the server has.
pub async fn play(world: Arc<World>, player: PlayerId) {
    let mut saved = Saved::default();
    let view = loop {
        if let Some(view) = tab(&world, &player, &mut saved).await {
            break view;
        }
    };
    let server = servers::read(&world, &player, 0).await.unwrap();
    assert_eq!((view.pending, saved.commands.len()), (0, 0), "{player} still has commands queued");
    for (name, stat) in view.stats {
        // A stat with a rate differs by as much as the clocks do, and the server's may have stepped.
        let stored = &server.stats[&name];
        let rate_per_s = stored.rate_per_s.as_ref().and_then(|rate| rate.as_f64());
        assert_eq!((stat.rate_per_s, stat.held), (rate_per_s, stored.held), "{name}");
        assert!(rate_per_s.is_some() || stat.amount == stored.amount, "{stat:?} for {stored:?}");
    }
}

/// The last view, or `None` if the tab was closed before the end.
async fn tab(world: &Arc<World>, player: &PlayerId, saved: &mut Saved) -> Option<View> {
    let wrong_ms = world.pick(-86_400_000..86_400_000) + world.memory().now().real_ms;
    let now = || Now { steady_ms: world.elapsed_ms(), wall_ms: world.elapsed_ms() + wrong_ms };
    let mut client = Client::new(now(), world.pick(0..1 << 60) as u64);
    let (inputs, mut inbox) = unbounded_channel();
    inputs.send(Input::Start(saved.clone())).unwrap();
    inputs.send(Input::Lead(true)).unwrap();

    while world.started.elapsed() < STORMY_FOR + CALM_FOR {
        let idle = Duration::from_millis(client.sleep_ms().min(world.pick(1..500)).max(1) as u64);
        let input = match tokio::time::timeout(idle, inbox.recv()).await {
            Ok(input) => input?,
            Err(_) if world.fault(1) => return None,
            Err(_) => match client.view(now()).filter(|_| world.is_stormy()) {
                Some(view) if !view.holds.is_empty() && world.fault(30) => Input::EndHold {
                    hold: view.holds[0].id.to_string(),
                    end: *world.choose(&ENDS),
                    args: Args::new(),
                },
                Some(_) => {
                    let action = *world.choose(&ACTIONS);
                    Input::Perform(Perform::new(action, 1))
                }
                None => Input::Tick,
            },
        };
        for effect in client.handle(now(), input) {
            match effect {
                Effect::Fail { .. } => return None,
                Effect::Store { id, command } => {
                    saved.commands.push(command);
                    inputs.send(Input::Stored(id)).unwrap();
                }
                Effect::Load => inputs.send(Input::Loaded(saved.commands.clone())).unwrap(),
                Effect::SaveState { state, forget } => {
                    saved.state = Some(state);
                    let id = |command: &str| {
                        serde_json::from_str::<Value>(command).unwrap()["id"].take()
                    };
                    saved
                        .commands
                        .retain(|command| !forget.iter().any(|done| id(command) == json!(done)));
                }
                Effect::SaveEconomy { economy } => saved.economy = Some(economy),
                Effect::Request { ticket, route } => {
                    tokio::spawn(request(
                        world.clone(),
                        player.clone(),
                        route,
                        ticket,
                        inputs.clone(),
                    ));
                }
                Effect::Settle { id, answer } => {
                    world.told.lock().unwrap().push(Told::Game {
                        player: player.clone(),
                        id,
                        answer,
                    });
                }
                _ => {}
            }
        }
    }
    Some(client.view(now()).unwrap())
}

async fn request(
    world: Arc<World>,
    player: PlayerId,
    route: Route,
    ticket: u32,
    tab: UnboundedSender<Input>,
) {
    let body = match route {
        Route::Economy => {
            Some(json!(servers::economies(&world,).await.current())).filter(|_| !world.fault(5))
        }
        Route::Player { min_version } => {
            servers::read(&world, &player, min_version).await.map(|view| json!(view))
        }
        Route::Sync { body } => sync(&world, &player, &body).await,
        Route::Events => {
            while let Some(view) = servers::read(&world, &player, 0).await {
                let data = json!(view).to_string();
                if tab.send(Input::Event { ticket, name: "player".into(), data }).is_err() {
                    break;
                }
                world.pause(500..8_000).await;
            }
            None
        }
    };
    let (status, body) = body.map_or((0, String::new()), |body| (200, body.to_string()));
    tab.send(Input::Reply { ticket, status, retry_after_ms: 0, body }).ok();
}

async fn sync(world: &Arc<World>, player: &PlayerId, body: &str) -> Option<Value> {
    let (identity, body) = (Identity::token_of(player.clone()), SyncBody::parse(body.as_bytes()));
    let (request, parsed) = body.unwrap().into_request(player.clone(), &identity);
    let settled = servers::send(world, request).await?;
    let view = servers::view(world, player, &settled).await;
    Some(json!(parsed.reply(settled.reply.answers, view, &identity)))
}
