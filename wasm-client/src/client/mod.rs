//! The state machine, and the commands that the game gives it.

mod confirm;
mod network;
mod offers;
mod show;
mod tabs;

use statledger_shared::{Draft, Perform, Player, Refusal, RefusalCode, Rules};
use uuid::Uuid;

use self::network::Network;
use crate::{
    Answer, Effect, Input, Now, Random, Saved, Status, View,
    clock::Clock,
    json::to_json,
    outbox::{Entry, MAX_PENDING, Op, Outbox, Stage},
    predict::{apply, needs_network, predict},
    rulebook::Rulebook,
    state::State,
};

/// How long a returning player waits for the server before seeing the last known view.
const PATIENCE_MS: i64 = 2_000;

/// One tab's connection for one player.
pub struct Client {
    clock: Clock,
    random: Random,
    rulebook: Option<Rulebook>,
    /// It includes no command of the outbox.
    confirmed: Option<State>,
    /// A newer state, which waits until no command is in doubt.
    newer: Option<State>,
    outbox: Outbox,
    network: Network,
    leads: bool,
    listens: bool,
    status: Status,
    /// The server's last word on the player was that they are erased.
    erased: bool,
    durable: bool,
    /// Until `Ready` or `Fail`: when patience with the server ends, on the steady clock.
    connecting_until_ms: Option<i64>,
    /// The last view that listeners got, in seconds.
    shown: Option<View>,
    /// While commands are held up: their prediction for another instant than that of the last
    /// input. Comparing with it finds the countdowns that cannot run.
    comparison: Option<Player>,
    sleep_ms: i64,
    effects: Vec<Effect>,
}

impl Client {
    /// The seed must differ for each client, because ids are made from it.
    pub fn new(now: Now, seed: u64) -> Self {
        Self {
            clock: Clock::new(now),
            random: Random(seed),
            rulebook: None,
            confirmed: None,
            newer: None,
            outbox: Outbox::default(),
            network: Network::default(),
            leads: false,
            listens: true,
            status: Status::Offline,
            erased: false,
            durable: true,
            connecting_until_ms: Some(now.steady_ms + PATIENCE_MS),
            shown: None,
            comparison: None,
            sleep_ms: 0,
            effects: Vec::new(),
        }
    }

    /// The effects are to be started in order.
    pub fn handle(&mut self, now: Now, input: Input) -> Vec<Effect> {
        if self.clock.advance(now) {
            self.ask_the_time();
        }
        if self.clock.correct_offset() {
            self.publish(false, &[]);
        }
        let mut predicted = None;
        match input {
            Input::Start(saved) => self.start(saved),
            Input::Perform(request) => predicted = self.submit(Ok(Op::Perform(request))),
            Input::EndHold { hold, end, args } => {
                let op = Uuid::try_parse(&hold).map(|hold| Op::EndHold(hold, end, args));
                predicted = self.submit(op.map_err(|_| RefusalCode::UnknownHold.into()));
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
            Input::SignOut { keep } => self.sign_out(&keep),
            Input::Tick => {}
        }
        self.clock.follows_wall |= self.offline_ms() > 0 && !self.is_online();
        self.keep_unpredicted_view_fresh();
        self.send();
        self.show(now, predicted);
        std::mem::take(&mut self.effects)
    }

    /// How long after the last input the next [`Input::Tick`] is due.
    pub fn sleep_ms(&self) -> i64 {
        self.sleep_ms
    }

    fn rules(&self) -> Option<Rules<'_>> {
        self.rulebook.as_ref()?.rules()
    }

    fn offline_ms(&self) -> i64 {
        self.rulebook.as_ref().map_or(0, |rulebook| rulebook.offline_ms)
    }

    fn is_online(&self) -> bool {
        self.status == Status::Online
    }

    /// An action that is judged on arrival would hold up the time of every command behind it.
    fn check_network(&self, request: &Perform) -> Result<(), Refusal> {
        let needs = self.rules().is_some_and(|it| it.current().needs_network(&request.action));
        if needs && !self.is_online() { Err(RefusalCode::NeedsNetwork.into()) } else { Ok(()) }
    }

    /// `None` unless the client has both the rules and the player, in forms that it can read.
    fn predict(&self, now_ms: i64) -> Option<Draft<'_>> {
        let player = self.confirmed.as_ref()?.player.as_ref()?;
        Some(predict(self.rules()?, player, &self.outbox.entries, now_ms))
    }

    fn has_view(&self) -> bool {
        self.rulebook.is_some() && self.confirmed.is_some()
    }

    fn start(&mut self, saved: Saved) {
        self.rulebook = saved.economy.as_deref().and_then(Rulebook::parse);
        self.restore(saved.state.as_deref());
        self.take_on(saved.commands, Stage::InDoubt);
        // The device's clock may have been set back while no page was open.
        if let Some(made_at_ms) = self.outbox.entries.last().and_then(|last| last.made_at_ms) {
            self.clock.observe(made_at_ms, None);
        }
        self.announce_outbox();
        // A state names the rules that it is under, so stored ones are read again only if the next
        // state names others.
        let stored = self.confirmed.as_ref().zip(self.rulebook.as_ref());
        if !stored.is_some_and(|(state, rulebook)| rulebook.serves(state)) {
            self.read_economy();
        }
        self.read_player();
    }

    /// Queues the command, unless the prediction refuses it. Gives the new prediction, which spares
    /// the view a second pass over the outbox.
    fn submit(&mut self, op: Result<Op, Refusal>) -> Option<Player> {
        let now_ms = self.clock.now_ms();
        let id = self.random.id(now_ms);
        self.effects.push(Effect::Name { id });
        // Under rules without offline play, every command is judged on arrival.
        let mut made_at_ms = (self.offline_ms() > 0).then_some(now_ms);
        let judged = op.and_then(|mut op| {
            let Some((mut draft, rules)) = self.predict(now_ms).zip(self.rules()) else {
                return Ok((op, None));
            };
            if let Op::Perform(perform) = &mut op {
                self.check_network(perform)?;
                if let Some((price, reward)) = draft.shown_terms(perform) {
                    perform.max_cost.get_or_insert(price);
                    perform.min_reward = perform.min_reward.take().or(reward);
                }
            }
            made_at_ms.take_if(|_| needs_network(rules, draft.player(), &op));
            apply(&mut draft, id, &op).map(|()| (op, Some(draft.into_player())))
        });
        let (entry, player) = match judged {
            Ok((op, player)) => (Entry::new(id, op, made_at_ms), player),
            Err(refusal) => {
                let answer = Answer::Refused { refusal: to_json(&refusal), receipt: None };
                self.effects.push(Effect::Settle { id, answer });
                return None;
            }
        };
        if !self.has_view() {
            self.drop_command(entry, "unavailable", "the player has not been read yet");
        } else if self.outbox.entries.len() >= MAX_PENDING {
            self.drop_command(entry, "queue_full", "1000 commands are already waiting to be sent");
        } else {
            self.effects.push(Effect::Store { id, command: entry.text.clone() });
            self.add_to_comparison(&entry);
            self.outbox.entries.push(entry);
            return player;
        }
        None
    }

    fn drop_command(&mut self, entry: Entry, code: &str, detail: &str) {
        let answer =
            Answer::Dropped { code: code.into(), detail: detail.into(), command: entry.text };
        self.effects.push(Effect::Settle { id: entry.id, answer });
    }

    /// The shell closes the client next, and removes the dropped commands from storage.
    fn sign_out(&mut self, keep: &[String]) {
        for entry in std::mem::take(&mut self.outbox.entries) {
            if keep.contains(&entry.text) {
                self.outbox.entries.push(entry);
            } else {
                self.drop_command(entry, "signed_out", "the player is signed out");
            }
        }
        (self.leads, self.status) = (false, Status::Unauthenticated);
    }
}
