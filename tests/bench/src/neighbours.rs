//! How long one player's spends take while another makes the server work as hard as they can.

use std::cell::Cell;

use anyhow::{Result, ensure};
use serde_json::{Map, json};
use uuid::Uuid;

use crate::{
    Setup,
    game::{ECONOMY, Game, Stores},
    http::{Connection, request},
    load::{Load, create_players},
    report::{Report, Target, median},
    traffic::{Traffic, action},
};

const REFUSALS: &str = "neighbours: `sync`s of 100 commands that run 1,000 units and are refused";
const ABSENCE: &str = "neighbours: reads after a year, with ten rates that read 32 windows each";
const RUNS: &str = "neighbours: reads after a year of automatic actions that use up their steps";
const HOLDS: &str = "neighbours: commands beside 64 holds that read 10,000 members";
const VERSIONS: &str = "neighbours: a player who has missed 150 versions of 10,000 members";

/// The players of the spends. The neighbour is none of them.
const PLAYERS: usize = 100;

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if setup.wants(REFUSALS) {
        let rules = r#"
            [stats.dust]
            [actions.grind]
            max_quantity = 1000
            when = "dust < 999"
            reward = { dust = 1 }"#;
        let game = start(setup, rules).await?;
        let grind = || action("grind").replace('}', r#","quantity":1000}"#);
        beside(REFUSALS, setup, &game, report, || ("/sync", Some(sync_of(100, grind)))).await?;
    }
    if setup.wants(ABSENCE) {
        absence(ABSENCE, &rates(), setup, report).await?;
    }
    if setup.wants(RUNS) {
        let rules = "[stats.dust]\n[actions.settle]\nauto.every = \"1s\"\nreward.dust = 1";
        absence(RUNS, rules, setup, report).await?;
    }
    if setup.wants(HOLDS) {
        let rules = r#"
            [actions.dig]
            hold = { timeout = "1h" }
            loot = [{ each = { it = "item" }, weight = "item.$it", reward = { xp = 1 } }]"#;
        let game = start(setup, &format!("{rules}\n{}", items(1))).await?;
        let add: Map<_, _> = (0..10_000).map(|n| (format!("item.m{n}"), json!(1))).collect();
        let gift = json!({"id": Uuid::new_v4(), "reason": "All", "add": add, "create": true});
        send(&game, "/admin/players/neighbour/adjustments", Some(&gift.to_string())).await?;
        for _ in 0..64 {
            send(&game, "/players/neighbour/actions", Some(&action("dig"))).await?;
        }
        beside(HOLDS, setup, &game, report, || ("/actions", Some(action("quest")))).await?;
    }
    if setup.wants(VERSIONS) {
        versions(setup, report).await?;
    }
    Ok(())
}

fn rates() -> String {
    let window =
        |n| format!("[windows.w{n}]\nat = \"{:02}:{:02}\"\nfor = \"10m\"\n", n / 2, n % 2 * 30);
    let open = (0..32).map(|n| format!("during(w{n})")).collect::<Vec<_>>().join(" + ");
    let rate = |n| format!("[stats.r{n}]\nrate = {{ amount = \"{open}\", per = \"1m\" }}\n");
    (0..32).map(window).chain((0..10).map(rate)).collect()
}

async fn absence(name: &str, rules: &str, setup: &Setup, report: &mut Report) -> Result<()> {
    let game = start(setup, rules).await?;
    send(&game, "/players/neighbour/actions", Some(&created_by("quest"))).await?;
    let year_earlier = "UPDATE players SET state = CAST(jsonb_set(CAST(state AS JSONB), '{at_ms}',
        to_jsonb(CAST(CAST(state AS JSONB) -> 'at_ms' AS BIGINT) - 31536000000)) AS TEXT)
        WHERE player = 'neighbour'";
    game.postgres.as_ref().expect("it is on PostgreSQL").sql(year_earlier)?;
    beside(name, setup, &game, report, || ("", None)).await
}

async fn versions(setup: &Setup, report: &mut Report) -> Result<()> {
    let game = start(setup, &items(1)).await?;
    send(&game, "/players/neighbour/actions", Some(&created_by("quest"))).await?;
    let file = tempfile::NamedTempFile::new()?;
    for price in 2..152 {
        std::fs::write(&file, [ECONOMY, &items(price)].concat())?;
        game.run(&["economy", "push", &file.path().to_string_lossy()])?;
    }
    // It has taken in the last version by the time that it shows another player.
    send(&game, "/pools/stock", None).await?;
    let before_kb = game.memory_kb("VmHWM")?;
    send(&game, "/players/neighbour", None).await?;
    let added_mb = (game.memory_kb("VmHWM")? - before_kb) / 1024.0;
    report.add(VERSIONS, "what their read adds to the peak", added_mb, Target::AtMost(90.0, "MB"));
    Ok(())
}

/// Compares spends, one after another, with and without the neighbour's requests.
async fn beside(
    name: &str,
    setup: &Setup,
    game: &Game<'_>,
    report: &mut Report,
    next: impl Fn() -> (&'static str, Option<String>),
) -> Result<()> {
    let token = game.sign(json!({"sub": "neighbour"}))?;
    let spends = async || Load::flat_out(Traffic::Spend, 1, setup.duration() / 2).run(game).await;
    let pester = async |is_over: &Cell<bool>| {
        let mut connection = Connection::open(game.address).await?;
        while !is_over.get() {
            let (route, body) = next();
            let bytes =
                request(format_args!("/v1/players/neighbour{route}"), &token, body.as_deref());
            let status = connection.send(&bytes).await?.status;
            ensure!(matches!(status, 200 | 429), "the neighbour was answered {status}");
            // The server hangs up where it has not read the body.
            if status == 429 {
                connection = Connection::open(game.address).await?;
            }
        }
        Ok(())
    };
    let pestered = async || {
        let is_over = Cell::new(false);
        let load = async { spends().await.inspect(|_| is_over.set(true)) };
        Ok(tokio::try_join!(load, pester(&is_over))?.0)
    };
    let rounds = setup.in_turns(pestered, spends).await?;
    // The mean, since a few long stalls do not move a median.
    let with = median(rounds.iter().map(|(with, _)| 1000.0 / with.rate));
    let without = median(rounds.iter().map(|(_, without)| 1000.0 / without.rate));
    let p99 = median(rounds.iter().map(|(with, _)| with.p99_ms));
    let measured =
        format!("a spend takes {with:.2} ms (p99 {p99:.1}) against {without:.2} ms alone");
    report.add(name, &measured, with / without, Target::AtMost(2.0, "×"));
    Ok(())
}

async fn start<'s>(setup: &'s Setup, rules: &str) -> Result<Game<'s>> {
    let mut game = Game::start_with(setup, Stores::Postgres, true, rules)?;
    create_players(&mut game, PLAYERS).await?;
    Ok(game)
}

/// With the admin key.
async fn send(game: &Game<'_>, path: &str, body: Option<&str>) -> Result<()> {
    let bytes = request(format_args!("/v1{path}"), &game.admin_key, body);
    Connection::open(game.address).await?.send(&bytes).await?.expect_ok()
}

fn items(price: usize) -> String {
    let members: String = (0..10_000).map(|n| format!("m{n} = {{ price = {price} }}\n")).collect();
    format!("[families.item.members]\n{members}")
}

fn sync_of(count: usize, command: impl Fn() -> String) -> String {
    format!(r#"{{"commands":[{}]}}"#, (0..count).map(|_| command()).collect::<Vec<_>>().join(","))
}

fn created_by(name: &str) -> String {
    action(name).replace('}', r#","create":true}"#)
}
