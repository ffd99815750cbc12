use statledger_design::odds;

use crate::economy;

const CHESTS: &str = r#"
stats = { gems = {}, sword = {}, pity = {} }
actions.wait.cooldown = "1h"
actions.chest.loot = [{ weight = 3 }, { name = "sword", weight = 1, reward.sword = 1 }]
actions.rig = { args.luck.max = 9, loot = [{ weight = 1 }, { weight = "$luck", reward.sword = 1 }] }
[actions.pull]
cost.gems = 10
loot = [
  { name = "sword", weight = 1, reward.sword = 1, set.pity = 0 },
  { name = "nothing", weight = "if(pity >= 9, 0, 9)", reward.pity = 1 },
]
"#;

#[test]
fn fixed_weights_give_exact_chances() {
    let odds = odds(&economy(CHESTS), "chest", &[], 1).unwrap();
    let chances: Vec<_> = odds.prizes.iter().map(|prize| (prize.chance, prize.long_run)).collect();
    assert_eq!((odds.rolls, chances), (0, vec![(0.75, 0.75), (0.25, 0.25)]));
}

#[test]
fn the_long_run_counts_pity() {
    let sword = odds(&economy(CHESTS), "pull", &[], 1).unwrap().prizes.remove(0);
    // A sword takes 1 + 0.9 + … + 0.9^9 pulls on average.
    let expected = 0.1 / (1.0 - 0.9_f64.powi(10));
    assert_eq!(sword.chance, 0.1);
    assert!((sword.long_run - expected).abs() < 0.002, "{sword:?} against {expected}");
}

#[test]
fn the_long_run_of_an_automatic_action_counts_pity_too() {
    let automatic = CHESTS.replace("cost.gems = 10", "auto.every = \"1m\"");
    let long_run = |rules| odds(&economy(rules), "pull", &[], 1).unwrap().prizes[0].long_run;
    assert_eq!(long_run(&automatic), long_run(CHESTS));
}

#[test]
fn an_argument_is_read_and_a_missing_one_is_asked_for() {
    let rig = |given: &[_]| odds(&economy(CHESTS), "rig", given, 1);
    assert_eq!(rig(&[("luck".into(), "3".into())]).unwrap().prizes[1].chance, 0.75);
    for given in [&[][..], &[("luck".into(), "10".into())]] {
        assert!(
            rig(given).unwrap_err().contains("--arg luck=VALUE, with a whole number from 0 to 9")
        );
    }
}

#[test]
fn an_action_without_loot_is_an_error_that_names_those_with_loot() {
    let error = |name| odds(&economy(CHESTS), name, &[], 1).unwrap_err();
    assert!(error("chets").ends_with("did you mean `chest`?"));
    assert!(error("wait").ends_with("there is loot in chest, pull and rig"));
}
