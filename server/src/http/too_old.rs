//! Closes the API once the database no longer admits this server's format.
//!
//! Every write finds that out by itself. This also stops what needs only Redis or no storage at
//! all, and reads that would misunderstand what a newer server has stored.

use std::future::ready;

use actix_web::dev::{Service, ServiceRequest, ServiceResponse};
use futures_util::future::Either;

use super::{App, Problem};

pub fn refuse_if_too_old<S: Service<ServiceRequest, Response = ServiceResponse>>(
    app: &App,
    request: ServiceRequest,
    next: &S,
) -> impl Future<Output = Result<ServiceResponse, S::Error>> + use<S> {
    if let Err(error) = app.ledger.economies.admitted()
        && request.match_info().as_str().starts_with("/v1/")
    {
        return Either::Left(ready(Ok(request.error_response(Problem::from(error)))));
    }
    Either::Right(next.call(request))
}
