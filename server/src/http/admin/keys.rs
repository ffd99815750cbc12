//! API keys.

use actix_web::http::StatusCode;
use serde::{Deserialize, Serialize};
use statledger_shared::is_name;
use utoipa::ToSchema;

use crate::{
    auth::{self, Identity, KeyError, Role},
    http::{Call, Problem, Reply, ok, respond},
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
pub async fn list_keys(call: Call) -> Reply {
    call.key(Role::Admin).await?;
    ok(&KeyList { keys: call.app.ledger.database.keys().await? })
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NamedRole {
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
pub async fn create_key(mut call: Call) -> Reply {
    let actor = call.key(Role::Admin).await?.actor().label();
    let NamedRole { name, role } = call.json().await?;
    let key = auth::create_key(&call.app.ledger.database, &name, role, &actor).await;
    let key = key.map_err(|error| match error {
        KeyError::BadName => Problem::bad_request(error.to_string()),
        KeyError::Taken(_) => Problem::new(StatusCode::CONFLICT, "name_taken", error.to_string()),
        KeyError::Store(error) => error.into(),
    })?;
    Ok(respond(StatusCode::CREATED).json(NewKey { name, role, key }))
}

/// Revoke a key
///
/// It stops working on every server within two seconds. Role: `admin`.
#[utoipa::path(delete, path = "/v1/admin/keys/{name}", tag = "keys",
    responses((status = 204, description = "Revoked")))]
pub async fn revoke_key(call: Call) -> Reply {
    let actor = call.key(Role::Admin).await?.actor().label();
    let name = call.segment("name")?;
    if !is_name(&name) || !call.app.ledger.database.remove_key(&name, &actor).await? {
        return Err(Problem::not_found(format!("there is no key {name:?} to revoke")));
    }
    call.app.auth.forget_keys();
    Ok(respond(StatusCode::NO_CONTENT).finish())
}

/// Read the name and role of the key in use
#[utoipa::path(get, path = "/v1/admin/me", tag = "keys", responses((status = 200, body = NamedRole)))]
pub async fn read_own_key(call: Call) -> Reply {
    match call.identity().await? {
        Identity::Key { name, role } => ok(&NamedRole { name, role }),
        Identity::Player { .. } => Err(Problem::forbidden("this takes a key")),
    }
}
