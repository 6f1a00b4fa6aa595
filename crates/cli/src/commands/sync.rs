//! `hookgate sync`: policy in, ledgers out.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use hookgate_deploy::fleet::reader;
use hookgate_deploy::fleet::sync::{SyncReport, sync};
use hookgate_deploy::places::Root;
use hookgate_fleet::CONTENT_ADVISORY;
use hookgate_ledger::printable;

use crate::terminal::{self, BAD, write_remark};

/// Apply the fleet's policy, upload every user's ledger and report. Run as an administrator
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sudo hookgate sync")]
pub struct Args {
    /// Upload the ledger in this folder too, read as the folder's owner
    #[arg(long, value_name = "DIR")]
    state_dir: Vec<PathBuf>,
    /// Work on the tree in this folder, not on this machine
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
    #[arg(long, hide = true, exclusive = true)]
    read_ledger: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    if args.read_ledger {
        return reader::run().map(|()| ExitCode::SUCCESS);
    }
    let synced = sync(&Root::new(args.root.as_deref())?, &args.state_dir)?;
    if args.json { terminal::print_json(&synced) } else { print(&synced) }?;
    Ok(terminal::exit_code(synced.problems().is_empty()))
}

fn print(synced: &SyncReport) -> anyhow::Result<()> {
    let mut out = terminal::stdout();
    match synced.report.bundle_version {
        0 => writeln!(out, "No bundle is in force yet, so the fleet does not govern this machine.")?,
        version if synced.applied => writeln!(out, "Applied bundle {version}.")?,
        version => writeln!(out, "Bundle {version} is in force.")?,
    }
    writeln!(out, "Records uploaded: {}. Ledgers: {}.", synced.uploaded, synced.report.heads.len())?;
    if synced.uploads_content {
        write_remark(&mut out, "advisory", CONTENT_ADVISORY)?;
    }
    if let Some(problem) = &synced.report.telemetry_problem {
        write_remark(&mut out, "warning", format_args!("the server gets no telemetry: {problem}"))?;
    }
    for drift in &synced.report.drift {
        write_remark(&mut out, "drift", drift)?;
    }
    for problem in synced.problems() {
        writeln!(out, "{BAD}error:{BAD:#} {}", printable(&problem))?;
    }
    Ok(())
}
