//! What offers and open holds tell the game.

use statledger_shared::{Args, Argument, End, Perform};
use statledger_wasm::Input;

use crate::{connected_to, server::Server, tab::Tab};

const ECONOMY: &str = r#"
stats.gold.initial = 1000
stats.pity = {}
stats.saws = {}
stats.wood.rate = { amount = "saws", per = "1s" }
stats.fame = {}
values.to_go = "5 - pity"
families.pet.members = { fox = {}, owl = {} }
families.dye.members = { red = { price = 2 }, blue = { price = 3 }, clear = {} }

[actions]
summon.cost.gold = 1
summon.loot = [
  { each = { p = "pet" }, weight = 1, reward = { "pet.$p" = 1 }, set = { pity = 0 } },
  { weight = "if(to_go > 1, 9, 0)", reward = { gold = 1 }, set = { pity = "pity + 1" } },
]
chest = { cost.gold = 1, loot = [{ weight = 1, reward = { gold = 2 } }] }
parade = { reward.fame = "1 + kinds(pet)" }
statue = { cost.gold = "1 + fame", reward.pity = 1 }
dig = { reward.saws = "random(1, 3)", hold.timeout = "1m" }
haul = { cost.gold = "1 + wood", reward.pity = 1 }
paint = { args = { d = "dye", p = "pet" }, cost.gold = "$d.price", reward.fame = 1 }
bet = { args = { n.max = 9, p = "pet" }, cost.gold = "$n", reward.fame = 1, hold.timeout = "1m" }
race = { args.p = "pet", reward.fame = "1 + gold", hold.timeout = "1m" }
"#;

fn request(action: &str, args: &[(&str, &str)]) -> Perform {
    let argument = |text: &str| text.parse().map_or(Argument::Text(text.into()), Argument::Number);
    let args = args.iter().map(|(name, text)| (name.to_string(), argument(text))).collect();
    Perform { args, ..Perform::new(action, 1) }
}

fn may_change(tab: &Tab) -> Vec<String> {
    let offers = tab.predicted().offers(None).unwrap();
    let fields = offers.iter().flat_map(|it| it.may_change.iter().map(move |field| (it, field)));
    fields.map(|(offer, field)| format!("{} {field}", offer.action)).collect()
}

#[test]
fn an_offer_names_what_a_pending_roll_may_change_until_the_server_has_rolled() {
    let (mut server, mut tab) = connected_to(Server::with(ECONOMY));
    tab.perform("chest");
    assert_eq!(may_change(&tab), [""; 0], "none of these has a formula that reads gold");
    tab.perform("summon");
    assert_eq!(may_change(&tab), ["parade reward", "summon odds"]);
    tab.perform("parade");
    assert_eq!(may_change(&tab), ["parade reward", "statue cost", "summon odds"]);
    assert_eq!(tab.predicted().offer(&request("statue", &[])).unwrap().may_change, ["cost"]);
    tab.exchange(&mut server);
    assert_eq!(may_change(&tab), [""; 0]);
}

#[test]
fn a_hold_rolls_at_its_commit_and_a_rate_passes_the_roll_on() {
    for is_confirmed in [false, true] {
        let (mut server, mut tab) = connected_to(Server::with(ECONOMY));
        let hold = tab.perform("dig").to_string();
        if is_confirmed {
            tab.exchange(&mut server);
        }
        assert_eq!(may_change(&tab), [""; 0]);
        tab.submit(Input::EndHold { hold, end: End::Commit, args: Args::new() });
        assert_eq!(may_change(&tab), ["haul cost"]);
    }
}

#[test]
fn offers_list_each_choice_of_the_members_that_are_not_given() {
    let (_, tab) = connected_to(Server::with(ECONOMY));
    let listed = |action, args| {
        let offers = tab.predicted().offers(Some(request(action, args)))?;
        Ok::<Vec<_>, String>(offers.into_iter().map(|offer| offer.args).collect())
    };
    let paint = |(dye, pet)| request("paint", &[("d", dye), ("p", pet)]).args;
    let all = [("red", "fox"), ("red", "owl"), ("blue", "fox"), ("blue", "owl")];
    assert_eq!(listed("paint", &[]).unwrap(), all.map(paint));
    assert_eq!(listed("paint", &[("p", "owl")]).unwrap(), [all[1], all[3]].map(paint));
    assert_eq!(listed("bet", &[("n", "4")]).unwrap().len(), 2);
    assert_eq!(
        listed("bet", &[]).unwrap_err(),
        "offers needs args.n for bet, since it is a number"
    );
}

#[test]
fn too_many_combinations_are_refused_at_once() {
    let members: Vec<_> = (0..317).map(|number| format!("m{number} = {{}}")).collect();
    let economy = ECONOMY.replace("fox = {}, owl = {}", &members.join(", "));
    let breed = r#"breed = { args = { a = "pet", b = "pet" }, reward.fame = 1 }"#;
    let (_, tab) = connected_to(Server::with(&(economy + breed)));
    let error = tab.predicted().offers(Some(request("breed", &[]))).unwrap_err();
    assert!(error.ends_with("more than 100,000 combinations"), "{error}");
}

#[test]
fn an_open_hold_has_its_arguments_under_their_present_names() {
    let (mut server, mut tab) = connected_to(Server::with(ECONOMY));
    let started = |pet| [request("bet", &[("n", "4"), ("p", pet)]), request("race", &[("p", pet)])];
    let shown = |tab: &Tab| Vec::from_iter(tab.view().holds.into_iter().map(|hold| hold.args));
    for request in started("owl") {
        tab.submit(Input::Perform(request));
    }
    assert_eq!(shown(&tab), started("owl").map(|it| it.args));
    tab.exchange(&mut server);
    assert_eq!(shown(&tab.reopen(false)), started("owl").map(|it| it.args));

    server.publish(&ECONOMY.replace("owl = {}", r#"hawk = { was = "owl" }"#));
    tab.event("economy", "{}");
    tab.exchange(&mut server);
    assert_eq!(shown(&tab), started("hawk").map(|it| it.args));
    tab.event("economy", "{}");
    crate::rules::exchange_with_later_release(&mut tab, &mut server);
    assert_eq!(
        (tab.view().predicted, shown(&tab)),
        (false, started("hawk").map(|it| it.args).into())
    );
}
