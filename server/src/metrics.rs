//! What `/metrics` reports.

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Metric, Registry},
};

type Labelled<const N: usize, V = String> = Family<[(&'static str, V); N], Counter>;

pub struct Metrics {
    registry: Registry,
    pub commands: Labelled<3>,
    pub created: Labelled<1>,
    pub spent: Labelled<1>,
    pub repeats: Counter,
    pub races_lost: Counter,
    pub overloads: Counter,
    pub erasures_finished: Counter,
    pub clock_jumps: Counter,
    pub clock_ahead_seconds: Gauge,
    pub responses: Labelled<1, u16>,
    redis_lookups: Labelled<2, &'static str>,
    pub breaker_open: Gauge,
    pub redis_subscribed: Gauge,
    pub queue_depth: Gauge,
    pub streams: Gauge,
    pub earlier_economies: Gauge,
    pub group_size: Histogram,
    pub commit_seconds: Histogram,
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("statledger");
        let r = &mut registry;
        let sizes = Histogram::new(exponential_buckets(1.0, 2.0, 11));
        let seconds = Histogram::new(exponential_buckets(0.00025, 2.0, 15));
        Self {
            commands: add(r, "commands", "Receipts by action, outcome and code", Family::default()),
            created: add(r, "stat_created", "Amounts that players gained", Family::default()),
            spent: add(r, "stat_spent", "Amounts that players gave up", Family::default()),
            repeats: add(r, "repeats", "Commands answered from a receipt", Counter::default()),
            races_lost: add(
                r,
                "races_lost",
                "Requests that were decided again",
                Counter::default(),
            ),
            overloads: add(r, "overloads", "Requests that found a queue full", Counter::default()),
            erasures_finished: add(r, "erasures_finished", "Erasures finished", Counter::default()),
            clock_jumps: add(r, "clock_jumps", "Jumps of the database's clock", Counter::default()),
            clock_ahead_seconds: add(
                r,
                "clock_ahead_seconds",
                "The jump that is being waited out",
                Gauge::default(),
            ),
            responses: add(r, "http_responses", "HTTP responses by status", Family::default()),
            redis_lookups: add(r, "redis_lookups", "Hits and misses in Redis", Family::default()),
            breaker_open: add(
                r,
                "redis_breaker_open",
                "1 while Redis is bypassed",
                Gauge::default(),
            ),
            redis_subscribed: add(
                r,
                "redis_subscribed",
                "1 while other servers are heard",
                Gauge::default(),
            ),
            queue_depth: add(r, "queue_depth", "Commands that await an answer", Gauge::default()),
            streams: add(r, "streams", "Open event streams", Gauge::default()),
            earlier_economies: add(
                r,
                "earlier_economies",
                "Earlier versions of the economy in memory",
                Gauge::default(),
            ),
            group_size: add(r, "group_size", "Commands in each group", sizes),
            commit_seconds: add(r, "commit_seconds", "From a group's start to its end", seconds),
            registry,
        }
    }
}

impl Metrics {
    pub fn redis_lookup(&self, entry: &'static str, hit: bool) {
        let result = if hit { "hit" } else { "miss" };
        self.redis_lookups.get_or_create(&[("entry", entry), ("result", result)]).inc();
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("writing to a string cannot fail");
        text
    }
}
