//! The routes that a `Ledger` calls with its player's token.

use statledger_shared::{
    PlayerId, Receipt,
    api::{
        CountBody, Counted, CounterKey, CounterValue, Identity, Problem, ReceiptFilter,
        ReceiptPage, Remaining, check_pool, find_counter, may_count, may_read_counter, own_link,
        parse_json, parse_query,
    },
    decide::{CommandError, Credential, Request},
    memory::calls,
};

use super::game::{Answer, Game, ok};

/// `target` is the path after `/v1`, with its query. A player in it is taken to be the token's own.
pub fn answer(game: &mut Game, name: PlayerId, target: &str, body: &str) -> Answer {
    let identity = Identity::token_of(name.clone());
    let request = Request { credential: identity.credential(), ..Request::new(name, Vec::new()) };
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    match path.split('/').skip(1).collect::<Vec<_>>()[..] {
        ["economy"] => ok(game.economy().excerpt()),
        ["players", _] => ok(game.memory.view(request)?),
        // A stream outlasts a link, so that the ledger which made it has time to change its token.
        ["players", _, "events"] => ok(game.memory.view(Request {
            credential: Credential::Key,
            create: true,
            ..request
        })?),
        ["players", _, "sync"] => ok(game.memory.sync(request.player, body)?),
        ["players", _, "receipts"] => {
            let page = page(&game.history(request)?, &parse_query(query)?)?;
            ok(page.shown_to(&identity, &calls::tags(&game.memory)))
        }
        ["players", _, "profile"] if body.is_empty() => {
            ok(calls::own_profile(&mut game.memory, request)?)
        }
        ["players", _, "profile"] => {
            ok(calls::set_name(&mut game.memory, request, &identity, parse_json(body.as_bytes())?)?)
        }
        ["players", _, "parcels"] => {
            ok(calls::parcels(&mut game.memory, request, parse_query(query)?)?)
        }
        ["profiles", tag] => ok(calls::profile(&game.memory, &tag.replace("%20", " "))?),
        ["market"] => ok(calls::market(&game.memory, parse_query(query)?)?),
        ["leaderboards", name] => {
            ok(calls::board(&game.memory, name, parse_query(query)?, &request.player)?)
        }
        // A game checks no token, so the body is the guest's id.
        ["guests", "link"] => {
            let player = PlayerId::parse(body).map_err(Problem::bad_request)?;
            let guest = game.memory.players.get(&player).map(|record| record.status.clone());
            let commands = vec![own_link(&player, &guest.unwrap_or_default(), request.player)?];
            ok(identity.answer(game.command(Request { player, commands, ..request })?)?)
        }
        ["pools", name] => {
            check_pool(game.economy(), name)?;
            ok(Remaining { remaining: game.memory.pools[name] })
        }
        ["counters", name] if body.is_empty() => {
            may_read_counter(Some(&identity), &find_counter(game.economy(), name)?)?;
            let key = parse_query::<CounterKey>(query)?.check()?;
            ok(CounterValue { value: game.memory.counter(name, &key) })
        }
        ["counters", name] => {
            let counter = find_counter(game.economy(), name)?;
            may_count(Some(&identity), &counter)?;
            let body: CountBody = parse_json(body.as_bytes())?;
            let (key, delta, _) = body.check(Some(&identity), counter.mode, None)?;
            if game.memory.run(request).1.player?.frozen {
                return Err(CommandError::Frozen.into());
            }
            game.memory.count(name, &key, delta);
            ok(Counted { counted: true })
        }
        _ => Err(Problem::not_found(format!("a game has no route {path}"))),
    }
}

/// Of the filter, a `Ledger` sends only `before` and `limit`.
fn page(history: &[&Receipt], filter: &ReceiptFilter) -> Result<ReceiptPage, Problem> {
    let end = history.partition_point(|it| filter.before.is_none_or(|before| it.seq < before));
    let start = end.saturating_sub(filter.check()?);
    let receipts: Vec<_> = history[start..end].iter().rev().copied().cloned().collect();
    let reversals = history.iter().filter_map(|it| Some((it.reversed()?, it.id)));
    Ok(ReceiptPage {
        next: (start > 0).then(|| history[start].seq),
        previous: (end < history.len()).then_some(end as i64),
        reversed: reversals.filter(|(id, _)| receipts.iter().any(|it| it.id == *id)).collect(),
        checkpoint: None,
        receipts,
    })
}
