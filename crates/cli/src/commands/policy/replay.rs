use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use hookgate_gate::ReplayReport;
use hookgate_ledger::printable;
use hookgate_local::machine::{Machine, current_project};
use hookgate_local::replay::{replay_ledger, replay_transcripts};
use hookgate_policy::Policy;

use crate::progress::Progress;
use crate::terminal::{self, DIM, verdict_style};

/// Show which past verdicts a candidate policy would change
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookgate policy replay --policy candidate.toml
  hookgate policy replay --policy candidate.toml ~/.claude/projects/*/*.jsonl")]
pub struct Args {
    /// Claude Code transcripts to replay in place of the ledger. A .toml file here is taken as the candidate
    transcripts: Vec<PathBuf>,
    /// The candidate policy, used by itself [default: every layer in force here]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The folder of the ledger [default: ~/.local/state/hookgate]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let machine = Machine::new(None, args.state_dir.clone());
    let is_policy = |path: &&PathBuf| path.extension().is_some_and(|extension| extension == "toml");
    let (mut candidates, transcripts): (Vec<_>, Vec<_>) = args.transcripts.iter().partition(is_policy);
    candidates.extend(&args.policy);
    let candidate = match candidates.as_slice() {
        [] => machine.policy(current_project().as_deref())?,
        [file] => Policy::from_file(file)?,
        _ => bail!("name one candidate policy; it can include the others"),
    };
    let progress = Progress::new();
    let advance = |done, total| progress.set(done, total);
    let report = if transcripts.is_empty() {
        replay_ledger(&machine, &candidate, advance)?
    } else {
        replay_transcripts(&transcripts, &machine, &candidate, advance)?
    };
    progress.finish();
    if args.json { terminal::print_json(&report) } else { print(&report) }?;
    Ok(ExitCode::SUCCESS)
}

pub fn print(report: &ReplayReport) -> anyhow::Result<()> {
    let mut out = terminal::stdout();
    for change in &report.changes {
        let style = verdict_style(change.after);
        let rule = printable(change.rule.as_deref().unwrap_or("(no rule)"));
        writeln!(out, "{:>7}  {} -> {style}{}{style:#}  {rule}", change.calls, change.before, change.after)?;
        change.examples.iter().try_for_each(|example| writeln!(out, "         {DIM}{}{DIM:#}", printable(example)))?;
    }
    let ReplayReport { evaluated, changed, not_evaluated, .. } = report;
    writeln!(out, "{changed} of {evaluated} verdicts would change; {not_evaluated} calls could not be re-evaluated")?;
    Ok(report.reasons.iter().try_for_each(|(reason, calls)| writeln!(out, "{calls:>7}  because {reason}"))?)
}
