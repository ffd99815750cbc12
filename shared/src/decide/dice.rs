//! Every roll is a function of a secret and of what it is for. A request may be decided several times
//! before it commits, and a player who could make that depend on a roll would otherwise roll again.

use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{
    base::PlayerId,
    player::Player,
    rules::{Draft, RunDice},
};

pub(super) fn of_command(
    secret: &[u8; 32],
    player: &PlayerId,
    id: Uuid,
    roll: u64,
    below: i64,
) -> i64 {
    draw(&[secret, id.as_bytes(), &roll.to_be_bytes(), player.as_str().as_bytes()], below)
}

pub(super) fn of_runs(secret: &[u8; 32], player: &PlayerId) -> RunDice {
    RunDice {
        seed: hash(&[b"runs", secret, player.as_str().as_bytes()]),
        roll: |seed, [run, roll], below| {
            draw(&[seed, &run.to_be_bytes(), &roll.to_be_bytes()], below)
        },
    }
}

/// Whether an automatic action has drawn dice on the way from the player to the draft.
pub(super) fn has_rolled(before: &Player, draft: &Draft) -> bool {
    draft.player.automatic.rolled_runs != before.automatic.rolled_runs
}

fn draw(parts: &[&[u8]], below: i64) -> i64 {
    let hash = hash(parts);
    // 128 bits leave no bias that could be measured.
    (u128::from_be_bytes(std::array::from_fn(|index| hash[index])) % below as u128) as i64
}

fn hash(parts: &[&[u8]]) -> [u8; 32] {
    parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part)).finalize().into()
}
