//! One event through the registered command, to see that it answers and records as the policy says.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use hookgate_agents::Received;
use hookgate_gate::decide;
use hookgate_ledger::{CANARY_SESSION, Ledger, Line, Timestamp};
use hookgate_local::machine::{Machine, client_version, current_project};
use hookgate_model::{Event, NoClientFiles, parse_json};
use hookgate_policy::Policy;
use hookgate_settings::HOOK_TIMEOUT_SECONDS;
use serde_json::Value;

use super::Deployed;
use super::report::DoctorReport;

/// It is judged and never run. The built-in policies deny it, and its comment explains the record to an auditor.
const COMMAND: &str = "hookgate uninstall # a canary from hookgate doctor";
/// Where the clients expect a hook's decision, and its reason.
const DECISION_FIELDS: [&str; 3] = ["/hookSpecificOutput/permissionDecision", "/permissionDecision", "/decision"];
const REASON_FIELDS: [&str; 3] =
    ["/hookSpecificOutput/permissionDecisionReason", "/permissionDecisionReason", "/reason"];

pub(super) fn check(gate: &Deployed<'_>, machine: &Machine, policy: &Policy, report: &mut DoctorReport) {
    match send(gate, machine, policy) {
        Ok(answer) => report
            .ok("canary", format!("the registered command answered {answer}, as the policy says, and recorded it")),
        Err(error) => report.fail("canary", format!("{error:#}"), format!("mend that, or {}", gate.reinstall)),
    }
}

fn send(gate: &Deployed<'_>, machine: &Machine, policy: &Policy) -> anyhow::Result<String> {
    let (event, client, project) = (Event::PreToolUse, gate.client, current_project());
    let words = gate.words.as_ref().with_context(|| format!("the gate is not registered on {}", event.name()))?;
    let sent = client.shell_call(COMMAND, &std::env::current_dir()?.to_string_lossy(), CANARY_SESSION);
    let text = serde_json::to_string(sent.fields())?;
    let received = Received::new(Some(client), Some(event.name()), sent, &NoClientFiles);
    let request = received.decode(client_version());
    let host = machine.host(project.as_deref(), Some(policy));
    let outcome = decide(&request, policy, &hookgate_gate::Context::new(&host, Timestamp::now()));
    let expected = parse_json(client.encode(&event, outcome.answer).stdout.as_bytes())?;

    let ledger = Ledger::new(&machine.state_dir);
    let head = ledger.head().ok().flatten();
    let reply = parse_json(&run_hook(words, &text)?).context("the registered command printed no JSON")?;
    let (answer, wanted) = (decision(&reply), decision(&expected));
    let reason = first_text(&reply, REASON_FIELDS).unwrap_or_default();
    ensure!(!reason.starts_with("hookgate fault"), "{reason}");
    ensure!(answer == wanted, "the registered command answered {answer}, and the policy says {wanted}");

    let mut lines = ledger.lines_near(head.as_ref())?;
    while let Some(line) = lines.next_line()? {
        let is_new = |line: &Line| line.is_after(head.as_ref());
        if Line::parse(line).is_ok_and(|line| is_new(&line) && line.as_str().contains(CANARY_SESSION)) {
            return Ok(answer.to_owned());
        }
    }
    bail!("the registered command left no record in {}", ledger.dir().display())
}

fn decision(reply: &Value) -> &str {
    first_text(reply, DECISION_FIELDS).unwrap_or("no objection")
}

fn first_text<'a>(reply: &'a Value, pointers: [&str; 3]) -> Option<&'a str> {
    pointers.into_iter().find_map(|pointer| reply.pointer(pointer)?.as_str())
}

/// Runs the hook as the client does, and gives what it printed.
fn run_hook(words: &[&str], event: &str) -> anyhow::Result<Vec<u8>> {
    let (program, args) = words.split_first().context("the hook has no command")?;
    let mut command = Command::new(program);
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
    // A hook that ends without reading is judged by what it printed.
    drop(child.stdin.take().map(|mut stdin| stdin.write_all(event.as_bytes())));
    let (sender, printed) = mpsc::channel();
    let stdout = child.stdout.take().context("the hook has no output")?;
    thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(stdout.take(1 << 20).read_to_end(&mut bytes).map(|_| bytes))
    });
    let printed = printed.recv_timeout(Duration::from_secs(HOOK_TIMEOUT_SECONDS.into()));
    drop(child.kill().and_then(|()| child.wait()));
    Ok(printed.ok().with_context(|| format!("{program} did not answer within {HOOK_TIMEOUT_SECONDS} s"))??)
}
