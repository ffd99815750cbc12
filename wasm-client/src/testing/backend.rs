//! The calls that a test makes as the game's backend, and as its operator. A call has one object,
//! with the parameters of its route's path, `idempotencyKey`, and the fields of the route's body.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use statledger_shared::{
    PlayerId, Role, Senders,
    api::{
        COMMAND_ROUTES, Call, CommandRoute, CounterKey, GameParcelBody, Identity, OrderBody,
        Problem, TotalBody, check_pool, find_counter, parse_json,
    },
    decide::Request,
    memory::calls,
    parse_duration_ms,
};
use uuid::Uuid;

use super::game::{Answer, Game, ok};
use crate::{json::to_json, random::Random};

/// The name of the API key on receipts, and the reason where a server would ask for one.
const KEY: &str = "testing";

type Fields = Map<String, Value>;

pub fn answer(game: &mut Game, call: &str, json: &str) -> Answer {
    let fields: &mut Fields = &mut parse_json(json.as_bytes())?;
    // Null counts as left out.
    fields.retain(|_, value| !value.is_null());
    let (now_ms, refused) = (game.memory.now_ms, |refusal| Problem::refused(refusal, None));
    match call {
        "start" => {
            game.set_clock(take(fields, "now")?)?;
            answer(game, "publish", json)
        }
        "publish" => ok(game.publish(&take::<String>(fields, "toml")?)?),
        "advance" => {
            game.set_clock(now_ms.saturating_add(duration_ms(&take(fields, "duration")?)?))?;
            game.memory.sweep();
            ok(game.memory.now_ms)
        }
        "guest" => ok(format!("{}{}", PlayerId::GUEST_PREFIX, game.random.id(now_ms))),
        "receipts" => ok(game.history(Request::new(take(fields, "player")?, Vec::new()))?),
        "pool" | "adjust_pool" => {
            let name: String = take(fields, "pool")?;
            check_pool(game.economy(), &name)?;
            if call == "pool" {
                return ok(game.memory.pools[&name]);
            }
            let add = total_body(fields)?.for_pool(None)?.add;
            ok(game.memory.adjust_pool(&name, add).map_err(refused)?)
        }
        "counter" | "adjust_counter" => {
            let name: String = take(fields, "counter")?;
            find_counter(game.economy(), &name)?;
            if call == "counter" {
                return ok(game.memory.counter(&name, &body::<CounterKey>(fields)?.check()?));
            }
            let it = total_body(fields)?.for_counter(None)?;
            ok(game.memory.adjust_counter(&name, &it.key, it.add).map_err(refused)?)
        }
        "send_parcel" => {
            fields.entry("id").or_insert_with(|| json!(game.random.id(now_ms)));
            let new = with_reason::<GameParcelBody>(fields)?.read(&admin(), None, now_ms)?;
            ok(calls::send_parcel(&mut game.memory, new)?)
        }
        "withdraw_parcel" => ok(calls::withdraw_parcel(&mut game.memory, take(fields, "parcel")?)?),
        "batch" => {
            let mut commands: Vec<Fields> = take(fields, "commands")?;
            for command in &mut commands {
                command.entry("id").or_insert_with(|| json!(game.random.id(now_ms)));
            }
            fields.insert("commands".into(), json!(commands));
            ok(calls::batch(&mut game.memory, with_reason(fields)?, &admin())?)
        }
        "state_order" => {
            let order = take(fields, "order")?;
            fields.entry("as_of_ms").or_insert(now_ms.into());
            ok(calls::state_order(
                &mut game.memory,
                &body::<OrderBody>(fields)?.read(order)?,
                &admin().actor(),
            )?)
        }
        "grant_order" => {
            let order: String = take(fields, "order")?;
            ok(calls::grant_order(
                &mut game.memory,
                &order,
                &with_reason(fields)?,
                &admin().actor(),
            )?)
        }
        _ => match COMMAND_ROUTES.iter().find(|route| route.name == call) {
            Some(route) => send(game, route, fields),
            None => Err(Problem::not_found(format!("there is no call {call}"))),
        },
    }
}

/// Fills in the id and the reason, which a test need not give.
fn send(game: &mut Game, route: &CommandRoute, fields: &mut Fields) -> Answer {
    let mut path = Fields::new();
    for name in route.path.split('/').filter_map(|it| it.strip_prefix('{')?.strip_suffix('}')) {
        path.extend(fields.remove_entry(name));
    }
    // A call that is not valid must not change the ids that later ones get.
    let (mut random, mut idempotency_key) = (Random(game.random.0), None::<String>);
    if fields.contains_key("idempotencyKey") {
        idempotency_key = take(fields, "idempotencyKey")?;
    } else {
        fields.entry("id").or_insert_with(|| json!(random.id(game.memory.now_ms)));
    }
    if let Senders::Key(_) = route.body.senders() {
        fields.entry("reason").or_insert(KEY.into());
    }
    let (player, command) = route.body.read(&Call {
        identity: &admin(),
        player: None,
        parameter: &|name| take(&mut path.clone(), name),
        idempotency_key: idempotency_key.as_deref(),
        if_match: None,
        body: to_json(fields).as_bytes(),
    })?;
    game.random = random;
    ok(game.command(Request::new(player, vec![command]))?)
}

fn take<T: DeserializeOwned>(fields: &mut Fields, name: &str) -> Result<T, Problem> {
    let missing = || Problem::bad_request(format!("`{name}` is missing"));
    serde_json::from_value(fields.remove(name).ok_or_else(missing)?)
        .map_err(|error| Problem::bad_request(format!("`{name}`: {error}")))
}

fn body<T: DeserializeOwned>(fields: &Fields) -> Result<T, Problem> {
    parse_json(to_json(fields).as_bytes())
}

fn admin() -> Identity {
    Identity::Key { name: KEY.into(), role: Role::Admin }
}

fn with_reason<T: DeserializeOwned>(fields: &mut Fields) -> Result<T, Problem> {
    fields.entry("reason").or_insert(KEY.into());
    body(fields)
}

fn total_body(fields: &mut Fields) -> Result<TotalBody, Problem> {
    fields.extend([("id".into(), json!(Uuid::nil())), ("reason".into(), KEY.into())]);
    body(fields)
}

/// Milliseconds, or text such as `5m` or `1h30m`.
fn duration_ms(duration: &Value) -> Result<i64, Problem> {
    let ms = match duration.as_str() {
        Some("") => None,
        Some(text) => text
            .split_inclusive(char::is_alphabetic)
            .try_fold(0, |sum: i64, part| sum.checked_add(parse_duration_ms(part).ok()?)),
        None => duration.as_i64().filter(|ms| *ms >= 0),
    };
    ms.ok_or_else(|| {
        let wanted = r#"a duration like "30s", "1h30m" or "90d", or whole milliseconds from 0"#;
        Problem::bad_request(format!("time advances by {wanted}, not by {duration}"))
    })
}
