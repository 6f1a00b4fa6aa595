//! `hookgate allow`: making, listing and revoking grants.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use hookgate_gate::Grant;
use hookgate_ledger::{Timestamp, printable};
use hookgate_local::allow::{self, Term};
use hookgate_local::grant_files::GrantFiles;
use hookgate_local::machine::Machine;
use jiff::tz::TimeZone;
use jiff::{Span, ZonedDateTime};

use crate::terminal::{self, DIM, HEADING, remark};

/// Let a call that was stopped through in its project: once, for a time, or until you revoke that
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["once", "until", "project", "list", "revoke"]))]
#[command(after_help = "Examples:
  hookgate allow 9f2c41d07ab35e68 --once
  hookgate allow 9f2c41d07ab35e68 --for 2h --reason 'Incident 4711'
  hookgate allow --list
  hookgate allow --revoke 9f2c41d07ab35e68")]
pub struct Args {
    /// The record that the refusal or the prompt named, or its first digits
    #[arg(required_unless_present_any = ["list", "revoke"], conflicts_with_all = ["list", "revoke"])]
    id: Option<String>,
    /// For the next such call, within a day
    #[arg(long)]
    once: bool,
    /// For this long, such as 30m, 2h or 7d
    #[arg(long = "for", value_name = "TIME", value_parser = end_after, allow_hyphen_values = true)]
    until: Option<Timestamp>,
    /// Until it is revoked
    #[arg(long)]
    project: bool,
    /// Why; it is recorded, and a managed rule needs one
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["list", "revoke"])]
    reason: Option<String>,
    /// List the grants that are in force
    #[arg(long)]
    list: bool,
    /// End a grant
    #[arg(long, value_name = "ID")]
    revoke: Option<String>,
    /// Print JSON
    #[arg(long, conflicts_with = "revoke")]
    json: bool,
    /// The folder that holds the ledger [default: ~/.local/state/hookgate]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let machine = Machine::new(None, args.state_dir.clone());
    match (&args.id, &args.revoke) {
        (Some(id), _) => {
            let term = args.until.map_or(if args.once { Term::Once } else { Term::Project }, Term::Until);
            let record = hookgate_reports::find(&machine.ledger(None), id)?;
            let grant = allow::make(&machine, &record, term, args.reason.as_deref())?;
            if args.json { terminal::print_json(&grant) } else { print(&grant) }?;
        }
        (None, Some(id)) => writeln!(terminal::stdout(), "Revoked the grant {}.", allow::revoke(&machine, id)?)?,
        (None, None) => list(&machine, args.json)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn list(machine: &Machine, json: bool) -> anyhow::Result<()> {
    let mut grants = Vec::new();
    for (path, grant) in GrantFiles::read_only(machine).read().context("the grants cannot be read")? {
        match grant {
            Ok(grant) => grants.extend(grant.is_open(Timestamp::now()).then_some(grant)),
            Err(cause) => {
                remark("warning", format_args!("{} lifts nothing, as it cannot be read: {cause}", path.display()))
            }
        }
    }
    grants.sort_by_key(|grant| grant.made);
    if json {
        return terminal::print_json(&grants);
    }
    if grants.is_empty() {
        writeln!(terminal::stdout(), "No grants are in force.")?;
    }
    grants.iter().try_for_each(print)
}

fn print(grant: &Grant) -> anyhow::Result<()> {
    let mut out = terminal::stdout();
    let end = grant.expires.map(|end| end.to_zoned_datetime(TimeZone::system()).strftime("%F %T %Z").to_string());
    let once = if grant.once { "for one call, " } else { "" };
    writeln!(out, "{HEADING}Grant {}{HEADING:#}, {once}until {}", grant.id, end.as_deref().unwrap_or("it is revoked"))?;
    let mut lifts: Vec<_> = grant
        .matches
        .iter()
        .map(|one| format!("{}: {}", one.rule.as_deref().unwrap_or("the default"), one.action))
        .collect();
    lifts.dedup();
    let others = [("project", grant.project.as_ref()), ("reason", grant.reason.as_ref())];
    for (label, text) in lifts.iter().map(|text| ("lifts", Some(text))).chain(others) {
        text.map_or(Ok(()), |text| writeln!(out, "  {DIM}{label:8}{DIM:#} {}", printable(text)))?;
    }
    Ok(())
}

fn end_after(text: &str) -> Result<Timestamp, &'static str> {
    let span = text.trim().parse::<Span>().ok().filter(|span| span.is_positive());
    let end = span.and_then(|span| ZonedDateTime::now().checked_add(span).ok());
    end.map(|end| end.timestamp()).ok_or("expected a length of time with its unit, such as 30m, 2h or 7d")
}
