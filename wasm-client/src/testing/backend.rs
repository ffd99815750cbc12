//! The calls that a test makes as the game's backend, and as its operator.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use statledger_shared::{
    Actor, Adjust, Amounts, Command, Content, End, MAX_AMOUNT, PlayerId, Refusal, Reverse, Senders,
    SetFrozen, Transfer, check_range, decide::Request, parse_duration_ms,
};
use uuid::Uuid;

use super::{Answer, Fields, Game, Problem};

/// The name of the API key on receipts, and the reason where a server would ask for one.
const KEY: &str = "testing";

pub(super) fn answer(game: &mut Game, call: &str, mut fields: Fields) -> Answer {
    match call {
        "start" => {
            game.move_clock(fields.required("now")?)?;
            answer(game, "publish", fields)
        }
        "publish" => Ok(json!(game.publish(&fields.required::<String>("toml")?)?)),
        "advance" => {
            let by_ms = duration_ms(&fields.required("duration")?)?;
            game.move_clock(game.now_ms().saturating_add(by_ms))?;
            Ok(json!(game.now_ms()))
        }
        "guest" => {
            let now_ms = game.now_ms();
            Ok(json!(format!("{}{}", PlayerId::GUEST_PREFIX, game.random.id(now_ms))))
        }
        "receipts" => {
            let (id, reply) = game.run(Request::new(fields.required("player")?, Vec::new()));
            reply.player?;
            Ok(json!(game.store.history(&id)))
        }
        "pool" => Ok(json!(game.store.totals.remaining(&game.pool(&mut fields)?))),
        "counter" => {
            let (name, key, _) = game.counter(&mut fields)?;
            Ok(json!(game.store.totals.value(&name, &key)))
        }
        "adjust_pool" => {
            let name = game.pool(&mut fields)?;
            total(game.store.totals.adjust_pool(&name, addition(fields)?))
        }
        "adjust_counter" => {
            let (name, key, _) = game.counter(&mut fields)?;
            total(game.store.totals.adjust_counter(&name, &key, addition(fields)?))
        }
        "perform" => send(game, fields, true, Fields::perform),
        "commit" => send(game, fields, false, |fields| fields.end_hold(End::Commit)),
        "release" => send(game, fields, false, |fields| fields.end_hold(End::Release)),
        "forfeit" => send(game, fields, false, |fields| fields.end_hold(End::Forfeit)),
        "adjust" => send(game, fields, true, adjustment),
        "transfer" => send(game, fields, false, |fields| {
            Ok(Transfer { to: fields.required("to")?, amounts: fields.required("amounts")? })
        }),
        "reverse" => send(game, fields, false, reversal),
        "freeze" => send(game, fields, false, |_| Ok(SetFrozen::Freeze)),
        "unfreeze" => send(game, fields, false, |_| Ok(SetFrozen::Unfreeze)),
        _ => Err(Problem::new(404, "not_found", format!("there is no call {call}"))),
    }
}

/// Gives the command's receipt, whether it was applied or refused. One that `grants` may carry a
/// claim and creates its player, as an action and an adjustment may on a server.
fn send<C: Content>(
    game: &mut Game,
    mut fields: Fields,
    grants: bool,
    read: impl FnOnce(&mut Fields) -> Result<C, Problem>,
) -> Answer {
    let player = fields.required("player")?;
    let content = read(&mut fields)?;
    let claim = if grants { short_text(&mut fields, "claim", 255)? } else { None };
    let key = short_text(&mut fields, "idempotencyKey", 255)?;
    let needed = matches!(C::SENDERS, Senders::Key(_)).then(|| KEY.into());
    let reason = short_text(&mut fields, "reason", 1000)?.or(needed);
    let meta: Option<Map<String, Value>> = fields.optional("meta")?;
    fields.finish()?;
    if json!(meta).to_string().len() > 1024 {
        return Err(Problem::bad_request("`meta` has at most 1 KiB"));
    }
    let op = content.validate(&player).map_err(Problem::bad_request)?;

    let now_ms = game.now_ms();
    let id = match key {
        Some(key) => Uuid::new_v5(&Uuid::NAMESPACE_URL, format!("statledger:key:{key}").as_bytes()),
        None => game.random.id(now_ms),
    };
    let command = Command::new(id, op, Actor::Key(KEY.into()));
    let command = Command { reason, meta, claim, create: grants, ..command };
    Ok(json!(game.command(Request::new(player, Vec::new()), command)?))
}

fn short_text(fields: &mut Fields, name: &str, longest: usize) -> Result<Option<String>, Problem> {
    match fields.optional::<String>(name)? {
        Some(text) if !(1..=longest).contains(&text.chars().count()) => {
            Err(Problem::bad_request(format!("`{name}` has 1 to {longest} characters")))
        }
        text => Ok(text),
    }
}

fn adjustment(fields: &mut Fields) -> Result<Adjust, Problem> {
    let (add, set) = (fields.or_default("add")?, fields.or_default("set")?);
    let (clear, stop) = (fields.or_default("clear")?, fields.or_default("stop")?);
    let mut start_ms = Amounts::new();
    for (timer, time) in fields.or_default::<BTreeMap<String, String>>("start")? {
        start_ms.insert(timer, parse_duration_ms(&time).map_err(Problem::bad_request)?);
    }
    Ok(Adjust { add, set, clear, stop, start_ms })
}

fn reversal(fields: &mut Fields) -> Result<Reverse, Problem> {
    Ok(Reverse {
        receipt: fields.required("receipt")?,
        partial: fields.or_default("partial")?,
        keep_cost: fields.optional("refund")? == Some(false),
        clear: fields.or_default("clear")?,
        commit: false,
    })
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

fn addition(mut fields: Fields) -> Result<i64, Problem> {
    let add = fields.required("add")?;
    fields.finish()?;
    check_range("add", add, -MAX_AMOUNT).map(|()| add).map_err(Problem::bad_request)
}

fn total(adjusted: Result<i64, Refusal>) -> Answer {
    adjusted.map(Value::from).map_err(|refusal| Problem::refused(&refusal, None))
}
