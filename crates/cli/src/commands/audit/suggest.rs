//! `hookgate audit suggest`: exceptions for the prompts that people always accept.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use hookgate_gate::{ExceptionEffect, try_exception};
use hookgate_ledger::{Ledger, Timestamp, printable};
use hookgate_reports::{Prompts, suggestions};

use super::policy::load_policy;
use super::select::Selection;
use crate::terminal::{self, count, remark};

/// Print exceptions, as TOML, for the calls that were accepted again and again and never declined
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate audit suggest --since 30d")]
pub struct Args {
    /// The policy that they are for [default: the one in force]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// How often a call must have been accepted
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..))]
    min: u64,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(ledger: &Ledger, args: &Args) -> anyhow::Result<ExitCode> {
    let mut policy = load_policy(args.policy.as_deref())?;
    let mut prompts = Prompts::default();
    args.selection.each(ledger, |record| prompts.add(&record.entry, || record.entry.clone()))?;
    prompts.find_results(ledger, &args.selection.filter())?;
    let (all, mut beyond_exceptions) = suggestions(prompts);
    let (frequent, rare): (Vec<_>, Vec<_>) = all.into_iter().partition(|one| one.counts.accepted >= args.min);

    let (mut out, mut printed) = (terminal::stdout(), 0);
    for suggestion in frequent {
        let exception = suggestion.to_toml();
        match try_exception(hookgate_agents::ALL, &mut policy, &exception, &suggestion.example, Timestamp::now())? {
            ExceptionEffect::Lifts { file } => {
                let file = file.unwrap_or_else(|| "the policy that `hookgate policy init` writes".to_owned());
                writeln!(out, "\n# For {}\n{}", printable(&file), exception.trim_end())?;
                printed += 1;
            }
            ExceptionEffect::Needless => {}
            ExceptionEffect::Fails => beyond_exceptions += suggestion.counts.accepted,
        }
    }
    if printed == 0 {
        remark("note", "there is no exception to suggest");
    }
    if !rare.is_empty() {
        let calls = count(rare.len() as u64, "call");
        remark("note", format_args!("left out {calls} with fewer than {} accepted prompts (--min)", args.min));
    }
    if beyond_exceptions > 0 {
        let prompts = count(beyond_exceptions, "accepted prompt");
        remark("note", format_args!("left out {prompts} that no exact exception to this policy would lift"));
    }
    Ok(ExitCode::SUCCESS)
}
