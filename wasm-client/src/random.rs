//! Ids and jitter from one seed, so that a simulated run can be repeated.

use uuid::{Builder, Uuid};

/// SplitMix64. An id has only to be unique for its player; it need not be secret.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: i64) -> i64 {
        (self.draw() % limit as u64) as i64
    }

    pub(crate) fn id(&mut self, at_ms: i64) -> Uuid {
        let bits = (u128::from(self.draw()) << 64 | u128::from(self.draw())).to_be_bytes();
        let bits = std::array::from_fn(|index| bits[index]);
        Builder::from_unix_timestamp_millis(at_ms.max(0) as u64, &bits).into_uuid()
    }

    fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}
