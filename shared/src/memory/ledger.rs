//! The records, and the write path over them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use uuid::Uuid;

use super::{boards::Boards, profiles::Profiles};
use crate::{
    api::{Identity, LoadKeys, Problem, SyncBody, Synced},
    base::{MAX_AMOUNT, PlayerId},
    decide::{
        Allowance, CommandError, Effects, GameParcel, MissingRecords, OrderRecord, ParcelRecord,
        PlayerRecord, PlayerStatus, ReceiptLookup, Records, Reply, Request, Secrets, Stock,
        StockHold, Undecided, adjust_total, decide,
    },
    economy::{Economy, publish},
    player::{Player, PlayerView, Receipt, Refusal},
    rules::Rules,
};

#[derive(Clone, Default)]
pub struct Memory {
    pub now_ms: i64,
    pub secrets: Secrets,
    /// Oldest first.
    pub economies: Vec<Arc<Economy>>,
    /// Each with all their receipts, of which a load copies only those that it is asked for.
    pub players: BTreeMap<PlayerId, PlayerRecord>,
    /// Of all players, in the order of their commits.
    pub receipts: Vec<Arc<Receipt>>,
    /// The stock that remains.
    pub pools: BTreeMap<String, i64>,
    /// The same with the stock that players have taken.
    supplied: BTreeMap<String, i64>,
    /// By name and key.
    counters: BTreeMap<(String, String), i64>,
    pub(super) claims: BTreeSet<Uuid>,
    pub(super) profiles: Profiles,
    /// Each with the fingerprint of what was sent.
    pub game_parcels: BTreeMap<Uuid, (GameParcel, i64)>,
    pub(super) codes: BTreeMap<String, Uuid>,
    pub(super) parcels_to_all: i64,
    pub orders: BTreeMap<String, OrderRecord>,
    pub(super) boards: Boards,
}

impl Memory {
    pub fn new(now_ms: i64, secrets: Secrets) -> Self {
        Self { now_ms, secrets, ..Self::default() }
    }

    pub fn rules(&self) -> Rules<'_> {
        Rules::new(&self.economies)
    }

    pub fn rules_for(&self, player: &PlayerId) -> Rules<'_> {
        self.secrets.salted(self.rules(), player)
    }

    /// A pool that an earlier version had keeps its stock.
    pub fn publish(&mut self, economy: Economy) {
        for (name, pool) in &economy.pools {
            self.pools.entry(name.clone()).or_insert(pool.initial);
            self.supplied.entry(name.clone()).or_insert(pool.initial);
        }
        let economy = publish(economy, self.now_ms, self.economies.last().map(Arc::as_ref));
        self.economies.push(Arc::new(economy));
        self.boards.fill(Rules::new(&self.economies), &self.players);
    }

    /// Gives the player's id, also if the request named their account, and the reply.
    pub fn run(&mut self, mut request: Request) -> (PlayerId, Reply) {
        let mut missing = MissingRecords::default();
        loop {
            let records = self.load(&LoadKeys::new([&request], &missing));
            let mut decision =
                decide(records, [&request], self.rules(), self.secrets, Allowance::WHOLE);
            match decision.replies.remove(0) {
                Err(Undecided::Lacks(more)) => missing.extend(more),
                Err(Undecided::TooLong) => unreachable!("the whole allowance has no end"),
                Ok(Reply { player: Err(CommandError::StandsFor(other)), .. }) => {
                    request.redirect(other);
                }
                Ok(reply) => {
                    self.commit(decision.effects);
                    return (request.player, reply);
                }
            }
        }
    }

    /// The player after the request.
    pub fn view(&mut self, request: Request) -> Result<PlayerView, CommandError> {
        let (id, reply) = self.run(request);
        Ok(self.rules_for(&id).view(&id, &*reply.player?, self.now_ms))
    }

    /// Answers the body of a `sync` that comes with the player's own token.
    pub fn sync(&mut self, name: PlayerId, body: &str) -> Result<Synced, Problem> {
        let identity = Identity::token_of(name.clone());
        let (request, parsed) = SyncBody::parse(body.as_bytes())?.into_request(name, &identity);
        let (id, Reply { answers, player }) = self.run(request);
        Ok(parsed.reply(answers, self.rules_for(&id).view(&id, &*player?, self.now_ms), &identity))
    }

    /// Writes the timeouts and gives the prizes that are due, as a server's timers do.
    pub fn sweep(&mut self) {
        let is_due = |player: &Player| player.receipt_due_ms().is_some_and(|ms| ms <= self.now_ms);
        let due = self.active().filter(|(_, player)| is_due(player));
        for id in due.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.run(Request::new(id, Vec::new()));
        }
        let rules = Rules::new(&self.economies);
        let prizes = self.boards.close_rounds(rules, self.now_ms, &self.players, &self.secrets);
        self.game_parcels.extend(prizes.into_iter().map(|prize| (prize.id, (prize, 0))));
    }

    pub fn load(&self, keys: &LoadKeys) -> Records {
        let MissingRecords { pools, claims, tags, owners, parcels, codes, orders, players: _ } =
            &keys.shared;
        let players = keys.players.iter().map(|id| ((*id).clone(), self.record(id, keys)));
        Records {
            now_ms: self.now_ms,
            players: players.collect(),
            pools: pools.iter().map(|pool| (pool.clone(), self.stock(pool))).collect(),
            claims: claims.iter().map(|hash| (*hash, self.claims.contains(hash))).collect(),
            tags: tags.iter().map(|id| (id.clone(), self.secrets.tag_candidate(id, 0))).collect(),
            owners: owners.iter().map(|tag| (tag.clone(), self.owner_of(tag))).collect(),
            parcels: parcels.iter().map(|id| (*id, self.parcel(*id))).collect(),
            codes: codes.iter().map(|code| (code.clone(), self.codes.get(code).copied())).collect(),
            orders: orders
                .iter()
                .map(|name| (name.clone(), self.orders.get(name).cloned()))
                .collect(),
            parcels_to_all: self.parcels_to_all,
            atomic: true,
        }
    }

    pub fn commit(&mut self, Effects { writes, pools, claims, parcel_uses, orders }: Effects) {
        self.orders.extend(orders);
        for (id, uses) in parcel_uses {
            self.game_parcels.entry(id).and_modify(|(parcel, _)| parcel.uses.add(uses, 1));
        }
        self.claims.extend(claims);
        for (pool, change) in pools {
            *self.pools.entry(pool).or_default() += change.remaining;
        }
        for write in writes {
            for (counter, delta) in write.receipts.iter().flat_map(|it| &it.receipt.detail.counts) {
                self.count(counter, "", *delta);
            }
            for account in write.receipts.iter().filter_map(|it| it.receipt.unlinked()) {
                self.players.remove(account);
            }
            if write.read_version == 0 {
                self.profiles.add(&write.player, &self.secrets);
            }
            self.boards.note(&write, self.now_ms);
            let record = self.players.entry(write.player).or_default();
            record.status = write.status;
            for stored in write.receipts {
                self.receipts.push(stored.receipt.clone());
                record.reversed.extend(stored.receipt.reversed());
                record.receipts.insert(stored.receipt.id, ReceiptLookup::Stored(stored));
            }
        }
    }

    /// The guest for a linked account, and any other name itself.
    pub fn id_of(&self, name: &PlayerId) -> PlayerId {
        match self.players.get(name).map(|record| &record.status) {
            Some(PlayerStatus::Linked(guest)) => guest.clone(),
            _ => name.clone(),
        }
    }

    pub fn owner_of(&self, tag: &str) -> Option<PlayerId> {
        let id = self.id_of(self.profiles.owner(tag)?);
        self.players.get(&id)?.status.active(&id).is_ok().then_some(id)
    }

    pub fn active(&self) -> impl Iterator<Item = (&PlayerId, &Arc<Player>)> {
        self.players.iter().filter_map(|(id, record)| Some((id, record.status.active(id).ok()?)))
    }

    /// The pool must have been published.
    pub fn adjust_pool(&mut self, name: &str, add: i64) -> Result<i64, Refusal> {
        let remaining = adjust_total(self.pools[name], self.supplied[name], add)?;
        self.pools.insert(name.into(), remaining);
        *self.supplied.entry(name.into()).or_default() += add;
        Ok(remaining)
    }

    pub fn counter(&self, name: &str, key: &str) -> i64 {
        self.counters.get(&(name.into(), key.into())).copied().unwrap_or(0)
    }

    pub fn count(&mut self, name: &str, key: &str, delta: i64) {
        let value = self.counters.entry((name.into(), key.into())).or_default();
        *value = (*value + delta).min(MAX_AMOUNT);
    }

    pub fn adjust_counter(&mut self, name: &str, key: &str, add: i64) -> Result<i64, Refusal> {
        let value = self.counters.entry((name.into(), key.into())).or_default();
        *value = adjust_total(*value, *value, add)?;
        Ok(*value)
    }

    fn parcel(&self, id: Uuid) -> Option<ParcelRecord> {
        let of_game =
            self.game_parcels.get(&id).map(|(it, _)| ParcelRecord::FromGame(it.clone().into()));
        let sender =
            || self.active().find(|(_, player)| player.parcels().any(|(hold, _)| hold.id == id));
        of_game.or_else(|| Some(ParcelRecord::FromPlayer(sender()?.0.clone())))
    }

    fn record(&self, player: &PlayerId, keys: &LoadKeys) -> PlayerRecord {
        let Some(whole) = self.players.get(player) else { return PlayerRecord::default() };
        let is_theirs = |(owner, _): &&(&PlayerId, Uuid)| *owner == player;
        let receipts = keys.receipts.iter().filter(is_theirs);
        let reversals = keys.reversals.iter().filter(is_theirs).map(|(_, id)| *id);
        PlayerRecord {
            status: whole.status.clone(),
            horizon_ms: whole.horizon_ms,
            receipts: receipts
                .filter_map(|(_, id)| Some((*id, whole.receipts.get(id)?.clone())))
                .collect(),
            reversed: reversals.filter(|id| whole.reversed.contains(id)).collect(),
        }
    }

    fn stock(&self, pool: &str) -> Stock {
        let has_lapsed = |hold: &StockHold| hold.pool == pool && hold.expires_at_ms <= self.now_ms;
        let lapsed = self.active().filter(|(_, it)| StockHold::all_of(it).iter().any(has_lapsed));
        let remaining = self.pools.get(pool).copied().unwrap_or(0);
        Stock { remaining, lapsed: lapsed.map(|(id, _)| id.clone()).collect() }
    }
}
