//! Work that outlives its caller, and the signal to stop.
//!
//! A dropped query runs on in the database. Whatever limits such queries must therefore be held by
//! the work itself, and not by the request.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll},
    time::Duration,
};

use tokio::{
    runtime::Handle,
    sync::watch,
    time::{Instant, sleep_until},
};

/// Work that runs as part of whoever awaits it, and moves to a task of its own if they drop it.
///
/// It stands still while its owner is not polled. actix polls every handler, and leaves an event
/// stream to wait for a slow reader only between two events.
pub fn to_the_end<F: Future<Output: Send> + Send + 'static>(
    work: F,
) -> impl Future<Output = F::Output> {
    ToTheEnd(Some(Box::pin(work)))
}

struct ToTheEnd<F: Future<Output: Send> + Send + 'static>(Option<Pin<Box<F>>>);

impl<F: Future<Output: Send> + Send> Future for ToTheEnd<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<F::Output> {
        // Taken out meanwhile, so that work which panics is not started again.
        let mut work = self.0.take().expect("it is not polled after its end");
        let progress = work.as_mut().poll(context);
        self.0 = progress.is_pending().then_some(work);
        progress
    }
}

impl<F: Future<Output: Send> + Send> Drop for ToTheEnd<F> {
    fn drop(&mut self) {
        // Without a runtime, the server has stopped.
        if let Some(work) = self.0.take()
            && let Ok(runtime) = Handle::try_current()
        {
            runtime.spawn(work);
        }
    }
}

/// A server without this task would look healthy and answer nothing. Stopping dead is always safe.
pub fn spawn_vital(task: impl Future<Output = ()> + Send + 'static) {
    let task = tokio::spawn(task);
    tokio::spawn(async {
        if task.await.is_err_and(|error| error.is_panic()) {
            std::process::abort();
        }
    });
}

/// The same for a task that computes for long, and would hold up the others on a shared thread.
pub fn spawn_vital_thread(task: impl Future<Output = ()> + Send + 'static) {
    let runtime = Handle::current();
    std::thread::spawn(move || {
        if catch_unwind(AssertUnwindSafe(|| runtime.block_on(task))).is_err() {
            std::process::abort();
        }
    });
}

/// Turns true when the server is to stop.
#[derive(Clone)]
pub struct Stopping(pub watch::Receiver<bool>);

impl Stopping {
    pub async fn wait(&self) {
        self.0.clone().wait_for(|is_stopping| *is_stopping).await.ok();
    }
}

/// The least time from the start of one shared query to the start of the next.
const QUERY_GAP: Duration = Duration::from_millis(50);

/// A query that anyone can cause. It runs once for all who wait for it, one run at a time, and at
/// most 20 times a second.
pub struct SharedQuery<T> {
    /// The last answer, and when its query started.
    latest: Arc<Mutex<Option<(Instant, T)>>>,
    turn: Arc<tokio::sync::Mutex<()>>,
}

impl<T> Default for SharedQuery<T> {
    fn default() -> Self {
        Self { latest: Arc::default(), turn: Arc::default() }
    }
}

impl<T: Clone + Send + 'static> SharedQuery<T> {
    /// The last answer, and when its query started.
    pub fn latest(&self) -> Option<(Instant, T)> {
        self.latest.lock().expect("no holder panics").clone()
    }

    /// The answer to a query that started after this call did.
    pub async fn fresh(&self, query: impl Future<Output = T> + Send + 'static) -> T {
        let asked = Instant::now();
        let turn = self.turn.clone().lock_owned().await;
        let due = match self.latest() {
            Some((started, answer)) if started > asked => return answer,
            Some((started, _)) => started + QUERY_GAP,
            None => asked,
        };
        let latest = self.latest.clone();
        to_the_end(async move {
            sleep_until(due).await;
            let (started, answer) = (Instant::now(), query.await);
            *latest.lock().expect("no holder panics") = Some((started, answer.clone()));
            drop(turn);
            answer
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use futures_util::future::join_all;
    use tokio::time::{sleep, timeout};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn work_runs_to_the_end_once_whether_it_is_awaited_or_dropped() {
        let runs = Arc::new(AtomicUsize::new(0));
        let work = || {
            let runs = runs.clone();
            to_the_end(async move {
                sleep(Duration::from_secs(1)).await;
                runs.fetch_add(1, Relaxed) + 1
            })
        };
        assert_eq!(work().await, 1);
        timeout(Duration::from_millis(100), work()).await.unwrap_err();
        drop(work());
        sleep(Duration::from_secs(2)).await;
        assert_eq!(runs.load(Relaxed), 3);
    }

    #[tokio::test(start_paused = true)]
    async fn a_crowd_shares_a_query_and_nobody_gets_an_answer_from_before_they_asked() {
        let (shared, runs) = (SharedQuery::default(), Arc::new(AtomicUsize::new(0)));
        let ask = || {
            let runs = runs.clone();
            shared.fresh(async move {
                let run = runs.fetch_add(1, Relaxed) + 1;
                sleep(Duration::from_secs(1)).await;
                run
            })
        };
        // Callers who hang up start no second query beside the first.
        for _ in 0..9 {
            timeout(Duration::from_millis(100), ask()).await.unwrap_err();
        }
        assert_eq!(runs.load(Relaxed), 1);
        assert_eq!(join_all((0..1000).map(|_| ask())).await, [2; 1000]);
        assert_eq!(ask().await, 3);
    }
}
