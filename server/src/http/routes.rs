//! The one list of routes, which makes both the router and the OpenAPI document.

use std::sync::LazyLock;

use actix_web::{
    ResponseError, Route, guard,
    http::{Method, StatusCode, header},
    web,
};
use utoipa::{
    OpenApi, Path,
    openapi::{
        self, Content, KnownFormat, ObjectBuilder, Ref, Required, ResponseBuilder, SchemaFormat,
        Type,
        path::{HttpMethod, Operation, ParameterBuilder, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use super::{Problem, examples, problem, query::QueryRules};

/// Takes lines of a module and the handlers in it.
macro_rules! routes {
    ($($($module:ident)::+ => $($handler:ident),+;)*) => {
        $(use super::$($module)::+::*;)*

        #[derive(OpenApi)]
        #[openapi(
            info(
                title = "statledger",
                description = "A server-authoritative ledger for game stats. Times are Unix \
                    milliseconds, and unknown request fields are an error. The examples work \
                    against the economy that `statledger init` writes, with the admin key. A \
                    command runs once for each `id`, so change it to run an example again.",
                license(name = "MIT OR Apache-2.0", identifier = "MIT OR Apache-2.0"),
            ),
            paths($($($handler),+),*),
            components(schemas(problem::Fields)),
            security(("bearer" = [])),
            servers((url = ".", description = "Where this document is")),
        )]
        struct Api;

        fn all() -> Vec<(String, Method, [Route; 2])> {
            pastey::paste! {
                vec![$($(route::<[<__path_ $handler>]>(web::route().to($handler))),+),*]
            }
        }
    };
}

// The router tries them in this order, so the busiest come first.
routes! {
    commands::perform => perform;
    commands::sync => sync;
    players => read_player;
    counters => count, read_counter;
    commands::end_hold => commit_hold, release_hold, forfeit_hold;
    events => follow_player;
    receipts => list_receipts, read_receipt;
    economy => read_rules;
    pools => read_pool;
    guests => create_guest, renew_guest;
    commands::link => link_own_guest, link_guest;
    sessions => start_telegram_session;
    commands::adjust => adjust, preview_adjustment;
    commands::reverse => reverse, preview_reversal;
    commands::freeze => freeze, unfreeze;
    commands::transfer => transfer;
    admin::feed => read_feed;
    admin::scans => read_stat, scan_stat, scan_uses;
    admin::reversals => reverse_uses, preview_reversal_of_uses;
    admin::timeline => read_timeline;
    admin::players => list_players, create_player, erase_player, mint_token;
    admin::economy => read_economy, publish_economy, check_economy, list_versions, advance_clock;
    admin::windows => list_windows;
    admin::totals => adjust_pool, adjust_counter;
    admin::keys => list_keys, create_key, revoke_key, read_own_key;
    admin::overview => read_overview, read_log;
    status => health, readiness, metrics;
}

/// Each route comes behind the gate that checks its query, so that no handler can forget to.
fn route<P: Path>(route: Route) -> (String, Method, [Route; 2]) {
    let method = match P::methods()[..] {
        [HttpMethod::Get] => Method::GET,
        [HttpMethod::Post] => Method::POST,
        [HttpMethod::Put] => Method::PUT,
        [HttpMethod::Delete] => Method::DELETE,
        _ => unreachable!("each route has one of these methods"),
    };
    // Uptime monitors often ask with HEAD.
    let (own, takes_head) = (method.clone(), matches!(P::path().as_str(), "/healthz" | "/readyz"));
    // actix-web's own guard for a method would make a list in each request, for an `Allow` header.
    let route = route.guard(guard::fn_guard(move |request| {
        request.head().method == own || takes_head && request.head().method == Method::HEAD
    }));
    let gate = QueryRules::new(method.clone(), &P::path(), P::operation()).gate();
    (P::path(), method, [gate, route])
}

pub fn mount(config: &mut web::ServiceConfig) {
    let mut routes = all();
    while let Some(path) = routes.first().map(|(path, ..)| path.clone()) {
        let (mut resource, mut methods) = (web::resource(&path), Vec::new());
        for (_, method, [gate, route]) in routes.extract_if(.., |(other, ..)| *other == path) {
            resource = resource.route(gate).route(route);
            methods.push(method);
        }
        config.service(resource.default_service(web::to(move || {
            let detail = "this route takes another method";
            let problem = Problem::new(StatusCode::METHOD_NOT_ALLOWED, "bad_request", detail);
            let mut response = problem.error_response();
            let allowed =
                header::TryIntoHeaderValue::try_into_value(header::Allow(methods.clone()));
            response.headers_mut().insert(header::ALLOW, allowed.expect("methods are plain"));
            std::future::ready(response)
        })));
    }
}

pub static DOCUMENT: LazyLock<openapi::OpenApi> = LazyLock::new(|| {
    let mut document = Api::openapi();
    let credential = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("bearer", credential);
    for (path, item) in &mut document.paths.paths {
        for operation in [&mut item.get, &mut item.post, &mut item.put, &mut item.delete] {
            operation.iter_mut().for_each(|operation| complete(operation, path));
        }
    }
    document
});

/// Adds what every route has: the parameters in its path, examples, and problems.
fn complete(operation: &mut Operation, path: &str) {
    examples::add_body(operation);
    let id = operation.operation_id.as_deref().unwrap_or_default();
    let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let parameters = names.map(|name| {
        let uuid =
            matches!(name, "id" | "hold").then_some(SchemaFormat::KnownFormat(KnownFormat::Uuid));
        let schema = ObjectBuilder::new().schema_type(Type::String).format(uuid);
        let schema = schema.min_length(Some(1)).max_length(Some(128));
        let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path);
        let parameter = parameter.example(examples::segment(id, name).map(Into::into));
        parameter.required(Required::True).schema(Some(schema)).build().into()
    });
    operation.parameters.get_or_insert_default().splice(..0, parameters);

    let problem = ResponseBuilder::new()
        .description("A problem. Its `code` says what went wrong.")
        .content("application/problem+json", Content::new(Some(Ref::from_schema_name("Problem"))));
    operation.responses.responses.insert("default".into(), problem.into());
}
