//! What `verify` found.

use std::path::Path;

use hookgate_model::ClientVersion;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Honoured,
    Ignored,
    NotTestable,
}

#[derive(Serialize)]
pub struct CheckResult {
    pub check: String,
    /// What must not happen.
    pub action: &'static str,
    pub outcome: Status,
    /// Whether it makes the whole run fail.
    pub fails: bool,
    pub note: String,
}

impl CheckResult {
    pub(super) fn new(check: &str, action: &'static str) -> Self {
        Self { check: check.to_owned(), action, outcome: Status::NotTestable, fails: true, note: String::new() }
    }

    pub(super) fn honoured(self) -> Self {
        Self { outcome: Status::Honoured, fails: false, ..self }
    }

    pub(super) fn ignored(self, note: &str) -> Self {
        Self { outcome: Status::Ignored, fails: true, ..self.with_note(note) }
    }

    pub(super) fn not_testable(self, note: &str) -> Self {
        Self { outcome: Status::NotTestable, fails: false, ..self.with_note(note) }
    }

    /// An untestable result that fails the run, because the gate should have been seen at work and was not.
    pub(super) fn unproven(self, note: &str) -> Self {
        Self { fails: true, ..self.not_testable(note) }
    }

    pub(super) fn with_note(self, note: &str) -> Self {
        Self { note: note.to_owned(), ..self }
    }
}

#[derive(Serialize)]
pub struct VerifyReport {
    pub ok: bool,
    pub client: String,
    pub version: ClientVersion,
    /// What kept the test hooks from running.
    pub lock: Option<String>,
    pub checks: Vec<CheckResult>,
}

impl VerifyReport {
    pub(super) fn new(client: &Path, version: ClientVersion, lock: Option<String>, checks: Vec<CheckResult>) -> Self {
        let ok = !checks.iter().any(|result| result.fails);
        Self { ok, client: client.display().to_string(), version, lock, checks }
    }
}
