//! A server that nobody uses leaves its database nearly alone.

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

use tokio::{sync::Notify, time::timeout};

/// A server is idle once a check finds that no request has come since the check before.
pub const CHECK_EVERY: Duration = Duration::from_secs(15);
/// An idle server still times out holds and finishes erasures, this often.
const IDLE_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Idleness {
    was_asked: AtomicBool,
    is_idle: AtomicBool,
    woken: Notify,
}

impl Idleness {
    /// An open event stream makes no requests, and still has to hear of a publish at once.
    pub fn check(&self, has_streams: bool) {
        if !self.was_asked.swap(false, SeqCst) && !has_streams {
            self.is_idle.store(true, SeqCst);
        }
    }

    /// What an idle server knows is out of date, so each request waits for `catch_up` until one has
    /// ended.
    pub async fn note_request<F: Future>(&self, catch_up: impl FnOnce() -> F) {
        self.was_asked.store(true, SeqCst);
        if self.is_idle.load(SeqCst) {
            Box::pin(catch_up()).await;
            self.is_idle.store(false, SeqCst);
            self.woken.notify_waiters();
        }
    }

    /// Returns at once unless the server is idle.
    pub async fn rest(&self) {
        let woken = self.woken.notified();
        if self.is_idle.load(SeqCst) {
            timeout(IDLE_PAUSE, woken).await.ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::{Instant, sleep};

    use super::*;

    async fn rests_for(idleness: &Idleness) -> Duration {
        let started = Instant::now();
        idleness.rest().await;
        started.elapsed()
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_server_without_requests_and_streams_rests() {
        let idleness = Idleness::default();
        idleness.note_request(async || panic!("a server in use has nothing to catch up")).await;
        for has_streams in [false, true] {
            idleness.check(has_streams);
            assert_eq!(rests_for(&idleness).await, Duration::ZERO);
        }
        idleness.check(false);
        assert_eq!(rests_for(&idleness).await, IDLE_PAUSE);
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_ends_the_rest_once_the_server_has_caught_up() {
        let (idleness, catching_up) = (Idleness::default(), Duration::from_secs(2));
        idleness.check(false);
        let request = idleness.note_request(|| sleep(catching_up));
        assert_eq!(tokio::join!(rests_for(&idleness), request).0, catching_up);
        assert_eq!(rests_for(&idleness).await, Duration::ZERO);
    }
}
