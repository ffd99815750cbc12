//! Players who began as guests and play under their accounts, beside players with one name.

use anyhow::Result;
use futures_util::future::try_join_all;
use serde_json::json;

use crate::{
    Setup,
    game::{Game, Stores},
    http::{Connection, request},
    load::create_players,
    report::{Report, Target},
    throughput::{PLAYERS, against_plain_spends},
    traffic::Traffic,
};

const NAME: &str = "spends by linked players";

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if !setup.wants(NAME) {
        return Ok(());
    }
    let mut plain = Game::start(setup, Stores::Postgres, false)?;
    create_players(&mut plain, PLAYERS).await?;
    let mut game = Game::start(setup, Stores::Postgres, false)?;
    game.grow_to(PLAYERS)?;
    let link = async |first: usize| -> Result<()> {
        let mut connection = Connection::open(game.address).await?;
        for player in (first..PLAYERS).step_by(16) {
            let guest = json!({"sub": format!("guest:{player}"), "statledger_guest": true});
            let token = game.sign(guest)?;
            let create = request(format_args!("/v1/players/guest:{player}"), &token, None);
            connection.send(&create).await?.expect_ok()?;
            let body = json!({"guest": token}).to_string();
            let link = request(format_args!("/v1/guests/link"), &game.tokens[player], Some(&body));
            connection.send(&link).await?.expect_ok()?;
        }
        Ok(())
    };
    try_join_all((0..16).map(link)).await?;
    let (measured, ratio) = against_plain_spends(setup, &game, Traffic::Spend, &plain).await?;
    report.add(NAME, &measured, ratio, Target::AtLeast(0.9, "×"));
    game.verify().await
}
