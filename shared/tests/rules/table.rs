//! Two players of a ledger in memory, and short ways to send their commands.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use statledger_shared::{
    Actor, Adjust, Amounts, Args, Argument, Change, Command, End, EndHold, InstanceView, Op,
    Parameter, Perform, Player, PlayerId, PlayerView, Receipt, Refusal, RefusalCode, Reverse,
    decide::{Answer, Batch, CommandError, Request, Secrets},
    file,
    memory::Memory,
};
use uuid::Uuid;

/// 2026-10-30T12:00:00Z, two days before New York's clocks go back.
pub const START_MS: i64 = 1_793_361_600_000;

#[derive(Clone)]
pub struct Table {
    memory: Memory,
    /// Seeds the dice.
    pub dice: u8,
    ids: u128,
}

impl Deref for Table {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.memory
    }
}

impl DerefMut for Table {
    fn deref_mut(&mut self) -> &mut Memory {
        &mut self.memory
    }
}

pub fn player(number: usize) -> PlayerId {
    PlayerId::parse(&format!("p{number}")).unwrap()
}

pub fn perform(action: &str, quantity: i64) -> Op {
    Op::Perform(Perform::new(action, quantity))
}

/// An action whose arguments are members.
pub fn with(action: &str, quantity: i64, members: &[(&str, &str)]) -> Op {
    let args =
        members.iter().map(|(name, member)| ((*name).into(), Argument::Text((*member).into())));
    Op::Perform(Perform { args: args.collect(), ..Perform::new(action, quantity) })
}

pub fn add(amounts: &[(&str, i64)]) -> Op {
    let add = amounts.iter().map(|(stat, amount)| ((*stat).into(), *amount)).collect();
    Op::Adjust(Adjust { add, ..Adjust::default() })
}

pub fn reverse(receipt: &Receipt, partial: bool) -> Op {
    Op::Reverse(Reverse { receipt: receipt.id, partial, ..Reverse::default() })
}

pub fn code(receipt: &Receipt) -> Option<RefusalCode> {
    receipt.detail.refusal.as_ref().map(|refusal| refusal.code)
}

/// Each change as `stat cause delta`.
pub fn changes(receipt: &Receipt) -> Vec<String> {
    let words = |it: &Change| format!("{} {:?} {:+}", it.stat, it.cause, it.delta).to_lowercase();
    receipt.changes.iter().map(words).collect()
}

pub fn sums<const N: usize>(pairs: [(&str, i64); N]) -> Amounts {
    pairs.into_iter().map(|(name, amount)| (name.into(), amount)).collect()
}

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

pub fn args(numbers: &[(&str, i64)]) -> Args {
    numbers.iter().map(|(name, number)| ((*name).into(), Argument::Number(*number))).collect()
}

pub fn commit(hold: &Receipt, numbers: &[(&str, i64)]) -> Op {
    Op::EndHold(EndHold { args: args(numbers), ..EndHold::new(hold.id, End::Commit) })
}

/// An argument in range for each parameter. The generated economies have only the family `gem`.
fn arguments<'a>(all: impl IntoIterator<Item = (&'a String, &'a Parameter)>, pick: usize) -> Args {
    let value = |parameter: &Parameter| match parameter.family {
        Some(_) => Argument::Text(["red", "blue"][pick / 4 % 2].into()),
        None => Argument::Number(parameter.max.min(pick as i64 % 4)),
    };
    all.into_iter().map(|(name, parameter)| (name.clone(), value(parameter))).collect()
}

impl Table {
    /// With the arguments that the action has, which `pick` chooses.
    pub fn request(&self, action: &str, quantity: i64, pick: usize) -> Perform {
        let parameters = self.rules().current().actions.get(action).map(|action| &action.args);
        let args = arguments(parameters.into_iter().flatten(), pick);
        Perform { args, ..Perform::new(action, quantity) }
    }

    /// Ends the player's oldest hold. A commit has the arguments that it needs, which `pick` chooses.
    pub fn end_oldest_hold(&self, number: usize, end: End, pick: usize) -> Op {
        let hold = self.stored(number).holds.first();
        let deferred = hold.and_then(|hold| hold.deferred.as_ref()).filter(|_| end == End::Commit);
        let action =
            deferred.map(|it| &self.economies[it.economy as usize - 1].actions[&it.action]);
        let args = arguments(action.into_iter().flat_map(|action| &action.commit_args), pick);
        Op::EndHold(EndHold { args, ..EndHold::new(hold.map_or(Uuid::nil(), |hold| hold.id), end) })
    }

    pub fn view(&self) -> PlayerView {
        self.rules_for(&player(0)).view(&player(0), self.stored(0), self.now_ms)
    }

    pub fn amounts<const N: usize>(&self, stats: [&str; N]) -> [i64; N] {
        let state = self.state(0);
        stats.map(|stat| state.amount(stat))
    }

    /// The first player's instances of a kind.
    pub fn instances(&self, kind: &str) -> Vec<InstanceView> {
        self.view().instances.unwrap().of_kind(kind)
    }

    /// Sends an action that makes an instance, and gives its id.
    #[track_caller]
    pub fn makes(&mut self, op: Op) -> String {
        self.applies(op).detail.made[0].id.clone()
    }

    /// With the first player's own token.
    pub fn play(&mut self, op: Op) -> Arc<Receipt> {
        let command = Command { actor: Actor::Player, ..self.command(op) };
        self.run(0, vec![command]).remove(0).unwrap().receipt
    }

    /// The same for a command that was made so long after the start.
    pub fn play_at(&mut self, after_ms: i64, op: Op) -> Arc<Receipt> {
        let made_at_ms = Some(START_MS + after_ms);
        let command = Command { actor: Actor::Player, made_at_ms, ..self.command(op) };
        self.run(0, vec![command]).remove(0).unwrap().receipt
    }

    /// With a key, and a claim of its own.
    pub fn order(&mut self, op: Op) -> Arc<Receipt> {
        let command = Command { claim: Some(self.ids.to_string()), ..self.command(op) };
        self.run(0, vec![command]).remove(0).unwrap().receipt
    }

    #[track_caller]
    pub fn applies(&mut self, op: Op) -> Arc<Receipt> {
        let receipt = self.play(op);
        assert_eq!(receipt.detail.refusal, None);
        receipt
    }

    #[track_caller]
    pub fn act(&mut self, action: &str) -> Arc<Receipt> {
        self.applies(perform(action, 1))
    }

    #[track_caller]
    pub fn refuses(&mut self, op: Op, code: RefusalCode) -> Refusal {
        let refusal = self.play(op).detail.refusal.clone().expect("a refusal");
        assert_eq!(refusal.code, code, "{refusal:?}");
        refusal
    }

    /// How long the refusal says to wait.
    #[track_caller]
    pub fn wait_ms(&mut self, action: &str, code: RefusalCode) -> Option<i64> {
        self.refuses(perform(action, 1), code).ready_at_ms.map(|at_ms| at_ms - self.now_ms)
    }

    /// With two players.
    pub fn new(source: &str) -> Self {
        let mut table = Self { memory: Memory::new(START_MS, Secrets::default()), dice: 0, ids: 0 };
        table.publish(source);
        (0..2).for_each(|number| drop(table.run(number, Vec::new())));
        table
    }

    pub fn publish(&mut self, source: &str) {
        let economy = file::parse(source).unwrap_or_else(|error| panic!("{source}\n{error:?}"));
        self.memory.publish(economy);
    }

    pub fn stored(&self, number: usize) -> &Player {
        self.players[&player(number)].status.active(&player(number)).unwrap()
    }

    /// The player now.
    pub fn state(&self, number: usize) -> Player {
        self.rules_for(&player(number))
            .draft(self.stored(number).clone(), self.now_ms)
            .into_player()
    }

    pub fn command(&mut self, op: Op) -> Command {
        self.ids += 1;
        Command::new(Uuid::from_u128(self.ids), op, Actor::Key("test".into()))
    }

    /// With the first player's own token. Each command is an action, made so long after the start.
    pub fn sync(&mut self, batch: Batch, actions: &[(&str, i64)]) -> Vec<Arc<Receipt>> {
        let mut command = |(action, after_ms): &(&str, i64)| Command {
            actor: Actor::Player,
            made_at_ms: Some(START_MS + after_ms),
            ..self.command(perform(action, 1))
        };
        let commands = actions.iter().map(&mut command).collect();
        let request =
            Request { batch, stores_runs: actions.is_empty(), ..Request::new(player(0), commands) };
        self.memory.secrets.dice = [self.dice; 32];
        self.memory.run(request).1.answers.into_iter().map(|it| it.unwrap().receipt).collect()
    }

    /// An empty `sync`. Gives the latest receipt.
    pub fn store_runs(&mut self) -> Arc<Receipt> {
        self.sync(Batch::Separate, &[]);
        self.receipts.iter().rfind(|receipt| receipt.player == player(0)).unwrap().clone()
    }

    /// For the first player.
    pub fn send(&mut self, op: Op) -> Arc<Receipt> {
        let command = self.command(op);
        self.run(0, vec![command]).remove(0).unwrap().receipt
    }

    pub fn run(
        &mut self,
        number: usize,
        commands: Vec<Command>,
    ) -> Vec<Result<Answer, CommandError>> {
        self.memory.secrets.dice = [self.dice; 32];
        self.memory
            .run(Request { create: true, ..Request::new(player(number), commands) })
            .1
            .answers
    }
}
