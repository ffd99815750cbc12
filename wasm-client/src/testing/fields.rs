//! Reads the fields of a call, and names the one that is wrong.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use statledger_shared::{Args, End, EndHold, Perform};

use super::Problem;

/// Those that have not been asked for yet.
pub(super) struct Fields(pub Map<String, Value>);

impl Fields {
    pub fn parse(json: &str) -> Result<Self, Problem> {
        let unreadable = |error| Problem::bad_request(format!("cannot read the call: {error}"));
        serde_json::from_str(json).map(Self).map_err(unreadable)
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, Problem> {
        self.optional(name)?.ok_or_else(|| Problem::bad_request(format!("`{name}` is missing")))
    }

    pub fn or_default<T: DeserializeOwned + Default>(&mut self, name: &str) -> Result<T, Problem> {
        self.optional(name).map(Option::unwrap_or_default)
    }

    /// Null counts as left out.
    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Problem> {
        serde_json::from_value(self.0.remove(name).unwrap_or_default())
            .map_err(|error| Problem::bad_request(format!("`{name}`: {error}")))
    }

    /// Fails if a field was never asked for, since a misspelt option must not pass for none.
    pub fn finish(self) -> Result<(), Problem> {
        let Some(name) = self.0.keys().next() else { return Ok(()) };
        Err(Problem::bad_request(format!("unknown option `{name}`")))
    }

    pub fn perform(&mut self) -> Result<Perform, Problem> {
        Ok(Perform {
            action: self.required("action")?,
            quantity: self.optional("quantity")?.unwrap_or(1),
            max_cost: self.optional("max_cost")?,
            min_reward: self.optional("min_reward")?,
            args: self.or_default("args")?,
        })
    }

    pub fn end_hold(&mut self, end: End) -> Result<EndHold, Problem> {
        let args: Args = self.or_default("args")?;
        Ok(EndHold { hold: self.required("hold")?, end, args })
    }
}
