//! API keys.

use actix_web::{http::StatusCode, web::Data};
use serde::{Deserialize, Serialize};
use statledger_shared::Role;
use utoipa::{IntoParams, ToSchema};

use crate::{
    auth::{Identity, KeyError},
    http::{
        App, Problem, Response,
        extract::{Admin, Authenticated, Json, Key, Path, Query},
        ok, respond,
    },
    store::KeyInfo,
};

#[derive(Serialize, ToSchema)]
struct KeyList {
    keys: Vec<KeyInfo>,
}

/// List the keys
///
/// The one from `STATLEDGER_ADMIN_KEY` is not listed. Role: `admin`.
#[utoipa::path(get, path = "/v1/admin/keys", tag = "keys", responses((status = 200, body = KeyList)))]
pub async fn list_keys(_: Key<Admin>, app: Data<App>) -> Response {
    ok(&KeyList { keys: app.auth.keys.list().await? })
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedRole {
    #[schema(pattern = "^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
    name: String,
    role: Role,
}

#[derive(Serialize, ToSchema)]
struct NewKey {
    name: String,
    role: Role,
    /// Shown this once.
    key: String,
}

/// Create a key
///
/// A name that is in use is a 409 `name_taken`. Role: `admin`.
#[utoipa::path(post, path = "/v1/admin/keys", tag = "keys", request_body = NamedRole,
    responses((status = 201, body = NewKey)))]
pub async fn create_key(key: Key<Admin>, app: Data<App>, body: Json<NamedRole>) -> Response {
    let actor = key.actor().label();
    let NamedRole { name, role } = body.read().await?;
    let key = app.auth.keys.create(&name, role, &actor).await;
    let key = key.map_err(|error| match error {
        KeyError::BadName => Problem::bad_request(error.to_string()),
        KeyError::Taken(_) => Problem::new(StatusCode::CONFLICT, "name_taken", error.to_string()),
        KeyError::Store(error) => error.into(),
    })?;
    Ok(respond(StatusCode::CREATED).json(NewKey { name, role, key }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Which {
    /// From the list of keys. A newer key of the same name is then left alone, with a 404.
    fingerprint: Option<String>,
}

/// Revoke a key
///
/// It stops working on every server within two seconds. Role: `admin`.
#[utoipa::path(delete, path = "/v1/admin/keys/{name}", tag = "keys", params(Which),
    responses((status = 204, description = "Revoked")))]
pub async fn revoke_key(
    key: Key<Admin>,
    app: Data<App>,
    path: Path,
    query: Query<Which>,
) -> Response {
    let actor = key.actor().label();
    let name = path.text("name")?;
    let Which { fingerprint } = query.parse()?;
    if !app.auth.keys.revoke(&name, fingerprint.as_deref(), &actor).await? {
        let which = if fingerprint.is_some() { " with that fingerprint" } else { "" };
        return Err(Problem::not_found(format!("there is no key {name:?}{which} to revoke")));
    }
    Ok(respond(StatusCode::NO_CONTENT).finish())
}

/// Read the name and role of the key in use
#[utoipa::path(get, path = "/v1/admin/me", tag = "keys", responses((status = 200, body = NamedRole)))]
pub async fn read_own_key(Authenticated(identity): Authenticated) -> Response {
    match identity {
        Identity::Key { name, role } => ok(&NamedRole { name, role }),
        Identity::Player { .. } => Err(Problem::forbidden("this takes a key")),
    }
}
