//! Stripe's events racing at two servers. The package's tests have the rest, signed by Stripe's library.

use aws_lc_rs::hmac;

use super::*;

const SECRET: &str = "whsec_of_the_tests";

fn event(game: &Game, kind: &str, created: i64, object: Value) -> Call {
    let body =
        json!({"type": kind, "created": created, "livemode": true, "data": {"object": object}})
            .to_string();
    let time = unix_seconds();
    let mac = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes()),
        format!("{time}.{body}").as_bytes(),
    );
    let hex: String = mac.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    let call = game.anyone.request("POST", "/v1/stripe").body("application/json", body);
    call.header("stripe-signature", &format!("t={time},v1={hex}"))
}

#[apply(on_every_setup!)]
async fn events_that_all_come_at_once_and_twice_end_as_in_their_order(setup: Setup) {
    let game =
        Game::plan(setup, TOWN).variable("STATLEDGER_STRIPE_WEBHOOK_SECRET", SECRET).start().await;
    for number in 0..8 {
        let (player, payment) = (game.player(&format!("p{number}")).await, format!("pi_{number}"));
        let session = json!({"id": "cs", "payment_intent": payment, "payment_status": "paid", "amount_total": 1000,
            "currency": "usd", "client_reference_id": tag(&player).await, "metadata": {"statledger_action": "gem_pack"}});
        let part = |id: &str, field: &str, amount: i64| json!({"id": format!("{id}_{number}"), "payment_intent": payment, field: amount});
        let mut events = vec![
            ("checkout.session.completed", 1, session),
            ("charge.refunded", 2, part("ch", "amount_refunded", 100)),
            ("charge.refunded", 3, part("ch", "amount_refunded", 200)),
            ("charge.dispute.funds_withdrawn", 4, part("du_1", "amount", 800)),
            ("charge.dispute.funds_reinstated", 5, part("du_1", "amount", 800)),
            ("charge.dispute.funds_withdrawn", 6, part("du_2", "amount", 300)),
        ];
        events.rotate_left(number % 6);
        let twice = events
            .iter()
            .chain(&events)
            .map(|(kind, at, object)| event(&game, kind, *at, object.clone()));
        assert_eq!(tally(&at_once(twice).await), "12 ok");
        assert_eq!(player.amount("gems").await, 250);
    }
    assert!(game.servers.iter().all(|server| !server.log().contains(SECRET)));
    game.audit().await;
}

#[tokio::test]
async fn a_server_without_the_secret_has_no_webhook() {
    let game = Game::start(Setup::Sqlite, TOWN).await;
    event(&game, "charge.refunded", 1, json!({})).await.problem(404, "not_found");
}
