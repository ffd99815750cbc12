//! Parcels from the game: to one player, to all, and by code.

use super::*;

#[apply(on_every_setup!)]
async fn mail_to_all_is_for_each_player_who_existed(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    give(&bob, &alice, 1).await;
    let body = json!({"id": new_id(), "all": true, "contents": {"gems": 5}, "message": "<i>Sorry</i>",
        "meta": {"icon": "gift"}, "make": {"gear": {"set": {"level": 3}}}});
    assert_eq!(tally(&at_once((0..4).map(|_| mail(&game.admin, body.clone()))).await), "4 ok");
    mail(&game.admin, json!({"id": body["id"], "all": true, "message": "Other"}))
        .await
        .problem(422, "id_reused");
    let (parcel, late) = (body["id"].as_str().unwrap(), game.player("late").await);

    let page = alice.get("/parcels").await;
    let shown =
        json!({"id": parcel, "from": null, "message": "<i>Sorry</i>", "meta": {"icon": "gift"}});
    assert_has(&page.ok()["parcels"], json!([shown, {"action": "give"}]));
    let receipt = accept(&alice, parcel).await;
    assert!(!(page.text + &receipt.text).contains("secret reason"));
    assert_eq!(changes(&receipt.applied(), "gems"), ["parcel +5 = 5"]);
    assert_eq!(alice.state().await["instances"]["gear"][0]["stats"]["level"], 3);
    decline(&bob, parcel).await.applied();
    for player in [&bob, &late] {
        assert_eq!(inbox(player).await, json!([]));
        accept(player, parcel).await.refused("unknown_parcel");
    }
    let listed = game.admin.get("/v1/admin/parcels").await.ok();
    assert_has(
        &listed["parcels"],
        json!([{"uses": 1, "declined": 1, "reason": "a secret reason"}]),
    );
    game.audit().await;
}

#[apply(on_both_stores!)]
async fn mail_and_codes_end_when_they_are_withdrawn_or_expire(setup: Setup) {
    let (game, alice, _) = town(setup).await;
    let send_three = async |code: &str| {
        let mut ids = Vec::new();
        for (audience, to) in
            [("all", json!(true)), ("player", json!("alice")), ("code", json!(code))]
        {
            ids.push(
                mailed(&game, json!({audience: to, "contents": {"gold": 1}, "expires": "1h"}))
                    .await,
            );
        }
        ids
    };
    let (withdrawn, expired) = (send_three("ONE").await, send_three("TWO").await);
    mail(&game.admin, json!({"code": "t-w o", "message": "Hi"})).await.problem(409, "code_in_use");
    for id in &withdrawn {
        game.admin.request("DELETE", &format!("/v1/admin/parcels/{id}")).await.with_status(204);
    }
    assert_eq!(inbox(&alice).await.as_array().unwrap().len(), 2);
    for (ids, code) in [(withdrawn, "ONE"), (expired, "TWO")] {
        for id in ids {
            accept(&alice, &id).await.refused("unknown_parcel");
        }
        redeem(&alice, code).await.refused("unknown_code");
        game.advance("1h").await;
    }
    assert_eq!(inbox(&alice).await, json!([]));
    mailed(&game, json!({"code": "TWO", "contents": {"gold": 7}})).await;
    redeem(&alice, "two").await.applied();
}

#[apply(on_every_setup!)]
async fn a_player_uses_one_of_the_generated_codes(setup: Setup) {
    let (game, alice, bob) = town(setup).await;
    let body = json!({"id": new_id(), "codes": 500, "contents": {"gold": 10}});
    let made = mail(&game.admin, body.clone()).await;
    mail(&game.admin, body).await.repeats(&made);
    let codes: Vec<String> = serde_json::from_value(made.ok()["codes"].take()).unwrap();
    assert_eq!(std::collections::BTreeSet::from_iter(&codes).len(), 500);
    let replies = at_once(codes[..5].iter().map(|code| redeem(&alice, code))).await;
    assert_eq!(tally(&replies), "4 already_claimed, 1 applied");
    let replies = at_once(codes[..5].iter().map(|code| redeem(&bob, &code.to_lowercase()))).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 200).count(), 1);
    accept(&game.player("carol").await, made.body["id"].as_str().unwrap())
        .await
        .refused("unknown_parcel");
    game.audit().await;
}

#[tokio::test]
async fn support_mails_one_player_and_a_bad_parcel_is_named() {
    let (game, ..) = town(Setup::Sqlite).await;
    let support = game.key("desk", "support").await;
    mail(&support, json!({"player": "alice", "message": "Hi"})).await.ok();
    mail(&support, json!({"player": "nobody", "message": "Hi"}))
        .await
        .problem(404, "unknown_player");
    for (audience, to) in [("all", json!(true)), ("code", json!("HUSH")), ("codes", json!(1))] {
        let body = json!({audience: to, "message": "Hi"});
        mail(&support, body.clone()).await.problem(403, "forbidden");
        let path = format!("/v1/admin/parcels/{}", mailed(&game, body).await);
        support.request("DELETE", &path).await.problem(403, "forbidden");
    }
    assert!(!support.get("/v1/admin/parcels").await.text.contains("HUSH"));
    for (body, cause) in [
        (json!({"message": "Hi"}), "one of"),
        (json!({"all": true}), "contents"),
        (json!({"all": true, "contents": {"gold": -1}}), "contents"),
        (json!({"codes": 100_001, "message": "Hi"}), "codes"),
        (json!({"code": "é", "message": "Hi"}), "code"),
        (json!({"all": true, "message": "Hi", "expires": "soon"}), "expires"),
    ] {
        mail(&game.admin, body).await.bad_request(cause);
    }
    mail(&game.admin, json!({"all": true, "contents": {"glod": 1}}))
        .await
        .problem(409, "unknown_stat");
}
