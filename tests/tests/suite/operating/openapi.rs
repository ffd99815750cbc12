//! The OpenAPI document, and the page that shows it.

use std::{env, fs};

use crate::examples::STARTER;
use crate::prelude::*;

/// Cargo runs a test in the folder of its package.
const SNAPSHOT: &str = "../docs/openapi.json";

#[tokio::test]
async fn the_document_in_the_docs_is_the_one_that_is_served() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let served = game.anyone.get("/openapi.json").await.ok();
    if env::var_os("UPDATE_OPENAPI").is_some() {
        fs::write(SNAPSHOT, format!("{served:#}\n")).unwrap();
    }
    let committed: Value = serde_json::from_slice(&fs::read(SNAPSHOT).unwrap()).unwrap();
    assert!(
        served == committed,
        "docs/openapi.json is stale. Refresh it, and read the difference:\n  \
         UPDATE_OPENAPI=1 cargo xtask test --no-lint --no-web openapi::"
    );
}

#[tokio::test]
async fn every_reference_in_the_document_leads_somewhere() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let document = game.anyone.get("/openapi.json").await.ok();
    let text = document.to_string();
    let references = text.split("\"$ref\":\"#").skip(1);
    let pointers: Vec<_> = references.map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(!pointers.is_empty());
    for pointer in pointers {
        assert!(document.pointer(pointer).is_some(), "{pointer} is not defined");
    }
}

#[tokio::test]
async fn the_docs_page_loads_only_the_servers_own_files() {
    let game = Game::start(Setup::Sqlite, POINTS).await;
    let page = game.anyone.get("/docs").await;
    page.ok();
    assert!(page.header("content-security-policy").unwrap().contains("default-src 'self'"));
    let links = [" src=\"", " href=\""].into_iter().flat_map(|name| page.text.split(name).skip(1));
    let files: Vec<_> = links.map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(files.iter().any(|file| file.ends_with(".js")), "{}", page.text);
    for file in files {
        assert!(!file.contains("//"), "{file} is on another host");
        game.anyone.get(&format!("/docs/{file}")).await.ok();
    }
}

#[tokio::test]
async fn every_example_works_as_it_stands_against_the_economy_that_init_writes() {
    let game = Game::start(Setup::Sqlite, STARTER).await;
    let document = game.anyone.get("/openapi.json").await.ok();
    let mut operations = Vec::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        operations.extend(item.as_object().unwrap().iter().map(|(method, op)| (path, method, op)));
    }
    // These make the players and the holds that other examples say they need.
    let is_first = |operation: &Value| {
        ["create_player", "perform", "sync"].contains(&operation["operationId"].as_str().unwrap())
    };
    operations.retain(|(.., op)| is_first(op) || op.get("requestBody").is_some());
    // Only Telegram and Stripe can make a body that works here, and only a server a guest.
    let foreign =
        ["start_telegram_session", "hear_stripe", "link_own_guest", "link_guest", "unlink_guest"];
    operations.retain(|(.., op)| !foreign.contains(&op["operationId"].as_str().unwrap()));
    // A parcel is either accepted or declined, and no code has been made.
    operations
        .retain(|(.., op)| op["operationId"] != "decline_parcel" && op["operationId"] != "redeem");
    operations.sort_by_key(|(_, _, op)| (!is_first(op), op["operationId"] != "send_parcel"));
    assert!(operations.len() > 15);

    for (path, method, operation) in operations {
        let mut path = path.clone();
        for parameter in operation["parameters"].as_array().into_iter().flatten() {
            if parameter["in"] == "path" {
                let example = parameter["example"].as_str();
                let example = example.unwrap_or_else(|| panic!("{path} lacks an example"));
                path =
                    path.replace(&format!("{{{}}}", parameter["name"].as_str().unwrap()), example);
            }
        }
        let mut call = game.admin.request(&method.to_uppercase(), &path);
        for (kind, content) in operation["requestBody"]["content"].as_object().into_iter().flatten()
        {
            call = match &content["example"] {
                Value::Null => panic!("{path} has no example body"),
                Value::String(text) => call.body(kind, text.as_str()),
                json => call.body(kind, json.to_string()),
            };
        }
        let reply = call.await;
        assert!([200, 201].contains(&reply.status) && !reply.is_replayed(), "{reply:?}");
        let mut results = reply.body["results"].as_array().into_iter().flatten();
        assert!(results.all(|result| result["status"] == 200), "{reply:?}");
    }
    game.audit().await;
}
