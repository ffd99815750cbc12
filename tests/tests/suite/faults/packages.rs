//! A browser package that plays beside the other clients, in Node.

use std::env;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command as Process};
use tokio::task::JoinHandle;

use super::deployment::Balancer;
use super::journal::{Answer, Command, Journal};
use crate::prelude::*;

pub struct Package {
    player: &'static str,
    node: Child,
    /// The lines that it has printed: one for each command that a server judged.
    results: Arc<Mutex<Vec<Value>>>,
    reader: JoinHandle<()>,
}

impl Package {
    /// `variable` names the folder of the package.
    pub async fn start(variable: &str, player: &'static str, balancer: &Balancer) -> Self {
        let folder = env::var(variable).expect("`cargo xtask upgrade` names the packages");
        let mut node = Process::new("node");
        node.args(["tests/suite/faults/package.js", &folder, &token_for(player)]);
        node.arg(token_for(&format!("friend-of-{player}")));
        let node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut node = node.spawn().expect("Node is installed");

        let mut lines = BufReader::new(node.stdout.take().unwrap()).lines();
        let results = Arc::<Mutex<Vec<Value>>>::default();
        let heard = results.clone();
        let reader = tokio::spawn(async move {
            while let Some(line) = lines.next_line().await.unwrap() {
                heard.lock().unwrap().push(serde_json::from_str(&line).unwrap());
            }
        });
        let mut package = Self { player, node, results, reader };
        package.follow(balancer).await;
        package
    }

    /// Tells it which servers run, and waits until they have judged some more of its commands.
    pub async fn follow(&mut self, balancer: &Balancer) {
        let line = format!("{}\n", json!(balancer.servers()));
        self.node.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
        let judged = || self.results.lock().unwrap().len();
        let before = judged();
        eventually("the package's commands are judged", async || judged() >= before + 5).await;
    }

    /// Ends its game, and adds what it was told to the journal.
    pub async fn finish(mut self, journal: &mut Journal) {
        drop(self.node.stdin.take());
        eventually("the package ends", async || self.node.try_wait().unwrap().is_some()).await;
        assert!(self.node.wait().await.unwrap().success(), "{}'s package failed", self.player);
        self.reader.await.unwrap();

        let (player, results) = (self.player, self.results.lock().unwrap());
        println!("The package of {player} got {} receipts.", results.len());
        for result in results.iter() {
            let path = format!("/v1/players/{player}/{}", result["path"].as_str().unwrap());
            let command = Command { player: player.into(), path, body: result["body"].clone() };
            let (status, body) = match &result["receipt"] {
                receipt if receipt["outcome"] == "applied" => (200, receipt.clone()),
                receipt => (409, json!({"receipt": receipt})),
            };
            journal.note_sent(&command);
            journal.answers.push(Answer { command, status, body });
        }
    }
}
