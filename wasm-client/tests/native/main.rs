//! The client's state machine against the real rules, without a browser or a network.

mod arguments;
mod economies;
mod formulas;
mod offers;
mod offline;
mod outbox;
mod rules;
mod server;
mod simulation;
mod tab;
mod view;

use statledger_shared::Perform;
use statledger_wasm::{Answer, Check, Input, Prediction, Route};
use uuid::Uuid;

use crate::{
    economies::{FORMULAS, any_economy},
    server::{ECONOMY, Server},
    simulation::Simulation,
    tab::{Storage, Tab},
};

/// `SEEDS=500..600` runs other seeds.
#[test]
fn under_any_faults_tabs_end_equal_to_the_server_with_each_command_run_once() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..30".into());
    let (from, to) = seeds.split_once("..").unwrap();
    for seed in from.parse().unwrap()..to.parse().unwrap() {
        // Random formulas take several times as long.
        let economy =
            if seed % 6 == 0 { any_economy(seed) } else { format!("{ECONOMY}{FORMULAS}") };
        let economy = if seed % 4 == 0 { format!("offline = \"5m\"\n{economy}") } else { economy };
        Simulation::run(economy, seed, 400, false);
    }
}

fn connected() -> (Server, Tab) {
    connected_to(Server::new())
}

/// With the rules of `formulas.toml` too.
fn connected_with_formulas() -> (Server, Tab) {
    connected_to(Server::with(&format!("{ECONOMY}{FORMULAS}")))
}

fn connected_to(mut server: Server) -> (Server, Tab) {
    let mut tab = Tab::new(&Storage::default(), server.now_ms, 1);
    tab.start(true);
    tab.exchange(&mut server);
    (server, tab)
}

impl Server {
    fn new() -> Self {
        Self::with(ECONOMY)
    }
}

impl Tab {
    fn perform(&mut self, action: &str) -> Uuid {
        let id = self.submit(Input::Perform(Perform::new(action, 1)));
        self.finish_storing();
        id
    }

    fn predicted(&self) -> Prediction<'_> {
        self.client.predict(self.now).unwrap()
    }

    fn check(&self, action: &str) -> Option<Check> {
        self.client.predict(self.now)?.check(&Perform::new(action, 1))
    }

    /// Another page load on the same device.
    fn reopen(&self, leads: bool) -> Self {
        // With the same seed at the same instant it would make the same ids again.
        let seed = 2 + self.storage.0.borrow().commands.len() as u64;
        let mut tab = Self::new(&self.storage, self.now.wall_ms, seed);
        tab.start(leads);
        tab
    }

    /// The one request that is waiting.
    fn request(&mut self) -> (u32, Route) {
        assert_eq!(self.requests.len(), 1, "{:?}", self.requests);
        self.requests.remove(0)
    }

    /// Each amount that listeners saw, without repeats.
    fn seen(&self, stat: &str) -> Vec<i64> {
        let stats = self.views.iter().flat_map(|view| &view.stats);
        let mut seen: Vec<_> =
            stats.filter(|(name, _)| name == stat).map(|it| it.1.amount).collect();
        seen.dedup();
        seen
    }

    /// `applied`, or the code, for each answer.
    fn outcomes(&self) -> Vec<String> {
        let outcomes = self.answers.iter().map(|(_, answer)| match answer {
            Answer::Applied { .. } => "applied".into(),
            Answer::Refused { refusal, .. } => {
                let refusal: serde_json::Value = serde_json::from_str(refusal).unwrap();
                refusal["code"].as_str().unwrap().into()
            }
            Answer::Dropped { code, .. } => code.clone(),
        });
        outcomes.collect()
    }
}
