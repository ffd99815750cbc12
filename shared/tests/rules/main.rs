//! The rules under random economies and commands, and the cases that other games got wrong.

mod actions;
mod cases;
mod families;
mod formulas;
mod generate;
mod holds;
mod mistakes;
mod offers;
mod offline;
mod properties;
mod reversals;
mod room;
mod table;
mod time;
