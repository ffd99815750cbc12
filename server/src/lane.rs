//! A bounded queue whose one worker takes whatever has gathered.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
    time::Duration,
};

use prometheus_client::metrics::gauge::Gauge;
use statledger_shared::PlayerId;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot},
    time::Instant,
};

use crate::{
    error::{Error, Result},
    metrics::Metrics,
};

/// Commands that may await an answer in one lane.
const CAPACITY: u32 = 4096 + KEPT_FOR_KEYS;
/// The part of that which players cannot fill, so that payments and support get through a flood.
const KEPT_FOR_KEYS: u32 = 1024;
/// A group stops growing at this many commands.
const GROUP_COMMANDS: usize = 512;
/// A job that has waited this long is not started, so that a backlog cannot outlast its cause.
const PATIENCE: Duration = Duration::from_secs(5);

/// Who a job is for, which decides how much of a lane it may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    Player,
    /// Also for the server's own work.
    Key,
}

impl Priority {
    pub fn of(is_player: bool) -> Self {
        if is_player { Self::Player } else { Self::Key }
    }
}

pub struct Lane<Q, A> {
    jobs: mpsc::UnboundedSender<Job<Q, A>>,
    /// The bound, counted in commands since a job has up to a hundred.
    capacity: Arc<Semaphore>,
    metrics: Arc<Metrics>,
}

pub struct Queue<Q, A>(mpsc::UnboundedReceiver<Job<Q, A>>);

/// It belongs to the lane, so a caller who hangs up cancels nothing.
pub struct Job<Q, A> {
    pub request: Q,
    reply: oneshot::Sender<Result<A>>,
    queued_at: Instant,
    reservation: Reservation,
}

/// A job's share of the lane's capacity, and the gauge that counts it.
struct Reservation(OwnedSemaphorePermit, Gauge);

impl Drop for Reservation {
    fn drop(&mut self) {
        self.1.dec_by(self.0.num_permits() as i64);
    }
}

impl<Q, A> Lane<Q, A> {
    pub fn new(metrics: &Arc<Metrics>) -> (Self, Queue<Q, A>) {
        let (jobs, queue) = mpsc::unbounded_channel();
        let capacity = Arc::new(Semaphore::new(CAPACITY as usize));
        (Self { jobs, capacity, metrics: metrics.clone() }, Queue(queue))
    }

    pub async fn submit(&self, request: Q, commands: usize) -> Result<A> {
        self.submit_in(Priority::Key, request, commands).await
    }

    pub async fn submit_in(&self, priority: Priority, request: Q, commands: usize) -> Result<A> {
        let permit = self.capacity.clone().try_acquire_many_owned(commands.max(1) as u32).ok();
        let kept = if priority == Priority::Key { 0 } else { KEPT_FOR_KEYS as usize };
        let Some(permit) = permit.filter(|_| self.capacity.available_permits() >= kept) else {
            self.metrics.overloads.inc();
            return Err(Error::Overloaded);
        };
        self.metrics.queue_depth.inc_by(permit.num_permits() as i64);
        let reservation = Reservation(permit, self.metrics.queue_depth.clone());
        let (reply, answer) = oneshot::channel();
        self.jobs.send(Job { request, reply, queued_at: Instant::now(), reservation }).ok();
        let dropped = || Error::Unavailable("the lane dropped the command".into());
        answer.await.map_err(|_| dropped())?
    }

    /// Refuses new jobs and waits until the accepted ones are answered.
    pub async fn close(&self) {
        if let Ok(all) = self.capacity.acquire_many(CAPACITY).await {
            all.forget();
        }
    }
}

impl<Q, A> Queue<Q, A> {
    /// Waits for one job and takes those behind it. There is no timer, so a lone job waits for
    /// nothing, and groups grow by themselves while a commit is under way.
    pub async fn next_group(&mut self) -> Option<Vec<Job<Q, A>>> {
        let (mut group, mut commands) = (Vec::new(), 0);
        while commands < GROUP_COMMANDS {
            let job = match self.0.try_recv() {
                Ok(job) => job,
                Err(_) if group.is_empty() => self.0.recv().await?,
                Err(_) => break,
            };
            if let Some(job) = job.unless_overdue() {
                commands += job.commands();
                group.push(job);
            }
        }
        Some(group)
    }
}

impl<Q, A> Job<Q, A> {
    pub fn commands(&self) -> usize {
        self.reservation.0.num_permits()
    }

    /// Answers it if it has waited for too long.
    pub fn unless_overdue(self) -> Option<Self> {
        if self.queued_at.elapsed() <= PATIENCE {
            return Some(self);
        }
        self.answer(Err(Error::Overloaded));
        None
    }

    pub fn answer(self, answer: Result<A>) {
        self.reply.send(answer).ok();
    }
}

/// Picks one of several lanes or locks, and always the same one for the same player.
pub fn for_player<'a, T>(among: &'a [T], player: &PlayerId) -> &'a T {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(player);
    &among[hash as usize % among.len()]
}
