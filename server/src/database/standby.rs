//! Notices that a commit's wait for PostgreSQL's synchronous standby was cancelled.

use std::{cell::Cell, fmt::Debug, sync::LazyLock};

use tracing::{Dispatch, Event, Level, Subscriber, field::Field, instrument::WithSubscriber};
use tracing_subscriber::{
    Layer,
    filter::Targets,
    layer::{Context, SubscriberExt},
    registry,
};

tokio::task_local! {
    static WAIT_WAS_CANCELLED: Cell<bool>;
}

/// PostgreSQL reports a commit whose wait for the standby was cancelled as a success, with a warning.
/// sqlx passes warnings on only as events of the log, so the call runs under a log of its own.
pub async fn unless_wait_is_cancelled<T>(
    call: impl Future<Output = sqlx::Result<T>>,
) -> sqlx::Result<T> {
    static WARNINGS: LazyLock<Dispatch> = LazyLock::new(|| {
        let notices = Targets::new().with_target("sqlx::postgres::notice", Level::WARN);
        registry().with(notices).with(Listener).into()
    });
    let watched = async {
        let output = call.with_subscriber(WARNINGS.clone()).await?;
        match WAIT_WAS_CANCELLED.with(Cell::get) {
            true => Err(std::io::Error::other("the wait for the standby was cancelled").into()),
            false => Ok(output),
        }
    };
    WAIT_WAS_CANCELLED.scope(Cell::new(false), watched).await
}

struct Listener;

impl<S: Subscriber> Layer<S> for Listener {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        // The event has only the text. Other warnings say nothing about the commit.
        event.record(&mut |_: &Field, text: &dyn Debug| {
            if format!("{text:?}").contains("synchronous replication") {
                WAIT_WAS_CANCELLED.with(|cancelled| cancelled.set(true));
            }
        });
    }
}
