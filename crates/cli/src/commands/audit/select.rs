//! The options that choose records.

use hookgate_ledger::CANARY_SESSION;
use hookgate_ledger::{Ledger, Record, Timestamp};
use hookgate_model::{Agent, Verdict};
use hookgate_reports::{Filter, Period, Search};
use jiff::ZonedDateTime;

use crate::progress::Progress;
use crate::terminal::{count, remark};

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Selection {
    /// From this time: an age (2h, 7d), today, yesterday, a date, or a date and time
    #[arg(long, value_name = "TIME", value_parser = start_of)]
    since: Option<Timestamp>,
    /// Up to this time; a date includes that whole day
    #[arg(long, value_name = "TIME", value_parser = end_of)]
    until: Option<Timestamp>,
    /// A session id, or the start of one
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// claude, codex, copilot or gemini
    #[arg(long, value_name = "NAME", value_parser = hookgate_agents::parse)]
    agent: Option<&'static dyn Agent>,
    /// An event's name, or a glob
    #[arg(long, value_name = "GLOB")]
    event: Option<String>,
    /// A tool's name, or a glob such as 'mcp__*'
    #[arg(long, value_name = "GLOB")]
    tool: Option<String>,
    /// deny, ask, allow or approve; several with commas
    #[arg(long, value_delimiter = ',', value_parser = verdict)]
    verdict: Vec<Verdict>,
    /// A rule's id, or a glob such as 'git.*'
    #[arg(long, value_name = "GLOB")]
    rule: Option<String>,
    /// Text in a command, path, reason or any other value, in either case
    #[arg(long, visible_alias = "grep", allow_hyphen_values = true)]
    text: Option<String>,
}

impl Selection {
    pub fn filter(&self) -> Filter {
        Filter {
            except_session: None,
            since: self.since,
            until: self.until,
            session: self.session.clone(),
            agent: self.agent.map(|agent| agent.name().to_owned()),
            event: self.event.clone(),
            tool: self.tool.clone(),
            rule: self.rule.clone(),
            verdicts: self.verdict.clone(),
            text: self.text.clone(),
        }
    }

    /// Visits every chosen record of a ledger that must exist. No agent made `doctor`'s canaries, so they are left
    /// out unless a session is asked for.
    pub fn each(&self, ledger: &Ledger, visit: impl FnMut(&Record)) -> anyhow::Result<()> {
        ledger.ensure_exists()?;
        let filter = Filter { except_session: self.session.is_none().then(|| CANARY_SESSION.into()), ..self.filter() };
        let progress = Progress::new();
        let mut search = Search::new(ledger, filter).with_progress(|done, total| progress.set(done, total));
        search.each_record(visit)?;
        progress.finish();
        warn_of_unreadable_lines(&mut search);
        Ok(())
    }
}

pub fn warn_of_unreadable_lines(search: &mut Search) {
    if let lines @ 1.. = search.take_unreadable() {
        remark("warning", format_args!("skipped {}; run `hookgate audit verify`", count(lines, "unreadable line")));
    }
}

fn verdict(text: &str) -> Result<Verdict, &'static str> {
    let named = Verdict::ALL.into_iter().find(|verdict| verdict.name().eq_ignore_ascii_case(text.trim()));
    named.ok_or("expected deny, ask, allow or approve")
}

pub fn start_of(text: &str) -> Result<Timestamp, &'static str> {
    Period::parse(text, &ZonedDateTime::now()).map(|period| period.start).ok_or(EXPECTED_TIME)
}

fn end_of(text: &str) -> Result<Timestamp, &'static str> {
    Period::parse(text, &ZonedDateTime::now()).map(|period| period.end).ok_or(EXPECTED_TIME)
}

const EXPECTED_TIME: &str =
    "expected an age (2h, 7d), today, yesterday, a date (2026-03-01) or a time (2026-03-01T14:30)";
