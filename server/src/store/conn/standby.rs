//! Makes sure that what an answer rests on has reached PostgreSQL's synchronous standby.

use std::{cell::Cell, fmt::Debug, sync::LazyLock};

use tracing::{Dispatch, Event, Level, Subscriber, field::Field, instrument::WithSubscriber};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, layer::SubscriberExt, registry};

use super::{Conn, Result};

/// A commit that writes to the log waits for the standby, and the log arrives there in order. This
/// lock is such a write. It changes no row, and nothing waits for it.
const WRITE_TO_THE_LOG: &str = "SELECT version FROM economies WHERE version = 1";

impl Conn {
    /// Once this has committed, the standby has all that was read before it.
    ///
    /// A commit that never reached the standby shows all the same after the primary has restarted,
    /// or its wait was cancelled. An answer that writes nothing, such as a repeat's, needs this.
    pub(in crate::store) async fn await_standby(&mut self) -> Result<()> {
        if !self.is_postgres() {
            return Ok(());
        }
        let has_standby = "current_setting('synchronous_standby_names') <> ''";
        self.execute(&format!("{WRITE_TO_THE_LOG} AND {has_standby} FOR KEY SHARE"), []).await
    }

    /// Fails on a database that is read-only, and waits on one whose commits stall.
    pub(in crate::store) async fn try_a_commit(&mut self) -> Result<()> {
        self.execute(&format!("{WRITE_TO_THE_LOG} FOR KEY SHARE"), []).await
    }
}

tokio::task_local! {
    static WAIT_WAS_CANCELLED: Cell<bool>;
}

/// PostgreSQL reports a commit whose wait for the standby was cancelled as a success, with a warning.
/// sqlx passes warnings on only as events of the log, so the call runs under a log of its own.
pub(super) async fn unless_wait_is_cancelled<T>(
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
