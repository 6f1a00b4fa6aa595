//! The checks and their outcome.

use std::io::Write;

use hookgate_ledger::printable;
use serde::Serialize;
use serde_json::json;

use crate::terminal::{self, BAD, DIM, DOUBTFUL, GOOD};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Skipped,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    check: &'static str,
    status: Status,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

#[derive(Default)]
pub struct Report(Vec<Check>);

impl Report {
    pub fn ok(&mut self, check: &'static str, detail: impl Into<String>) {
        self.0.push(Check { check, status: Status::Ok, detail: detail.into(), fix: None });
    }

    pub fn skip(&mut self, check: &'static str, detail: impl Into<String>) {
        self.0.push(Check { check, status: Status::Skipped, detail: detail.into(), fix: None });
    }

    pub fn warn(&mut self, check: &'static str, detail: impl Into<String>, fix: impl Into<String>) {
        self.problem(Status::Warning, check, detail, fix);
    }

    pub fn fail(&mut self, check: &'static str, detail: impl Into<String>, fix: impl Into<String>) {
        self.problem(Status::Failed, check, detail, fix);
    }

    pub fn problem(&mut self, status: Status, check: &'static str, detail: impl Into<String>, fix: impl Into<String>) {
        self.0.push(Check { check, status, detail: detail.into(), fix: Some(fix.into()) });
    }

    pub fn passes(&self) -> bool {
        self.0.iter().all(|check| check.status != Status::Failed)
    }

    pub fn print(&self, as_json: bool) -> anyhow::Result<()> {
        if as_json {
            return terminal::print_json(&json!({ "governed": self.passes(), "checks": self.0 }));
        }
        let mut out = terminal::stdout();
        for Check { check, status, detail, fix } in &self.0 {
            let (style, word) = match status {
                Status::Ok => (GOOD, "ok"),
                Status::Skipped => (DIM, "skip"),
                Status::Warning => (DOUBTFUL, "warn"),
                Status::Failed => (BAD, "FAIL"),
            };
            writeln!(out, "{style}{word:<4}{style:#}  {check:<8}  {}", printable(detail))?;
            if let Some(fix) = fix {
                writeln!(out, "{:16}fix: {}", "", printable(fix))?;
            }
        }
        let (style, verdict) = if self.passes() { (GOOD, "governed") } else { (BAD, "NOT governed as it should be") };
        Ok(writeln!(out, "\nThis machine is {style}{verdict}{style:#}.")?)
    }
}
