//! `hookgate audit stats`: how much the policy interrupts, and what it caught.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use hookgate_ledger::{Ledger, printable};
use hookgate_reports::{Counts, PromptCounts, PromptStats, RulePrompts, Stats, StatsBuilder};
use indicatif::BinaryBytes;
use jiff::tz::TimeZone;

use super::select::Selection;
use crate::terminal::{self, DIM, DOUBTFUL, HEADING, count};

const DAYS: usize = 31;
const RULES: usize = 10;
const BAR_WIDTH: u64 = 20;

/// Summarise the ledger: verdicts by day, noisy and unused rules, accepted prompts, secrets, and bytes saved
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate audit stats --since 7d")]
pub struct Args {
    /// The policy whose rules are looked for [default: the one in force]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// List every day and rule
    #[arg(long)]
    all: bool,
    /// Print JSON, with every day and rule
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(ledger: &Ledger, args: &Args) -> anyhow::Result<ExitCode> {
    let rules = super::policy::policy_rules(args.policy.as_deref())?;
    let mut builder = StatsBuilder::new(TimeZone::system());
    args.selection.each(ledger, |record| builder.add(record))?;
    builder.prompts.find_results(ledger, &args.selection.filter())?;
    let stats = builder.finish(&rules);
    if args.json {
        terminal::print_json(&stats)?;
    } else {
        let (mut out, (days, rules)) =
            (terminal::stdout(), if args.all { (usize::MAX, usize::MAX) } else { (DAYS, RULES) });
        print_days(&mut out, &stats, days)?;
        print_rules(&mut out, &stats, rules)?;
        print_prompts(&mut out, &stats.prompts, rules)?;
        print_output(&mut out, &stats)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print_days(out: &mut impl Write, stats: &Stats, limit: usize) -> io::Result<()> {
    writeln!(
        out,
        "{HEADING}Day          Records   Approve     Allow       Ask      Deny     Fault  Interruptions{HEADING:#}"
    )?;
    let hidden = stats.days.len().saturating_sub(limit);
    more(out, hidden, "earlier day")?;
    let most = stats.days.iter().map(|day| day.counts.interruptions).max().unwrap_or_default().max(1);
    let row = |Counts { records, approve, allow, ask, deny, fault, interruptions, .. }| {
        format!("{records:>10}{approve:>10}{allow:>10}{ask:>10}{deny:>10}{fault:>10}{interruptions:>15}")
    };
    for day in stats.days.iter().skip(hidden) {
        let bar = "▇".repeat((day.counts.interruptions * BAR_WIDTH).div_ceil(most) as usize);
        writeln!(out, "{}{} {DOUBTFUL}{bar}{DOUBTFUL:#}", day.date, row(day.counts))?;
    }
    writeln!(out, "{HEADING}Total     {}{HEADING:#}", row(stats.total))?;
    for (agent, counts) in stats.agents.iter().filter(|_| stats.agents.len() > 1) {
        writeln!(out, "  {:8}{}", printable(agent), row(*counts))?;
    }
    writeln!(out, "\n{:.1} interruptions a day, over the days with records", stats.interruptions_per_day)
}

fn print_rules(out: &mut impl Write, stats: &Stats, limit: usize) -> io::Result<()> {
    if !stats.noisiest_rules.is_empty() {
        writeln!(out, "\n{HEADING}Noisiest rules{HEADING:#}\n{DIM}    Deny     Ask   Trial{DIM:#}")?;
    }
    for rule in stats.noisiest_rules.iter().take(limit) {
        writeln!(out, "{:>8}{:>8}{:>8}  {}", rule.deny, rule.ask, rule.trial, printable(&rule.rule))?;
    }
    more(out, stats.noisiest_rules.len().saturating_sub(limit), "more rule")?;
    writeln!(out, "\n{HEADING}Rules that never fired:{HEADING:#} {}", stats.never_fired.len())?;
    for rule in stats.never_fired.iter().take(limit) {
        writeln!(out, "{:>8}  {}", rule.verdict, printable(&rule.id))?;
    }
    more(out, stats.never_fired.len().saturating_sub(limit), "more rule")
}

fn print_prompts(out: &mut impl Write, prompts: &PromptStats, limit: usize) -> io::Result<()> {
    if prompts.total.asked == 0 {
        return Ok(());
    }
    writeln!(out, "\n{HEADING}Prompts accepted:{HEADING:#} {} of {}", prompts.total.accepted, prompts.total.asked)?;
    writeln!(out, "{DIM}   Asked  Accepted  Declined  Unattended{DIM:#}")?;
    for RulePrompts { rule, counts: PromptCounts { asked, accepted, declined, unattended } } in
        prompts.rules.iter().take(limit)
    {
        let rule = printable(rule.as_deref().unwrap_or("the default"));
        writeln!(out, "{asked:>8}{accepted:>10}{declined:>10}{unattended:>12}  {rule}")?;
    }
    more(out, prompts.rules.len().saturating_sub(limit), "more rule")
}

fn print_output(out: &mut impl Write, stats: &Stats) -> io::Result<()> {
    for (heading, secrets) in
        [("Secrets stopped", &stats.secrets_caught), ("Secrets that got through", &stats.secrets_got_through)]
    {
        let total = secrets.values().copied().fold(0, u64::saturating_add);
        writeln!(out, "\n{HEADING}{heading}:{HEADING:#} {total}")?;
        for (rule, number) in secrets {
            writeln!(out, "{number:>8}  {}", printable(rule))?;
        }
    }
    let outputs = count(stats.outputs_changed, "changed output");
    writeln!(out, "\n{HEADING}Bytes saved:{HEADING:#} {} in {outputs}", BinaryBytes(stats.bytes_saved))
}

fn more(out: &mut impl Write, hidden: usize, noun: &str) -> io::Result<()> {
    if hidden == 0 { Ok(()) } else { writeln!(out, "{DIM}  … {} (--all){DIM:#}", count(hidden as u64, noun)) }
}
