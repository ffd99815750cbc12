//! Sends traffic, either as fast as it is answered or at a fixed arrival rate.

use std::{
    cell::{Cell, RefCell},
    ops::Range,
    time::Duration,
};

use anyhow::Result;
use futures_util::{TryStreamExt, stream::FuturesUnordered};
use hdrhistogram::Histogram;
use tokio::time::{Instant, sleep_until};

use crate::{
    Setup,
    game::{Game, Stores},
    http::{Connection, request},
    report::median,
    traffic::{Sent, Traffic},
};

pub struct Load {
    pub traffic: Traffic,
    pub connections: usize,
    /// The run ends with these requests or with its duration, whichever is first.
    pub numbers: Range<usize>,
    pub duration: Duration,
    /// Requests per second. Latency then counts from when a request was due, so a server that
    /// falls behind cannot hide that by slowing the generator.
    pub arrival_rate: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Measured {
    /// Commands, counts or reads per second.
    pub rate: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
}

impl Load {
    pub fn flat_out(traffic: Traffic, connections: usize, duration: Duration) -> Self {
        // Starting anywhere keeps one run's `sync` off the players whom the last one used up.
        let numbers = rand::random::<u32>() as usize..usize::MAX;
        Self { traffic, connections, numbers, duration, arrival_rate: None }
    }

    /// One request for each of these players.
    pub fn once_each(traffic: Traffic, numbers: Range<usize>) -> Self {
        Self { numbers, ..Self::flat_out(traffic, 128, Duration::from_secs(3600)) }
    }

    pub async fn run(&self, game: &Game<'_>) -> Result<Measured> {
        let mut connections = Vec::new();
        for _ in 0..self.connections {
            connections.push(Connection::open(game.address).await?);
        }
        let micros = RefCell::new(Histogram::<u64>::new(3)?);
        let (started, sent) = (Instant::now(), Cell::new(0));
        let drive = async |mut connection: Connection| -> Result<()> {
            let mut earlier = Sent::default();
            loop {
                let index = sent.replace(sent.get() + 1);
                let wait = |rate| Duration::from_secs_f64(index as f64 / rate);
                let due = self.arrival_rate.map_or_else(Instant::now, |rate| started + wait(rate));
                if due - started >= self.duration || index >= self.numbers.len() {
                    return Ok(());
                }
                if self.arrival_rate.is_some() && due > Instant::now() {
                    sleep_until(due).await;
                }
                let shot = self.traffic.next(game, self.numbers.start + index, &mut earlier);
                let response = connection.send(&shot.bytes).await?;
                micros.borrow_mut().record(due.elapsed().as_micros() as u64)?;
                self.traffic.record(game, &shot, &response)?;
                earlier.add(shot);
            }
        };
        let drivers: FuturesUnordered<_> = connections.into_iter().map(drive).collect();
        drivers.try_collect::<()>().await?;

        let micros = micros.borrow();
        let ms = |quantile| micros.value_at_quantile(quantile) as f64 / 1000.0;
        let rate = (micros.len() * self.traffic.weight()) as f64 / started.elapsed().as_secs_f64();
        Ok(Measured { rate, p50_ms: ms(0.5), p99_ms: ms(0.99) })
    }
}

/// Makes the players exist, so that no run pays for creating them.
pub async fn create_players(game: &mut Game<'_>, players: usize) -> Result<()> {
    game.grow_to(players)?;
    Load::once_each(Traffic::Read, 0..players).run(game).await.map(drop)
}

/// A game with further rules, and a plain one on PostgreSQL to compare it with. Each has these players.
pub async fn beside_a_plain_game<'a>(
    setup: &'a Setup,
    stores: Stores,
    unlimited: bool,
    rules: &str,
    players: usize,
) -> Result<(Game<'a>, Game<'a>)> {
    let mut plain = Game::start(setup, Stores::Postgres, unlimited)?;
    create_players(&mut plain, players).await?;
    let mut game = Game::start_with(setup, stores, unlimited, rules)?;
    create_players(&mut game, players).await?;
    Ok((game, plain))
}

/// The median time of a read that nothing else competes with.
pub async fn read_ms(game: &Game<'_>, path: &str, token: &str) -> Result<f64> {
    let (mut connection, mut times) = (Connection::open(game.address).await?, Vec::new());
    for _ in 0..100 {
        let started = Instant::now();
        connection.send(&request(format_args!("{path}"), token, None)).await?.expect_ok()?;
        times.push(started.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(median(times.into_iter()))
}
