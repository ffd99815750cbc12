//! Mangled files must get an answer from the readers that we wrote, and never a panic.

use std::sync::Arc;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use statledger_shared::{
    Caller, MAX_AMOUNT, Perform, Rules, Unseen,
    rules::{perform, show},
};
use uuid::Uuid;

use crate::{
    cli::sheet,
    economy::file::{EconomyFile, STARTER},
};

const ODD_PIECES: [&str; 24] = [
    "\"",
    "'",
    "\"é\"",
    "\u{feff}",
    "\u{a0}",
    "−",
    "\r",
    "\n",
    "\t",
    "\\",
    ",",
    ";",
    ".",
    "[",
    "{",
    "}",
    "0",
    "-1",
    "9007199254740991",
    "9223372036854775807",
    "36500d",
    "0x",
    "E+",
    "",
];

/// `FILES` variations of the samples, each with a few words or signs replaced or added.
fn mangled(samples: &[&str], mut read: impl FnMut(String) -> bool) {
    let files = std::env::var("FILES").map_or(2000, |files| files.parse().unwrap());
    let (random, mut accepted) = (&mut StdRng::seed_from_u64(1), 0);
    for _ in 0..files {
        let sample = samples.choose(random).unwrap();
        let words: Vec<_> = sample.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let mut text = sample.to_string();
        for _ in 0..random.random_range(1..4) {
            let new =
                if random.random() { words.choose(random) } else { ODD_PIECES.choose(random) };
            let old = words.choose(random).unwrap();
            let places: Vec<_> = text.match_indices(old).map(|(at, _)| at).collect();
            if let Some(&at) = places.choose(random) {
                text.replace_range(at..at + old.len(), new.unwrap());
            }
        }
        accepted += usize::from(read(text));
    }
    println!("accepted {accepted} of {files}");
    assert!((files / 20..files - files / 20).contains(&accepted), "the mangling tests too little");
}

#[test]
fn a_mangled_economy_is_refused_or_can_be_played() {
    let samples = [
        include_str!("../../examples/collector.toml"),
        include_str!("../../examples/puzzle.toml"),
        include_str!("../../examples/season.toml"),
        include_str!("../../tests/economies/village.toml"),
        include_str!("../../examples/colony.toml"),
        include_str!("../../examples/forge.toml"),
        STARTER,
    ];
    mangled(&samples, |source| {
        let Ok(file) = EconomyFile::parse("economy.toml", source) else { return false };
        let versions = [Arc::new(file.economy)];
        let rules = Rules::new(&versions);
        let mut player = rules.create(0).into_player();
        for (name, action) in &versions[0].actions {
            let request = Perform::new(name, action.max_quantity);
            let mut draft = rules.draft(player.clone(), player.at_ms + 3_600_000);
            perform(&mut draft, Uuid::nil(), &request, Caller::Server, &mut Unseen).ok();
            assert!(show::stats(&draft).all(|(_, stat)| stat.amount + stat.held <= MAX_AMOUNT));
            player = draft.into_player();
        }
        true
    });
}

#[test]
fn a_mangled_grant_is_refused_with_a_cause_or_has_amounts_in_range() {
    let samples = [
        "Title\nplayer,gold,gems\n007,1200,5\n\"Zoë, Jr\",-3,\n",
        "Player;Gold\na;1.200,00\nb;1 000\n",
    ];
    mangled(&samples, |text| match sheet::read(&text, &["gems", "gold"], false, drop) {
        Ok(rows) => {
            assert!(
                rows.iter().flat_map(|row| row.amounts.values()).all(|n| n.abs() <= MAX_AMOUNT)
            );
            true
        }
        Err(cause) => {
            assert!(cause.starts_with("line ") || cause.contains("header"), "{cause}");
            false
        }
    });
}
