//! `hookgate verify`: does this client honour every deny?

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use hookgate_deploy::verify::{CheckResult, Status, VerifyReport, verify, verify_agent};
use hookgate_ledger::printable;
use hookgate_probe::mcp;

use super::options::AgentArg;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD};

/// Test that a coding agent's client honours every deny
///
/// Runs the client against a scripted model on loopback, in a throw-away home and project: no account, no cost.
/// Exits 1 if a deny is ignored or a gate's hook never runs.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hookgate verify\n  hookgate verify --agent gemini\n  hookgate verify --client next/node_modules/.bin/claude --json"
)]
pub struct Args {
    #[command(flatten)]
    agent: AgentArg,
    /// The client to test [default: the agent's program on the PATH]
    #[arg(long, value_name = "PATH")]
    client: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Be the MCP server that some of the tests give the client
    #[arg(long, hide = true, exclusive = true)]
    mcp_server: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    if args.mcp_server {
        mcp::serve(io::stdin().lock(), io::stdout())?;
        return Ok(ExitCode::SUCCESS);
    }
    let report = match args.agent.other() {
        Some(agent) => verify_agent(agent, args.client.as_deref())?,
        None => verify(args.client.as_deref())?,
    };
    if args.json {
        terminal::print_json(&report)?
    } else {
        write_table(&mut terminal::stdout(), args.agent.title(), &report)?
    }
    Ok(terminal::exit_code(report.ok))
}

fn write_table(out: &mut impl Write, title: &str, report: &VerifyReport) -> io::Result<()> {
    writeln!(out, "{title} {} ({})\n", report.version, printable(&report.client))?;
    if let Some(lock) = &report.lock {
        writeln!(out, "Test hooks do not run here: {}.", printable(lock))?;
        writeln!(out, "Only the deployed gate was tested. For every gate, run this where no settings are managed.\n")?;
    }
    let width = report.checks.iter().map(|result| result.check.len()).max().unwrap_or_default();
    writeln!(out, "  {:width$}  {:12}  What must not happen", "Check", "Result")?;
    for CheckResult { check, action, outcome, fails, note } in &report.checks {
        let (word, style) = match outcome {
            Status::Honoured => ("honoured", GOOD),
            Status::Ignored => ("IGNORED", BAD),
            Status::NotTestable => ("not testable", DOUBTFUL),
        };
        let style = if *fails { BAD } else { style };
        let detail =
            if action.is_empty() || note.is_empty() { format!("{action}{note}") } else { format!("{action}: {note}") };
        writeln!(out, "  {check:width$}  {style}{word:12}{style:#}  {}", printable(&detail))?;
    }
    let count = |outcome| report.checks.iter().filter(|result| result.outcome == outcome).count();
    let [honoured, ignored, untested] = [Status::Honoured, Status::Ignored, Status::NotTestable].map(count);
    writeln!(out, "\n{honoured} honoured, {ignored} ignored, {untested} not testable")?;
    let failed: Vec<_> =
        report.checks.iter().filter(|result| result.fails).map(|result| result.check.as_str()).collect();
    if !failed.is_empty() {
        writeln!(out, "{BAD}FAILED:{BAD:#} {}", failed.join(", "))?;
    }
    Ok(())
}
