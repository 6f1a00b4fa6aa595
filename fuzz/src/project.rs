//! A call and the files that it finds, written as one text.

use std::collections::BTreeMap;

use hookgate_actions::{FileKind, FileSystem, HostMachine};
use hookgate_agents::{ALL, Claude};
use hookgate_gate::{Context, Replayed, decide, replay};
use hookgate_ledger::Timestamp;
use hookgate_model::{Agent, Delivery, Payload};
use hookgate_policy::Policy;
use serde_json::{Value, json};

pub const FOLDER: &str = "/home/dev/app";
/// A file system allows no longer name.
const MAX_NAME_BYTES: usize = 255;

/// A command, and then each file after a line `--- PATH`.
#[derive(Clone)]
pub struct Project {
    pub command: String,
    /// By their absolute paths.
    pub files: BTreeMap<String, String>,
}

impl Project {
    pub fn parse(text: &str) -> Self {
        let mut parts = text.split("\n--- ");
        let command = parts.next().unwrap_or_default().to_owned();
        let files = parts.filter_map(|part| part.split_once('\n')).filter(|(path, _)| path.len() <= MAX_NAME_BYTES);
        Self { command, files: files.map(|(path, text)| (format!("{FOLDER}/{path}"), format!("{text}\n"))).collect() }
    }

    /// Decides a call among these files. A replay has no disk, and must not come to another verdict.
    pub fn decide_and_replay(&self, policy: &Policy, tool: &str, input: Value) {
        let call = json!({ "hook_event_name": "PreToolUse", "cwd": FOLDER, "tool_name": tool, "tool_input": input });
        let (payload, host) = (Payload::try_from(call).unwrap(), HostMachine::new(["/home/dev"], FOLDER, self.clone()));
        let request = Claude.decode(&payload, Delivery::default());
        let outcome = decide(&request, policy, &Context::new(&host, Timestamp::UNIX_EPOCH));
        let replayed = replay(ALL, &outcome.entry, policy, Timestamp::UNIX_EPOCH);
        assert!(!matches!(replayed, Replayed::Changed { .. }), "a replay differs: {replayed:?}");
    }
}

impl FileSystem for Project {
    fn link_target(&self, _: &str) -> Option<String> {
        None
    }

    fn kind(&self, path: &str) -> Option<FileKind> {
        let is_folder = || !self.list(path, 1).is_empty();
        self.files.contains_key(path).then_some(FileKind::File).or_else(|| is_folder().then_some(FileKind::Folder))
    }

    fn list(&self, folder: &str, limit: usize) -> Vec<String> {
        let start = format!("{}/", folder.trim_end_matches('/'));
        let below = self.files.range(start.clone()..).map_while(|(path, _)| path.strip_prefix(&start));
        let mut names: Vec<_> = below.take(limit).filter_map(|path| path.split('/').next()).collect();
        names.dedup();
        names.into_iter().map(str::to_owned).collect()
    }

    fn read(&self, path: &str, limit: usize) -> Option<Vec<u8>> {
        self.files.get(path).map(|text| text.as_bytes()[..text.len().min(limit)].to_vec())
    }
}

impl hookgate_scripts::Files for Project {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        FileSystem::read(self, path, usize::MAX)
    }

    fn exists(&self, path: &str) -> bool {
        self.kind(path).is_some()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        FileSystem::list(self, folder, usize::MAX)
    }
}
