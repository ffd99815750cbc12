//! The routes of profiles, parcels, boards and orders, over a ledger in memory.

use uuid::Uuid;

use super::ledger::Memory;
use crate::{
    api::{
        BatchBody, Batched, BoardEntry, BoardPage, BoardPart, BoardQuery, GrantBody, Identity,
        InboxQuery, Listing, MarketQuery, NameBody, NewParcel, ParcelBox, ParcelPage, ParcelView,
        Place, Problem, Profile, SentParcel, Statement, Tags, code_in_use, cut_to_page, find_board,
        lacking_player, settling, unknown_game_parcel, unknown_order, unknown_tag,
    },
    base::{Actor, PlayerId, as_tag},
    decide::{Audience, CommandError, Order, Request, score_of},
};

pub fn tags(memory: &Memory) -> Tags {
    memory
        .profiles
        .by_player
        .iter()
        .map(|(id, profile)| (id.to_string(), profile.tag.clone()))
        .collect()
}

pub fn own_profile(memory: &mut Memory, request: Request) -> Result<Profile, Problem> {
    let (id, reply) = memory.run(request);
    Ok(reply.player.map(|_| memory.profiles.by_player[&id].clone())?)
}

pub fn profile(memory: &Memory, tag: &str) -> Result<Profile, Problem> {
    let id = as_tag(tag).and_then(|tag| memory.owner_of(&tag)).ok_or_else(unknown_tag)?;
    Ok(memory.profiles.by_player[&id].clone())
}

pub fn set_name(
    memory: &mut Memory,
    request: Request,
    identity: &Identity,
    body: NameBody,
) -> Result<Profile, Problem> {
    let (id, reply) = memory.run(request);
    let name = body.check(identity, memory.rules().current(), &*reply.player?)?;
    let profile = memory.profiles.by_player.get_mut(&id).expect("every player has one");
    profile.name = name;
    Ok(profile.clone())
}

/// Every player's parcel that can be accepted, with its place and its view.
fn listings(memory: &Memory) -> impl Iterator<Item = (Listing, Place, Option<ParcelView>)> {
    let economy = memory.rules().current();
    let all =
        memory.active().flat_map(|(id, player)| Listing::all_of(player).map(move |it| (id, it)));
    all.filter(|(_, listing)| listing.until_ms > memory.now_ms).map(move |(id, listing)| {
        let view = listing.shown(economy, memory.now_ms, memory.profiles.by_player[id].clone());
        (listing.clone(), listing.place(economy), view)
    })
}

pub fn parcels(
    memory: &mut Memory,
    request: Request,
    query: InboxQuery,
) -> Result<ParcelPage, Problem> {
    let ((id, reply), (after, limit)) = (memory.run(request), query.page()?);
    let (player, economy, now_ms) = (reply.player?, memory.rules().current(), memory.now_ms);
    if query.which == Some(ParcelBox::Sent) {
        let present = memory.rules().draft((*player).clone(), now_ms).into_player();
        let shown = |listing: Listing| {
            let view = listing.shown(economy, now_ms, memory.profiles.by_player[&id].clone())?;
            Some(ParcelView { to: listing.to.and_then(|tag| profile(memory, &tag).ok()), ..view })
        };
        return Ok(ParcelPage {
            parcels: Listing::all_of(&present).filter_map(shown).collect(),
            next: None,
        });
    }
    let from_game = memory.game_parcels.values().map(|(parcel, _)| parcel).filter(|parcel| {
        parcel.waits_for(&id, &player, now_ms)
            && !memory.claims.contains(&memory.secrets.parcel_claim(parcel.id, &id))
    });
    let from_game = from_game.map(|it| {
        (Place::in_inbox(true, it.sent_ms, it.id), Some(ParcelView::of_game(it, economy)))
    });
    let is_theirs = |listing: &Listing| {
        listing.to.as_ref().and_then(|tag| memory.owner_of(tag)).as_ref() == Some(&id)
    };
    let from_players =
        listings(memory).filter(|it| is_theirs(&it.0)).map(|(_, place, view)| (place, view));
    Ok(ParcelPage::of(from_game.chain(from_players).collect(), &after, limit))
}

pub fn market(memory: &Memory, query: MarketQuery) -> Result<ParcelPage, Problem> {
    let economy = memory.rules().current();
    let (shelf, after, limit) = query.check(economy)?;
    let is_there = |listing: &Listing| {
        listing.shelves(economy).is_some_and(|(group, member)| {
            group == shelf.name || member.as_ref() == Some(&shelf.name)
        })
    };
    let found = listings(memory).filter(|it| is_there(&it.0));
    Ok(ParcelPage::of(
        found.map(|(_, place, view)| (place, view.filter(|it| shelf.has(it)))).collect(),
        &after,
        limit,
    ))
}

pub fn send_parcel(memory: &mut Memory, mut new: NewParcel) -> Result<SentParcel, Problem> {
    let sent = SentParcel { id: new.parcel.id, codes: new.codes(&memory.secrets) };
    if let Some((_, fingerprint)) = memory.game_parcels.get(&sent.id) {
        return if *fingerprint == new.fingerprint {
            Ok(sent)
        } else {
            Err(CommandError::IdReused(sent.id).into())
        };
    }
    new.admit(memory.rules().current())?;
    let holder =
        new.code.as_ref().and_then(|code| memory.game_parcels.get(memory.codes.get(code)?));
    if holder.is_some_and(|(parcel, _)| parcel.is_open(memory.now_ms)) {
        return Err(code_in_use());
    }
    match &mut new.parcel.audience {
        Audience::Player(name) => {
            let (id, reply) = memory.run(Request::new(name.clone(), Vec::new()));
            *name = reply.player.map(|_| id)?;
        }
        Audience::All { number } => {
            memory.parcels_to_all += 1;
            *number = memory.parcels_to_all;
        }
        Audience::Code { .. } | Audience::Codes(_) => {
            memory.codes.extend(sent.codes.iter().map(|code| (code.clone(), sent.id)))
        }
    }
    memory.game_parcels.insert(sent.id, (new.parcel, new.fingerprint));
    Ok(sent)
}

pub fn withdraw_parcel(memory: &mut Memory, id: Uuid) -> Result<(), Problem> {
    let (parcel, _) = memory.game_parcels.get_mut(&id).ok_or_else(unknown_game_parcel)?;
    parcel.is_withdrawn = true;
    Ok(())
}

pub fn batch(
    memory: &mut Memory,
    body: BatchBody,
    identity: &Identity,
) -> Result<Batched, Problem> {
    let mut batch = body.read(identity)?;
    batch
        .commands
        .iter_mut()
        .flat_map(|it| &mut it.player)
        .for_each(|name| *name = memory.id_of(name));
    let reply = batch.request().map(|request| memory.run(request).1);
    batch.reply(reply, identity)
}

pub fn board(
    memory: &Memory,
    name: &str,
    query: BoardQuery,
    caller: &PlayerId,
) -> Result<BoardPage, Problem> {
    let (economy, request, caller) =
        (memory.rules().current(), query.check()?, memory.id_of(caller));
    let (board, running) = (
        find_board(economy, name)?,
        economy.round_of(name, memory.now_ms).expect("the board exists"),
    );
    let ended = memory
        .boards
        .rounds
        .iter()
        .filter(|((of, edition, _), _)| of == name && *edition == running.edition);
    let latest = ended.filter_map(|((.., number), round)| Some((round.ended_ms?, *number))).max();
    let round = if request.is_last_round {
        economy.last_round(name, memory.now_ms, latest)
    } else {
        Some(running)
    };
    let Some(round) = round else { return Ok(BoardPage::default()) };

    let stored = memory.boards.rounds.get(&(name.into(), round.edition, round.number));
    let ranked = stored.map_or(Vec::new(), |stored| stored.ranked(&memory.players));
    let entry = |position: usize| {
        let Profile { tag, name } = memory.profiles.by_player[ranked[position].1].clone();
        BoardEntry {
            rank: position as i64 + 1,
            score: score_of(board, ranked[position].0.key),
            tag,
            name,
            player: None,
        }
    };
    let own = ranked.iter().position(|(_, id)| **id == caller);
    let (mut shown, is_page): (Vec<_>, _) = match &request.part {
        BoardPart::After(last, _) => {
            ((ranked.partition_point(|it| it.0 <= *last)..ranked.len()).collect(), true)
        }
        BoardPart::AroundMe => {
            ((own.unwrap_or(0).saturating_sub(request.limit / 2)..ranked.len()).collect(), true)
        }
        BoardPart::Tags(tags) => {
            let players: Vec<_> = tags.iter().filter_map(|tag| memory.owner_of(tag)).collect();
            ((0..ranked.len()).filter(|at| players.contains(ranked[*at].1)).collect(), false)
        }
    };
    let last = cut_to_page(&mut shown, request.limit).copied().filter(|_| is_page);
    Ok(BoardPage {
        round: board.per.as_ref().map(|_| round.number),
        ends_at_ms: round.ends_at_ms,
        players: ranked.len() as i64,
        entries: shown.into_iter().map(entry).collect(),
        me: own.map(entry),
        next: last.map(|at| ranked[at].0.cursor(at as i64 + 1)),
    })
}

pub fn state_order(
    memory: &mut Memory,
    statement: &Statement,
    actor: &Actor,
) -> Result<Order, Problem> {
    let first = statement.first(memory.now_ms, &memory.secrets);
    statement
        .amend(memory.orders.entry(statement.order.clone()).or_insert(first), &memory.secrets)?;
    Ok(settle(memory, &statement.order, actor, None))
}

pub fn grant_order(
    memory: &mut Memory,
    order: &str,
    body: &GrantBody,
    actor: &Actor,
) -> Result<Order, Problem> {
    body.amend(memory.orders.get_mut(order).ok_or_else(unknown_order)?)?;
    Ok(settle(memory, order, actor, Some(&body.reason)))
}

fn settle(memory: &mut Memory, order: &str, actor: &Actor, reason: Option<&String>) -> Order {
    let ids = [0, 1]
        .map(|step| memory.secrets.hash(&format!("Settle\n{}\n{step}", memory.receipts.len())));
    let reply =
        settling(&memory.orders[order], actor, reason, ids).map(|request| memory.run(request).1);
    let record = memory.orders.get_mut(order).expect("it was stated");
    reply.as_ref().and_then(lacking_player).into_iter().for_each(|why| record.leave(why));
    record.order.clone()
}
