//! A throw-away ledger, and entries to put in it.

use std::time::{Duration, Instant};

use hookgate_ledger::{Action, ActionKind, Checkpoint, Content, Entry, Ledger, Record, RecordId};
use hookgate_protocol::Verdict;
use serde_json::json;
use tempfile::TempDir;

pub struct Scratch {
    pub ledger: Ledger,
    _root: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let root = TempDir::new().unwrap();
        Self { ledger: Ledger::new(root.path().join("state")), _root: root }
    }

    pub fn append(&self, entry: &Entry) -> Checkpoint {
        self.ledger.append(RecordId::random(), entry, soon()).unwrap()
    }

    pub fn records(&self) -> Vec<Record> {
        let batch = self.ledger.read_after(None, true, usize::MAX).unwrap();
        batch.lines.iter().map(|line| Record::parse(line.as_bytes()).unwrap()).collect()
    }
}

pub fn soon() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

pub fn call(command: &str, verdict: Verdict) -> Entry {
    let rules = vec![format!("test.{verdict}")];
    let action = Action { kind: ActionKind::Run, target: command.into(), verdict: Some(verdict), rules: rules.clone() };
    Entry {
        host: "laptop".into(),
        user: "dev".into(),
        session_id: Some("session-1".into()),
        event: "PreToolUse".into(),
        class: "gating".into(),
        tool: Some("Bash".into()),
        verdict: Some(verdict),
        enforced: true,
        rules,
        content: Some(Content {
            payload: json!({ "tool_input": { "command": command } }).into(),
            reason: None,
            actions: vec![action],
        }),
        ..Entry::default()
    }
}
