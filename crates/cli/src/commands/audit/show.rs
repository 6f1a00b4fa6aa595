//! `hookgate audit show`: the story of one call.

use std::io::{self, Write};
use std::process::ExitCode;

use hookgate_ledger::{Entry, Ledger, OutputChange, Record, RecordId, printable};
use hookgate_reports::{Summary, find, story, to_json};
use jiff::tz::TimeZone;

use crate::terminal::{self, DIM, HEADING, clipped, outcome_style};

const VALUE_BYTES: usize = 2000;

/// Tell the story of one call across its events
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookgate audit show 9f2c41d07ab35e68")]
pub struct Args {
    /// A record's id or its first digits, or a tool-use id
    id: String,
    /// Print the records as a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(ledger: &Ledger, args: &Args) -> anyhow::Result<ExitCode> {
    let story = story(ledger, find(ledger, &args.id)?)?;
    let mut out = terminal::stdout();
    if args.json {
        let records = story.iter().map(to_json).collect::<Result<Vec<_>, _>>()?;
        writeln!(out, "[{}]", records.join(",\n"))?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(Record { entry, .. }) = story.first() {
        heading(&mut out, entry)?;
    }
    let (zone, mut earlier) = (TimeZone::system(), None);
    for Record { id, seq, time, entry, content_hash, .. } in &story {
        let (time, outcome) = (time.to_zoned_datetime(zone.clone()), entry.outcome());
        let (event, style) = (printable(&entry.event), outcome_style(outcome));
        let time = time.strftime("%F %T%.3f %Z");
        writeln!(
            out,
            "\n{HEADING}{event}{HEADING:#} {style}{outcome}{style:#}  {DIM}{time}, record {seq}, {id}{DIM:#}"
        )?;
        details(&mut out, entry, earlier)?;
        if content_hash.is_some() && entry.content.is_none() {
            field(&mut out, "content", "pruned: only the envelope is left")?;
        }
        if let Some(change) = &entry.output {
            output_change(&mut out, change, *id, ledger)?;
        }
        earlier = Some(entry);
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints nothing for an empty value.
fn field(out: &mut impl Write, label: &str, value: &str) -> io::Result<()> {
    if value.is_empty() { Ok(()) } else { writeln!(out, "  {DIM}{label:9}{DIM:#} {}", clipped(value, VALUE_BYTES)) }
}

fn heading(out: &mut impl Write, entry: &Entry) -> io::Result<()> {
    let name = printable(entry.tool.as_ref().unwrap_or(&entry.event));
    writeln!(out, "{HEADING}{name}{HEADING:#} {}", clipped(&entry.subject().unwrap_or_default(), VALUE_BYTES))?;
    field(out, "user", &format!("{} on {}", entry.user, entry.host))?;
    field(out, "agent", entry.agent().unwrap_or_default())?;
    let known = [
        ("session", &entry.session_id),
        ("subagent", &entry.agent_type),
        ("prompt", &entry.prompt_id),
        ("call", &entry.tool_use_id),
        ("client", &entry.client_version),
        ("policy", &entry.policy_hash),
    ];
    known.into_iter().try_for_each(|(label, value)| field(out, label, value.as_deref().unwrap_or_default()))
}

/// Leaves out the input and the actions when the record before has shown them.
fn details(out: &mut impl Write, entry: &Entry, earlier: Option<&Entry>) -> io::Result<()> {
    if entry.verdict.is_some_and(|verdict| verdict.objects()) && !entry.enforced {
        field(out, "enforced", "no: the client went on")?;
    }
    field(out, "note", entry.note.as_ref().filter(|_| earlier.is_some()).map_or("", |note| &note.message))?;
    field(out, "fault", entry.fault.as_deref().unwrap_or_default())?;
    field(out, "rules", &entry.rules.join(", "))?;
    field(out, "layer", entry.layer.as_deref().unwrap_or_default())?;
    for (index, line) in entry.reason().unwrap_or_default().lines().enumerate() {
        field(out, if index == 0 { "reason" } else { "" }, line)?;
    }
    field(out, "exception", &entry.exceptions.join(", "))?;
    field(
        out,
        if entry.approval.is_some() { "approval" } else { "grant" },
        &entry.grants.iter().map(RecordId::to_string).collect::<Vec<_>>().join(", "),
    )?;
    if let Some(trial) = &entry.trial {
        field(out, "on trial", &format!("{} by {}", trial.verdict, trial.rules.join(", ")))?;
    }
    if earlier.is_none_or(|earlier| earlier.actions() != entry.actions()) {
        for action in entry.actions() {
            let verdict = action.verdict.map_or("no rule", |verdict| verdict.name());
            let grounds = format!("{verdict} {}", action.rules.join(", "));
            field(out, action.kind.name(), &format!("{}  ({})", action.target, grounds.trim_end()))?;
            field(out, "in", action.origin.as_deref().unwrap_or_default())?;
        }
    }
    if earlier.is_none() {
        field(out, "input", &input(entry))?;
    }
    for exposure in &entry.exposures {
        field(out, "secret", &format!("{} × {}", exposure.count, exposure.rule))?;
    }
    Ok(())
}

fn input(entry: &Entry) -> String {
    let Some(content) = &entry.content else { return String::new() };
    let tool_input = content.payload.to_value().ok().and_then(|payload| Some(payload.get("tool_input")?.to_string()));
    tool_input.unwrap_or_else(|| content.payload.as_json().into())
}

fn output_change(out: &mut impl Write, change: &OutputChange, id: RecordId, ledger: &Ledger) -> io::Result<()> {
    let sizes = format!("changed from {} to {} bytes", change.bytes_before, change.bytes_after);
    field(out, "output", if change.transforms.is_empty() { "not changed" } else { &sizes })?;
    for step in &change.transforms {
        let what = format!("{} {} × {}: {}", step.kind, step.count, step.rule, step.reason);
        field(out, "", what.trim_end_matches([':', ' ']))?;
    }
    if change.guard_dropped {
        field(out, "", "the evidence guard dropped compaction and normalization")?;
    }
    match &change.original {
        Some(original) if !ledger.has_original(id) => field(out, "original", &format!("{original}  (pruned)")),
        Some(original) => field(out, "original", &format!("{original}  (hookgate audit restore {id})")),
        None => Ok(()),
    }
}
