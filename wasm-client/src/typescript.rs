//! Keeps `ts/generated.ts` equal to the Rust types.

use std::{env, fs};

use statledger_shared::{
    Cause, Change, End, Irreversible, Kind, Made, Outcome, Perform, PlayerId, Receipt, Refusal,
    RefusalCode, Removed,
};
use ts_rs::{Config, TS};

use crate::{
    io::{Answer, Effect, Input, Route, Saved},
    offer::{Chance, Check, Offer},
    view::{AwayView, HoldView, PeriodView, StatView, Status, TimerView, View, WindowView},
};

const UPDATE: &str = "UPDATE_GENERATED=1 cargo test -p statledger-wasm";

macro_rules! declare {
    ($($name:ty),*) => {{
        let config = Config::new().with_large_int("number");
        [$(format!("{}export {}\n", <$name>::docs().unwrap_or_default(), <$name>::decl(&config))),*]
    }};
}

#[test]
fn the_generated_types_are_current() {
    let wire = declare!(
        Receipt,
        PlayerId,
        Kind,
        Outcome,
        Change,
        Cause,
        Made,
        Removed,
        Refusal,
        RefusalCode,
        Irreversible,
        End
    );
    let shown = declare!(
        View, StatView, HoldView, TimerView, WindowView, PeriodView, AwayView, Status, Check,
        Offer, Chance
    );
    let io = declare!(Input, Perform, Saved, Effect, Route, Answer);
    let types = [&wire[..], &shown, &io].concat().join("\n").replace(" \n", "\n");
    let expected = format!("// Generated from the Rust types by `{UPDATE}`.\n\n{types}");
    if env::var_os("UPDATE_GENERATED").is_some() {
        fs::write("ts/generated.ts", &expected).unwrap();
    }
    let found = fs::read_to_string("ts/generated.ts").unwrap();
    assert!(found == expected, "ts/generated.ts is stale: run `{UPDATE}`");
}
