//! Turns away a query that a route would ignore although its caller relies on it.

use actix_web::{HttpRequest, Route, guard, http::Method, web};
use statledger_shared::api::Problem;
use utoipa::openapi::{
    RefOr,
    path::{Operation, ParameterIn},
};

use crate::{
    auth::access::{Authenticated, Key, Viewer},
    http::Response,
};

/// What one route makes of a query, taken from its description in the OpenAPI document.
#[derive(Clone)]
pub struct QueryRules {
    method: Method,
    declared: Vec<String>,
    is_admin: bool,
    needs_credential: bool,
}

impl QueryRules {
    pub fn new(method: Method, path: &str, operation: Operation) -> Self {
        let parameters = operation.parameters.into_iter().flatten();
        let declared = parameters.filter_map(|parameter| match parameter {
            RefOr::T(parameter) if parameter.parameter_in == ParameterIn::Query => {
                Some(parameter.name)
            }
            _ => None,
        });
        Self {
            method,
            declared: declared.collect(),
            is_admin: path.starts_with("/v1/admin/"),
            // An operation states its own security only where a credential is optional.
            needs_credential: operation.security.is_none(),
        }
    }

    /// A route that takes the requests with a bad query. It goes before the real one, whose
    /// handler therefore never sees them.
    pub fn gate(self) -> Route {
        let rules = self.clone();
        let has_fault = guard::fn_guard(move |request| {
            let head = request.head();
            head.method == rules.method
                && head.uri.query().is_some_and(|query| rules.check(query).is_err())
        });
        web::route()
            .guard(has_fault)
            .to(move |request: HttpRequest| self.clone().turn_away(request))
    }

    /// A missing or weak credential is named before the query, as on the real route.
    async fn turn_away(self, request: HttpRequest) -> Response {
        if self.is_admin {
            Key::<Viewer>::admit(&request).await?;
        } else if self.needs_credential {
            Authenticated::admit(&request).await?;
        }
        let fault = self.check(request.query_string()).expect_err("the guard found a fault");
        Err(Problem::bad_request(fault).into())
    }

    /// Outside `/v1/admin` other names pass, since games add their own to get past a cache.
    fn check(&self, query: &str) -> Result<(), String> {
        for (name, _) in form_urlencoded::parse(query.as_bytes()) {
            if self.declared.iter().any(|declared| *declared == name) {
                continue;
            }
            let is_dry_run = name.replace(['_', '-'], "").eq_ignore_ascii_case("dryrun");
            if is_dry_run && !self.method.is_safe() {
                return Err(format!("this route has no `{name:.64}`, and nothing was changed"));
            }
            if self.is_admin {
                let known = match &self.declared[..] {
                    [] => "none".into(),
                    names => format!("`{}`", names.join("`, `")),
                };
                return Err(format!(
                    "unknown query parameter `{name:.64}`: this route takes {known}"
                ));
            }
        }
        Ok(())
    }
}
