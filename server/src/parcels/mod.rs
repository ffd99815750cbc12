//! Inboxes, the market, and the parcels that the game sends. Sending and accepting a player's parcel
//! are commands.

pub mod lists;
pub mod mail;
pub mod queries;
pub mod routes;
