//! An instance that a key names, in an adjustment or in a parcel from the game.

use serde::{Deserialize, Serialize};

use crate::{
    base::Amounts,
    economy::Economy,
    player::{Refusal, RefusalCode},
    rules::instances::Making,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewInstance {
    pub of: Option<String>,
    pub set: Amounts,
    pub start_ms: Amounts,
}

impl NewInstance {
    pub(crate) fn checked(&self, kind: &str, economy: &Economy) -> Result<Making, Refusal> {
        let unknown =
            |name: String| Refusal { stat: Some(name), ..RefusalCode::UnknownStat.into() };
        let keys = economy.instances.get(kind).ok_or_else(|| unknown(kind.into()))?;
        let of = match (&keys.of, &self.of) {
            (None, None) => String::new(),
            (Some(family), Some(of)) if economy.has_member(family, of) => of.clone(),
            _ => {
                return Err(Refusal {
                    argument: Some("of".into()),
                    ..RefusalCode::BadArgument.into()
                });
            }
        };
        if let Some(stat) = self.set.keys().find(|stat| !keys.stats.contains_key(*stat)) {
            return Err(unknown(format!("{kind}.{stat}")));
        }
        if self.start_ms.keys().any(|timer| !keys.timers.contains(timer)) {
            return Err(RefusalCode::UnknownTimer.into());
        }
        Ok(Making { kind: kind.into(), of, set: self.set.clone(), start_ms: self.start_ms.clone() })
    }
}
