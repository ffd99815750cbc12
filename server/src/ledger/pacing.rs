//! Leaves the database to the servers between the transactions of a long job.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// SQLite has no queue for its write lock. A server that waits for it tries again every 25 ms at
/// most during its first 128 ms, so it finds a gap of this length.
const GAP: Duration = Duration::from_millis(30);

#[derive(Default)]
pub struct Pacer {
    next_write: Option<Instant>,
}

impl Pacer {
    /// Runs a write once the gap after the last one is over, and says how long it took. Whatever the
    /// job reads and computes in between counts towards the gap.
    pub async fn write<T>(&mut self, write: impl Future<Output = T>) -> (T, Duration) {
        if let Some(due) = self.next_write {
            sleep_until(due).await;
        }
        let (started, output) = (Instant::now(), write.await);
        self.next_write = Some(Instant::now() + GAP);
        (output, started.elapsed())
    }
}
