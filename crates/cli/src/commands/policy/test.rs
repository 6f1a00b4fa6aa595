use std::io::Write;
use std::process::ExitCode;

use annotate_snippets::Level;
use serde_json::json;

use super::{Chosen, Finding, print_findings};
use crate::terminal;

/// Try each rule on its `match` and `miss` examples. Exits 1 if one fails
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate policy test policy.toml")]
pub struct Args {
    #[command(flatten)]
    chosen: Chosen,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let policy = args.chosen.load()?;
    let results = policy.run_examples()?;
    let failures: Vec<_> = results.iter().filter_map(|result| result.failure.clone()).collect();
    let (passed, failed) = (results.len() - failures.len(), failures.len());
    if args.json {
        let failures: Vec<Finding> = failures.iter().map(Finding::from).collect();
        terminal::print_json(&json!({ "passed": passed, "failed": failed, "failures": failures }))?;
    } else {
        print_findings(&Level::ERROR, &failures)?;
        writeln!(terminal::stdout(), "{passed} passed, {failed} failed")?;
    }
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
