//! What the machine's policy does to the output of one Bash call.

use std::cell::OnceCell;
use std::time::{Duration, Instant};
use std::{env, fs};

use hookgate_agents::claude::{Claude, ToolUse};
use hookgate_gate::{Context, Excerpt, Fault, Piece, ShellOutput, StreamBuffer, Treatment, is_diagnosis};
use hookgate_ledger::{RecordId, Timestamp};
use hookgate_model::{Agent, Delivery, Event, Payload};
use hookgate_platform::client_config_dir;
use hookgate_policy::Policy;

use super::bash_call::BashCall;
use super::options::Options;
use super::recorder::Recorder;
use super::spool::Spool;
use super::stream::{Changed, Govern};
use crate::machine::Machine;

const LOCK_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Governor {
    machine: Machine,
    /// With a policy that does not load, redaction may be on, so all output is withheld but that of the
    /// commands which say what is wrong.
    policy: Result<Policy, String>,
    call: BashCall,
    payload: OnceCell<Payload>,
}

impl Governor {
    pub fn new(options: &Options, call: BashCall) -> Self {
        let machine = Machine::new(options.policy.clone(), options.state_dir.clone());
        // A project's policy has no say in `[output]`.
        let policy = machine.policy(None).or_else(|error| {
            let is_diagnosis = call.command.as_deref().is_some_and(|command| only_diagnoses(&machine, command));
            if is_diagnosis { Policy::built_in("standard") } else { Err(error) }
        });
        let policy = policy.map_err(|error| Fault::from(error).message());
        Self { machine, policy, call, payload: OnceCell::new() }
    }

    fn recorder<'a>(&'a self, policy: &'a Policy) -> Recorder<'a> {
        Recorder { machine: &self.machine, policy, payload: self.payload.get_or_init(|| payload_of(&self.call)) }
    }

    fn record(&self, policy: &Policy, excerpt: Excerpt<'_>, is_whole_failure: bool) -> Result<Option<Piece>, Fault> {
        let (recorder, id) = (self.recorder(policy), RecordId::random());
        let treatment = if is_whole_failure { Treatment::RedactAndTidy } else { Treatment::Redact };
        match (recorder.record(id, excerpt, treatment, Instant::now() + LOCK_TIMEOUT), &self.call.sandbox_folder) {
            (Err(Fault::Ledger(_)), Some(folder)) => {
                recorder.govern(id, excerpt, Treatment::Redact, &Spool::within(folder, excerpt))
            }
            (recorded, _) => recorded,
        }
    }
}

impl Govern for Governor {
    fn settings(&self) -> ShellOutput {
        self.policy.as_ref().map_or(ShellOutput { redacts: true, tidies: false }, ShellOutput::of)
    }

    fn settled(&self, buffer: &StreamBuffer) -> Result<usize, String> {
        self.recorder(self.policy.as_ref()?).settled(buffer).map_err(|fault| fault.message())
    }

    fn govern(&self, excerpt: Excerpt<'_>, is_whole_failure: bool) -> Result<Option<Changed>, String> {
        let piece = self.record(self.policy.as_ref()?, excerpt, is_whole_failure).map_err(|fault| fault.message())?;
        let Some(Piece { bytes: Some(bytes), note, .. }) = piece else { return Ok(None) };
        Ok(Some(Changed { note: format!("[{note}]"), bytes }))
    }
}

/// The command's PostToolUse, without its result.
fn payload_of(call: &BashCall) -> Payload {
    let session = env::var("CLAUDE_CODE_SESSION_ID").ok();
    let (transcript, cwd) = (session.as_deref().and_then(transcript_of), env::current_dir().unwrap_or_default());
    let call = ToolUse::bash(call.command.as_deref().unwrap_or_default());
    ToolUse { session: session.as_deref(), transcript: transcript.as_deref(), cwd: cwd.to_str(), ..call }
        .payload(&Event::PostToolUse)
}

fn only_diagnoses(machine: &Machine, command: &str) -> bool {
    let (payload, host) = (ToolUse::bash(command).payload(&Event::PreToolUse), machine.host(None, None));
    is_diagnosis(&Claude.decode(&payload, Delivery::default()), &Context::new(&host, Timestamp::now()))
}

/// The hook is told where the transcript is. The wrapper has only the session's id.
fn transcript_of(session: &str) -> Option<String> {
    let projects = client_config_dir()?.join("projects");
    let mut transcripts =
        fs::read_dir(projects).ok()?.flatten().map(|project| project.path().join(format!("{session}.jsonl")));
    transcripts.find(|file| file.is_file())?.into_os_string().into_string().ok()
}
