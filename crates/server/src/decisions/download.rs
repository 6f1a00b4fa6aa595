//! The matches of a search as a file, newest first.

use std::borrow::Cow;

use anyhow::Result;
use hookgate_ledger::printable;
use hookgate_reports::{Format, Summary};

use super::Stored;
use crate::failure::Failure;

/// The byte order mark tells a spreadsheet that the file is UTF-8.
const CSV_HEADER: &str =
    "\u{feff}id,time,host,user,agent,session,event,tool,outcome,enforced,rules,trial,call,rewrites\r\n";

#[derive(Clone, Copy)]
pub enum FileFormat {
    Csv,
    Lines(Format),
}

impl FileFormat {
    pub fn named(name: Option<&str>) -> Result<Self, Failure> {
        let Some(name) = name.filter(|name| !name.eq_ignore_ascii_case("csv")) else { return Ok(Self::Csv) };
        let unknown = format!("{name:?} is not a format; expected one of csv, jsonl, ocsf, cef");
        name.parse().map(Self::Lines).map_err(|_| Failure::bad_request(unknown).at("format"))
    }

    pub fn content_type_and_extension(self) -> (&'static str, &'static str) {
        match self {
            Self::Csv => ("text/csv; charset=utf-8", "csv"),
            Self::Lines(Format::Cef) => ("text/plain; charset=utf-8", "cef"),
            Self::Lines(_) => ("application/x-ndjson", "jsonl"),
        }
    }

    pub fn header(self) -> &'static str {
        if matches!(self, Self::Csv) { CSV_HEADER } else { "" }
    }

    pub fn line(self, stored: &Stored) -> Result<String> {
        match self {
            Self::Csv => csv_row(stored),
            Self::Lines(format) => Ok(stored.render(format)? + "\n"),
        }
    }
}

fn csv_row(stored: &Stored) -> Result<String> {
    let (row, entry) = (stored.decision()?, stored.record()?.entry);
    let trial = row.trial.map(|trial| format!("{} by {}", trial.verdict, trial.rules.join(" ")));
    // The row's own subject is cut to fit a table.
    let call = entry.subject().map(Cow::into_owned);
    let cells = [
        row.id.to_string(),
        row.time.timestamp().to_string(),
        text_cell(&row.host),
        text_cell(&row.user),
        text_cell(&row.agent.unwrap_or_default()),
        text_cell(&row.session.unwrap_or_default()),
        text_cell(&row.event),
        text_cell(&row.tool),
        row.outcome.to_owned(),
        row.enforced.to_string(),
        text_cell(&row.rules.join(" ")),
        text_cell(&trial.unwrap_or_default()),
        text_cell(&call.unwrap_or_default()),
        row.rewrites.map(|id| id.to_string()).unwrap_or_default(),
    ];
    Ok(cells.join(",") + "\r\n")
}

/// A spreadsheet reads even a quoted cell as a formula, a number or a date, unless an apostrophe comes first.
fn text_cell(text: &str) -> String {
    let text = printable(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_figure = text.starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || " .,:/%+-eE".contains(c));
    format!("\"{}{}\"", if is_formula || is_figure { "'" } else { "" }, text.replace('"', "\"\""))
}
