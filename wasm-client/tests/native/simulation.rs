//! Two tabs that play, reload and trade the lead, over a network that drops, repeats, delays and
//! reorders. A run repeats from its seed.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use statledger_shared::{Args, End, Outcome};
use statledger_wasm::{Answer, Input, Random, Route};
use uuid::Uuid;

use crate::{
    economies::{any_args, any_request},
    server::Server,
    tab::{Storage, Tab},
};

/// Something on its way over the network.
enum Packet {
    /// A copy of a request, whose reply nobody waits for.
    Stray(Route),
    /// For the tab that was opened with this seed.
    Inbound(u64, Input),
}

pub struct Simulation {
    economy: String,
    server: Server,
    random: Random,
    storage: Storage,
    tabs: Vec<Tab>,
    seeds: Vec<u64>,
    leader: usize,
    packets: Vec<Packet>,
    /// For each page load, the commands that it queued, in order.
    queued: BTreeMap<u64, Vec<Uuid>>,
    records: bool,
    /// Closed tabs with their seeds.
    closed: Vec<(u64, Tab)>,
}

impl Simulation {
    /// Runs with faults, then without, and panics unless all ends well. Gives the transcripts.
    pub fn run(economy: String, seed: u64, steps: usize, records: bool) -> Vec<Value> {
        let mut simulation = Self {
            server: Server::with(&economy),
            economy,
            random: Random(seed),
            storage: Storage::default(),
            tabs: Vec::new(),
            seeds: Vec::new(),
            leader: 0,
            packets: Vec::new(),
            queued: BTreeMap::new(),
            records,
            closed: Vec::new(),
        };
        for index in 0..2 {
            simulation.open(index);
            simulation.tabs[index].exchange(&mut simulation.server);
        }
        (0..steps).for_each(|_| simulation.step());
        simulation.heal();
        simulation.closed.extend(simulation.seeds.drain(..).zip(simulation.tabs.drain(..)));
        simulation.judge(seed);
        let loads = simulation.closed.into_iter();
        loads.map(|(seed, tab)| json!({ "seed": seed, "calls": tab.transcript })).collect()
    }

    fn pick(&mut self, below: usize) -> usize {
        self.random.below(below as i64) as usize
    }

    /// Opens or reloads a tab, on a device whose clock is a day ahead.
    fn open(&mut self, index: usize) {
        let seed = self.random.below(1 << 53) as u64;
        let mut tab = Tab::new(&self.storage, self.server.now_ms + 86_400_000, seed);
        tab.transcript = self.records.then(Vec::new);
        tab.start(index == self.leader);
        if index < self.tabs.len() {
            self.pass_messages(index);
            let old = std::mem::replace(&mut self.tabs[index], tab);
            self.packets.extend(old.requests.iter().map(|(_, route)| Packet::Stray(route.clone())));
            self.closed.push((std::mem::replace(&mut self.seeds[index], seed), old));
        } else {
            self.tabs.push(tab);
            self.seeds.push(seed);
        }
    }

    fn step(&mut self) {
        let index = self.pick(2);
        match self.pick(100) {
            0..22 => self.play(index),
            22..34 => self.tabs[index].finish_storing(),
            34..52 => self.serve(index),
            52..70 => self.deliver(),
            70..80 => self.pass_messages(index),
            80..86 => {
                let data = self.server.answer(&Route::Events);
                if let Some(ticket) = self.tabs[index].stream {
                    let event = Input::Event { ticket, name: "player".into(), data };
                    self.packets.push(Packet::Inbound(self.seeds[index], event));
                }
            }
            86..94 => {
                let ms = self.random.below(20_000);
                self.pass(ms);
            }
            94 => ["energy", "gold"].into_iter().for_each(|stat| self.server.adjust(stat, 30)),
            95 => {
                let cost = 20 + self.pick(10);
                self.server
                    .publish(&self.economy.replace("energy = 25", &format!("energy = {cost}")));
            }
            96 => self.open(index),
            97 => {
                self.tabs[self.leader].input(Input::Lead(false));
                self.leader = index;
                self.tabs[index].input(Input::Lead(true));
            }
            98 => self.tabs.iter_mut().for_each(|tab| tab.now.wall_ms -= 3_600_000),
            _ => self.break_stream(index),
        }
    }

    fn play(&mut self, index: usize) {
        let holds = self.tabs[index].view().holds;
        let input = match holds.first().filter(|_| self.pick(3) == 0) {
            Some(hold) => {
                let end = [End::Commit, End::Release, End::Forfeit][self.pick(3)];
                let takes_args = hold.action == "raid" && end == End::Commit;
                let args =
                    if takes_args { any_args("score", &mut self.random) } else { Args::new() };
                Input::EndHold { hold: hold.id.to_string(), end, args }
            }
            None => Input::Perform(any_request(&mut self.random)),
        };
        let id = self.tabs[index].submit(input);
        if self.tabs[index].storing.contains(&id) {
            self.queued.entry(self.seeds[index]).or_default().push(id);
        }
    }

    fn serve(&mut self, index: usize) {
        let Some((ticket, route)) = self.tabs[index].requests.pop() else { return };
        let (status, body) = match self.pick(10) {
            0 => ([0, 401, 429, 503][self.pick(4)], String::new()),
            1 => {
                self.packets.push(Packet::Stray(route));
                (0, String::new())
            }
            2 => {
                self.server.answer(&route);
                (0, String::new())
            }
            _ => (200, self.server.answer(&route)),
        };
        let reply = Input::Reply { ticket, status, retry_after_ms: 0, body };
        for _ in 0..=self.pick(2) {
            self.packets.push(Packet::Inbound(self.seeds[index], reply.clone()));
        }
    }

    fn deliver(&mut self) {
        if self.packets.is_empty() {
            return;
        }
        let position = self.pick(self.packets.len());
        match self.packets.swap_remove(position) {
            Packet::Stray(route) => drop(self.server.answer(&route)),
            Packet::Inbound(seed, input) => {
                if let Some(index) = self.seeds.iter().position(|open| *open == seed) {
                    self.tabs[index].input(input);
                }
            }
        }
    }

    fn pass_messages(&mut self, from: usize) {
        for message in std::mem::take(&mut self.tabs[from].messages) {
            self.tabs[1 - from].input(Input::Message(message));
        }
    }

    fn break_stream(&mut self, index: usize) {
        if let Some(ticket) = self.tabs[index].stream.take() {
            self.tabs[index].reply(ticket, 0, "");
        }
    }

    fn pass(&mut self, ms: i64) {
        self.server.now_ms += ms;
        self.tabs.iter_mut().for_each(|tab| tab.pass(ms));
    }

    fn heal(&mut self) {
        while !self.packets.is_empty() {
            self.deliver();
        }
        for _ in 0..6 {
            self.pass(15_000);
            let state = self.server.answer(&Route::Events);
            for index in 0..2 {
                self.tabs[index].event("player", &state);
                self.tabs[index].exchange(&mut self.server);
                self.pass_messages(index);
            }
        }
    }

    fn judge(&self, seed: u64) {
        let truth = self.server.view();
        let now_ms = truth.now_ms;
        for (_, tab) in &self.closed[self.closed.len() - 2..] {
            let view = tab.view();
            assert_eq!((view.pending, view.version), (0, truth.version), "seed {seed}");
            for (name, stat) in &truth.stats {
                let shown = tab.stat(name);
                let shown = (shown.amount, shown.held, shown.next_in_ms.map(|ms| now_ms + ms));
                assert_eq!(shown, (stat.amount, stat.held, stat.next_at_ms), "{name}, seed {seed}");
            }
            let values = truth.values.values().map(|value| value.as_ref()?.as_f64());
            assert!(values.eq(view.values.iter().map(|(_, value)| *value)), "values, seed {seed}");
            let timers = truth.timers.values().map(|timer| Some(timer.until_ms - now_ms));
            assert!(timers.eq(view.timers.iter().map(|it| it.1.ends_in_ms)), "timers, seed {seed}");
        }
        assert_eq!(self.storage.0.borrow().commands, [""; 0], "seed {seed}");

        let by_player = self.server.receipts.iter().filter(|receipt| receipt.actor == "player");
        let receipts: BTreeMap<_, _> =
            by_player.clone().map(|receipt| (receipt.id, receipt)).collect();
        let queued: BTreeSet<_> = self.queued.values().flatten().collect();
        assert_eq!(by_player.count(), queued.len(), "one receipt for each command, seed {seed}");
        for ids in self.queued.values() {
            assert!(ids.iter().map(|id| receipts[id].seq).is_sorted(), "order, seed {seed}");
        }

        for (_, tab) in &self.closed {
            assert!(tab.views.iter().map(|view| view.version).is_sorted(), "version, seed {seed}");
            let mut answered = BTreeSet::new();
            for (id, answer) in &tab.answers {
                assert!(answered.insert(id), "{id} was answered twice, seed {seed}");
                let applied = receipts.get(id).is_some_and(|it| it.outcome == Outcome::Applied);
                assert_eq!(matches!(answer, Answer::Applied { .. }), applied, "{id}, seed {seed}");
            }
        }
    }
}
