//! What the checks of an action have found so far.

use super::scope::Valued;
use crate::{
    base::Amounts,
    player::{Refusal, RefusalCode},
};

#[derive(Default)]
pub(super) struct Quote {
    /// For the whole quantity, even if the player cannot pay it.
    pub price: Amounts,
    pub obstacle: Option<Refusal>,
    /// By kind, the instances that the loot of the units so far could make.
    pub kept_room: Amounts,
    /// A formula had no value, whether or not that is the obstacle.
    pub lacks_value: bool,
}

impl Quote {
    /// Keeps the refusal that takes precedence, and of equal ones the first.
    pub fn note(&mut self, check: Result<(), Refusal>) {
        if let Err(refusal) = check
            && self.obstacle.as_ref().is_none_or(|obstacle| refusal.code < obstacle.code)
        {
            self.obstacle = Some(refusal);
        }
    }

    /// What a formula gave, or a stand-in with which the other checks can go on.
    pub fn value<T: Default>(&mut self, value: Valued<T>) -> T {
        value.unwrap_or_else(|formula| {
            self.lacks_value = true;
            self.note(Err(no_value(formula)));
            T::default()
        })
    }
}

pub(super) fn no_value(formula: String) -> Refusal {
    Refusal { formula: Some(formula), ..RefusalCode::NoValue.into() }
}
