//! Running other programs, and stopping them again.

use std::io::{self, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

const POLL: Duration = Duration::from_millis(20);
const GRACE: Duration = Duration::from_secs(10);

static INTERRUPTED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// The root of the workspace.
pub fn root() -> PathBuf {
    // The value at run time stays right when a target folder is moved or shared.
    let xtask = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    let xtask = Path::new(&xtask);
    xtask.parent().unwrap_or(xtask).to_owned()
}

/// Cargo's target folder.
pub fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Cargo, in the root of the workspace.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    // `cargo run` describes xtask in these, and build scripts that watch them would run again.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    cargo
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// From here on Ctrl-C makes [`run`] fail instead of ending xtask, so that destructors clean up.
pub fn catch_interrupts() -> Result<()> {
    let flag = INTERRUPTED.get_or_init(Arc::default);
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(flag))?;
    }
    Ok(())
}

pub fn check_interrupt() -> Result<()> {
    let interrupted = INTERRUPTED.get().is_some_and(|flag| flag.load(Ordering::Relaxed));
    ensure!(!interrupted, "interrupted");
    Ok(())
}

/// Shows a command, runs it, and fails unless it succeeds.
pub fn run(command: &mut Command) -> Result<()> {
    if INTERRUPTED.get().is_none() {
        return run_in_terminal(command);
    }
    eprintln!("$ {}", describe(command));
    let status = Group::spawn(command)?.wait()?;
    ensure_success(command, status)
}

/// Runs two commands at once, each to its end. The second one's output is shown after the first one's.
pub fn run_both(first: &mut Command, second: &mut Command) -> Result<()> {
    let mut log = tempfile::tempfile()?;
    let mut group = Group::spawn(second.stdout(log.try_clone()?).stderr(log.try_clone()?))?;
    let result = run(first);
    eprintln!("$ {}", describe(second));
    let status = group.wait();
    drop(group);
    log.rewind()?;
    io::copy(&mut log, &mut io::stdout())?;
    result.and(ensure_success(second, status?))
}

/// Like [`run`], for a command that may ask for a password.
pub fn run_in_terminal(command: &mut Command) -> Result<()> {
    eprintln!("$ {}", describe(command));
    let status = command.status().with_context(|| cannot_start(command))?;
    ensure_success(command, status)
}

/// What a command prints. If it fails, the error holds its stderr.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| cannot_start(command))?;
    ensure_success(command, output.status)
        .with_context(|| String::from_utf8_lossy(&output.stderr).trim().to_owned())?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// A process and everything it starts. Dropping it stops them all.
struct Group {
    leader: Child,
}

impl Group {
    fn spawn(command: &mut Command) -> Result<Self> {
        check_interrupt()?;
        let leader = command.process_group(0).stdin(Stdio::null()).spawn();
        let leader = leader.with_context(|| cannot_start(command))?;
        Ok(Self { leader })
    }

    fn has_ended(&mut self) -> bool {
        !matches!(self.leader.try_wait(), Ok(None))
    }

    fn wait(&mut self) -> Result<ExitStatus> {
        loop {
            check_interrupt()?;
            if let Some(status) = self.leader.try_wait()? {
                return Ok(status);
            }
            thread::sleep(POLL);
        }
    }

    fn signal(&self, signal: Signal) {
        // This fails only when nobody is left to stop.
        let _ = kill_process_group(Pid::from_child(&self.leader), signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::TERM);
        let deadline = Instant::now() + GRACE;
        while !self.has_ended() && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        self.signal(Signal::KILL);
        let _ = self.leader.wait();
    }
}

fn ensure_success(command: &Command, status: ExitStatus) -> Result<()> {
    ensure!(status.success(), "`{}` failed, {status}", describe(command));
    Ok(())
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start `{}`", describe(command))
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name();
    let words = program.into_iter().chain(command.get_args());
    let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
    words.join(" ")
}
