//! A shell in memory. Requests and messages pile up until a test decides their fate.

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use serde_json::{Value, json};
use statledger_wasm::{Answer, Client, Effect, Input, Now, Random, Route, Saved, StatView, View};
use uuid::Uuid;

use crate::{economies::any_request, server::Server};

/// What a browser's tabs share, and keep across reloads.
#[derive(Clone, Default)]
pub struct Storage(pub Rc<RefCell<Saved>>);

pub struct Tab {
    pub client: Client,
    pub now: Now,
    pub storage: Storage,
    pub requests: Vec<(u32, Route)>,
    pub stream: Option<u32>,
    /// Commands whose write has not been reported back yet.
    pub storing: VecDeque<Uuid>,
    pub messages: Vec<String>,
    pub views: Vec<View>,
    pub answers: Vec<(Uuid, Answer)>,
    pub connected: Option<Result<(), String>>,
    /// If present, every call with what came of it.
    pub transcript: Option<Vec<Value>>,
    named: Uuid,
}

impl Tab {
    /// A tab that has not been started.
    pub fn new(storage: &Storage, wall_ms: i64, seed: u64) -> Self {
        let now = Now { steady_ms: 0, wall_ms };
        Self {
            client: Client::new(now, seed),
            now,
            storage: storage.clone(),
            requests: Vec::new(),
            stream: None,
            storing: VecDeque::new(),
            messages: Vec::new(),
            views: Vec::new(),
            answers: Vec::new(),
            connected: None,
            transcript: None,
            named: Uuid::nil(),
        }
    }

    pub fn start(&mut self, leads: bool) {
        let saved = self.storage.0.borrow().clone();
        self.input(Input::Start(saved));
        self.input(Input::Lead(leads));
    }

    pub fn input(&mut self, input: Input) {
        let effects = self.client.handle(self.now, input.clone());
        if let Some(transcript) = &mut self.transcript {
            let request = any_request(&mut Random(transcript.len() as u64));
            let check = self.client.predict(self.now).and_then(|it| it.check(&request));
            let price = self.client.predict(self.now).and_then(|it| it.price(&request));
            let at = [self.now.steady_ms, self.now.wall_ms];
            transcript.push(json!({
                "at": at, "input": input, "effects": effects,
                "request": request, "check": check, "price": price,
            }));
        }
        let loads = effects.iter().any(|effect| matches!(effect, Effect::Load));
        effects.into_iter().for_each(|effect| self.carry_out(effect));
        if loads {
            let commands = self.storage.0.borrow().commands.clone();
            self.input(Input::Loaded(commands));
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        let mut saved = self.storage.0.borrow_mut();
        match effect {
            Effect::Inbox => {}
            Effect::Ready => self.connected = Some(Ok(())),
            Effect::Fail { code, .. } => self.connected = Some(Err(code)),
            Effect::Name { id } => self.named = id,
            Effect::Store { id, command } => {
                saved.commands.push(command);
                self.storing.push_back(id);
            }
            Effect::Load => {}
            Effect::SaveState { state, forget } => {
                saved.state = Some(state);
                for id in forget {
                    saved.commands.retain(|text| !text.starts_with(&format!(r#"{{"id":"{id}""#)));
                }
            }
            Effect::SaveEconomy { economy } => saved.economy = Some(economy),
            Effect::Request { ticket, route: Route::Events } => self.stream = Some(ticket),
            Effect::Request { ticket, route } => self.requests.push((ticket, route)),
            Effect::Abort { ticket } => drop(self.stream.take_if(|open| *open == ticket)),
            Effect::Share { message } => self.messages.push(message),
            Effect::Show { view } => self.views.push(view),
            Effect::Settle { id, answer } => self.answers.push((id, answer)),
        }
    }

    /// Gives the id of the command that the input makes. Its write is still under way.
    pub fn submit(&mut self, input: Input) -> Uuid {
        self.input(input);
        self.named
    }

    pub fn finish_storing(&mut self) {
        while let Some(id) = self.storing.pop_front() {
            self.input(Input::Stored(id));
        }
    }

    pub fn reply(&mut self, ticket: u32, status: u16, body: &str) {
        self.input(Input::Reply { ticket, status, retry_after_ms: 0, body: body.into() });
    }

    pub fn event(&mut self, name: &str, data: &str) {
        if let Some(ticket) = self.stream {
            self.input(Input::Event { ticket, name: name.into(), data: data.into() });
        }
    }

    /// Answers requests until there are none.
    pub fn exchange(&mut self, server: &mut Server) {
        self.finish_storing();
        while !self.requests.is_empty() {
            let (ticket, route) = self.requests.remove(0);
            self.reply(ticket, 200, &server.answer(&route));
        }
    }

    pub fn pass(&mut self, ms: i64) {
        self.now.steady_ms += ms;
        self.now.wall_ms += ms;
        self.input(Input::Tick);
    }

    pub fn view(&self) -> View {
        self.client.view(self.now).unwrap()
    }

    pub fn stat(&self, name: &str) -> StatView {
        self.view().stats.into_iter().find(|(stat, _)| stat == name).unwrap().1
    }
}
