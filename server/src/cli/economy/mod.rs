//! `statledger init` and `statledger economy`.

mod check;
mod odds;
mod push;
mod simulate;

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::PathBuf,
};

use anyhow::anyhow;
use clap::{Args, Subcommand};

use super::{sheet, typescript::declaration};
use crate::{
    economy::file::{EconomyFile, STARTER},
    text,
};

/// Write a commented economy to start from
#[derive(Args)]
#[command(after_help = "Example:\n  statledger init")]
pub struct Init {
    #[arg(default_value = "economy.toml")]
    file: PathBuf,
}

impl Init {
    pub fn run(self) -> anyhow::Result<()> {
        let name = self.file.display();
        let mut file = File::create_new(&self.file).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => anyhow!("{name} already exists, and is left as it is"),
            _ => anyhow!("cannot write {name}: {error}"),
        })?;
        file.write_all(STARTER.as_bytes())?;
        println!(
            "Wrote {name}. Start the server with:\n  statledger serve --economy {name} --guests"
        );
        Ok(())
    }
}

/// Check, simulate or publish an economy file, print its names for TypeScript, or import members
#[derive(Subcommand)]
#[command(after_help = "Example:\n  statledger economy check economy.toml")]
pub enum EconomyCommand {
    Check(check::Check),
    Push(push::Push),
    Odds(odds::Odds),
    Simulate(simulate::Simulate),
    /// Print the players that `simulate` uses by default, as a file to edit
    #[command(after_help = "Example:\n  statledger economy players > players.toml")]
    Players,
    /// Print a family's members from a spreadsheet, for the economy file
    #[command(
        after_help = "The column `id`, or else `name`, names the members. A column of numbers \
becomes
a number of each, and any other goes in its `meta`.

Example:
  statledger economy import items.csv --family item >> economy.toml"
    )]
    Import {
        file: PathBuf,
        /// The family's name
        #[arg(long)]
        family: String,
        /// The heading of the column that names the members, if it is not a usual one
        #[arg(long, value_name = "COLUMN")]
        id: Option<String>,
    },
    /// Print TypeScript that makes a misspelt name a compile error
    #[command(after_help = "Example:\n  statledger economy types economy.toml > src/economy.d.ts")]
    Types {
        file: PathBuf,
    },
}

impl EconomyCommand {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Check(check) => check.run().await?,
            Self::Odds(odds) => odds.run()?,
            Self::Simulate(simulate) => simulate.run()?,
            Self::Players => print!("{}", statledger_design::DEFAULT_PLAYERS),
            Self::Push(push) => push.run().await?,
            Self::Import { file, family, id } => {
                let text = text::read(&file, sheet::HOW_TO_SAVE)?;
                let table = sheet::members::table(&text, &family, id.as_deref());
                // The empty line keeps the heading off the last line of a file that this is added to.
                print!("\n{}", table.map_err(|error| anyhow!("{}: {error}", file.display()))?);
            }
            Self::Types { file } => print!("{}", declaration(&EconomyFile::read(&file)?.economy)),
        }
        Ok(())
    }
}
