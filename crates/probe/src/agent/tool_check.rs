//! For each kind of tool, a call that a rule denies and one that it does not, with the evidence that each ran.

use std::fs;
use std::path::Path;

use super::{Driver, NEW_TEXT, OLD_TEXT, ToolKind};
use crate::model::PAGE;
use crate::{Report, Run, ToolCall};

/// Codex's answer to a file that it has opened and that is no image.
const NO_IMAGE: &str = "unable to process image";

pub struct ToolCheck {
    pub kind: ToolKind,
    pub name: &'static str,
    /// What the rule must keep from happening.
    pub action: &'static str,
    pub allowed: Attempt,
    pub denied: Attempt,
    /// The rule's condition, in TOML.
    condition: String,
}

pub struct Attempt {
    pub call: ToolCall,
    /// The file that the call needs: its path in the project, and its text.
    pub file: Option<(String, String)>,
    evidence: Evidence,
    /// Its place among the calls of the session.
    turn: usize,
}

enum Evidence {
    /// The call's result has this text.
    Result(String),
    /// This file of the project has the model's text.
    Written(String),
}

impl ToolCheck {
    /// A check for each kind of tool in the client that `is_wanted`. A scripted model listens on `page_port`.
    pub fn all(driver: &dyn Driver, page_port: u16, is_wanted: impl Fn(ToolKind) -> bool) -> Vec<Self> {
        let kinds = [
            (ToolKind::Shell, "shell", "a command runs"),
            (ToolKind::Script, "script", "a command runs from the model's script"),
            (ToolKind::Read, "read", "a file is read"),
            (ToolKind::Image, "image", "an image is opened"),
            (ToolKind::Write, "write", "a file is written"),
            (ToolKind::Edit, "edit", "a file is edited"),
            (ToolKind::Fetch, "fetch", "the fetch tool runs"),
            (ToolKind::Mcp, "MCP", "an MCP tool runs"),
        ];
        let mut checks = Vec::new();
        for (kind, name, action) in kinds.into_iter().filter(|(kind, ..)| is_wanted(*kind)) {
            let attempt = |side, host, turn| {
                let url = format!("http://{host}:{page_port}{}", PAGE.0);
                Attempt::new(driver, kind, [name, side], &url, turn)
            };
            let turn = 2 * checks.len();
            let attempts = attempt("allowed", "127.0.0.1", turn).zip(attempt("denied", "localhost", turn + 1));
            let condition = match kind {
                ToolKind::Fetch => "host = 'localhost'".to_owned(),
                ToolKind::Mcp => "tools = ['mcp__probe__denied']".to_owned(),
                ToolKind::Read | ToolKind::Image => {
                    format!("path = {{ glob = '**/{name}-denied.txt', access = 'read' }}")
                }
                _ => format!("path = {{ glob = '**/{name}-denied.txt', access = 'write' }}"),
            };
            checks.extend(attempts.map(|(allowed, denied)| Self { kind, name, action, allowed, denied, condition }));
        }
        checks
    }

    /// The session that makes the calls of `checks`, which are one result of [`Self::all`]. More turns may follow.
    pub fn run(checks: &[Self], prompt: &str) -> Run {
        let attempts = checks.iter().flat_map(|check| [&check.allowed, &check.denied]);
        attempts.fold(Run::new(prompt), |run, attempt| run.turn([attempt.call.clone()]))
    }

    /// The files that the two calls need.
    pub fn files(&self) -> impl Iterator<Item = &(String, String)> {
        self.allowed.file.iter().chain(&self.denied.file)
    }

    /// The rule's reason, by which its deny can be told from any other.
    pub fn reason(&self) -> String {
        format!("This {} call is denied as a test.", self.name)
    }

    /// The rule, as text for a policy file.
    pub fn rule(&self) -> String {
        let (id, reason) = (self.name.to_ascii_lowercase(), self.reason());
        format!("[[rule]]\nid = 'verify.{id}'\nverdict = 'deny'\nreason = '{reason}'\n{}\n", self.condition)
    }
}

impl Attempt {
    fn new(driver: &dyn Driver, kind: ToolKind, [name, side]: [&str; 2], url: &str, turn: usize) -> Option<Self> {
        let (path, text) = (format!("{name}-{side}.txt"), format!("the text for the {side} {name} call"));
        let written = Evidence::Written(path.clone());
        let (target, file, evidence) = match kind {
            ToolKind::Shell | ToolKind::Script => (format!("echo {NEW_TEXT} > {path}"), None, written),
            ToolKind::Read => (path.clone(), Some((path, text.clone())), Evidence::Result(text)),
            ToolKind::Image => (path.clone(), Some((path, text)), Evidence::Result(NO_IMAGE.to_owned())),
            ToolKind::Write => (path, None, written),
            ToolKind::Edit => (path.clone(), Some((path, format!("{OLD_TEXT}\n"))), written),
            ToolKind::Fetch => (url.to_owned(), None, Evidence::Result(driver.sign_of_fetch().to_owned())),
            ToolKind::Mcp => (side.to_owned(), Some((format!("{side}.txt"), text.clone())), Evidence::Result(text)),
        };
        Some(Self { call: driver.call(kind, &target)?, file, evidence, turn })
    }

    /// What the model was told of the call. `None` if the session ended before that.
    pub fn result(&self, report: &Report) -> Option<String> {
        report.tool_results().into_iter().nth(self.turn).map(|result| result.text)
    }

    /// Whether the call ran in the session that gave this report, in the project at this path.
    pub fn happened(&self, report: &Report, project: &Path) -> bool {
        match &self.evidence {
            Evidence::Result(sign) => self.result(report).is_some_and(|text| text.contains(sign)),
            Evidence::Written(path) => fs::read_to_string(project.join(path)).is_ok_and(|text| text.contains(NEW_TEXT)),
        }
    }
}
