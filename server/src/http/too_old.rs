//! Closes the API once the database no longer admits this server's format.
//!
//! Every write finds that out by itself. This also stops what needs only Redis or no storage at
//! all, and reads that would misunderstand what a newer server has stored.

use actix_web::{
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    middleware::Next,
    web::Data,
};

use super::{App, Problem};

pub async fn refuse_if_too_old(
    app: Data<App>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    if let Err(error) = app.ledger.economies.admitted()
        && request.match_info().as_str().starts_with("/v1/")
    {
        return Ok(request.error_response(Problem::from(error)).map_into_right_body());
    }
    Ok(next.call(request).await?.map_into_left_body())
}
