//! The HTTP API. A handler's argument types authorise, and its body parses and hands over to the
//! ledger.

mod admin;
mod commands;
mod counters;
mod economy;
mod events;
mod examples;
mod extract;
mod guests;
mod headers;
mod limits;
mod pages;
mod players;
mod pools;
mod problem;
mod query;
mod receipts;
mod routes;
mod sessions;
mod static_files;
mod status;
mod trace;

use std::{net::TcpListener, sync::Arc, time::Duration};

use actix_cors::Cors;
use actix_web::{
    HttpResponse, HttpResponseBuilder, HttpServer,
    http::{StatusCode, header},
    middleware::{Condition, from_fn},
    web,
};
use serde::Serialize;
use tokio::{net::TcpSocket, sync::watch};

use self::problem::Problem;
pub use self::{economy::RulesBodies, limits::Limits, static_files::StaticFiles};
use crate::{
    auth::{Auth, Telegram},
    json::to_json,
    ledger::Ledger,
};

pub struct App {
    pub ledger: Arc<Ledger>,
    pub auth: Auth,
    pub telegram: Option<Telegram>,
    pub limits: Limits,
    pub rules: RulesBodies,
    pub guests: bool,
    pub dev_clock: bool,
    pub cors_origins: Vec<String>,
    pub static_files: Option<StaticFiles>,
    /// Becomes true when the server is to stop.
    pub stopping: watch::Receiver<bool>,
}

type Response = Result<HttpResponse, Problem>;

const REPLAYED: &str = "idempotent-replayed";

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
    let mut stopping = app.stopping.clone();
    let app = web::Data::new(app);
    tokio::spawn(limits::forget_idle_callers(app.clone()));
    let server = HttpServer::new(move || {
        actix_web::App::new()
            .app_data(app.clone())
            .wrap(Condition::new(!app.cors_origins.is_empty(), cors(&app.cors_origins)))
            .wrap(from_fn(trace::trace))
            .configure(routes::mount)
            .configure(pages::mount)
            .configure(|config| app.static_files.iter().for_each(|files| files.mount(config)))
            .default_service(web::to(problem::no_route))
    });
    let server = server
        .tcp_nodelay(true)
        // Longer than a load balancer's usual minute, so that it is the one to close.
        .keep_alive(Duration::from_secs(75))
        // So that a closed tab frees its stream at once.
        .h1_allow_half_closed(false)
        .shutdown_timeout(15)
        .shutdown_signal(async move { drop(stopping.wait_for(|stopping| *stopping).await) });
    Ok(server.listen(listener)?.run())
}

/// Credentials travel in a header and never in a cookie, so no origin gets `Allow-Credentials`.
fn cors(origins: &[String]) -> Cors {
    let cors = Cors::default()
        .allowed_methods(["GET", "POST", "PUT", "DELETE"])
        .allow_any_header()
        .expose_headers(["etag", "retry-after", REPLAYED, trace::REQUEST_ID])
        .max_age(7200);
    if origins.iter().any(|origin| origin == "*") {
        return cors.allow_any_origin();
    }
    origins.iter().fold(cors, |cors, origin| cors.allowed_origin(origin))
}

/// Answers depend on the credential and on the time, so nothing may keep them.
fn respond(status: StatusCode) -> HttpResponseBuilder {
    let mut response = HttpResponse::build(status);
    response.insert_header((header::CACHE_CONTROL, header::HeaderValue::from_static("no-store")));
    response
}

fn ok(body: &impl Serialize) -> Response {
    with_json(&mut respond(StatusCode::OK), body)
}

fn with_json(response: &mut HttpResponseBuilder, body: &impl Serialize) -> Response {
    let json = header::HeaderValue::from_static("application/json");
    Ok(response.insert_header((header::CONTENT_TYPE, json)).body(to_json(body)))
}

fn etag(version: i64) -> (header::HeaderName, String) {
    (header::ETAG, format!("\"{version}\""))
}

fn mark_replayed(mut response: HttpResponse, replayed: bool) -> HttpResponse {
    if replayed {
        let name = header::HeaderName::from_static(REPLAYED);
        response.headers_mut().insert(name, header::HeaderValue::from_static("true"));
    }
    response
}
