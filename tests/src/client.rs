//! Sending requests.

use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use futures_util::future::join_all;
use reqwest::{Method, RequestBuilder};
use rustix::process::{Resource, getrlimit, setrlimit};
use serde_json::Value;

use crate::Reply;
use crate::wait::patiently;

/// A caller with one credential, or none. Its requests go to the servers in turn.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    servers: Arc<Mutex<Vec<String>>>,
    turn: Arc<AtomicUsize>,
    bearer: Option<String>,
}

impl Client {
    pub fn new(servers: Vec<String>) -> Self {
        let http = reqwest::Client::builder()
            .no_proxy()
            // Loading the system's certificates takes longer than most tests.
            .tls_certs_only([])
            // The server soon hangs up on a spare connection that has carried no request.
            .pool_idle_timeout(Duration::from_secs(1));
        Self {
            http: http.build().unwrap(),
            servers: Arc::new(Mutex::new(servers)),
            turn: Arc::default(),
            bearer: None,
        }
    }

    pub fn with_bearer(&self, credential: &str) -> Self {
        Self { bearer: Some(credential.to_owned()), ..self.clone() }
    }

    /// The same caller, talking to just this server or proxy.
    pub fn at(&self, url: &str) -> Self {
        Self { servers: Arc::new(Mutex::new(vec![url.to_owned()])), ..self.clone() }
    }

    /// Points this client and all its clones at other servers.
    pub(crate) fn move_to(&self, servers: Vec<String>) {
        *self.servers.lock().unwrap() = servers;
    }

    pub fn get(&self, path: &str) -> Call {
        self.request("GET", path)
    }

    pub fn post(&self, path: &str, body: Value) -> Call {
        self.request("POST", path).body("application/json", body.to_string())
    }

    pub fn request(&self, method: &str, path: &str) -> Call {
        let servers = self.servers.lock().unwrap();
        let server = &servers[self.turn.fetch_add(1, Ordering::Relaxed) % servers.len()];
        let method = Method::from_bytes(method.as_bytes()).unwrap();
        let request = self.http.request(method, format!("{server}{path}"));
        Call(match &self.bearer {
            Some(credential) => request.bearer_auth(credential),
            None => request,
        })
    }
}

/// A request. Awaiting it sends it once.
#[must_use]
pub struct Call(pub(crate) RequestBuilder);

impl Call {
    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.header(name, value))
    }

    pub fn body(self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let request = self.0.header("content-type", content_type);
        Self(request.body(body.into()))
    }

    /// Sends it once, where the connection may be lost.
    pub async fn attempt(self) -> reqwest::Result<Reply> {
        let (http, request) = self.0.build_split();
        let request = request.unwrap();
        let line = format!("{} {}", request.method(), request.url());
        let exchange = async { Reply::read(line.clone(), http.execute(request).await?).await };
        patiently(&format!("{line} is answered"), exchange).await
    }

    /// Sends it again after a 503 or a lost connection, as an honest client does.
    pub async fn until_answered(self) -> Reply {
        patiently("a request gets an answer other than 503", async {
            loop {
                match Self(self.0.try_clone().unwrap()).attempt().await {
                    // A busy machine can take so long to send a request that it gets a 408.
                    Ok(reply) if ![408, 503].contains(&reply.status) => return reply,
                    _ => tokio::time::sleep(Duration::from_millis(100)).await,
                }
            }
        })
        .await
    }
}

impl IntoFuture for Call {
    type Output = Reply;
    type IntoFuture = Pin<Box<dyn Future<Output = Reply> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.attempt().await.expect("the server answers") })
    }
}

/// Sends them all together, each [until it is answered](Call::until_answered). Keeps their order.
pub async fn at_once(calls: impl IntoIterator<Item = Call>) -> Vec<Reply> {
    join_all(calls.into_iter().map(Call::until_answered)).await
}

/// The usual limit of 1,024 open files is too few for 1,000 requests at once. Servers inherit this.
pub(crate) fn allow_many_connections() {
    const FILES: u64 = 10_000;
    static RAISED: Once = Once::new();
    RAISED.call_once(|| {
        let mut limit = getrlimit(Resource::Nofile);
        if limit.current.is_some_and(|current| current < FILES) {
            limit.current = Some(limit.maximum.map_or(FILES, |maximum| maximum.min(FILES)));
            setrlimit(Resource::Nofile, limit).unwrap();
        }
    });
}
