//! The stored answer to a command.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    instances::{Made, Removed},
    refusal::Refusal,
};
use crate::{
    base::{Amounts, Args, Argument, PlayerId, is_default, split_instance},
    economy::TimerKind,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Receipt {
    pub id: Uuid,
    pub player: PlayerId,
    /// Counts the player's receipts from 1, without gaps.
    pub seq: i64,
    pub at_ms: i64,
    /// The economy version that judged the command.
    pub economy: i64,
    pub kind: Kind,
    /// `player`, `system` or `key:NAME`. A player's token sees a key as `key`.
    pub actor: String,
    pub outcome: Outcome,
    pub changes: Vec<Change>,
    #[serde(flatten)]
    pub detail: Detail,
}

impl Receipt {
    /// The receipt that this one has undone.
    pub fn reversed(&self) -> Option<Uuid> {
        self.detail.reverses.filter(|_| self.outcome == Outcome::Applied)
    }

    pub fn changes_stat(&self, stat: &str) -> bool {
        self.changes.iter().any(|change| change.stat == stat)
    }

    /// Whether it changes the instance with this id or one of its timers, or has it as an argument.
    pub fn names_instance(&self, id: &str) -> bool {
        let Detail { args, timer_until_ms, stopped, finished, spent, .. } = &self.detail;
        let timers = timer_until_ms.keys().chain(stopped).chain(finished);
        let mut names =
            self.changes.iter().map(|change| &change.stat).chain(spent.keys()).chain(timers);
        names.any(|name| split_instance(name).1 == id)
            || args.values().any(|argument| matches!(argument, Argument::Text(text) if text == id))
    }

    /// The account that this one has taken from its guest.
    pub fn unlinked(&self) -> Option<&PlayerId> {
        self.detail.account.as_ref().filter(|_| self.kind == Kind::Unlink)
    }

    /// When the ledger came to know of it.
    pub fn arrival_ms(&self) -> i64 {
        self.detail.arrived_at_ms.unwrap_or(self.at_ms)
    }

    /// The id of the other player of a transfer.
    pub fn other_player(&self) -> Option<&str> {
        let mut both =
            [&self.detail.from, &self.detail.to].into_iter().flatten().map(String::as_str);
        both.find(|id| self.kind == Kind::Transfer && *id != self.player.as_str())
    }

    /// Whether [`Self::for_player`] would leave anything out.
    pub fn has_secrets(&self) -> bool {
        let Detail { reason, meta, claim, .. } = &self.detail;
        self.actor.starts_with("key:")
            || self.kind == Kind::Transfer
            || reason.is_some()
            || meta.is_some()
            || claim.is_some()
    }

    /// The receipt as a player's token may see it, given the tag of its other player if there is one.
    pub fn for_player(mut self, tag: Option<&String>) -> Self {
        for id in [&mut self.detail.from, &mut self.detail.to] {
            if self.kind == Kind::Transfer && id.as_deref() != Some(self.player.as_str()) {
                *id = tag.cloned();
            }
        }
        self.actor.truncate(self.actor.find(':').unwrap_or(self.actor.len()));
        self.detail.reason = None;
        self.detail.meta = None;
        self.detail.claim = None;
        self
    }
}

/// The fields that only some receipts have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Detail {
    /// Only if that was after `at_ms`: for a command that was made offline, and for a timeout that
    /// waited for such commands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arrived_at_ms: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantity: Option<i64>,
    /// The command's arguments.
    #[serde(skip_serializing_if = "Args::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, crate::base::Argument>))]
    #[cfg_attr(feature = "ts", ts(optional, type = "Record<string, number | string>"))]
    pub args: Args,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refusal>,
    /// How many of the first `changes` came from the passing of time and not from the command.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<usize>"))]
    pub accrued: usize,
    /// Only for a key's command that left the player's time where it was, so that their offline play
    /// still counts. Each `balance` then leaves out what time has done since this instant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accrued_until_ms: Option<i64>,
    /// The instances that the player got, by the command or by automatic actions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<Vec<Made>>"))]
    pub made: Vec<Made>,
    /// Those that were destroyed, or went to another player.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<Vec<Removed>>"))]
    pub removed: Vec<Removed>,
    /// How often each automatic action ran. Their changes have the cause `auto`.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub ran: Amounts,
    /// Those of the runs that came after the command, because of it.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub set_off: Amounts,
    /// How often the runs won each prize that has a `name`.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub auto_won: Amounts,
    /// The hold that the command started or ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at_ms: Option<i64>,
    /// Held amounts that the end of a hold used up.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub spent: Amounts,
    /// For each roll, the position of the loot entry that it won.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<Vec<usize>>"))]
    pub loot: Vec<usize>,
    /// The `name` of each entry that a roll won, for those that have one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<Vec<String>>"))]
    pub won: Vec<String>,
    /// The new end of the free time in each stat.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub free_until_ms: Amounts,
    /// The free time that the command gave in each stat, so negative for a reversal.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub free_ms: Amounts,
    /// The new end of each timer that was started or shortened.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub timer_until_ms: Amounts,
    /// The time that the command gave to each timer, so negative for a reversal.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub timer_ms: Amounts,
    /// The timers that the command stopped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<Vec<String>>"))]
    pub stopped: Vec<String>,
    /// The timers that it made run out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<Vec<String>>"))]
    pub finished: Vec<String>,
    /// The actions whose cooldowns and uses were forgotten.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<Vec<String>>"))]
    pub cleared: Vec<String>,
    /// What each pool gained, so negative for stock that was taken.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub pools: Amounts,
    /// What was added to each counter.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub counts: Amounts,
    /// The receipt that a reversal names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverses: Option<Uuid>,
    /// What a partial reversal could not take back.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub shortfall: Amounts,
    /// The sender of a transfer or of a player's parcel. A parcel has tags here. A transfer has ids, and
    /// a token sees the other player's tag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Likewise the recipient.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The parcel that was sent, accepted, declined or released.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parcel: Option<Uuid>,
    /// For whoever accepts a player's parcel: the part of their gain that the game added.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub extra: Amounts,
    /// For its sender: the part of the price that was destroyed.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    #[cfg_attr(feature = "ts", ts(as = "Option<Amounts>"))]
    pub fee: Amounts,
    /// The order that was granted, or of which a share was taken back or given again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<String>,
    /// The name that a link gave to the guest, or that undoing it took away.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<PlayerId>,
    /// The text that only one applied command may carry. Shown to keys only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "ts", ts(skip))]
    pub claim: Option<String>,
    /// Shown to keys only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "ts", ts(skip))]
    pub reason: Option<String>,
    /// Shown to keys only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    #[cfg_attr(feature = "ts", ts(skip))]
    pub meta: Option<serde_json::Map<String, serde_json::Value>>,
}

impl Detail {
    /// What the passing of time has put here, and for all else what `command` says.
    pub(crate) fn with_command(self, command: Self) -> Self {
        let Self { accrued, ran, auto_won, made, removed, .. } = self;
        Self { accrued, ran, auto_won, made, removed, ..command }
    }

    /// The new end of each timer of this kind, and the time that it was given.
    pub(crate) fn timers_mut(&mut self, kind: TimerKind) -> (&mut Amounts, &mut Amounts) {
        match kind {
            TimerKind::Named => (&mut self.timer_until_ms, &mut self.timer_ms),
            TimerKind::Free => (&mut self.free_until_ms, &mut self.free_ms),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum Kind {
    Create,
    Action,
    Commit,
    Release,
    Forfeit,
    Timeout,
    Adjustment,
    Reversal,
    Transfer,
    Freeze,
    Unfreeze,
    Link,
    Unlink,
    TimeRepair,
    Auto,
    Accept,
    Decline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum Outcome {
    Applied,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct Change {
    pub stat: String,
    pub cause: Cause,
    pub delta: i64,
    /// The spendable amount after this change.
    pub balance: i64,
    /// What did not fit under the stat's `max`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum Cause {
    Initial,
    Regen,
    Refill,
    Cost,
    Reward,
    Loot,
    Hold,
    Release,
    Adjustment,
    Reversal,
    Transfer,
    Rename,
    Set,
    Rate,
    Reset,
    Auto,
    Parcel,
}
