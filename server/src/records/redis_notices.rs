//! Telling other servers through Redis which players have changed. A notice may be lost, so streams
//! also poll.

use std::{sync::Arc, time::Duration};

use futures_util::StreamExt;
use redis::{AsyncCommands, RedisResult};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use statledger_shared::PlayerId;

use crate::{
    cache::{Redis, within},
    json::to_json,
    metrics::Metrics,
};

const PING_EVERY: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub enum Notice {
    /// Players, each with their new version.
    Versions(Vec<(PlayerId, i64)>),
    /// Players whose inboxes have changed, or everybody.
    Inboxes(Option<Vec<PlayerId>>),
}

#[derive(Clone)]
pub struct Notices {
    pub redis: Arc<Redis>,
    pub metrics: Arc<Metrics>,
}

impl Notices {
    pub async fn send(&self, notice: Notice) {
        let notice = to_json(&(self.redis.server, notice));
        let call = self.redis.call(|mut redis| async move {
            redis.conn.publish::<_, _, ()>(&self.redis.prefix, notice).await
        });
        call.await.ok();
    }

    /// Never returns.
    pub async fn listen(&self, on_change: impl Fn(Notice)) {
        loop {
            if let Err(error) = self.listen_once(&on_change).await {
                tracing::debug!(%error, "not hearing other servers");
                self.redis.log_refusal(&error);
            }
            self.metrics.redis_subscribed.set(0);
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    async fn listen_once(&self, on_change: &impl Fn(Notice)) -> RedisResult<()> {
        let run_id = self.redis.run_id();
        let Some(source) = self.redis.notice_source() else { return Ok(()) };
        let pubsub = within(PING_EVERY, source.get_async_pubsub()).await?;
        let (mut sink, mut messages) = pubsub.split();
        within(PING_EVERY, sink.subscribe(&self.redis.prefix)).await?;
        self.metrics.redis_subscribed.set(1);
        loop {
            match tokio::time::timeout(PING_EVERY, messages.next()).await {
                Ok(Some(message)) => {
                    let notice = serde_json::from_slice(message.get_payload_bytes());
                    let notice = notice
                        .ok()
                        .filter(|(server, _): &(u32, &RawValue)| *server != self.redis.server);
                    let changed =
                        notice.and_then(|(_, list)| serde_json::from_str(list.get()).ok());
                    changed.into_iter().for_each(on_change);
                }
                Ok(None) => return Ok(()),
                Err(_) if self.redis.run_id() != run_id => return Ok(()),
                // Silence may be a stalled link.
                Err(_) => drop(within(PING_EVERY, sink.ping::<redis::Value>()).await?),
            }
        }
    }
}
