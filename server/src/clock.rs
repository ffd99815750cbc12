//! The database's clock, which the ledger goes by unless it has just jumped ahead.

use std::{
    fmt,
    sync::{LazyLock, Mutex, MutexGuard},
};

/// A step of more than this is a jump.
pub const JUMP_MS: i64 = 10_000;
/// A jump ahead by more than this is waited out,
const FAR_MS: i64 = 60_000;
/// for so long.
const WAIT_MS: i64 = 600_000;

pub fn instant_text(at_ms: i64) -> String {
    jiff::Timestamp::from_millisecond(at_ms).map_or(at_ms.to_string(), |at| format!("{at:.0}"))
}

/// What the database said about the present. Every snapshot comes with one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DbNow {
    /// The database's clock, without a jump that is being waited out.
    pub real_ms: i64,
    /// Where game time stands, in a ledger that began with `--dev-clock`.
    pub dev_clock_ms: Option<i64>,
    /// The current version of the economy, 0 before the first.
    pub economy: i64,
}

impl DbNow {
    /// The time that the rules go by.
    pub fn game_ms(self) -> i64 {
        self.dev_clock_ms.unwrap_or(self.real_ms)
    }
}

/// The milliseconds that have passed for this process, which no setting of a clock changes. Unlike
/// the standard library's `Instant`, it goes on while the machine sleeps, so waking is no jump.
#[derive(Clone, Copy, Default)]
pub struct Moment(i64);

impl Moment {
    pub fn now() -> Self {
        static START: LazyLock<boot_time::Instant> = LazyLock::new(boot_time::Instant::now);
        Self(START.elapsed().as_millis() as i64)
    }
}

/// A jump that is being waited out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub ahead_ms: i64,
    /// What the clock will show when the wait ends, unless it comes back.
    pub until_ms: i64,
}

/// News of a clock. Its text goes after the clock's name.
#[derive(Debug, PartialEq, Eq)]
pub enum Jump {
    WaitedOut { from_ms: i64, to_ms: i64 },
    CameBack,
    Followed { from_ms: i64, to_ms: i64 },
}

impl fmt::Display for Jump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::WaitedOut { from_ms, to_ms } => write!(
                f,
                "has jumped from {} to {}. Game time runs on as before for ten minutes from the \
                 jump, and then follows the clock unless that has come back",
                instant_text(from_ms),
                instant_text(to_ms)
            ),
            Self::CameBack => f.write_str("has come back, and its jump has paid nobody"),
            Self::Followed { from_ms, to_ms } => write!(
                f,
                "has jumped from {} to {}, and game time follows it. Once it is right, run \
                 `statledger audit`, and `statledger repair-time` if that names times in the future",
                instant_text(from_ms),
                instant_text(to_ms)
            ),
        }
    }
}

/// Follows a clock that someone may set wrongly, by comparing its readings with the time that has
/// passed between them.
#[derive(Default)]
pub struct Clock(Mutex<State>);

impl Clock {
    /// Takes the first reading, and a wait that another process may have begun.
    pub fn start(&self, shown_ms: i64, wait: Option<Wait>) -> Option<Jump> {
        self.state().start(shown_ms, wait, Moment::now())
    }

    /// The time to go by, given what the clock showed at some moment since `asked`.
    pub fn read(&self, shown_ms: i64, asked: Moment) -> (i64, Option<Jump>) {
        self.state().read(shown_ms, asked, Moment::now())
    }

    /// The time to go by, without a new reading.
    pub fn real_ms(&self) -> i64 {
        self.state().offset_ms + Moment::now().0
    }

    pub fn wait(&self) -> Option<Wait> {
        self.state().wait()
    }

    /// How many jumps it has seen.
    pub fn jumps(&self) -> u64 {
        self.state().jumps
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no holder panics")
    }
}

#[derive(Default)]
struct State {
    /// The time to go by, less the present [`Moment`].
    offset_ms: i64,
    /// How far the clock is ahead of that time, and when the wait for it ends.
    waiting: Option<(i64, Moment)>,
    /// How far the clock last jumped back, and when.
    fell: Option<(i64, Moment)>,
    last_jump: Moment,
    jumps: u64,
}

impl State {
    fn start(&mut self, shown_ms: i64, wait: Option<Wait>, now: Moment) -> Option<Jump> {
        self.offset_ms = shown_ms - now.0;
        // With any other time left, the wait is over or the clock has come back.
        let is_running = |wait: &Wait| (1..WAIT_MS + JUMP_MS).contains(&(wait.until_ms - shown_ms));
        let Wait { ahead_ms, until_ms } = wait.filter(is_running)?;
        self.offset_ms -= ahead_ms;
        self.waiting = Some((ahead_ms, Moment(now.0 + until_ms - shown_ms)));
        Some(Jump::WaitedOut { from_ms: shown_ms - ahead_ms, to_ms: shown_ms })
    }

    fn read(&mut self, shown_ms: i64, asked: Moment, now: Moment) -> (i64, Option<Jump>) {
        let (from_ms, to_ms) = (self.offset_ms + now.0, shown_ms);
        // Readings arrive out of order, and this one may be from before the last jump.
        if asked.0 < self.last_jump.0 {
            return (from_ms, None);
        }
        // An answer may be long on its way, so only what that cannot explain counts as a step.
        let step_ms = self.offset_ms.clamp(to_ms - now.0, to_ms - asked.0) - self.offset_ms;
        // To wait out the end of a jump back would keep the game in the past.
        let fell_ms = self.fell.filter(|(_, at)| now.0 < at.0 + WAIT_MS).map_or(0, |(ms, _)| ms);
        let is_far = step_ms > fell_ms + FAR_MS;
        let jump = match self.waiting {
            None if is_far => {
                self.waiting = Some((step_ms, Moment(now.0 + WAIT_MS)));
                self.count_jump(now);
                return (from_ms, Some(Jump::WaitedOut { from_ms, to_ms }));
            }
            Some((_, end)) if is_far && now.0 < end.0 => {
                self.waiting = Some((step_ms, end));
                return (from_ms, None);
            }
            Some(_) if step_ms.abs() <= JUMP_MS => Some(Jump::CameBack),
            _ => Some(Jump::Followed { from_ms, to_ms }).filter(|_| step_ms.abs() > JUMP_MS),
        };
        self.offset_ms += step_ms;
        if jump.is_some() {
            (self.waiting, self.fell) = (None, (step_ms < -JUMP_MS).then_some((-step_ms, now)));
            self.count_jump(now);
        }
        (to_ms, jump)
    }

    fn count_jump(&mut self, now: Moment) {
        (self.jumps, self.last_jump) = (self.jumps + 1, now);
    }

    fn wait(&self) -> Option<Wait> {
        let (ahead_ms, end) = self.waiting?;
        Some(Wait { ahead_ms, until_ms: self.offset_ms + ahead_ms + end.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOON: i64 = 1_767_614_400_000;
    const YEAR: i64 = 365 * 86_400_000;

    fn started() -> State {
        let mut state = State::default();
        state.start(NOON, None, Moment(0));
        state
    }

    /// Reads a clock that is off by so much, and gives how far off the time to go by is.
    fn error_at(state: &mut State, passed_ms: i64, off_ms: i64) -> i64 {
        let (now, right_ms) = (Moment(passed_ms), NOON + passed_ms);
        state.read(right_ms + off_ms, now, now).0 - right_ms
    }

    #[test]
    fn only_a_step_ahead_of_over_a_minute_is_waited_out_and_for_ten_minutes() {
        for (off_ms, at_first) in [(FAR_MS, FAR_MS), (FAR_MS + 1, 0), (YEAR, 0), (-YEAR, -YEAR)] {
            let state = &mut started();
            assert_eq!(error_at(state, 5, off_ms), at_first);
            assert_eq!(error_at(state, WAIT_MS + 4, off_ms), at_first);
            assert_eq!(error_at(state, WAIT_MS + 5, off_ms), off_ms);
            assert_eq!(state.wait(), None);
        }
    }

    #[test]
    fn each_jump_gets_a_wait_of_its_own() {
        let state = &mut started();
        for (passed_ms, off_ms) in
            [(1, YEAR), (WAIT_MS, 0), (WAIT_MS + 1, YEAR), (2 * WAIT_MS, YEAR)]
        {
            assert_eq!(error_at(state, passed_ms, off_ms), 0);
        }
        assert_eq!(state.jumps, 3);
    }

    #[test]
    fn a_clock_that_fell_behind_is_followed_back_at_once_but_no_further() {
        for off_ms in [0, YEAR] {
            let state = &mut started();
            error_at(state, 1, -YEAR);
            assert_eq!(error_at(state, 2, off_ms), -off_ms);
        }
    }

    #[test]
    fn a_long_silence_and_a_late_answer_are_no_jumps() {
        let state = &mut started();
        assert_eq!(error_at(state, YEAR, 0), 0);
        assert_eq!(state.read(NOON + YEAR, Moment(YEAR), Moment(2 * YEAR)), (NOON + YEAR, None));
        assert_eq!((error_at(state, 2 * YEAR, 0), state.jumps), (0, 0));
    }

    #[test]
    fn an_answer_from_before_a_jump_does_not_end_its_wait() {
        let state = &mut started();
        error_at(state, 10, YEAR);
        assert_eq!(state.read(NOON + 9, Moment(9), Moment(11)), (NOON + 11, None));
        assert!(state.wait().is_some());
    }

    #[test]
    fn another_process_joins_a_wait_until_its_end_unless_the_clock_is_back() {
        let first = &mut started();
        error_at(first, 0, YEAR);
        let (joined, late) = (&mut State::default(), &mut State::default());
        joined.start(NOON + YEAR + 7, first.wait(), Moment(7));
        assert_eq!(error_at(joined, WAIT_MS - 1, YEAR), 0);
        assert_eq!(error_at(joined, WAIT_MS, YEAR), YEAR);
        for shown_ms in [NOON + 7, NOON + YEAR + WAIT_MS] {
            assert_eq!(late.start(shown_ms, first.wait(), Moment(0)), None);
        }
    }
}
