//! The HTTP server.

use std::{net::TcpListener, sync::Arc, time::Duration};

use actix_cors::Cors;
use actix_web::{
    HttpServer,
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    middleware::{Condition, Next, from_fn},
    web::{self, Data},
};
use tokio::net::TcpSocket;

use super::{ledger::Ledger, pages, routes, static_files::StaticFiles};
use crate::{
    auth::identify::{Auth, SignIn},
    economy::routes::{DevClockFlag, RulesBodies},
    http::{Limits, REPLAYED, REQUEST_ID, no_route, part, trace},
    orders::stripe::Webhook,
    tasks::Stopping,
};

pub struct App {
    pub ledger: Arc<Ledger>,
    pub auth: Arc<Auth>,
    pub sign_in: Arc<SignIn>,
    pub limits: Arc<Limits>,
    pub webhook: Arc<Webhook>,
    pub dev_clock: bool,
    pub cors_origins: Vec<String>,
    pub static_files: Option<StaticFiles>,
    pub stopping: Stopping,
}

impl App {
    /// Gives handlers what they may take as `Data`. The database is not among it.
    fn share(&self, config: &mut web::ServiceConfig) {
        macro_rules! share {
            ($of:expr => $($part:ident)*) => { $(config.app_data(Data::from($of.$part.clone()));)* };
        }
        share!(self => ledger auth sign_in limits webhook);
        share!(self.ledger => economies publisher players writes reads histories feed);
        share!(self.ledger => scans erasures streams pools counters activity metrics search);
        share!(self.ledger => profiles parcels mail boards orders);
        config.app_data(Data::new(DevClockFlag(self.dev_clock)));
        config.app_data(Data::new(self.stopping.clone()));
    }
}

/// With a backlog for a crowd that reconnects at once, which the standard library's is too short for.
pub async fn bind(address: &str) -> std::io::Result<TcpListener> {
    let mut addresses = tokio::net::lookup_host(address).await?;
    let address = addresses.next().ok_or(std::io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(4096)?.into_std()
}

/// Serves until `app.stopping` turns true and the requests under way are answered.
pub fn serve(app: App, listener: TcpListener) -> std::io::Result<actix_web::dev::Server> {
    let (stopping, rules) = (app.stopping.clone(), Data::new(RulesBodies::default()));
    tokio::spawn(app.limits.clone().forget_idle_callers());
    let app = Arc::new(app);
    let server = HttpServer::new(move || {
        actix_web::App::new()
            .app_data(rules.clone())
            .configure(|config| app.share(config))
            .wrap(from_fn(note_request))
            .wrap(Condition::new(!app.cors_origins.is_empty(), cors(&app.cors_origins)))
            .wrap(from_fn(trace))
            .configure(routes::mount)
            .configure(pages::mount)
            .configure(|config| app.static_files.iter().for_each(|files| files.mount(config)))
            .default_service(web::to(no_route))
    });
    let server = server
        .tcp_nodelay(true)
        // Longer than a load balancer's usual minute, so that it is the one to close.
        .keep_alive(Duration::from_secs(75))
        // So that a closed tab frees its stream at once.
        .h1_allow_half_closed(false)
        .shutdown_timeout(15)
        .shutdown_signal(async move { stopping.wait().await });
    Ok(server.listen(listener)?.run())
}

/// Health checks and metrics are outside `/v1`, so they keep no server from being idle.
async fn note_request(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    if request.match_info().as_str().starts_with("/v1/") {
        part::<Ledger>(request.request()).note_request().await;
    }
    next.call(request).await
}

/// Credentials travel in a header and never in a cookie, so no origin gets `Allow-Credentials`.
fn cors(origins: &[String]) -> Cors {
    let cors = Cors::default()
        .allowed_methods(["GET", "POST", "PUT", "DELETE"])
        .allow_any_header()
        .expose_headers(["etag", "retry-after", REPLAYED, REQUEST_ID])
        .max_age(7200);
    if origins.iter().any(|origin| origin == "*") {
        return cors.allow_any_origin();
    }
    origins.iter().fold(cors, |cors, origin| cors.allowed_origin(origin))
}
