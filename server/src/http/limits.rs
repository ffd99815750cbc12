//! Rate limits, by player and by address. Each server counts for itself.

use std::{
    hash::Hash,
    net::{IpAddr, Ipv6Addr, SocketAddr},
    num::NonZeroU32,
    time::Duration,
};

use actix_web::{HttpRequest, web};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};
use ipnet::IpNet;
use statledger_shared::PlayerId;

use super::{App, Problem};
use crate::auth::Identity;

/// Two full `sync` requests, so that a player who was offline catches up at once.
const BURST: NonZeroU32 = NonZeroU32::new(200).unwrap();

pub struct Limits {
    limiters: Option<Limiters>,
    trusted_proxies: Vec<IpNet>,
}

struct Limiters {
    players: DefaultKeyedRateLimiter<PlayerId>,
    anonymous: DefaultKeyedRateLimiter<IpAddr>,
    guests: DefaultKeyedRateLimiter<IpAddr>,
}

impl Limits {
    /// A rate of 0 turns all limits off.
    pub fn new(per_second: u32, trusted_proxies: Vec<IpNet>) -> Self {
        let quota = |rate: NonZeroU32| Quota::per_second(rate).allow_burst(rate.max(BURST));
        let limiters = NonZeroU32::new(per_second).map(|rate| Limiters {
            players: RateLimiter::keyed(quota(rate)),
            anonymous: RateLimiter::keyed(quota(rate)),
            guests: RateLimiter::keyed(quota(NonZeroU32::MIN)),
        });
        Self { limiters, trusted_proxies }
    }

    /// Keys are not limited.
    pub(super) fn commands(&self, identity: &Identity, commands: usize) -> Result<(), Problem> {
        let (Some(limiters), Identity::Player { id, .. }) = (&self.limiters, identity) else {
            return Ok(());
        };
        take(&limiters.players, id, commands, "this player sends commands too fast")
    }

    pub(super) fn anonymous(&self, request: &HttpRequest) -> Result<(), Problem> {
        let Some(limiters) = &self.limiters else { return Ok(()) };
        take(&limiters.anonymous, &self.address(request), 1, "this address counts too fast")
    }

    pub(super) fn guest(&self, request: &HttpRequest) -> Result<(), Problem> {
        let Some(limiters) = &self.limiters else { return Ok(()) };
        take(&limiters.guests, &self.address(request), 1, "this address makes guests too fast")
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

fn take<K: Clone + Eq + Hash>(
    limiter: &DefaultKeyedRateLimiter<K>,
    key: &K,
    count: usize,
    detail: &str,
) -> Result<(), Problem> {
    let count = NonZeroU32::new(count as u32).unwrap_or(NonZeroU32::MIN);
    let verdict = limiter.check_key_n(key, count).expect("no request is larger than the burst");
    verdict.map_err(|refused| {
        let wait = refused.wait_time_from(limiter.clock().now());
        Problem::rate_limited(detail, wait.as_secs() + 1)
    })
}

pub(super) async fn forget_idle_callers(app: web::Data<App>) {
    while let Some(limiters) = &app.limits.limiters {
        tokio::time::sleep(Duration::from_secs(10)).await;
        limiters.players.retain_recent();
        limiters.anonymous.retain_recent();
        limiters.guests.retain_recent();
    }
}
