//! Ledgers of sessions, whose records the gate itself has made, and transcripts of the same kind of calls.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use hookgate_actions::HostMachine;
use hookgate_agents::Claude;
use hookgate_gate::{Context, decide};
use hookgate_ledger::{ChainId, Checkpoint, Entry, Ledger, RecordId, Timestamp, seal};
use hookgate_model::{Agent, Delivery, Payload, Verdict};
use hookgate_policy::Policy;
use hookgate_sandbox::{HOME, HOOKGATE, PROJECT};
use serde_json::{Value, json};

use crate::calls::Calls;

const RECORDS_PER_SEGMENT: usize = 7000;
const CALLS_PER_TURN: usize = 12;
const CALLS_PER_SESSION: usize = 240;

/// The events of sessions, as the client sends them, with the record of each.
pub struct Sessions {
    calls: Calls,
    policy: Policy,
    calls_made: usize,
}

pub fn session_id(call: usize) -> String {
    format!("{:08}-7c1e-4b6a-9d52-3f0a8e41c7b9", call / CALLS_PER_SESSION)
}

pub fn call_id(call: usize) -> String {
    format!("toolu_{call:024}")
}

impl Sessions {
    pub fn new() -> Self {
        Self { calls: Calls::new(), policy: Policy::built_in("standard").unwrap(), calls_made: 0 }
    }

    fn record(&self, event: &str, mut fields: Value) -> Entry {
        let usual = json!({
            "hook_event_name": event, "session_id": session_id(self.calls_made), "cwd": PROJECT,
            "prompt_id": format!("{:08}-52ab-4e07-8c3d-96e1d0b74f25", self.calls_made / CALLS_PER_TURN),
            "permission_mode": "default",
        });
        fields.as_object_mut().unwrap().extend(usual.as_object().unwrap().clone());
        let payload = Payload::try_from(fields).unwrap();
        let host = HostMachine::example().with_own_paths([HOOKGATE, &format!("{HOME}/.local/state/hookgate")]);
        let request = Claude.decode(&payload, Delivery::default());
        let entry = decide(&request, &self.policy, &Context::new(&host, Timestamp::now())).entry;
        assert_eq!(entry.fault, None, "{payload:?}");
        Entry { host: "laptop".into(), user: "dev".into(), client_version: Some("2.1.358".into()), ..entry }
    }

    fn next_call(&mut self) -> Value {
        let (tool, input) = self.calls.next();
        self.calls_made += 1;
        json!({ "tool_name": tool, "tool_input": input, "tool_use_id": call_id(self.calls_made) })
    }

    /// Only the record that has a call's verdict, which is the costliest to replay.
    pub fn calls_only(mut self) -> impl Iterator<Item = Entry> {
        std::iter::repeat_with(move || {
            let call = self.next_call();
            self.record("PreToolUse", call)
        })
    }

    /// Prompts, calls and their results. Every question is answered with yes.
    pub fn all_events(mut self) -> impl Iterator<Item = Entry> {
        let of_one_call = move || {
            let (mut call, mut records) = (self.next_call(), Vec::new());
            if self.calls_made % CALLS_PER_TURN == 1 {
                records.push(self.record("Stop", json!({ "stop_hook_active": false })));
                records.push(self.record("UserPromptSubmit", json!({ "prompt": "Make the tests pass." })));
            }
            records.push(self.record("PreToolUse", call.clone()));
            if records.last().unwrap().verdict != Some(Verdict::Deny) {
                call["tool_response"] = json!({ "stdout": "done", "stderr": "", "interrupted": false });
                records.push(self.record("PostToolUse", call.clone()));
                records.push(self.record("PostToolBatch", json!({ "tool_calls": [call] })));
            }
            records
        };
        std::iter::repeat_with(of_one_call).flatten()
    }
}

/// Writes the segments directly, one record a second up to now, and lets an append make the head file.
pub fn write_ledger(state: &Path, records: usize, mut entries: impl Iterator<Item = Entry>) {
    let ledger = Ledger::new(state).with_retention(u64::MAX);
    fs::create_dir_all(ledger.dir()).unwrap();
    let (mut head, now) = (Checkpoint::start(ChainId::random().unwrap()), Timestamp::now());
    for first in (1..records).step_by(RECORDS_PER_SEGMENT) {
        let mut file = BufWriter::new(File::create(ledger.dir().join(format!("{first:012}.jsonl"))).unwrap());
        for (number, entry) in (first..records.min(first + RECORDS_PER_SEGMENT)).zip(&mut entries) {
            let (line, time);
            time = now - Duration::from_secs((records - number) as u64);
            (line, head) = seal(&head, RecordId::random(), time, &entry).unwrap();
            writeln!(file, "{line}").unwrap();
        }
    }
    ledger.append(RecordId::random(), &entries.next().unwrap(), Instant::now() + Duration::from_secs(60)).unwrap();
}

/// Each call is a line of the model's, and a line with its result.
pub fn transcript(calls: usize) -> String {
    let mut series = Calls::new();
    let lines = (0..calls).flat_map(|number| {
        let (tool, input) = series.next();
        let result = (0..1 + series.below(20)).map(|line| format!("line {line} of the result\n")).collect::<String>();
        let line = |kind: &str, block: Value| {
            let message = json!({ "role": kind, "content": [block] });
            json!({ "type": kind, "sessionId": session_id(0), "cwd": PROJECT, "message": message }).to_string() + "\n"
        };
        [
            line("assistant", json!({ "type": "tool_use", "id": call_id(number), "name": tool, "input": input })),
            line("user", json!({ "type": "tool_result", "tool_use_id": call_id(number), "content": result })),
        ]
    });
    lines.collect()
}
