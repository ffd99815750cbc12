//! The one list of routes, which makes both the router and the OpenAPI document.

use std::sync::LazyLock;

use actix_web::{
    HttpRequest, ResponseError, Route, guard,
    http::{Method, header},
    web,
};
use statledger_shared::api::{COMMAND_ROUTES, CommandRoute, Problem, ProblemBody, Status};
use utoipa::{
    OpenApi, Path,
    openapi::{
        self, Content, KnownFormat, ObjectBuilder, Ref, Required, ResponseBuilder, SchemaFormat,
        Type,
        path::{HttpMethod, Operation, OperationBuilder, ParameterBuilder, ParameterIn},
        request_body::RequestBodyBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use super::{examples, query::QueryRules};
use crate::http::{Body, HttpError};

/// Takes lines of a module and the handlers in it.
macro_rules! routes {
    ($($($module:ident)::+ => $($handler:ident),+;)*) => {
        $(use $($module)::+::*;)*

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
            components(schemas(ProblemBody)),
            security(("bearer" = [])),
            servers((url = ".", description = "Where this document is")),
        )]
        struct Api;

        fn handlers() -> Vec<Mounted> {
            pastey::paste! {
                vec![$($(route::<[<__path_ $handler>]>(web::route().to($handler))),+),*]
            }
        }
    };
}

// The router tries them in this order, so the busiest come first.
routes! {
    crate::commands::routes => sync, run_batch, link_own_guest, preview_adjustment, preview_reversal;
    crate::players::routes => read_player, list_players, create_player, read_own_profile, set_name,
        read_profile;
    crate::parcels::routes => list_parcels, read_market, send_parcel, list_game_parcels, read_codes,
        withdraw_parcel;
    crate::boards::routes => read_leaderboard;
    crate::orders::routes => state_order, grant_order, read_order, list_orders, hear_stripe;
    crate::totals::routes => count, read_counter, read_pool, adjust_pool, adjust_counter;
    crate::streams::routes => follow_player;
    crate::history::routes => list_receipts, read_receipt, read_timeline;
    crate::economy::routes => read_rules, read_economy, publish_economy, check_economy, list_versions,
        advance_clock, list_windows;
    crate::auth::routes => create_guest, renew_guest, start_telegram_session, mint_token, list_keys,
        create_key, revoke_key, read_own_key;
    crate::feed::routes => read_feed;
    crate::scans::routes => read_stat, scan_stat, scan_uses, reverse_uses, preview_reversal_of_uses;
    crate::erasure::routes => erase_player;
    crate::activity::routes => read_overview, read_days, read_log;
    super::status => health, readiness, metrics;
}

/// A path and a method, with the gate that checks the query and the route behind it. So no handler
/// can forget that check.
type Mounted = (String, Method, [Route; 2]);

fn all() -> Vec<Mounted> {
    let command = |command: &&'static CommandRoute| {
        let command = *command;
        let handler = move |request: HttpRequest, body: Body| run_command(command, request, body);
        gated(
            command.path.into(),
            Method::POST,
            __path_run_command::operation(),
            web::route().to(handler),
        )
    };
    let mut all = handlers();
    all.extend(COMMAND_ROUTES.iter().map(command));
    all.sort_by_key(|(path, ..)| (!path.ends_with("/actions"), path.starts_with("/v1/admin/")));
    all
}

fn route<P: Path>(route: Route) -> Mounted {
    let method = match P::methods()[..] {
        [HttpMethod::Get] => Method::GET,
        [HttpMethod::Post] => Method::POST,
        [HttpMethod::Put] => Method::PUT,
        [HttpMethod::Delete] => Method::DELETE,
        _ => unreachable!("each route has one of these methods"),
    };
    gated(P::path(), method, P::operation(), route)
}

fn gated(path: String, method: Method, operation: Operation, route: Route) -> Mounted {
    // Uptime monitors often ask with HEAD.
    let (own, takes_head) = (method.clone(), matches!(path.as_str(), "/healthz" | "/readyz"));
    // actix-web's own guard for a method would make a list in each request, for an `Allow` header.
    let route = route.guard(guard::fn_guard(move |request| {
        request.head().method == own || takes_head && request.head().method == Method::HEAD
    }));
    let gate = QueryRules::new(method.clone(), &path, operation).gate();
    (path, method, [gate, route])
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
            let problem = Problem::new(Status::METHOD_NOT_ALLOWED, "bad_request", detail);
            let mut response = HttpError(problem).error_response();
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
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("bearer", credential);
    for command in COMMAND_ROUTES {
        let schemas = command.body.schemas();
        let operation = describe(command, &schemas[0].0);
        document.paths.add_path_operation(command.path, vec![HttpMethod::Post], operation);
        components.schemas.extend(schemas);
    }
    for (path, item) in &mut document.paths.paths {
        for operation in [&mut item.get, &mut item.post, &mut item.put, &mut item.delete] {
            operation.iter_mut().for_each(|operation| complete(operation, path));
        }
    }
    document
});

/// `body` is the name of the schema of the command's body.
fn describe(command: &CommandRoute, body: &str) -> Operation {
    let about: Vec<_> = command.about.lines().map(str::trim).collect();
    let mut content = Content::new(Some(Ref::from_schema_name(body)));
    content.example = Some(serde_json::from_str(command.example).expect("an example is JSON"));
    let body = RequestBodyBuilder::new()
        .description(Some(command.example_note).filter(|note| !note.is_empty()))
        .required(Some(Required::True))
        .content("application/json", content);
    OperationBuilder::from(__path_run_command::operation())
        .operation_id(Some(command.name))
        .summary(Some(about[0]))
        .description(Some(about[1..].join("\n")))
        .tags(Some([if command.path.starts_with("/v1/admin/") { "admin" } else { "players" }]))
        .request_body(Some(body.build()))
        .build()
}

/// Adds what every route has: the parameters in its path, examples, and problems.
fn complete(operation: &mut Operation, path: &str) {
    examples::add_body(operation);
    let id = operation.operation_id.as_deref().unwrap_or_default();
    let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let parameters = names.map(|name| {
        let uuid = matches!(name, "id" | "hold" | "parcel")
            .then_some(SchemaFormat::KnownFormat(KnownFormat::Uuid));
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
