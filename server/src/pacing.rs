//! Leaves the database to the servers between the transactions of a long job.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// SQLite has no queue for its write lock. A server that waits for it tries again every 25 ms at
/// most during its first 128 ms, so it finds a gap of this length.
const GAP: Duration = Duration::from_millis(30);

/// A scan rests for so many times as long as its last page took. A page takes longer on a busy
/// database, so a scan yields more the more is going on.
const REST_PER_WORK: u32 = 2;
/// One page that stalled must not stop a scan for long.
const LONGEST_REST: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Pacer {
    due: Option<Instant>,
}

impl Pacer {
    /// Runs a write once the gap after the last one is over, and says how long it took. Whatever the
    /// job reads and computes in between counts towards the gap.
    pub async fn write<T>(&mut self, write: impl Future<Output = T>) -> (T, Duration) {
        self.run(write, |_| GAP).await
    }

    /// Runs one page of a scan once the rest after the last one is over.
    pub async fn page<T>(&mut self, writes: bool, page: impl Future<Output = T>) -> T {
        let least = if writes { GAP } else { Duration::ZERO };
        self.run(page, |took| (took * REST_PER_WORK).clamp(least, LONGEST_REST)).await.0
    }

    async fn run<T>(
        &mut self,
        work: impl Future<Output = T>,
        pause_after: impl FnOnce(Duration) -> Duration,
    ) -> (T, Duration) {
        if let Some(due) = self.due {
            sleep_until(due).await;
        }
        let (started, output) = (Instant::now(), work.await);
        let took = started.elapsed();
        self.due = Some(Instant::now() + pause_after(took));
        (output, took)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_scan_rests_twice_as_long_as_it_worked_within_bounds() {
        for (writes, work_ms, rest_ms) in [(false, 5, 10), (true, 5, 30), (false, 4000, 1000)] {
            let mut pacer = Pacer::default();
            pacer.page(writes, async { sleep(Duration::from_millis(work_ms)).await }).await;
            let ended = Instant::now();
            assert_eq!(pacer.page(writes, async { ended.elapsed() }).await.as_millis(), rest_ms);
        }
    }
}
