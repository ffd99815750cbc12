//! What a client that lies can try with instances.

use statledger_shared::{Actor, Command, End, Op, RefusalCode as Code, Transfer};

use crate::{
    instances::{FORGE, forge, on},
    table::{HOUR, Table, code, perform, player, sums, with},
};

#[test]
fn only_the_owner_can_name_an_instance_and_only_once_and_as_its_kind() {
    let mut table = Table::new(FORGE);
    let command = table.command(forge("sword"));
    let theirs = table.run(1, vec![command]).remove(0).unwrap().receipt.detail.made[0].id.clone();
    let (own, field) = (table.makes(forge("sword")), table.makes(on("plant", "c", "wheat")));
    for id in [&theirs, &field, &format!("{own}.level"), "sword", ""] {
        table.refuses(on("scrap", "g", id), Code::BadArgument);
    }
    table.refuses(with("merge", 1, &[("keep", &own), ("feed", &own)]), Code::BadArgument);
    table.refuses(with("scrap", 1, &[("g", "axe"), ("@g", &own)]), Code::BadArgument);
    table.applies(on("scrap", "g", &own));
    table.refuses(on("scrap", "g", &own), Code::BadArgument);
}

#[test]
fn a_hero_on_an_expedition_can_be_neither_scrapped_nor_sent_again_nor_given_away() {
    let mut table = Table::new(FORGE);
    let hero = table.makes(forge("sword"));
    table.applies(on("expedition", "g", &hero));
    for action in ["scrap", "upgrade", "expedition"] {
        table.refuses(on(action, "g", &hero), Code::InstanceBusy);
    }
    let amounts = sums([(&format!("gear.{hero}"), 1)]);
    let gift = table.send(Op::Transfer(Transfer { to: player(1), amounts }));
    assert_eq!((code(&gift), table.instances("gear")[0].busy), (Some(Code::InstanceBusy), true));
    table.now_ms += HOUR;
    table.applies(table.end_oldest_hold(0, End::Commit, 0));
    table.applies(on("scrap", "g", &hero));
    assert_eq!(table.amounts(["gold"]), [960]);
}

#[test]
fn two_players_who_choose_the_same_command_id_get_different_instances() {
    let mut table = Table::new(FORGE);
    let command = Command { actor: Actor::Player, ..table.command(forge("sword")) };
    let [first, second] = [0, 1].map(|number| {
        table.run(number, vec![command.clone()]).remove(0).unwrap().receipt.detail.made[0]
            .id
            .clone()
    });
    assert_ne!(first, second);
}

#[test]
fn neither_holds_nor_loot_nor_a_quantity_pass_max() {
    let mut table = Table::new(
        r#"instances.egg.max = 3
        [actions]
        brood = { hold.timeout = "1h", make.egg = {} }
        find = { rolls = 2, loot = [{ weight = 1000 }, { weight = 1, make.egg = {} }] }
        lay = { max_quantity = 9, make.egg = {} }"#,
    );
    table.refuses(perform("lay", 4), Code::OverMax);
    table.act("brood");
    table.act("brood");
    table.refuses(perform("find", 1), Code::OverMax);
    table.act("lay");
    table.refuses(perform("brood", 1), Code::OverMax);
    table.refuses(perform("lay", 1), Code::OverMax);
    for _ in 0..2 {
        table.applies(table.end_oldest_hold(0, End::Commit, 0));
    }
    assert_eq!(table.instances("egg").len(), 3);
}
