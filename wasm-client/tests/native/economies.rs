//! The economies of simulated runs: the fixed rules of the tests, and random formulas on top.

use statledger_shared::{Args, Argument, Perform};
use statledger_wasm::Random;

use crate::server::ECONOMY;

pub const FORMULAS: &str = include_str!("../formulas.toml");

const ACTIONS: [&str; 20] = [
    "quest", "dig", "dig", "arena", "gift", "chest", "train", "feast", "dungeon", "crown",
    "jackpot", "saw", "boost", "fish", "bet", "bet", "raid", "raid", "trade", "trade",
];

/// What a stat's own keys may read.
const STEADY: [&str; 6] =
    ["gold", "level", "saws", "during(boost)", "during(sale)", "during(shift)"];
const DRIFTING: [&str; 8] =
    ["energy", "wood", "ore", "age()", "age()", "left(boost)", "elapsed(shift)", "day()"];

pub fn any_economy(seed: u64) -> String {
    let random = &mut Random(seed);
    let all = [&STEADY[..], &DRIFTING].concat();
    let mut values = String::from("[values]\n");
    for index in 0..16 {
        // A value is shown with 15 digits unless it is whole. This factor makes it whole and keeps
        // every bit.
        values += &format!("v{index} = \"{} * 2 ^ 100\"\n", formula(random, 3, &all));
    }
    let (minute, open_s, per_s) = (random.below(3), 5 + random.below(90), 1 + random.below(20));
    let away_s = 10 + random.below(300);
    let [rate, max] = [(); 2].map(|()| formula(random, 3, &STEADY));
    let [cost, reward, time, cooldown] = [(); 4].map(|()| formula(random, 2, &all));
    let (every_s, worked) = (1 + random.below(30), formula(random, 2, &all));
    // Every other economy has automatic actions.
    let automatic = format!(
        r#"[periods.shop]
        every = "{}m"

        [actions.smelt]
        auto = {{ every = "{every_s}s", away = "{away_s}s" }}
        let = {{ batch = "{worked} % 7 + period(shop) % 2" }}
        cost = {{ ore = "$batch" }}
        reward = {{ wood = "$batch / 2" }}

        [actions.cool_off]
        auto = {{ after = "boost" }}
        cost = {{ gold = 3 }}
        reward = {{ energy = 2 }}

        [actions.tithe]
        auto = true
        limit = {{ times = 2, per = "shop" }}
        cost = {{ gold = 7 }}
        reward = {{ ore = 40 }}"#,
        1 + random.below(3)
    );
    let automatic = if seed % 2 == 1 { &automatic } else { "" };
    format!(
        r#"{ECONOMY}{}
        {automatic}

        [windows.shift]
        at = "12:0{minute}"
        for = "{open_s}s"

        [stats.ore]
        initial = 500
        max = "1000 + {max}"
        rate = {{ amount = "{rate}", per = "{per_s}s", away = "{away_s}s" }}

        [actions.trade]
        cost = {{ ore = "{cost} % 100" }}
        reward = {{ gold = "{reward} % 10" }}
        start = {{ boost = "{time} % 30" }}
        cooldown = "{cooldown} % 20"
        max_quantity = 3
        "#,
        FORMULAS.replace("[values]\n", &values)
    )
}

pub fn any_request(random: &mut Random) -> Perform {
    match pick(random, &ACTIONS) {
        "bet" => Perform { args: any_args("stake", random), ..Perform::new("bet", 1) },
        action @ ("quest" | "trade") => Perform::new(action, 1 + random.below(3)),
        action => Perform::new(action, 1),
    }
}

/// Now and then it is out of range.
pub fn any_args(name: &str, random: &mut Random) -> Args {
    [(name.into(), Argument::Number(random.below(12)))].into()
}

fn formula(random: &mut Random, depth: u32, names: &[&str]) -> String {
    if depth == 0 {
        return match random.below(2) {
            0 => pick(random, names).into(),
            _ => format!("{}.{:03}", random.below(20), random.below(1_000)),
        };
    }
    let [a, b] = [(); 2].map(|()| formula(random, depth - 1, names));
    match random.below(12) {
        0 => format!("(abs({a}) ^ ({b} % 5.3))"),
        1 => format!("(1.{:02} ^ ({a} % 200))", random.below(100)),
        2 => format!("log(abs({a}), 1.5 + abs({b}))"),
        3 => format!("sqrt(abs({a}))"),
        4 => format!("{}({a}, {b})", pick(random, &["min", "max"])),
        5 => format!("({}({a}) / 7)", pick(random, &["floor", "ceil", "round"])),
        6 => format!("if({a} < {b}, {a}, -{b})"),
        _ => format!("({a} {} {b})", pick(random, &["+", "-", "*", "/", "%"])),
    }
}

fn pick<'a>(random: &mut Random, choices: &[&'a str]) -> &'a str {
    choices[random.below(choices.len() as i64) as usize]
}
