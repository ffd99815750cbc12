//! What the designers' tools make of parcels, prizes and products.

use crate::{is_silent, warns};

#[test]
fn what_a_new_player_can_send_or_pay_is_a_warning_until_it_takes_some_play() {
    let gift = "stats = { gold.initial = 100, xp = {} }
        [actions.give]
        args.to = 'player'
        send = { to = '$to', contents.gold = 10 }";
    warns(gift, "lets a new player send the `gold` that they start with");
    is_silent(&format!("{gift}\nrequires.xp = 100"));
    is_silent(&format!("{gift}\nwhen = 'age() > 3d'"));
    is_silent(&gift.replace("gold.initial = 100", "gold = {}"));

    let sale = gift.replace("contents.gold = 10", "contents.xp = 1, price.gold = 10");
    warns(&sale, "lets a new player pay with the `gold`");
    is_silent(&sale.replace("price.gold", "when = 'xp > 5', price.gold"));
}

#[test]
fn an_extra_needs_a_limit_and_counts_as_a_supply_like_a_prize() {
    let lives = "stats = { lives = {}, stars.reset = 'week' }
        actions.play = { cost.lives = 1, reward.stars = 1 }\n";
    let help = format!(
        "{lives}actions.help = {{ args.to = 'player', send = {{ to = '$to', extra.lives = 1 }} }}"
    );
    warns(&help, "give its `send` a `limit`");
    is_silent(&help.replace("extra.", "limit = { times = 3, per = 'day' }, extra."));
    is_silent(&format!(
        "{lives}leaderboards.b = {{ score = 'stars', prizes = [{{ top = 1, contents.lives = 1 }}] }}"
    ));
}

#[test]
fn the_town_has_no_warning() {
    is_silent(include_str!("../../../examples/town.toml"));
}
