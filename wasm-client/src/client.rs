//! The state machine. It hands each input to the parts that own the state.

use statledger_shared::{Draft, Player, Refusal, RefusalCode};
use uuid::Uuid;

use crate::{
    clock::{Clock, Now},
    economy::KnownEconomy,
    io::{Answer, Effect, Input, Route, Saved},
    json::{from_json, parse, to_json},
    outbox::{Command, MAX_PENDING, Op, Stage},
    prediction::Prediction,
    random::Random,
    replica::Replica,
    replies::{CommandResult, is_final, is_transient, problem},
    requests::{Kind, Request, Requests},
    screen::Screen,
    state::State,
    tabs::{Message, Tab},
    unpredicted,
    view::{Connection, Status, View},
};

/// How long a returning player waits for the server before seeing the last known view.
const PATIENCE_MS: i64 = 2_000;
/// A first visit has no stored view to fall back on, so it tries this often before it fails.
const CONNECT_ATTEMPTS: u32 = 3;

/// One tab's connection for one player.
pub struct Client {
    clock: Clock,
    random: Random,
    replica: Replica,
    requests: Requests,
    tab: Tab,
    screen: Screen,
    status: Status,
    durable: bool,
    /// Until `Ready` or `Fail`: when patience with the server ends, on the steady clock.
    connecting_until_ms: Option<i64>,
    sleep_ms: i64,
    effects: Vec<Effect>,
}

impl Client {
    /// The seed must differ for each client, because ids are made from it.
    pub fn new(now: Now, seed: u64) -> Self {
        Self {
            clock: Clock::new(now),
            random: Random(seed),
            replica: Replica::default(),
            requests: Requests::default(),
            tab: Tab { leads: false, listens: true },
            screen: Screen::default(),
            status: Status::Offline,
            durable: true,
            connecting_until_ms: Some(now.steady_ms + PATIENCE_MS),
            sleep_ms: 0,
            effects: Vec::new(),
        }
    }

    /// The effects are to be started in order.
    pub fn handle(&mut self, now: Now, input: Input) -> Vec<Effect> {
        if self.clock.advance(now) {
            // After sleep, what was under way is probably dead, and would tell a time long past.
            self.requests.abort(Kind::Player, &mut self.effects);
            self.restart_stream();
            self.wake();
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
            Input::Parcel { parcel, decline } => {
                let op = Uuid::try_parse(&parcel).map(|parcel| Op::Parcel(parcel, decline));
                predicted = self.submit(op.map_err(|_| RefusalCode::UnknownParcel.into()));
            }
            Input::Redeem(code) => predicted = self.submit(Ok(Op::Redeem(code))),
            Input::Stored(id) => self.tab.share(id, &mut self.replica.outbox, &mut self.effects),
            Input::Loaded(commands) => self.take_on(commands, Stage::InDoubt),
            Input::Volatile => self.durable = false,
            Input::Reply { ticket, status, retry_after_ms, body } => {
                self.reply(ticket, status, retry_after_ms, &body);
            }
            Input::Event { ticket, name, data } => self.event(ticket, &name, &data),
            Input::Message(message) => self.hear(&message),
            Input::Lead(leads) => {
                self.tab.leads = leads;
                self.requests.abort(Kind::Sync, &mut self.effects);
                self.restart_stream();
                self.tab.hand_over(&mut self.replica.outbox, &mut self.effects);
            }
            Input::Listen(listens) => {
                self.tab.listens = listens;
                self.restart_stream();
            }
            Input::Wake => self.wake(),
            Input::SignOut { keep } => self.sign_out(&keep),
            Input::Tick => {}
        }
        self.clock.follows_wall |= self.replica.offline_ms() > 0 && self.status != Status::Online;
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
        Some(self.next_view(self.clock.server_ms(now), None)?.0)
    }

    /// A new command brings the player whom it `predicted`, which spares a pass over the outbox.
    fn next_view(&self, now_ms: i64, predicted: Option<Player>) -> Option<(View, Option<Player>)> {
        if let Some(state) = self.replica.unpredicted() {
            return Some((unpredicted::view(state, now_ms, self.connection()), None));
        }
        let is_command = predicted.is_some();
        let draft = match predicted {
            Some(player) => self.replica.rules()?.draft(player, now_ms),
            None => self.replica.predict(now_ms)?,
        };
        Some(self.prediction(draft)?.view(is_command))
    }

    /// The JSON of the view's `families` and `instances`. The shell asks only when `members_tag` has
    /// changed.
    pub fn members(&self, now: Now) -> Option<String> {
        Some(match self.replica.unpredicted() {
            Some(state) => to_json(&[&state.view["families"], &state.view["instances"]]),
            None => {
                let Prediction { rules, draft, .. } = self.predict(now)?;
                to_json(&(rules.families(draft.player()), rules.instances(draft.player())))
            }
        })
    }

    /// The tag of the members that the server need not send again. Without a prediction, the timers
    /// of instances are known only from what comes with them.
    pub fn known_members(&self) -> Option<i64> {
        let needs_all =
            |state: &State| state.view["instances"].as_object().is_some_and(|it| !it.is_empty());
        let tag = self.replica.confirmed.as_ref()?.members_tag;
        tag.filter(|_| !self.replica.unpredicted().is_some_and(needs_all))
    }

    /// `None` while the client cannot predict.
    pub fn predict(&self, now: Now) -> Option<Prediction<'_>> {
        self.prediction(self.replica.predict(self.clock.server_ms(now))?)
    }

    fn prediction<'c>(&'c self, draft: Draft<'c>) -> Option<Prediction<'c>> {
        let (replica, kept) = (&self.replica, self.screen.kept.as_ref());
        Some(Prediction {
            replica,
            rules: replica.rules()?,
            connection: self.connection(),
            draft,
            kept,
        })
    }

    fn connection(&self) -> Connection {
        // An erased player's token can still read the economy, which is no sign that they can play.
        let status = if self.replica.is_erased() { Status::Unauthenticated } else { self.status };
        let pending = self.replica.outbox.commands.len();
        let is_held_up = status != Status::Online || self.requests.failures(Kind::Sync) > 0;
        Connection { pending, status, durable: self.durable, is_held_up }
    }

    fn show(&mut self, now: Now, predicted: Option<Player>) {
        self.sleep_ms = 1_000;
        if let Some((view, compared)) = self.next_view(self.clock.now_ms(), predicted) {
            let turn_ms = self.screen.show(view, compared, &mut self.effects);
            if !self.clock.is_stopped() {
                self.sleep_ms = turn_ms;
            }
            let waited = |until: &mut i64| now.steady_ms >= *until || self.requests.has_tried();
            if self.connecting_until_ms.take_if(waited).is_some() {
                self.effects.push(Effect::Ready);
            }
        }
        if let Some(due_ms) = self.requests.due_ms() {
            self.sleep_ms = self.sleep_ms.min((due_ms - now.steady_ms).max(0));
        }
    }

    fn start(&mut self, saved: Saved) {
        let offset_ms = self.replica.restore(&saved);
        offset_ms.into_iter().for_each(|offset_ms| self.clock.inherit(offset_ms));
        self.take_on(saved.commands, Stage::InDoubt);
        // The device's clock may have been set back while no page was open. Time then goes on from
        // the latest that is known, and the next page load must not start from there again.
        let state = self.replica.confirmed.as_ref();
        let made_at_ms = self.replica.outbox.commands.last().and_then(|last| last.made_at_ms);
        if let Some(known_ms) = state.map(|state| state.now_ms).max(made_at_ms) {
            self.clock.observe(known_ms, state.is_some_and(|state| state.dev_clock), None);
        }
        if offset_ms < Some(self.clock.offset_ms()) {
            self.publish(false, &[]);
        }
        self.announce_outbox();
        self.requests.want(Kind::Player, true);
    }

    /// Queues the command, unless the prediction refuses it. Gives the player after it.
    fn submit(&mut self, op: Result<Op, Refusal>) -> Option<Player> {
        let (now_ms, is_online) = (self.clock.now_ms(), self.status == Status::Online);
        let id = self.random.id(now_ms);
        self.effects.push(Effect::Name { id });
        match op.and_then(|op| self.replica.judge(id, op, now_ms, is_online)) {
            Err(refusal) => {
                let answer = Answer::Refused { refusal: to_json(&refusal), receipt: None };
                self.effects.push(Effect::Settle { id, answer });
            }
            Ok((command, _)) if self.replica.is_erased() => {
                self.discard(command, "player_erased", "the player is erased");
            }
            Ok((command, _)) if !self.replica.has_view() => {
                self.discard(command, "unavailable", "the player has not been read yet");
            }
            Ok((command, _)) if self.replica.outbox.commands.len() >= MAX_PENDING => {
                self.discard(command, "queue_full", "1000 commands are already waiting to be sent");
            }
            Ok((command, player)) => {
                self.effects.push(Effect::Store { id, command: command.text.clone() });
                self.screen.add(&command, self.replica.rules());
                self.replica.outbox.commands.push(command);
                return player;
            }
        }
        None
    }

    fn discard(&mut self, Command { id, text: command, .. }: Command, code: &str, detail: &str) {
        let answer = Answer::Dropped { code: code.into(), detail: detail.into(), command };
        self.effects.push(Effect::Settle { id, answer });
    }

    /// The shell closes the client next, and removes the dropped commands from storage.
    fn sign_out(&mut self, keep: &[String]) {
        for command in std::mem::take(&mut self.replica.outbox.commands) {
            if keep.contains(&command.text) {
                self.replica.outbox.commands.push(command);
            } else {
                self.discard(command, "signed_out", "the player is signed out");
            }
        }
        (self.tab.leads, self.status) = (false, Status::Unauthenticated);
    }

    fn take_on(&mut self, commands: Vec<String>, stage: Stage) {
        let answered = self.replica.outbox.take_on(commands, stage);
        if !answered.is_empty() {
            self.publish(false, &answered);
        }
    }

    fn propose(&mut self, state: State, rewound: bool) {
        if let Some(state) = self.replica.propose(state, rewound) {
            self.confirm(Some(state), rewound, &[]);
        }
    }

    fn confirm(&mut self, state: Option<State>, rewound: bool, results: &[CommandResult]) {
        self.replica.confirm(state, rewound, results, &mut self.effects);
        self.publish(rewound, results);
    }

    fn publish(&mut self, rewound: bool, results: &[CommandResult]) {
        let news = self.tab.leads.then_some(rewound);
        self.replica.save(self.clock.offset_ms(), news, results, &mut self.effects);
    }

    fn announce_outbox(&mut self) {
        let mut commands = Vec::new();
        self.replica.outbox.stored().for_each(|command| commands.push(command.text.clone()));
        Message::Outbox(commands).send(&mut self.effects);
    }

    fn hear(&mut self, message: &str) {
        match from_json(message) {
            Some(Message::Queued(text)) => self.take_on(vec![text], self.tab.stage_when_shared()),
            Some(Message::Outbox(commands)) => self.take_on(commands, Stage::InDoubt),
            Some(Message::Inbox) => self.effects.push(Effect::Inbox),
            Some(Message::Leading) => self.announce_outbox(),
            // It is not passed on: for a moment two tabs may both lead, and would never stop.
            Some(Message::News { player, view, rewound, results }) => {
                let Some(state) = State::parse(player, view.as_deref()) else { return };
                self.clock.observe(state.now_ms, state.dev_clock, None);
                self.replica.confirm(Some(state), rewound, &results, &mut self.effects);
                self.replica.save(self.clock.offset_ms(), None, &results, &mut self.effects);
            }
            Some(Message::Status(status)) if !self.tab.leads => self.status = status,
            Some(Message::Status(_)) | None => {}
        }
    }

    fn doubt_inbox(&mut self) {
        self.effects.push(Effect::Inbox);
        Message::Inbox.send(&mut self.effects);
    }

    fn set_status(&mut self, status: Status) {
        self.status = status;
        if self.tab.leads {
            Message::Status(self.status).send(&mut self.effects);
        }
    }

    fn wake(&mut self) {
        self.requests.hurry();
        self.requests.want(Kind::Player, true);
        if self.tab.leads {
            self.effects.push(Effect::Load);
        }
    }

    fn restart_stream(&mut self) {
        self.requests.abort(Kind::Events, &mut self.effects);
        self.requests.want(Kind::Events, self.tab.leads && self.tab.listens);
    }

    /// Starts every request that is due.
    fn send(&mut self) {
        let Self { clock, replica, requests, tab, effects, .. } = self;
        // Without a prediction, only the server can say what the end of a countdown has changed.
        let is_stale = |state| unpredicted::stale_at_ms(state) <= clock.now_ms();
        if tab.leads && replica.unpredicted().is_some_and(is_stale) {
            requests.reread(clock.steady_ms());
        }
        if std::mem::take(&mut replica.doubts_economy) {
            requests.want(Kind::Economy, true);
        }
        let wants_dice = || {
            requests.may_ask_for_dice(clock.steady_ms()) && replica.waits_for_dice(clock.now_ms())
        };
        let has_to_sync = tab.leads && (replica.outbox.can_send() || wants_dice());
        requests.want(Kind::Sync, has_to_sync);
        let version = replica.version();
        for kind in [Kind::Sync, Kind::Economy, Kind::Player, Kind::Events] {
            let Some(ticket) = requests.start(kind, clock.steady_ms(), version) else { continue };
            let route = match kind {
                Kind::Sync => Route::Sync { body: replica.outbox.next_batch() },
                Kind::Economy => Route::Economy,
                Kind::Player => Route::Player { min_version: version },
                Kind::Events => Route::Events,
            };
            effects.push(Effect::Request { ticket, route });
        }
    }

    fn reply(&mut self, ticket: u32, status: u16, retry_after_ms: i64, body: &str) {
        let Some(request @ Request { kind, .. }) = self.requests.finish(ticket) else { return };
        if kind == Kind::Sync
            && matches!(status, 400 | 413 | 422)
            && self.replica.outbox.halve_batch()
        {
            return;
        }
        // A proxy may answer with any status, so only statledger's own codes say something.
        let json = parse(if status == 200 { "" } else { body });
        let problem = problem(&json).filter(|_| json["detail"].is_string());
        let code = problem.map_or("", |(code, _)| code);
        if code == "player_erased" && !self.replica.is_erased() {
            self.confirm(self.replica.confirmed.as_ref().map(State::erased), true, &[]);
        }
        let understood = match (kind, status) {
            (Kind::Sync, 200) => self.synced(request, body),
            (Kind::Sync, _) if is_final(status, code) => {
                let results = self.replica.outbox.reject_batch(status, body);
                self.requests.asked_in_vain_ms = Some(self.clock.steady_ms());
                self.confirm(None, false, &results);
                Some(())
            }
            (Kind::Economy, 200) => self.economy_read(body),
            (Kind::Player, 200) => self.player_read(request, body),
            _ => None,
        };
        if understood.is_some() {
            self.requests.succeed(kind);
            return self.set_status(Status::Online);
        }
        self.requests.fail(request, self.clock.steady_ms(), retry_after_ms, &mut self.random);
        if kind == Kind::Events {
            // A read follows each attempt at a stream. It finds out whether the server is there at
            // all, and keeps the view fresh where streams never get through.
            self.doubt_inbox();
            return self.requests.want(Kind::Player, true);
        }
        self.set_status(match code {
            "unauthenticated" | "forbidden" | "frozen" | "player_erased" => Status::Unauthenticated,
            "rate_limited" => Status::Online,
            _ => Status::Offline,
        });
        let hopeless = kind != Kind::Sync && (status == 401 || !is_transient(status));
        if (hopeless || self.requests.failures(kind) >= CONNECT_ATTEMPTS)
            && !self.replica.has_view()
            && self.connecting_until_ms.take().is_some()
        {
            let stranger =
                if status == 0 { "" } else { "what answered is not a statledger server" };
            let (code, detail) = problem.unwrap_or(("unavailable", stranger));
            self.effects.push(Effect::Fail { code: code.into(), detail: detail.into() });
        }
    }

    fn economy_read(&mut self, body: &str) -> Option<()> {
        self.replica.learn_rules(KnownEconomy::parse(body)?);
        // Prices are not in the view, and after a restore even its `economy` may stay the same.
        self.screen.shown = None;
        self.effects.push(Effect::SaveEconomy { economy: KnownEconomy::to_store(body) });
        if self.replica.newer.is_some() {
            self.confirm(None, false, &[]);
        }
        Some(())
    }

    fn player_read(&mut self, request: Request, body: &str) -> Option<()> {
        let state = State::from_view(parse(body))?;
        // `min_version` rules out a stale cache. So a lower version at a later time means that the
        // database was restored or replaced, and the known one may never be reached again.
        let behind = state.version < request.version;
        let later = self.replica.confirmed.as_ref().is_some_and(|old| state.now_ms > old.now_ms);
        if !behind || later || self.connecting_until_ms.is_some() {
            self.clock.observe(state.now_ms, state.dev_clock, Some(request.sent_ms));
            self.propose(state, behind);
        }
        Some(())
    }

    fn synced(&mut self, request: Request, body: &str) -> Option<()> {
        let mut reply = parse(body);
        let state = reply.get_mut("player").and_then(|view| self.replica.completed(view.take()));
        let results = self.replica.outbox.batch_results(&reply["results"], state.is_some())?;
        match &state {
            Some(state) if state.version >= request.version => {
                self.clock.observe(state.now_ms, state.dev_clock, Some(request.sent_ms));
            }
            _ => self.requests.want(Kind::Player, true),
        }
        if results.is_empty() && state.as_ref().is_none_or(|it| it.version <= request.version) {
            self.requests.asked_in_vain_ms = Some(self.clock.steady_ms());
        }
        self.confirm(state, false, &results);
        Some(())
    }

    fn event(&mut self, ticket: u32, name: &str, data: &str) {
        if !self.requests.is_streaming(ticket) {
            return;
        }
        // What happened before the stream opened was told to nobody.
        if self.requests.is_first_event(ticket) || name == "inbox" {
            self.doubt_inbox();
        }
        if name == "economy" {
            self.replica.doubts_economy = true;
            self.requests.want(Kind::Player, true);
        } else if name == "player" {
            // The stream leaves out the members that it last sent, which may have been replaced.
            let Some(state) = self.replica.completed(parse(data)) else {
                return self.requests.want(Kind::Player, true);
            };
            self.clock.observe(state.now_ms, state.dev_clock, None);
            self.propose(state, false);
        }
    }
}
