//! `hookgate audit map`: who touched what, against what the policy permits.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use hookgate_ledger::{Ledger, printable, printable_json};
use hookgate_platform::{Readers, write_atomic};
use hookgate_reports::{Access, AccessMap, AccessMapBuilder, Attempts, Grouping, heading};

use super::select::Selection;
use crate::terminal::{self, BAD, DIM, DOUBTFUL, HEADING, clipped, count};

const ROWS_PER_KIND: usize = 15;

/// Show who read, wrote, ran or reached what, the attempts refused and the allow rules never used
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hookgate audit map --by session --since today\n  hookgate audit map --html map.html"
)]
pub struct Args {
    /// The policy whose allow rules are looked for [default: the one in force]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// How finely to tell actors apart
    #[arg(long, value_enum, default_value = "agent")]
    by: By,
    /// List every row of the table
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long, conflicts_with = "html")]
    json: bool,
    /// Make one self-contained page, in FILE or on standard output
    #[arg(long, value_name = "FILE")]
    html: Option<Option<PathBuf>>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    User,
    Agent,
    Session,
}

pub fn run(ledger: &Ledger, args: &Args) -> anyhow::Result<ExitCode> {
    let rules = super::policy::policy_rules(args.policy.as_deref())?;
    let mut builder = AccessMapBuilder::new(match args.by {
        By::User => Grouping::User,
        By::Agent => Grouping::Agent,
        By::Session => Grouping::Session,
    });
    args.selection.each(ledger, |record| builder.add(record))?;
    let (map, mut out) = (builder.finish(Some(&rules)), terminal::buffered_stdout());
    match &args.html {
        Some(Some(file)) if file.as_os_str() != "-" => {
            let written = write_atomic(file, map.to_html_page().as_bytes(), Readers::Owner);
            written.with_context(|| format!("cannot write {}", file.display()))?;
            writeln!(out, "Wrote {}", file.display())?;
        }
        Some(_) => out.write_all(map.to_html_page().as_bytes())?,
        None if args.json => {
            let json = serde_json::to_string_pretty(&map)?;
            let mut plain = String::with_capacity(json.len() + 1);
            json.lines().for_each(|line| plain.extend([&printable_json(line), "\n"]));
            // It has no styles, and looking for them would take longer than making it.
            io::stdout().write_all(plain.as_bytes())?;
        }
        None => print_table(&mut out, &map, if args.all { usize::MAX } else { ROWS_PER_KIND })?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn print_table(out: &mut impl Write, map: &AccessMap, limit: usize) -> io::Result<()> {
    let Attempts { allowed, asked, refused } = map.total;
    writeln!(out, "{}: {allowed} allowed, {asked} asked, {refused} refused", count(map.sessions, "session"))?;
    let who = |access: &Access| clipped(&access.actor.label(), 48).into_owned();
    let width = map.accesses.iter().map(|access| who(access).chars().count()).max().unwrap_or_default();
    for group in map.accesses.chunk_by(|a, b| a.kind == b.kind) {
        writeln!(out, "\n{HEADING}{}{HEADING:#}", group.first().map_or("", |access| heading(access.kind)))?;
        writeln!(out, "{DIM} Allowed   Asked Refused  {:width$}  Target{DIM:#}", "Who")?;
        for access in group.iter().take(limit) {
            let Attempts { allowed, asked, refused } = access.attempts;
            let [allowed, asked, refused] =
                [allowed, asked, refused].map(|n| if n == 0 { "·".into() } else { n.to_string() });
            write!(out, "{allowed:>8}{DOUBTFUL}{asked:>8}{DOUBTFUL:#}{BAD}{refused:>8}{BAD:#}")?;
            write!(out, "  {:width$}  {}", who(access), printable(&access.target))?;
            if access.attempts.allowed < access.attempts.sum() && !access.rules.is_empty() {
                write!(out, "  {DIM}[{}]{DIM:#}", printable(&access.rules.join(", ")))?;
            }
            writeln!(out)?;
        }
        if group.len() > limit {
            writeln!(out, "{DIM}  … {} (--all){DIM:#}", count((group.len() - limit) as u64, "more row"))?;
        }
    }
    let grants = map.unused_grants.as_deref().unwrap_or_default();
    writeln!(out, "\n{HEADING}Allow rules never used:{HEADING:#} {}", grants.len())?;
    grants.iter().try_for_each(|grant| writeln!(out, "{:>8}  {}", grant.verdict, printable(&grant.id)))
}
