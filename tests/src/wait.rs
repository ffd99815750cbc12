//! Waiting for something to happen, without saying how fast it must.

use std::time::Duration;

use tokio::time::{sleep, timeout};

/// Long enough for a busy machine. Only a test that is about to fail waits it out.
const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `holds` is true.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    patiently(what, async {
        while !holds().await {
            sleep(Duration::from_millis(50)).await;
        }
    })
    .await;
}

pub(crate) async fn patiently<T>(what: &str, future: impl Future<Output = T>) -> T {
    timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting until {what}"))
}
