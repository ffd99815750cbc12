//! Players who own 500 of 10,000 kinds, beside players who own nothing.

use anyhow::Result;
use serde_json::{Map, json};
use uuid::Uuid;

use crate::{
    Setup,
    game::{Game, Stores},
    http::{Connection, request},
    load::beside_a_plain_game,
    report::{Report, Target, thousands},
    throughput::{PLAYERS, against_plain_spends},
    traffic::{Traffic, action},
};

const KINDS: usize = 10_000;
const OWNED: usize = 500;

const SPEND: &str = "families: a spend that touches no item";
const BUY: &str = "families: buying an item";
const REPLY: &str = "families: the package's reply to such a spend";

/// The name of one of the items that every player owns.
pub fn owned_item(number: usize) -> String {
    format!("thing_{}", number % OWNED * (KINDS / OWNED))
}

pub async fn run(setup: &Setup, report: &mut Report) -> Result<()> {
    if ![SPEND, BUY, REPLY].iter().any(|name| setup.wants(name)) {
        return Ok(());
    }
    let (game, plain) =
        beside_a_plain_game(setup, Stores::Postgres, false, &rules(), PLAYERS).await?;
    give_collections(&game).await?;
    for (name, traffic, target) in [(SPEND, Traffic::Spend, 0.8), (BUY, Traffic::BuyItem, 0.7)] {
        let (measured, ratio) = against_plain_spends(setup, &game, traffic, &plain).await?;
        report.add(name, &measured, ratio, Target::AtLeast(target, "×"));
    }

    package_reply(&game, REPLY, report).await?;
    game.verify().await
}

/// Reports the size of the reply to a spend, for a package that has the player's members.
pub async fn package_reply(game: &Game<'_>, name: &str, report: &mut Report) -> Result<()> {
    let mut connection = Connection::open(game.address).await?;
    let read = request(format_args!("/v1/players/player-0"), &game.tokens[0], None);
    let whole = connection.send(&read).await?;
    let (whole_bytes, tag) = (whole.body.len(), whole.json()?["state"]["members_tag"].take());
    let body = format!(r#"{{"commands":[{}]}}"#, action("quest"));
    // The header goes in after the token, which ends a line of the request's head.
    let bearer = format!("{}\r\nknown-members: {tag}", game.tokens[0]);
    let sync = request(format_args!("/v1/players/player-0/sync"), &bearer, Some(&body));
    let reply = connection.send(&sync).await?;
    reply.expect_ok()?;
    game.spends.borrow_mut()[0] += 1;
    let measured = format!("the whole player is {} bytes", thousands(whole_bytes as f64));
    report.add(name, &measured, reply.body.len() as f64, Target::AtMost(2000.0, "bytes"));
    Ok(())
}

fn rules() -> String {
    let mut rules = String::from(
        r#"
        [actions.buy_item]
        args = { it = "item" }
        cost = { energy = "$it.price" }
        reward = { "item.$it" = 1, gold = 10 }
        [families.item.members]
        "#,
    );
    rules.extend((0..KINDS).map(|number| format!("thing_{number} = {{ price = 5 }}\n")));
    rules
}

async fn give_collections(game: &Game<'_>) -> Result<()> {
    let add: Map<_, _> =
        (0..OWNED).map(|n| (format!("item.{}", owned_item(n)), json!(1))).collect();
    let give = async |first: usize| -> Result<()> {
        let mut connection = Connection::open(game.address).await?;
        for player in (first..PLAYERS).step_by(16) {
            // The second leaves players at every distance from their next packing, as play would.
            for kinds in [OWNED, 1 + player % 32] {
                let add: Map<_, _> = add.clone().into_iter().take(kinds).collect();
                let body = json!({"id": Uuid::new_v4(), "reason": "A collection", "add": add});
                let path = format_args!("/v1/admin/players/player-{player}/adjustments");
                let adjustment = request(path, &game.admin_key, Some(&body.to_string()));
                connection.send(&adjustment).await?.expect_ok()?;
            }
        }
        Ok(())
    };
    futures_util::future::try_join_all((0..16).map(give)).await.map(drop)
}
