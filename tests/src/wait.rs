//! Waiting for something to happen, without saying how fast it must.

use std::time::Duration;

use statledger_services::Daemon;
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

/// Waits until a program takes connections, and gives the rest of the line in which it said so.
pub(crate) async fn until_ready(name: &str, daemon: &mut Daemon) -> String {
    poll(&format!("{name} is ready"), || daemon.ready().unwrap()).await
}

/// Like [`eventually`], for a look that is cheap enough to take often.
pub(crate) async fn poll<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    patiently(what, async {
        loop {
            match look() {
                Some(found) => return found,
                None => sleep(Duration::from_millis(10)).await,
            }
        }
    })
    .await
}

pub(crate) async fn patiently<T>(what: &str, future: impl Future<Output = T>) -> T {
    timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting until {what}"))
}
