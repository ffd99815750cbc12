//! A loopback TCP proxy that fails on demand, for the link to a server, PostgreSQL or Redis.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use reqwest::Url;
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch::Sender;
use tokio::task::JoinSet;

use crate::wait::patiently;

const CHUNK_BYTES: usize = 64 * 1024;

/// Passes bytes on until it is given a fault. Dropping it closes every connection.
pub struct Proxy {
    /// The URL that it was started with, leading through the proxy.
    pub url: String,
    shared: Shared,
    _listener: JoinSet<()>,
}

#[derive(Clone, Default, PartialEq)]
enum Fault {
    #[default]
    None,
    Cut,
    Stall,
    DropReplyTo(String),
    DropReplyWith(String),
    HoldBack(String),
}

#[derive(Clone, Default)]
struct Shared {
    target: Sender<String>,
    fault: Sender<Fault>,
    /// Connections with a request that was held back and has had no reply yet.
    waiting: Sender<usize>,
    dropped_replies: Sender<usize>,
}

impl Proxy {
    /// Stands in front of an `http://`, `postgres://` or `redis://` URL that has a port.
    pub async fn start(url: &str) -> Self {
        let mut url = Url::parse(url).unwrap();
        let shared = Shared::default();
        shared.target.send_replace(address_of(&url));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        let port = listener.local_addr().unwrap().port();
        url.set_port(Some(port)).unwrap();

        let mut task = JoinSet::new();
        task.spawn(accept(listener, shared.clone()));
        Self { url: url.as_str().trim_end_matches('/').to_owned(), shared, _listener: task }
    }

    /// Leads new connections there, as a name that follows a failover does.
    pub fn lead_to(&self, url: &str) {
        self.shared.target.send_replace(address_of(&Url::parse(url).unwrap()));
    }

    /// Closes every connection, and each new one.
    pub fn cut(&self) {
        self.shared.fault.send_replace(Fault::Cut);
    }

    /// Keeps connections open and passes nothing on, in either direction.
    pub fn stall(&self) {
        self.shared.fault.send_replace(Fault::Stall);
    }

    /// Delivers each request that contains `marker`, and closes its connection when the reply comes.
    pub fn drop_reply_to(&self, marker: &str) {
        let fault = Fault::DropReplyTo(marker.to_owned());
        self.shared.fault.send_replace(fault);
    }

    /// Closes a connection in place of passing on a reply that contains `marker`.
    pub fn drop_reply_with(&self, marker: &str) {
        self.shared.fault.send_replace(Fault::DropReplyWith(marker.to_owned()));
    }

    /// Holds back each request that contains `marker`, and all that follows it on its connection.
    pub fn hold_back(&self, marker: &str) {
        let fault = Fault::HoldBack(marker.to_owned());
        self.shared.fault.send_replace(fault);
    }

    pub fn is_holding_back(&self) -> bool {
        *self.shared.waiting.borrow() > 0
    }

    pub fn dropped_replies(&self) -> usize {
        *self.shared.dropped_replies.borrow()
    }

    /// Ends the fault. What was held back is delivered, even if its sender has hung up, and this
    /// returns once it has been answered.
    pub async fn mend(&self) {
        self.shared.fault.send_replace(Fault::None);
        let mut waiting = self.shared.waiting.subscribe();
        let answered = waiting.wait_for(|count| *count == 0);
        drop(patiently("the late requests are answered", answered).await);
    }
}

fn address_of(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap(), url.port().unwrap())
}

async fn accept(listener: TcpListener, shared: Shared) {
    let mut links = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        let link = Link {
            shared: shared.clone(),
            doomed: AtomicBool::new(false),
            waiting: AtomicBool::new(false),
        };
        links.spawn(link.carry(client, shared.target.borrow().clone()));
        while links.try_join_next().is_some() {}
    }
}

/// One connection through the proxy.
struct Link {
    shared: Shared,
    doomed: AtomicBool,
    waiting: AtomicBool,
}

impl Link {
    async fn carry(self, mut client: TcpStream, target: String) -> io::Result<()> {
        let mut server = TcpStream::connect(target).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        let (from_client, to_client) = client.split();
        let (from_server, to_server) = server.split();
        let result = tokio::select! {
            biased;
            () = self.until(|fault| *fault == Fault::Cut) => Ok(()),
            result = self.replies(from_server, to_client) => result,
            Err(error) = self.requests(from_client, to_server) => Err(error),
        };
        self.stop_waiting();
        result
    }

    async fn requests(&self, mut from: ReadHalf<'_>, mut to: WriteHalf<'_>) -> io::Result<()> {
        let mut buffer = vec![0; CHUNK_BYTES];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            let chunk = &buffer[..length];
            let has = |marker: &str| String::from_utf8_lossy(chunk).contains(marker);
            let fault = self.shared.fault.borrow().clone();
            match &fault {
                Fault::DropReplyTo(marker) if has(marker) => self.doomed.store(true, SeqCst),
                Fault::HoldBack(marker) if has(marker) => {
                    if !self.waiting.swap(true, SeqCst) {
                        self.shared.waiting.send_modify(|count| *count += 1);
                    }
                    self.until(|now| *now != fault).await;
                }
                _ => self.until(|now| *now != Fault::Stall).await,
            }
            to.write_all(chunk).await?;
        }
        to.shutdown().await
    }

    async fn replies(&self, mut from: ReadHalf<'_>, mut to: WriteHalf<'_>) -> io::Result<()> {
        let mut buffer = vec![0; CHUNK_BYTES];
        while let length @ 1.. = from.read(&mut buffer).await? {
            let is_marked = matches!(&*self.shared.fault.borrow(), Fault::DropReplyWith(marker)
                if String::from_utf8_lossy(&buffer[..length]).contains(marker));
            if is_marked || self.doomed.load(SeqCst) {
                self.shared.dropped_replies.send_modify(|count| *count += 1);
                break;
            }
            self.until(|now| *now != Fault::Stall).await;
            // While the fault lasts, a reply can only be to an earlier request.
            if !matches!(*self.shared.fault.borrow(), Fault::HoldBack(_)) {
                self.stop_waiting();
            }
            // A client that has hung up must not stop its late requests from arriving.
            let _ = to.write_all(&buffer[..length]).await;
        }
        Ok(())
    }

    async fn until(&self, condition: impl FnMut(&Fault) -> bool) {
        drop(self.shared.fault.subscribe().wait_for(condition).await);
    }

    fn stop_waiting(&self) {
        if self.waiting.swap(false, SeqCst) {
            self.shared.waiting.send_modify(|count| *count -= 1);
        }
    }
}
