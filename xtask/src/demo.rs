//! `cargo xtask demo`: the demo game, served on SQLite.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use statledger_services::LISTENING;

use crate::process::{catch_interrupts, check_interrupt, root, target_dir};
use crate::{dist, web};

const ADMIN_KEY: &str = "STATLEDGER_ADMIN_KEY";

#[derive(clap::Args)]
pub struct Args {
    /// The address to serve the game on.
    #[arg(long, default_value = "127.0.0.1:8080")]
    listen: String,
}

pub fn run(args: &Args) -> Result<()> {
    dist::build()?;
    let game = web::build_game()?;
    web::build_console()?;
    let mut server = Command::new(web::build_server()?);

    let folder = target_dir().join("demo");
    fs::create_dir_all(&folder)?;
    let key_location = if env::var_os(ADMIN_KEY).is_some() {
        format!("${ADMIN_KEY}")
    } else {
        let file = folder.join("admin-key");
        server.env(ADMIN_KEY, admin_key(&file)?);
        shown(&file)
    };
    let database = folder.join("statledger.db");
    server.args(["serve", "--guests", "--listen", &args.listen]);
    server.args(["--jwt-issuer", "stand-in", "--jwt-key"]);
    server.arg(root().join("web/game/build/stand-in.pem"));
    server.arg("--database").arg(format!("sqlite://{}", database.display()));
    server.arg("--economy").arg(root().join("web/game/economy.toml")).arg("--static").arg(game);

    catch_interrupts()?;
    let mut server = server.stdout(Stdio::piped()).spawn().context("cannot start the server")?;
    let stdout = server.stdout.take().context("the server has no stdout")?;
    thread::spawn(move || announce(stdout, &key_location, &database));
    loop {
        if check_interrupt().is_err() {
            // Ctrl-C has reached the server too, but a signal to xtask alone has not.
            kill_process(Pid::from_child(&server), Signal::TERM)?;
            server.wait()?;
            return Ok(());
        }
        if let Some(status) = server.try_wait()? {
            ensure!(status.success(), "the server stopped, {status}");
            return Ok(());
        }
        thread::sleep(Duration::from_millis(100));
    }
}

/// Passes on what the server prints, and says where things are once it is ready.
fn announce(stdout: ChildStdout, key_location: &str, database: &Path) {
    for line in BufReader::new(stdout).lines().map_while(Result::ok) {
        let Some(url) = line.strip_prefix(LISTENING) else {
            println!("{line}");
            continue;
        };
        println!("\n  Game       {url}/");
        println!("  Console    {url}/admin");
        println!("  Admin key  {key_location}");
        println!("  Database   sqlite://{}\n\n  Ctrl-C stops it.\n", shown(database));
    }
}

/// The key in the file, which is made on the first run.
fn admin_key(file: &Path) -> Result<String> {
    if !file.exists() {
        let mut random = [0; 16];
        fs::File::open("/dev/urandom")?.read_exact(&mut random)?;
        let mut private =
            fs::File::options().write(true).create_new(true).mode(0o600).open(file)?;
        writeln!(private, "{:032x}", u128::from_be_bytes(random))?;
    }
    let key = fs::read_to_string(file).with_context(|| format!("cannot read {}", shown(file)))?;
    Ok(key.trim().to_owned())
}

fn shown(path: &Path) -> String {
    path.strip_prefix(env::current_dir().unwrap_or_default()).unwrap_or(path).display().to_string()
}
