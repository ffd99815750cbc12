//! What automatic actions keep of a player from one instant to the next.

use serde::{Deserialize, Serialize};

use crate::base::{Amounts, BTreeMap, MAX_AMOUNT, group_of, is_default};

/// Past so many names in one of an absence's sums, further members count under their family.
const MAX_AWAY_NAMES: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AutoState {
    /// What they have taken since the player's own latest command.
    #[serde(skip_serializing_if = "is_default")]
    pub steps: i64,
    /// For each action whose timer has run out, how many runs are still owed. After an
    /// instance's timer, the name goes on with a dot and that instance's id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub due: Amounts,
    /// One that is due or has `auto = true` may pass at its next try though nothing changes that it
    /// reads: it waits for its limit, its cooldown or room, or has not had its try.
    #[serde(skip_serializing_if = "is_default")]
    pub is_unsettled: bool,
    /// How many runs have drawn dice. Each has its own, which follow from its number.
    #[serde(skip_serializing_if = "is_default")]
    pub rolled_runs: i64,
    /// A run is shown without its dice. That is never so for a stored player.
    #[serde(skip_serializing_if = "is_default")]
    pub is_unrolled: bool,
    /// How many instances their `make` has made. The id of the next follows from this.
    #[serde(skip_serializing_if = "is_default")]
    pub made: i64,
    /// For each timer that an action waits for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub used_time: BTreeMap<String, UsedTime>,
    #[serde(skip_serializing_if = "is_default")]
    pub away: Away,
}

/// The `seq` of the last receipt whose time for a timer has run out, and of the last one after whose
/// time an action has also run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsedTime {
    pub ran_out: i64,
    pub spent: i64,
}

/// What time has done since the player's own latest command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Away {
    /// The runs of each action.
    pub ran: Amounts,
    /// How often they won each named prize.
    pub won: Amounts,
    /// The net change of each stat.
    pub changes: Amounts,
}

/// The sums are stored with the player, so they are bounded in number and in size.
pub(crate) fn add_while_away(sums: &mut Amounts, name: &str, more: i64) {
    let has_room = sums.len() < MAX_AWAY_NAMES || sums.contains_key(name);
    let name = if has_room { name } else { group_of(name) };
    match (sums.remove(name).unwrap_or(0) + more).clamp(-MAX_AMOUNT, MAX_AMOUNT) {
        0 => {}
        sum => _ = sums.insert(name.into(), sum),
    }
}
