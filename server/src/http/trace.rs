//! Gives each request an id, and logs it. Neither headers nor bodies reach the log.

use std::time::Instant;

use actix_web::{
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    http::{
        Method,
        header::{HeaderName, HeaderValue},
    },
    middleware::Next,
};

use super::{input::part, respond::HttpError};
use crate::metrics::Metrics;

pub const REQUEST_ID: &str = "x-request-id";

pub async fn trace(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let started = Instant::now();
    let mut response = next.call(request).await?;
    let request = response.request();

    // A proxy's id is kept, if it is plain enough for a log.
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
    let given = request.headers().get(REQUEST_ID);
    let given = given.filter(|id| (1..=64).contains(&id.len()) && id.as_bytes().iter().all(plain));
    let id = given.cloned().unwrap_or_else(|| {
        HeaderValue::try_from(format!("{:016x}", rand::random::<u64>())).expect("digits are plain")
    });

    let status = response.status().as_u16();
    part::<Metrics>(request).http_responses.get_or_create(&[("status", status)]).inc();
    let error = response.response().error().and_then(|error| error.as_error::<HttpError>());
    let cause = error.and_then(|HttpError(problem)| problem.cause.as_deref());
    macro_rules! log {
        ($level:ident) => {
            tracing::$level!(
                request_id = id.to_str().unwrap_or_default(),
                method = %request.method(),
                path = request.uri().path(),
                status,
                code = error.map(|HttpError(problem)| &*problem.code),
                cause,
                elapsed_us = started.elapsed().as_micros() as u64,
                "request"
            )
        };
    }
    let administers = request.method() != Method::GET && request.path().starts_with("/v1/admin/");
    if status == 500 {
        log!(error);
    } else if cause.is_some() {
        log!(warn);
    } else if administers {
        log!(info);
    } else {
        log!(debug);
    }
    response.headers_mut().insert(HeaderName::from_static(REQUEST_ID), id);
    Ok(response)
}
