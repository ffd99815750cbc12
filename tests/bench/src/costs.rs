//! What richer rules, Redis and a reader of the feed cost, each beside plain spends.

use std::cell::{Cell, RefCell};

use anyhow::{Context, Result, ensure};

use crate::{
    Setup,
    game::{Game, Stores},
    http::{Connection, request},
    load::{Load, beside_a_plain_game, create_players},
    report::{Report, Target, median, thousands},
    throughput::{CONNECTIONS, PLAYERS, against_plain_spends},
    traffic::Traffic,
};

const FEED: &str = "spends while a reader follows the feed";

/// It comes to the same amounts as the plain action, so that the balances can be checked.
const FORMULAS: &str = r#"
    [values]
    level = "1 + floor(sqrt(xp / 100))"
    [actions.scaled_quest]
    when = "level >= 1"
    cost = { energy = "min(5, 10 * 1.12 ^ level)" }
    reward = { gold = "if(level > 0, 10, 0)", xp = "2 + min(level, 1)" }
"#;

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    use {Stores::*, Traffic::*};
    let idle: String = (0..300).map(|n| format!("[stats.idle_{n}]\ninitial = {n}\n")).collect();
    for (name, stores, rules, traffic, target) in [
        ("spends with Redis", PostgresAndRedis, "", Spend, 0.95),
        ("300 plain stats that the action does not touch", Postgres, &idle, Spend, 0.7),
        ("an action with formulas and a value", Postgres, FORMULAS, SpendByFormulas, 0.85),
    ] {
        if setup.wants(name) {
            let (game, plain) = beside_a_plain_game(setup, stores, false, rules, PLAYERS).await?;
            let (measured, ratio) = against_plain_spends(setup, &game, traffic, &plain).await?;
            game.verify().await?;
            report.add(name, &measured, ratio, Target::AtLeast(target, "×"));
        }
    }
    if setup.wants(FEED) {
        feed(setup, report).await?;
    }
    Ok(())
}

async fn feed(setup: &Setup, report: &mut Report) -> Result<()> {
    let mut game = Game::start(setup, Stores::Postgres, false)?;
    create_players(&mut game, PLAYERS).await?;
    let (query, read) = (RefCell::new(String::new()), Cell::new(0));
    // It reads until the feed has ended and `is_over` is set.
    let follow = async |is_over: &Cell<bool>| -> Result<()> {
        let mut connection = Connection::open(game.address).await?;
        loop {
            let (was_over, after) = (is_over.get(), query.borrow().clone());
            let path = format_args!("/v1/admin/receipts?limit=500{after}");
            let page = connection.send(&request(path, &game.admin_key, None)).await?;
            page.expect_ok()?;
            // Parsing it all would measure the reader.
            let text = str::from_utf8(page.body)?;
            let next = text.rsplit('"').nth(1).context("the page has no cursor")?;
            read.update(|read| read + text.matches("\"seq\":").count() as u64);
            if query.replace(format!("&after={next}")).ends_with(next) && was_over {
                return Ok(());
            }
        }
    };
    let spends =
        async || Load::flat_out(Traffic::Spend, CONNECTIONS, setup.duration()).run(&game).await;
    let followed = async || {
        follow(&Cell::new(true)).await?;
        let is_over = Cell::new(false);
        let load = async { spends().await.inspect(|_| is_over.set(true)) };
        Ok(tokio::try_join!(load, follow(&is_over))?.0.rate)
    };
    let rounds = setup.in_turns(followed, async || Ok(spends().await?.rate)).await?;
    follow(&Cell::new(true)).await?;
    let written = PLAYERS as u64 + game.spends.borrow().iter().sum::<u64>();
    ensure!(read.get() == written, "the feed gave {read:?} receipts of {written}");

    let with = thousands(median(rounds.iter().map(|(with, _)| *with)));
    let without = thousands(median(rounds.iter().map(|(_, without)| *without)));
    let ratio = median(rounds.iter().map(|(with, without)| with / without));
    let measured = format!("{with}/s against {without}/s without a reader");
    report.add(FEED, &measured, ratio, Target::AtLeast(0.85, "×"));
    game.verify().await
}
