//! Formulas in an economy file: their syntax, their names and their bounds.

mod grammar;
pub(super) mod lets;
mod measure;
mod names;
mod order;
mod shared;
mod tokens;
mod vocabulary;

pub(super) use self::{
    measure::function_of,
    names::{InAction, Names, Place},
    shared::read_vocabulary,
    vocabulary::{ONLY_NUMBERS, Vocabulary, fraction},
};
