//! The program under caps on memory, processor time and file size.

use std::process::Stdio;
use std::thread::available_parallelism;

use tokio::process::Command;

use crate::{Server, program, run};

const MEMORY_MIB: usize = 192;
/// The stacks of the threads that the server starts for each core count as memory too.
const MEMORY_MIB_PER_CORE: usize = 8;
const PROCESSOR_SECONDS: u32 = 120;

/// Like [`program`], but the system ends it if it takes too much memory or processor time.
pub fn capped_program() -> Command {
    let mib = MEMORY_MIB + MEMORY_MIB_PER_CORE * available_parallelism().unwrap().get();
    program_after(&format!("ulimit -d {} && ulimit -t {PROCESSOR_SECONDS}", mib * 1024))
}

/// Like [`program`], but a write past [`Server::cap_files`] fails as on a full disk, where by
/// default it would end the process.
pub fn program_for_a_full_disk() -> Command {
    program_after("trap '' XFSZ")
}

/// Like [`program`], but it starts with a soft limit of 64 open files.
pub fn program_with_few_files() -> Command {
    program_after("ulimit -S -n 64")
}

fn program_after(script: &str) -> Command {
    let plain = program();
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"{script} && exec "$0" "$@""#)]);
    for (name, value) in plain.as_std().get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.arg(plain.as_std().get_program()).stdin(Stdio::null()).kill_on_drop(true);
    command
}

impl Server {
    /// Sets how far into any file it may write: a number of bytes, or `unlimited`. Linux only.
    pub async fn cap_files(&self, bytes: &str) {
        let flags = [format!("--pid={}", self.daemon.pid()), format!("--fsize={bytes}:")];
        run(Command::new("prlimit").args(flags)).await.succeeded();
    }
}
