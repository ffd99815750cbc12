//! The state machine: what the game asks for, and what it is shown.

mod network;
mod state;
mod tabs;

use std::{slice, sync::Arc};

use statledger_shared::{
    Amounts, Caller, Draft, Economy, Player, Refusal, RefusalCode, Rules, Unseen,
};
use uuid::Uuid;

use self::{network::Network, state::State};
use crate::{
    Answer, Check, Effect, Input, Now, Random, Saved, Status, View,
    clock::Clock,
    json::{from_json, to_json},
    outbox::{Entry, MAX_PENDING, Op, Outbox, Stage},
    predict::{apply, at_any_price, predict},
};

/// How long a returning player waits for the server before seeing the last known view.
const PATIENCE_MS: i64 = 2_000;

/// One tab's connection for one player.
pub struct Client {
    clock: Clock,
    random: Random,
    economy: Option<Arc<Economy>>,
    /// It includes no command of the outbox.
    confirmed: Option<State>,
    /// A newer state, which waits until no command is in doubt.
    newer: Option<State>,
    outbox: Outbox,
    network: Network,
    leads: bool,
    listens: bool,
    status: Status,
    durable: bool,
    /// Until `Ready` or `Fail`: when patience with the server ends, on the steady clock.
    connecting_until_ms: Option<i64>,
    /// The last view that listeners got, in seconds.
    shown: Option<View>,
    sleep_ms: i64,
    effects: Vec<Effect>,
}

impl Client {
    /// The seed must differ for each client, because ids are made from it.
    pub fn new(now: Now, seed: u64) -> Self {
        Self {
            clock: Clock::new(now),
            random: Random(seed),
            economy: None,
            confirmed: None,
            newer: None,
            outbox: Outbox::default(),
            network: Network::default(),
            leads: false,
            listens: true,
            status: Status::Offline,
            durable: true,
            connecting_until_ms: Some(now.steady_ms + PATIENCE_MS),
            shown: None,
            sleep_ms: 0,
            effects: Vec::new(),
        }
    }

    /// The effects are to be started in order.
    pub fn handle(&mut self, now: Now, input: Input) -> Vec<Effect> {
        if self.clock.advance(now) {
            self.ask_the_time();
        }
        let mut predicted = None;
        match input {
            Input::Start(saved) => self.start(saved),
            Input::Perform { action, quantity } => {
                predicted = self.submit(|draft| {
                    let mut perform = at_any_price(&action, quantity);
                    perform.max_cost = Some(draft.check(&perform, Caller::Player, &Unseen)?.1);
                    Ok(Op::Perform(perform))
                });
            }
            Input::EndHold { hold, end } => {
                let hold = Uuid::try_parse(&hold).map_err(|_| RefusalCode::UnknownHold);
                predicted = self.submit(|_| Ok(Op::EndHold(hold?, end)));
            }
            Input::Stored(id) => self.stored(id),
            Input::Loaded(commands) => self.take_on(commands, Stage::InDoubt),
            Input::Volatile => self.durable = false,
            Input::Reply { ticket, status, retry_after_ms, body } => {
                self.reply(ticket, status, retry_after_ms, &body);
            }
            Input::Event { ticket, name, data } => self.event(ticket, &name, &data),
            Input::Message(message) => self.hear(&message),
            Input::Lead(leads) => self.lead(leads),
            Input::Listen(listens) => {
                self.listens = listens;
                self.restart_stream();
            }
            Input::Wake => self.wake(),
            Input::Tick => {}
        }
        self.send();
        self.show(now, predicted);
        std::mem::take(&mut self.effects)
    }

    /// How long after the last input the next [`Input::Tick`] is due.
    pub fn sleep_ms(&self) -> i64 {
        self.sleep_ms
    }

    /// `None` before there is anything to show.
    pub fn view(&self, now: Now) -> Option<View> {
        let draft = self.predict(self.clock.server_ms(now))?;
        Some(self.view_of(&draft))
    }

    /// Why the action would be refused, if it would.
    pub fn check(&self, now: Now, action: &str, quantity: i64) -> Option<Check> {
        let draft = self.predict(self.clock.server_ms(now))?;
        let refusal =
            draft.check(&at_any_price(action, quantity), Caller::Player, &Unseen).err()?;
        Some(Check::new(refusal, draft.player().at_ms))
    }

    /// What the action would cost, whether or not the player can pay.
    pub fn price(&self, now: Now, action: &str, quantity: i64) -> Option<Amounts> {
        let action = self.economy.as_ref()?.actions.get(action)?;
        Some(self.predict(self.clock.server_ms(now))?.price(action, quantity))
    }

    fn rules(&self) -> Option<Rules<'_>> {
        Some(Rules::new(slice::from_ref(self.economy.as_ref()?)))
    }

    fn predict(&self, now_ms: i64) -> Option<Draft<'_>> {
        Some(predict(self.rules()?, &self.confirmed.as_ref()?.player, &self.outbox.entries, now_ms))
    }

    fn view_of(&self, draft: &Draft) -> View {
        View::new(draft, self.outbox.entries.len(), self.status, self.durable)
    }

    fn start(&mut self, saved: Saved) {
        self.economy = saved.economy.and_then(|text| from_json(&text)).map(Arc::new);
        self.restore(saved.state.as_deref());
        self.take_on(saved.commands, Stage::InDoubt);
        self.announce_outbox();
        self.read_all();
    }

    /// Queues the command that `make` gives, unless the prediction refuses it. Gives the new
    /// prediction, which spares the view a second pass over the outbox.
    fn submit(&mut self, make: impl FnOnce(&Draft) -> Result<Op, Refusal>) -> Option<Player> {
        let now_ms = self.clock.now_ms();
        let id = self.random.id(now_ms);
        self.effects.push(Effect::Name { id });
        let judged = self.predict(now_ms).map(|mut draft| {
            let op = make(&draft)?;
            apply(&mut draft, id, &op).map(|()| (op, draft.into_player()))
        });
        let dropped =
            |code: &str, detail: &str| Answer::Dropped { code: code.into(), detail: detail.into() };
        let answer = match judged {
            Some(Ok((op, player))) if self.outbox.entries.len() < MAX_PENDING => {
                let entry = Entry::new(id, op);
                self.effects.push(Effect::Store { id, command: entry.text.clone() });
                self.outbox.entries.push(entry);
                return Some(player);
            }
            Some(Ok(_)) => dropped("queue_full", "1000 commands are already waiting to be sent"),
            Some(Err(refusal)) => Answer::Refused { refusal: to_json(&refusal), receipt: None },
            None => dropped("unavailable", "the player has not been read yet"),
        };
        self.effects.push(Effect::Settle { id, answer });
        None
    }

    fn show(&mut self, now: Now, predicted: Option<Player>) {
        self.sleep_ms = 1_000;
        let view = match (self.rules(), predicted) {
            (Some(rules), Some(player)) => {
                Some(self.view_of(&rules.draft(player, self.clock.now_ms())))
            }
            _ => self.view(now),
        };
        if let Some(view) = view {
            let (rounded, turn_ms) = view.clone().in_seconds();
            self.sleep_ms = turn_ms;
            if self.shown.as_ref() != Some(&rounded) {
                self.shown = Some(rounded);
                // Before any `Settle`, so that whoever awaits a result finds it already drawn.
                let first = self.effects.iter().position(|e| matches!(e, Effect::Settle { .. }));
                self.effects.insert(first.unwrap_or(self.effects.len()), Effect::Show { view });
            }
            let waited =
                |until_ms: &mut i64| now.steady_ms >= *until_ms || self.network.has_tried();
            if self.connecting_until_ms.take_if(waited).is_some() {
                self.effects.push(Effect::Ready);
            }
        }
        if let Some(due_ms) = self.network.due_ms() {
            self.sleep_ms = self.sleep_ms.min((due_ms - now.steady_ms).max(0));
        }
    }
}
