//! Making responses.

use std::fmt;

use actix_web::{
    HttpRequest, HttpResponse, HttpResponseBuilder, ResponseError,
    http::{StatusCode, header},
};
use serde::Serialize;
use statledger_shared::api::Problem;

use crate::json::to_json;

pub type Response = Result<HttpResponse, HttpError>;

pub const REPLAYED: &str = "idempotent-replayed";

/// A problem in the form that actix takes.
#[derive(Debug)]
pub struct HttpError(pub Problem);

impl<T: Into<Problem>> From<T> for HttpError {
    fn from(problem: T) -> Self {
        Self(problem.into())
    }
}

impl fmt::Display for HttpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl ResponseError for HttpError {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.0.status).expect("it was a status")
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = respond(self.status_code());
        if let Some(seconds) = self.0.retry_after_s {
            response.insert_header((header::RETRY_AFTER, seconds));
        }
        if self.status_code() == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        response.content_type("application/problem+json").json(&self.0)
    }
}

pub async fn no_route(request: HttpRequest) -> Response {
    let detail = format!("there is no route {} {}", request.method(), request.path());
    Err(Problem::not_found(detail).into())
}

/// Answers depend on the credential and on the time, so nothing may keep them.
pub fn respond(status: StatusCode) -> HttpResponseBuilder {
    let mut response = HttpResponse::build(status);
    response.insert_header((header::CACHE_CONTROL, header::HeaderValue::from_static("no-store")));
    response
}

pub fn ok(body: &impl Serialize) -> Response {
    with_json(&mut respond(StatusCode::OK), body)
}

pub fn with_json(response: &mut HttpResponseBuilder, body: &impl Serialize) -> Response {
    let json = header::HeaderValue::from_static("application/json");
    Ok(response.insert_header((header::CONTENT_TYPE, json)).body(to_json(body)))
}

pub fn etag(version: i64) -> (header::HeaderName, String) {
    (header::ETAG, format!("\"{version}\""))
}

/// The answer to something that runs once for each id. A refusal is repeated like any other.
pub fn once(answer: Result<impl Serialize, Problem>, replayed: bool) -> Response {
    let mut response = match answer {
        Ok(body) => ok(&body)?,
        Err(refused) => HttpResponse::from_error(HttpError(refused)),
    };
    if replayed {
        let name = header::HeaderName::from_static(REPLAYED);
        response.headers_mut().insert(name, header::HeaderValue::from_static("true"));
    }
    Ok(response)
}
