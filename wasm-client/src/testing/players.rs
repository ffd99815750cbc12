//! The calls that a `Ledger` makes, answered as the routes for a player's token answer them.

use serde_json::{Map, Value, json};
use statledger_shared::{
    Actor, Command, Content, CounterCaller, LinkAccount, PlayerId, Receipt,
    decide::{CommandError, Credential, Request},
};
use uuid::Uuid;

use super::{Answer, Fields, Game, Problem, status_and_body};

pub(super) fn answer(game: &mut Game, name: PlayerId, call: &str, mut fields: Fields) -> Answer {
    let credential = if name.is_guest() { Credential::Guest } else { Credential::Account };
    let request = Request { credential, ..Request::new(name, Vec::new()) };
    match call {
        "economy" => Ok(json!(game.rules().current().excerpt())),
        "player" => view(game, request),
        // A stream outlasts a link, so that the ledger which made it has time to change its token.
        "events" => view(game, Request { credential: Credential::Key, create: true, ..request }),
        "sync" => sync(game, request, fields.required("commands")?),
        "receipts" => history(game, request, fields),
        "link" => link(game, request.player, fields.required("guest")?),
        "pool" => Ok(json!({ "remaining": game.store.totals.remaining(&game.pool(&mut fields)?) })),
        "counter" => {
            let (name, key, counter) = game.counter(&mut fields)?;
            open_to_players(counter.read_by, "viewer")?;
            Ok(json!({ "value": game.store.totals.value(&name, &key) }))
        }
        "count" => {
            let (name, key, counter) = game.counter(&mut fields)?;
            open_to_players(Some(counter.caller), "server")?;
            if game.run(request).1.player?.frozen {
                return Err(CommandError::Frozen.into());
            }
            game.store.totals.count(&name, &key, 1);
            Ok(json!({ "counted": true }))
        }
        _ => Err(Problem::new(404, "not_found", format!("there is no call {call}"))),
    }
}

fn open_to_players(caller: Option<CounterCaller>, role: &str) -> Result<(), Problem> {
    if caller == Some(CounterCaller::Server) {
        return Err(Problem::new(
            403,
            "forbidden",
            format!("this takes a key with the role `{role}`"),
        ));
    }
    Ok(())
}

fn view(game: &mut Game, request: Request) -> Answer {
    let (id, reply) = game.run(request);
    Ok(json!(game.rules().view(&id, &*reply.player?, game.now_ms())))
}

fn sync(game: &mut Game, request: Request, sent: Vec<Map<String, Value>>) -> Answer {
    let mut commands = Vec::new();
    let parse = |fields| command(&request.player, Fields(fields)).map(|it| commands.push(it));
    let parsed: Vec<_> = sent.into_iter().map(parse).collect();
    let (id, reply) = game.run(Request { commands, ..request });
    let player = game.rules().view(&id, &*reply.player?, game.now_ms());

    let mut answers = reply.answers.into_iter();
    let result = |parsed: Result<(), Problem>| {
        let (status, body) = status_and_body(parsed.and_then(|()| {
            let receipt = shown(&answers.next().expect("each command has an answer")?.receipt);
            match &receipt.detail.refusal {
                Some(refusal) => Err(Problem::refused(refusal, Some(&receipt))),
                None => Ok(json!(receipt)),
            }
        }));
        json!({ "status": status, "body": body })
    };
    Ok(json!({ "results": parsed.into_iter().map(result).collect::<Value>(), "player": player }))
}

fn command(player: &PlayerId, mut fields: Fields) -> Result<Command, Problem> {
    let op = match fields.optional("end")? {
        Some(end) => fields.end_hold(end)?.validate(player),
        None => fields.perform()?.validate(player),
    };
    let (id, made_at_ms) = (fields.required("id")?, fields.optional("made_at_ms")?);
    Ok(Command { made_at_ms, ..Command::new(id, op.map_err(Problem::bad_request)?, Actor::Player) })
}

fn history(game: &mut Game, request: Request, mut fields: Fields) -> Answer {
    let before = fields.optional("before")?.unwrap_or(i64::MAX);
    let limit = fields.optional("limit")?.unwrap_or(50);
    if !(1..=500).contains(&limit) {
        return Err(Problem::bad_request("`limit` must be from 1 to 500"));
    }
    let (id, reply) = game.run(request);
    reply.player?;
    let mut older = game.store.history(&id).iter().rev().skip_while(|it| it.seq >= before);
    let receipts: Vec<_> = older.by_ref().take(limit).map(|receipt| shown(receipt)).collect();
    let next = older.next().and(receipts.last()).map(|oldest| oldest.seq);
    Ok(json!({ "receipts": receipts, "next": next }))
}

fn link(game: &mut Game, account: PlayerId, guest: PlayerId) -> Answer {
    // The id follows from the account's name, so that a second link is a repeat.
    let id = Uuid::new_v5(&Uuid::NAMESPACE_URL, format!("statledger:link:{account}").as_bytes());
    let op = LinkAccount { account }.validate(&guest).map_err(Problem::bad_request)?;
    let request = Request { credential: Credential::Account, ..Request::new(guest, Vec::new()) };
    Ok(json!(shown(&*game.command(request, Command::new(id, op, Actor::Player))?)))
}

fn shown(receipt: &Receipt) -> Receipt {
    receipt.clone().for_player()
}
