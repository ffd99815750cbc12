//! The rules under random economies and commands, and the cases that other games got wrong.

mod cases;
mod generate;
mod properties;
mod table;
