//! What `/metrics` reports.

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

type Labelled<const N: usize, V = String> = Family<[(&'static str, V); N], Counter>;

/// Takes each metric's name, type and help, and how it is made if not by `Default`.
macro_rules! metrics {
    ($($name:ident: $type:ty, $help:literal $(= $new:expr)?;)*) => {
        pub struct Metrics {
            registry: Registry,
            $(pub $name: $type,)*
        }

        impl Default for Metrics {
            fn default() -> Self {
                let mut registry = Registry::with_prefix("statledger");
                $(let $name: $type = metrics!(@new $($new)?);
                registry.register(stringify!($name), $help, $name.clone());)*
                Self { registry, $($name),* }
            }
        }
    };
    (@new) => { Default::default() };
    (@new $new:expr) => { $new };
}

metrics! {
    commands: Labelled<3>, "Receipts by action, outcome and code";
    stat_created: Labelled<1>, "Amounts that players gained";
    stat_spent: Labelled<1>, "Amounts that players gave up";
    repeats: Counter, "Commands answered from a receipt";
    races_lost: Counter, "Requests that were decided again";
    slow_requests: Counter, "Requests that were too long for a group";
    overloads: Counter, "Requests that found a queue full";
    erasures_finished: Counter, "Erasures finished";
    clock_jumps: Counter, "Jumps of the database's clock";
    clock_ahead_seconds: Gauge, "The jump that is being waited out";
    http_responses: Labelled<1, u16>, "HTTP responses by status";
    redis_lookups: Labelled<2, &'static str>, "Hits and misses in Redis";
    redis_breaker_open: Gauge, "1 while Redis is bypassed";
    redis_subscribed: Gauge, "1 while other servers are heard";
    queue_depth: Gauge, "Commands that await an answer";
    orders_waiting: Gauge, "Orders that wait for support";
    streams: Gauge, "Open event streams";
    earlier_economies: Gauge, "Earlier versions of the economy in memory";
    group_size: Histogram, "Commands in each group"
        = Histogram::new(exponential_buckets(1.0, 2.0, 11));
    commit_seconds: Histogram, "From a group's start to its end"
        = Histogram::new(exponential_buckets(0.00025, 2.0, 15));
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
