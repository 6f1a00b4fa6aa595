//! `hookgate uninstall`: undoes `install`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use hookgate_deploy::binary::unused_copy;
use hookgate_deploy::places::{Root, Scope};
use hookgate_deploy::uninstall::{LastExchange, UninstallReport, uninstall};

use super::options::{AgentArg, ScopeName};
use crate::terminal::{self, write_remark};

/// Take the gate out of a coding agent's settings, and give back what was there. The ledger stays
///
/// With --scope managed and no --agent, a machine in a fleet also leaves it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate uninstall --scope project")]
pub struct Args {
    #[command(flatten)]
    agent: AgentArg,
    #[arg(long, value_enum, default_value = "user")]
    scope: ScopeName,
    /// Work below this folder, as `install --root` did
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Not needed, but accepted so that the line that installed can be reused
    #[arg(long, value_name = "FILE", hide = true)]
    policy: Option<PathBuf>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let (root, scope) = (Root::new(args.root.as_deref())?, args.scope.into());
    let report = match args.agent.other() {
        Some(agent) => hookgate_deploy::agent::uninstall(&root, agent, scope)?,
        None => uninstall(&root, scope)?,
    };
    report.warnings.iter().for_each(|warning| terminal::remark("warning", warning));
    if args.json {
        terminal::print_json(&report)?;
        return Ok(ExitCode::SUCCESS);
    }
    let UninstallReport { settings, changed, still_registered, left_fleet, leaves_lock, .. } = report;
    let was_registered = changed.contains(&settings);
    let mut out = terminal::stdout();
    if was_registered {
        writeln!(out, "Removed hookgate from {}", settings.display())?;
    } else if left_fleet.is_none() {
        writeln!(out, "hookgate is not registered in {}", settings.display())?;
    }
    if let Some(LastExchange { uploaded, server_told }) = left_fleet {
        let server = if server_told { "The server has been told." } else { "Revoke this host in the console." };
        writeln!(out, "Left the fleet. Records uploaded: {uploaded}. {server}")?;
    }
    for file in changed.iter().filter(|file| **file != settings) {
        writeln!(out, "{}: {}", if file.exists() { "Restored" } else { "Removed" }, file.display())?;
    }
    if was_registered && leaves_lock {
        write_remark(
            &mut out,
            "note",
            "`install` did not write these settings, so their locks and deny rules were left",
        )?;
    }
    for source in still_registered {
        write_remark(&mut out, "note", format_args!("hookgate is still registered in {source}"))?;
    }
    if let Some(copy) = unused_copy(&root).filter(|_| was_registered && scope != Scope::Managed) {
        let note = "stays for sessions that are still running; delete it if no other project's settings name it";
        write_remark(&mut out, "note", format_args!("{} {note}", copy.display()))?;
    }
    if was_registered || left_fleet.is_some() {
        writeln!(out, "Restart {} if it is running.", args.agent.title())?;
    }
    Ok(ExitCode::SUCCESS)
}
