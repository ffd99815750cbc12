//! Payments that were made elsewhere, as a backend or Stripe tells of them.

pub mod book;
pub mod queries;
pub mod routes;
pub mod stripe;
