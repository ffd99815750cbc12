//! What one player or one address may take. Each server counts for itself, and keys are not limited.

mod budget;
mod refusals;
mod slots;

use std::{
    hash::Hash,
    net::{IpAddr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use actix_web::HttpRequest;
use ipnet::IpNet;
use statledger_shared::{
    Command, PlayerId, RefusalCode,
    api::{Identity, Problem},
    decide::{Answer, CommandError, Refusals},
};

use self::{
    budget::Budget,
    refusals::RefusalBudgets,
    slots::{Slot, Slots},
};

/// Two full `sync` requests, so that a player who was offline catches up at once.
const BURST: u32 = 200;
/// A game may read several pages of history after each command.
const READS_PER_COMMAND: u32 = 5;
/// A quarter of a lane, so that the guests of one address cannot fill it.
const COMMANDS_OF_AN_ADDRESS: u32 = 1024;
/// A player's histories are read one at a time, so this bounds the queue for that.
const HISTORY_READS: u32 = 16;
/// Wrong codes: how long one takes to be forgotten, and how many may come at once. An address has
/// twice the rate and the burst of a player.
const GUESS_EVERY: Duration = Duration::from_secs(2);
const GUESSES: u32 = 30;
const LARGE_BODIES_OF_A_CALLER: u32 = 8;
const LARGE_BODIES: u32 = 64;

/// Whom a request is counted against.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Caller {
    Player(PlayerId),
    Address(IpAddr),
}

pub struct Limits {
    rates: Option<Arc<Rates>>,
    large_bodies: Slots<Caller>,
    all_large_bodies: Slots<()>,
    trusted_proxies: Vec<IpNet>,
}

/// All that `--rate-limit 0` turns off.
struct Rates {
    /// Commands and counts.
    commands: Budget<Caller>,
    reads: Budget<Caller>,
    new_guests: Budget<IpAddr>,
    refusals: RefusalBudgets,
    players_guesses: Budget<PlayerId>,
    guesses_from: Budget<IpAddr>,
    guests_commands: Slots<IpAddr>,
    history_reads: Slots<PlayerId>,
}

/// Lets one request of a player's commands run, and charges for its refusals afterwards.
pub struct Admission {
    pub refusals: Refusals,
    player: PlayerId,
    guests_address: Option<IpAddr>,
    rates: Arc<Rates>,
    /// The codes that the request tries, and its address. All count as wrong until they are answered.
    guesses: Option<(u32, IpAddr)>,
    _under_way: Option<Slot<IpAddr>>,
}

impl Admission {
    pub fn settle(self, answers: &[Result<Answer, CommandError>], is_frozen: bool) {
        self.rates.refusals.charge((&self.player, self.guests_address), answers, is_frozen);
        if let Some((guesses, address)) = self.guesses {
            // A refusal that was not stored tells the same as one that was.
            let is_wrong = |answer: &&Result<Answer, _>| match answer {
                Ok(Answer { receipt, replayed }) => {
                    !replayed
                        && receipt
                            .detail
                            .refusal
                            .as_ref()
                            .is_some_and(|it| it.code == RefusalCode::UnknownCode)
                }
                Err(error) => *error == CommandError::TooManyRefusals,
            };
            let right = guesses.saturating_sub(answers.iter().filter(is_wrong).count() as u32);
            self.rates.players_guesses.give_back(&self.player, right);
            self.rates.guesses_from.give_back(&address, right);
        }
    }
}

/// Lets one large body be read, until this is dropped.
pub struct BodySlots {
    _of_the_caller: Slot<Caller>,
    _of_the_server: Slot<()>,
}

impl Limits {
    /// A rate of 0 leaves only the limits on large bodies.
    pub fn new(per_second: u32, trusted_proxies: Vec<IpNet>) -> Self {
        let second = Duration::from_secs(1);
        let rates = second.checked_div(per_second).map(|unit| {
            let burst = per_second.max(BURST);
            Arc::new(Rates {
                commands: Budget::new(unit, burst),
                reads: Budget::new(
                    unit / READS_PER_COMMAND,
                    burst.saturating_mul(READS_PER_COMMAND),
                ),
                new_guests: Budget::new(second, BURST),
                refusals: RefusalBudgets::new(),
                players_guesses: Budget::new(GUESS_EVERY, GUESSES),
                guesses_from: Budget::new(GUESS_EVERY / 2, 2 * GUESSES),
                guests_commands: Slots::new(COMMANDS_OF_AN_ADDRESS),
                history_reads: Slots::new(HISTORY_READS),
            })
        });
        Self {
            rates,
            large_bodies: Slots::new(LARGE_BODIES_OF_A_CALLER),
            all_large_bodies: Slots::new(LARGE_BODIES),
            trusted_proxies,
        }
    }

    pub async fn forget_idle_callers(self: Arc<Self>) {
        while let Some(rates) = &self.rates {
            tokio::time::sleep(Duration::from_secs(10)).await;
            rates.commands.forget_idle_callers();
            rates.reads.forget_idle_callers();
            rates.new_guests.forget_idle_callers();
            rates.refusals.forget_idle_callers();
            rates.players_guesses.forget_idle_callers();
            rates.guesses_from.forget_idle_callers();
        }
    }

    /// Turns away a player who could not send even one command, before their body is read.
    pub fn may_send(&self, identity: &Identity) -> Result<(), Problem> {
        let Some((rates, player)) = self.rates_for(identity) else { return Ok(()) };
        rates.commands.check(&Caller::Player(player.clone())).map_err(too_many_commands)?;
        rates.refusals.check(player).map_err(too_many_refusals)
    }

    /// `None` for a caller who is not limited.
    pub fn admit(
        &self,
        request: &HttpRequest,
        identity: &Identity,
        commands: usize,
    ) -> Result<Option<Admission>, Problem> {
        let Some((rates, player)) = self.rates_for(identity) else { return Ok(None) };
        // Again, since a body can be held back until the budget is spent.
        rates.refusals.check(player).map_err(too_many_refusals)?;
        let commands = commands.max(1) as u32;
        let guests_address = player.is_guest().then(|| self.address(request));
        let crowded = || Problem::rate_limited("this address has too many commands under way", 1);
        let slot = |address| rates.guests_commands.take(address, commands).ok_or_else(crowded);
        let under_way = guests_address.map(slot).transpose()?;
        rates
            .commands
            .take(&Caller::Player(player.clone()), commands)
            .map_err(too_many_commands)?;
        Ok(Some(Admission {
            refusals: rates.refusals.allowed(player, guests_address),
            player: player.clone(),
            guests_address,
            rates: rates.clone(),
            guesses: None,
            _under_way: under_way,
        }))
    }

    /// Charges for the codes among a player's commands before they are tried, so that guesses which come
    /// at once count too.
    pub fn guess<'c>(
        &self,
        request: &HttpRequest,
        admission: &mut Option<Admission>,
        commands: impl IntoIterator<Item = &'c Command>,
    ) -> Result<(), Problem> {
        let count = commands.into_iter().filter(|command| command.op.is_guess()).count() as u32;
        let Some(Admission { rates, player, guesses, .. }) =
            admission.as_mut().filter(|_| count > 0)
        else {
            return Ok(());
        };
        let (address, too_many) =
            (self.address(request), |wait| slow_down("too many wrong codes", wait));
        rates.guesses_from.check(&address).map_err(too_many)?;
        rates.players_guesses.take(player, 1).map_err(too_many)?;
        rates.players_guesses.charge(player, count - 1);
        rates.guesses_from.charge(&address, count);
        *guesses = Some((count, address));
        Ok(())
    }

    pub fn count(&self, request: &HttpRequest, identity: Option<&Identity>) -> Result<(), Problem> {
        let Some((rates, caller)) = self.rates_by(request, identity) else { return Ok(()) };
        rates
            .commands
            .take(&caller, 1)
            .map_err(|wait| slow_down("this caller counts too fast", wait))
    }

    pub fn read(&self, request: &HttpRequest, identity: Option<&Identity>) -> Result<(), Problem> {
        let Some((rates, caller)) = self.rates_by(request, identity) else { return Ok(()) };
        rates.reads.take(&caller, 1).map_err(|wait| slow_down("this caller reads too fast", wait))
    }

    /// A place among a player's reads of their history, to be held until the answer is there.
    pub fn history_read(&self, identity: &Identity) -> Result<Option<Slot<PlayerId>>, Problem> {
        let crowded = || Problem::rate_limited("this player has too many reads under way", 1);
        let slot = |(rates, player): (&Arc<Rates>, &PlayerId)| {
            rates.history_reads.take(player.clone(), 1).ok_or_else(crowded)
        };
        self.rates_for(identity).map(slot).transpose()
    }

    pub fn guest(&self, request: &HttpRequest) -> Result<(), Problem> {
        let Some(rates) = &self.rates else { return Ok(()) };
        let taken = rates.new_guests.take(&self.address(request), 1);
        taken.map_err(|wait| slow_down("this address makes guests too fast", wait))
    }

    /// `None` for a key. Guests count by their address, since anyone can be many of them.
    pub fn large_body(
        &self,
        request: &HttpRequest,
        identity: Option<&Identity>,
    ) -> Result<Option<BodySlots>, Problem> {
        let caller = match identity {
            Some(Identity::Key { .. }) => return Ok(None),
            Some(Identity::Player { id, .. }) if !id.is_guest() => Caller::Player(id.clone()),
            Some(Identity::Player { .. }) | None => Caller::Address(self.address(request)),
        };
        let crowded =
            || Problem::rate_limited("this caller sends too many large bodies at once", 1);
        let full = || Problem::unavailable("the server is reading too many large bodies");
        Ok(Some(BodySlots {
            _of_the_caller: self.large_bodies.take(caller, 1).ok_or_else(crowded)?,
            _of_the_server: self.all_large_bodies.take((), 1).ok_or_else(full)?,
        }))
    }

    fn rates_for<'a>(&self, identity: &'a Identity) -> Option<(&Arc<Rates>, &'a PlayerId)> {
        match identity {
            Identity::Player { id, .. } => Some((self.rates.as_ref()?, id)),
            Identity::Key { .. } => None,
        }
    }

    /// A caller without a credential counts by their address.
    fn rates_by(
        &self,
        request: &HttpRequest,
        identity: Option<&Identity>,
    ) -> Option<(&Arc<Rates>, Caller)> {
        match identity {
            Some(identity) => {
                self.rates_for(identity).map(|(rates, id)| (rates, Caller::Player(id.clone())))
            }
            None => Some((self.rates.as_ref()?, Caller::Address(self.address(request)))),
        }
    }

    /// The last hop that is not a trusted proxy. Whatever stands before it, the caller wrote.
    fn address(&self, request: &HttpRequest) -> IpAddr {
        let peer = request.peer_addr().map_or(Ipv6Addr::UNSPECIFIED.into(), |peer| peer.ip());
        let mut address = peer.to_canonical();
        let headers = request.headers().get_all("x-forwarded-for");
        let hops: Vec<_> = headers.flat_map(|hops| hops.as_bytes().split(|b| *b == b',')).collect();
        for hop in hops.into_iter().rev() {
            let hop = str::from_utf8(hop).unwrap_or_default().trim();
            let hop = hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|hop| hop.ip()));
            match hop {
                Ok(hop) if self.trusted_proxies.iter().any(|proxy| proxy.contains(&address)) => {
                    address = hop.to_canonical();
                }
                _ => break,
            }
        }
        match address {
            // One subscriber has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }
    }
}

fn slow_down(detail: &str, wait: Duration) -> Problem {
    Problem::rate_limited(detail, wait.as_secs() + 1)
}

fn too_many_commands(wait: Duration) -> Problem {
    slow_down("this player sends commands too fast", wait)
}

fn too_many_refusals(wait: Duration) -> Problem {
    slow_down("too many of this player's commands are refused", wait)
}
