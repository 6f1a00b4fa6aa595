//! The command line: one file for each command.

mod allow;
mod audit;
mod check;
mod completions;
mod doctor;
mod enroll;
mod events;
mod fleet;
pub mod hook;
mod install;
mod man;
mod options;
mod policy;
mod request;
mod settings;
mod shell_prefix;
mod sync;
mod undo;
mod uninstall;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use hookgate_deploy::binary::stale_copy_note;

use crate::terminal;

/// Guards coding agents: judges each call before it runs, and brings back what one destroys.
#[derive(Parser)]
#[command(name = "hookgate", version)]
#[command(after_help = "Examples:
  hookgate install
  hookgate check 'git push --force origin main'
  hookgate audit log --verdict deny,ask")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Install(install::Args),
    Uninstall(uninstall::Args),
    Check(check::Args),
    Allow(allow::Args),
    Request(request::Args),
    Undo(undo::Args),
    Doctor(doctor::Args),
    Policy(policy::Args),
    Audit(audit::Args),
    Verify(verify::Args),
    Settings(settings::Args),
    Enroll(enroll::Args),
    Sync(sync::Args),
    Fleet(fleet::Args),
    Events(events::Args),
    Hook(hook::Args),
    ShellPrefix(shell_prefix::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        // These are the commands whose answer would mislead if the gate ran another build.
        if matches!(self.command, Command::Check(_) | Command::Policy(_) | Command::Verify(_))
            && terminal::is_interactive()
            && let Some(note) = stale_copy_note()
        {
            terminal::remark("note", note);
        }
        match self.command {
            Command::Install(args) => install::run(&args),
            Command::Uninstall(args) => uninstall::run(&args),
            Command::Check(args) => check::run(&args),
            Command::Allow(args) => allow::run(&args),
            Command::Request(args) => request::run(&args),
            Command::Undo(args) => undo::run(&args),
            Command::Doctor(args) => doctor::run(&args),
            Command::Policy(args) => policy::run(&args),
            Command::Audit(args) => audit::run(&args),
            Command::Verify(args) => verify::run(&args),
            Command::Settings(args) => settings::run(&args),
            Command::Enroll(args) => enroll::run(&args),
            Command::Sync(args) => sync::run(&args),
            Command::Fleet(args) => fleet::run(&args),
            Command::Events(args) => events::run(&args),
            Command::Hook(_) => hook::run(),
            Command::ShellPrefix(args) => shell_prefix::run(args),
            Command::Completions(args) => completions::run(&args),
            Command::Man(args) => man::run(&args),
        }
    }
}
