//! `hookgate doctor`: whether the gate is in force on this machine.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use hookgate_deploy::doctor::{Check, DoctorReport, Status, doctor, doctor_of};
use hookgate_deploy::places::Root;
use hookgate_ledger::printable;
use serde_json::json;

use super::options::AgentArg;
use crate::terminal::{self, BAD, DIM, DOUBTFUL, GOOD};

/// Say whether the gate is in force on this machine; exit 1 if it is not, or can be undercut
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate doctor\n\nRun it in a project, as the user who runs the agent.")]
pub struct Args {
    #[command(flatten)]
    agent: AgentArg,
    /// The client to ask for its version and events [default: the agent's program on PATH]
    #[arg(long, value_name = "PATH", conflicts_with = "root")]
    client: Option<PathBuf>,
    /// Check the settings and files of a tree from `install --root`. Nothing is run or written
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let (root, client) = (Root::new(args.root.as_deref())?, args.client.as_deref());
    let report = match args.agent.other() {
        Some(agent) => doctor_of(&root, agent, client)?,
        None => doctor(&root, client)?,
    };
    print(&report, args.json)?;
    Ok(terminal::exit_code(report.passes()))
}

fn print(report: &DoctorReport, as_json: bool) -> anyhow::Result<()> {
    if as_json {
        return terminal::print_json(&json!({ "governed": report.passes(), "checks": report.checks() }));
    }
    let mut out = terminal::stdout();
    for Check { check, status, detail, fix } in report.checks() {
        let (style, word) = match status {
            Status::Ok => (GOOD, "ok"),
            Status::Skipped => (DIM, "skip"),
            Status::Warning => (DOUBTFUL, "warn"),
            Status::Failed => (BAD, "FAIL"),
        };
        writeln!(out, "{style}{word:<4}{style:#}  {check:<8}  {}", printable(detail))?;
        if let Some(fix) = fix {
            writeln!(out, "{:16}fix: {}", "", printable(fix))?;
        }
    }
    let (style, verdict) = if report.passes() { (GOOD, "governed") } else { (BAD, "NOT governed as it should be") };
    Ok(writeln!(out, "\nThis machine is {style}{verdict}{style:#}.")?)
}
