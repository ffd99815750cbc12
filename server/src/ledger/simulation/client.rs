//! An honest player: the browser package's state machine in a tab that is sometimes reloaded.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use statledger_shared::{
    Actor, Args, Command, EndHold, Op, Outcome, Perform, PlayerId,
    decide::{CommandError, Request},
};
use statledger_wasm::{Client, Effect, Input, Now, Route, Saved, View};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{
    STORMY_FOR, World,
    callers::{ACTIONS, ENDS},
    check::Told,
};
use crate::json::word;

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
    let server = world.read(&player, 0).await.unwrap();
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
            Some(json!(world.economies().await.current())).filter(|_| !world.fault(5))
        }
        Route::Player { min_version } => {
            world.read(&player, min_version).await.map(|view| json!(view))
        }
        Route::Sync { body } => sync(&world, &player, &body).await,
        Route::Events => {
            while let Some(view) = world.read(&player, 0).await {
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
    let command = |sent: &Value| {
        let id = |field: &str| sent[field].as_str().unwrap().parse().unwrap();
        let op = match serde_json::from_value(sent["end"].clone()) {
            Ok(end) => Op::EndHold(EndHold::new(id("hold"), end)),
            Err(_) => Op::Perform(serde_json::from_value(sent.clone()).unwrap()),
        };
        let made_at_ms = sent["made_at_ms"].as_i64();
        Command { made_at_ms, ..Command::new(id("id"), op, Actor::Player) }
    };
    let body: Value = serde_json::from_str(body).unwrap();
    let commands = body["commands"].as_array().unwrap().iter().map(command).collect();
    let settled =
        world.send(Request { create: true, ..Request::new(player.clone(), commands) }).await?;
    let results =
        settled.reply.answers.iter().map(|answer| match answer.as_ref().map(|a| &a.receipt) {
            Ok(receipt) if receipt.outcome == Outcome::Applied => {
                json!({ "status": 200, "body": receipt })
            }
            Ok(receipt) => {
                let refusal = receipt.detail.refusal.as_ref().unwrap();
                let body =
                    json!({ "code": word(&refusal.code), "refusal": refusal, "receipt": receipt });
                json!({ "status": 409, "body": body })
            }
            Err(CommandError::IdExpired(_)) => {
                json!({ "status": 410, "body": { "code": "id_expired" } })
            }
            Err(_) => json!({ "status": 422, "body": { "code": "id_reused" } }),
        });
    Some(
        json!({ "results": results.collect::<Vec<_>>(), "player": world.view(player, &settled).await }),
    )
}
