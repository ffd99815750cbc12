//! Making secrets, and the hashes that are kept in their place.

use sha2::{Digest, Sha256};

/// A key has too much entropy to be guessed, so a fast hash is enough.
pub fn hash(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

pub fn random_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}
