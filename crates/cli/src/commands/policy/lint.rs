use std::io::Write;
use std::process::ExitCode;

use annotate_snippets::Level;
use hookgate_ledger::Timestamp;
use serde_json::json;

use super::{Chosen, Finding, print_findings};
use crate::terminal::{self, GOOD};

/// Find errors, rules that can never match and expired exceptions. Exits 1 on any finding
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate policy lint policy.toml")]
pub struct Args {
    #[command(flatten)]
    chosen: Chosen,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let (level, rules, findings) = match args.chosen.load() {
        Ok(policy) => (Level::WARNING, policy.rules()?.len(), policy.lint(Timestamp::now())?),
        Err(error) => (Level::ERROR, 0, vec![error]),
    };
    if args.json {
        let findings: Vec<Finding> = findings.iter().map(Finding::from).collect();
        terminal::print_json(&json!({ "loads": level != Level::ERROR, "rules": rules, "findings": findings }))?;
    } else if findings.is_empty() {
        writeln!(terminal::stdout(), "{GOOD}ok{GOOD:#}: {rules} rules, no findings")?;
    } else {
        print_findings(&level, &findings)?;
    }
    Ok(if findings.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
