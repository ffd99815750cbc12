//! Tells other servers which players changed. A notice may be lost, so streams also poll.

use std::time::Duration;

use futures_util::StreamExt;
use redis::{AsyncCommands, RedisResult};
use statledger_shared::PlayerId;

use super::{Cache, CachedPlayer, link::within};
use crate::json::to_json;

const PING_EVERY: Duration = Duration::from_secs(2);

impl Cache {
    pub async fn announce(&self, changed: &[(&PlayerId, CachedPlayer)]) {
        let versions: Vec<_> = changed.iter().map(|(id, cached)| (id, cached.version)).collect();
        let notice = to_json(&(self.server, versions));
        let call = self.link.call(|mut redis| async move {
            redis.conn.publish::<_, _, ()>(&self.prefix, notice).await
        });
        call.await.ok();
    }

    /// Never returns.
    pub async fn listen(&self, on_change: impl Fn(&PlayerId, i64)) {
        loop {
            if let Err(error) = self.listen_once(&on_change).await {
                tracing::debug!(%error, "not hearing other servers");
                self.link.log_refusal(&error);
            }
            self.metrics.redis_subscribed.set(0);
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    async fn listen_once(&self, on_change: &impl Fn(&PlayerId, i64)) -> RedisResult<()> {
        let run_id = self.link.run_id();
        let Some(source) = self.link.notice_source() else { return Ok(()) };
        let pubsub = within(PING_EVERY, source.get_async_pubsub()).await?;
        let (mut sink, mut messages) = pubsub.split();
        within(PING_EVERY, sink.subscribe(&self.prefix)).await?;
        self.metrics.redis_subscribed.set(1);
        loop {
            match tokio::time::timeout(PING_EVERY, messages.next()).await {
                Ok(Some(message)) => {
                    let notice = serde_json::from_slice(message.get_payload_bytes());
                    let (server, changed): (u32, Vec<(PlayerId, i64)>) = notice.unwrap_or_default();
                    for (player, version) in changed.iter().filter(|_| server != self.server) {
                        on_change(player, *version);
                    }
                }
                Ok(None) => return Ok(()),
                Err(_) if self.link.run_id() != run_id => return Ok(()),
                // Silence may be a stalled link.
                Err(_) => drop(within(PING_EVERY, sink.ping::<redis::Value>()).await?),
            }
        }
    }
}
