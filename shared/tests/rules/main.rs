//! The rules under random economies and commands, and the cases that other games got wrong.

mod actions;
mod automatic;
mod automatic_cheats;
mod automatic_properties;
mod cases;
mod families;
mod formulas;
mod generate;
mod holds;
mod instance_cheats;
mod instance_properties;
mod instances;
mod lets;
mod mistakes;
mod offers;
mod offline;
mod periods;
mod properties;
mod reversals;
mod room;
mod table;
mod time;
