//! The OpenAPI document, and the page that shows it.

use std::{env, fs};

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
