//! What a browser loads from the server: the console and the API's docs.

use std::sync::Arc;

use actix_web::{HttpRequest, HttpResponse, http::header, web};
use rust_embed::Embed;

use super::routes;
use crate::http::{Response, no_route};

const CONSOLE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
/// Swagger UI styles its elements inline.
const DOCS_POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' data:; frame-ancestors 'none'";

#[derive(Embed)]
#[folder = "assets/console"]
#[allow_missing = true]
struct Console;

pub fn mount(config: &mut web::ServiceConfig) {
    config
        // The pages use only relative addresses, so that they work under a proxy's path prefix.
        .route("/admin", web::get().to(async || web::Redirect::to("admin/").see_other()))
        .route("/admin/{file:.*}", web::get().to(console))
        .route("/openapi.json", web::get().to(async || web::Json(&*routes::DOCUMENT)))
        .route("/docs", web::get().to(async || web::Redirect::to("docs/").see_other()))
        .route("/docs/{file:.*}", web::get().to(docs));
}

async fn console(request: HttpRequest) -> Response {
    let name = request.match_info().get("file").filter(|name| !name.is_empty());
    match Console::get(name.unwrap_or("index.html")) {
        Some(file) => page(CONSOLE_POLICY, file.metadata.mimetype(), file.data.to_vec()),
        None if name.is_none() => {
            let body = include_str!("../../assets/no-console.html");
            page(CONSOLE_POLICY, "text/html", body.into())
        }
        None => no_route(request).await,
    }
}

async fn docs(request: HttpRequest) -> Response {
    let config = utoipa_swagger_ui::Config::from("../openapi.json");
    let config = Arc::new(config.use_base_layout().validator_url("none"));
    match utoipa_swagger_ui::serve(&request.match_info()["file"], config).ok().flatten() {
        Some(file) => page(DOCS_POLICY, &file.content_type, file.bytes.into_owned()),
        None => no_route(request).await,
    }
}

fn page(policy: &'static str, content_type: &str, body: Vec<u8>) -> Response {
    Ok(HttpResponse::Ok()
        .content_type(content_type)
        .insert_header((header::CONTENT_SECURITY_POLICY, policy))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::REFERRER_POLICY, "no-referrer"))
        .insert_header((header::CACHE_CONTROL, "no-cache"))
        .body(body))
}
