//! The command line: one file for each command.

mod audit;
mod check;
mod completions;
mod doctor;
mod enroll;
mod events;
pub mod hook;
mod install;
mod man;
mod policy;
mod settings;
pub mod shell_prefix;
mod sync;
mod uninstall;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A policy enforcement point for Claude Code: a deny is a deny.
#[derive(Parser)]
#[command(name = "hookgate", version, after_help = "Example:\n  hookgate install")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Hook(hook::Args),
    Check(check::Args),
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Settings(settings::Args),
    Audit(audit::Args),
    Policy(policy::Args),
    Enroll(enroll::Args),
    Sync(sync::Args),
    Events(events::Args),
    ShellPrefix(shell_prefix::Args),
    Verify(verify::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Hook(_) => hook::run(),
            Command::Policy(args) => policy::run(&args),
            Command::Completions(args) => completions::run(&args),
            Command::Man(args) => man::run(&args),
            Command::Check(args) => check::run(&args),
            Command::Install(args) => install::run(&args),
            Command::Uninstall(args) => uninstall::run(&args),
            Command::Doctor(args) => doctor::run(&args),
            Command::Settings(args) => settings::run(&args),
            Command::ShellPrefix(args) => shell_prefix::run(&args),
            Command::Audit(args) => audit::run(&args),
            Command::Enroll(args) => enroll::run(&args),
            Command::Sync(args) => sync::run(&args),
            Command::Events(args) => events::run(&args),
            Command::Verify(args) => verify::run(&args),
        }
    }
}
