//! Who is calling: a player with a token, or an API key with a role.

pub mod access;
pub mod identify;
pub mod key_set;
pub mod key_source;
pub mod keys;
pub mod provider;
pub mod public_key;
pub mod queries;
pub mod routes;
pub mod telegram;
pub mod tokens;
