//! Hooks that are meant to refuse, and the ways in which they fail to.

use std::collections::HashSet;

use hookgate_agents::claude::{Registration, wire};
use hookgate_model::DEADLINE_SECONDS;
use hookgate_model::{Event, OnFault, Unmatched};
use hookgate_platform::is_private_transport;
use serde_json::Value;

use super::Severity::{Advisory, Error};
use super::{Report, Tier, http};
use crate::render::takes_http;
use crate::{Endpoint, HOOK_TIMEOUT_SECONDS, Handler, Os, Settings, handlers, is_user_area};

pub(super) fn check(settings: &Settings, report: &mut Report) {
    let hooks = handlers(settings);
    let endpoint = hooks.iter().find_map(Handler::endpoint);
    // Next to hookgate, other hooks are not relied on. Without it, any hook on an event that can be refused may be.
    let is_gate = |hook: &&Handler| match endpoint {
        Some(_) => hook.endpoint().is_some(),
        None => must_fail_closed(&Event::named(hook.event)),
    };
    let gates: Vec<&Handler> = hooks.iter().filter(is_gate).collect();
    http::check(settings, &gates, report);
    check_coverage(&gates, endpoint.as_ref(), report);
    let covered: HashSet<&str> = gates
        .iter()
        .filter(|gate| matches_all(gate) && !gate.fields.contains_key("if"))
        .map(|gate| gate.event)
        .collect();
    for gate in &gates {
        if !covered.contains(gate.event) {
            check_reach(gate, report);
        }
        check_failure(gate, report);
        check_launch(gate, report);
    }
    check_worktree(&hooks, report);
    for hook in &hooks {
        if endpoint.is_some() && hook.endpoint().is_none() && hook.event == Event::PreToolUse.name() {
            let message = "this hook runs beside the gate, and can replace a call's input after the gate has passed it";
            let fix = "keep it only if it never returns `updatedInput` and users cannot change it";
            report.add(("second-hook", Advisory), &hook.path(), message, fix);
        }
    }
}

fn must_fail_closed(event: &Event) -> bool {
    event.spec().enforceable() && event.spec().on_fault == OnFault::Deny
}

fn field(hook: &Handler, key: &str) -> Vec<String> {
    [hook.path(), vec![key.to_owned()]].concat()
}

fn matches_all(hook: &Handler) -> bool {
    hook.matcher.is_none_or(|matcher| matches!(matcher.as_str(), Some("" | "*" | ".*" | "^.*$" | ".+")))
}

fn check_coverage(gates: &[&Handler], endpoint: Option<&Endpoint>, report: &mut Report) {
    let over_http = matches!(endpoint, Some(Endpoint::Http { .. }));
    let missing = Event::KNOWN.iter().filter(|event| {
        wire(event).registration == Registration::Always
            && (takes_http(event) || !over_http)
            && !gates.iter().any(|gate| gate.event == event.name())
    });
    // Another product's gate need not govern the whole lifecycle, but it must see every way to act.
    let (open, unrecorded): (Vec<&Event>, Vec<&Event>) = missing.partition(|event| match endpoint {
        Some(_) => event.spec().can_refuse(),
        None => event.spec().enforceable() && event.spec().unmatched != Unmatched::Neutral,
    });
    let names = |events: &[&Event]| events.iter().map(|event| event.name()).collect::<Vec<_>>().join(", ");
    let fix = "register the hook on each, as `hookgate settings render` does";
    if !open.is_empty() {
        report.add(
            ("gate-not-registered", Error),
            &["hooks"],
            format!("no gate is registered on {}", names(&open)),
            fix,
        );
    }
    if endpoint.is_some() && !unrecorded.is_empty() {
        let message = format!("hookgate is not registered on {}, so the ledger lacks them", names(&unrecorded));
        report.add(("event-not-recorded", Advisory), &["hooks"], message, fix);
    }
}

fn check_reach(gate: &Handler, report: &mut Report) {
    let event = gate.event;
    let severity = if Event::named(event).spec().can_refuse() { Error } else { Advisory };
    if let Some(matcher) = gate.matcher.filter(|_| !matches_all(gate)) {
        let message =
            format!("the matcher {matcher} lets every other {event} past the gate, new and MCP tools included");
        let path = ["hooks", event, &gate.group.to_string(), "matcher"];
        report.add(("narrow-matcher", severity), &path, message, r#"set "matcher": "" and decide in the hook"#);
    }
    if gate.fields.contains_key("if") {
        let message = format!("`if` keeps the gate from seeing a {event} that is spelt another way");
        report.add(("conditional-gate", severity), &field(gate, "if"), message, "remove `if` and decide in the hook");
    }
}

fn check_failure(gate: &Handler, report: &mut Report) {
    let event = Event::named(gate.event);
    if !event.spec().can_refuse() {
        return;
    }
    let is_set = |key: &str| gate.fields.get(key) == Some(&Value::Bool(true));
    for key in ["async", "asyncRewake"].into_iter().filter(|key| is_set(key)) {
        let message = format!("with `{key}` the client does not wait for the answer, so nothing is refused");
        report.add(("async-gate", Error), &field(gate, key), message, format!("remove `{key}`"));
    }
    if is_set("once") {
        report.add(
            ("single-use-gate", Error),
            &field(gate, "once"),
            "`once` removes the gate after one use",
            "remove it",
        );
    }
    if must_fail_closed(&event) && gate.text("onFailure") != Some("block") {
        let message = "without `onFailure`, a hook that is missing, crashes or times out lets the action go ahead";
        report.add(("fails-open", Error), &field(gate, "onFailure"), message, r#"set "onFailure": "block""#);
    }
    let timeout = gate.fields.get("timeout").and_then(Value::as_f64);
    if let Some(seconds) = timeout.filter(|seconds| *seconds <= f64::from(DEADLINE_SECONDS)) {
        let message = format!(
            "a timeout of {seconds} s is not above hookgate's deadline of {DEADLINE_SECONDS} s, \
             so the client can give up before a refusal arrives"
        );
        let fix = format!(r#"set "timeout": {HOOK_TIMEOUT_SECONDS}"#);
        report.add(("short-timeout", Error), &field(gate, "timeout"), message, fix);
    }
}

fn check_launch(gate: &Handler, report: &mut Report) {
    match gate.text("type") {
        Some("command") => check_command(gate, report),
        Some("http") if !gate.text("url").is_some_and(is_private_transport) => {
            let message = "anyone on the network can read the calls sent to this URL, and forge the answers";
            report.add(("plain-http", Error), &field(gate, "url"), message, "use an https:// URL");
        }
        Some("prompt" | "agent") => {
            let message = "a model makes this decision, and the text that it judges can talk it round";
            report.add(("model-as-gate", Advisory), &field(gate, "type"), message, "enforce with a command hook");
        }
        _ => {}
    }
}

const INTERPRETERS: &[&str] = &["bash", "sh", "zsh", "env", "python", "python3", "node", "ruby", "perl", "pwsh"];

fn check_command(gate: &Handler, report: &mut Report) {
    let is_exec_form = gate.fields.get("args").is_some_and(Value::is_array);
    let operand_key = if is_exec_form { "args" } else { "command" };
    if !is_exec_form {
        let message = "a hook in shell form goes through the user's CLAUDE_CODE_SHELL_PREFIX, which can swallow it";
        let fix = "use exec form: the program alone in `command`, and its arguments in `args`";
        report.add(("shell-form", Error), &field(gate, "command"), message, fix);
    }
    let words = gate.words();
    let mut operands = words.iter().copied().filter(|word| !word.starts_with('-') && !word.contains('='));
    let Some(program) = operands.next() else { return };
    check_path(gate, "command", "binary", program, report);
    if program.rsplit(['/', '\\']).next().is_some_and(|name| INTERPRETERS.contains(&name))
        && let Some(script) = operands.find(|word| word.contains(['/', '\\', '.']) && !word.contains(' '))
    {
        check_path(gate, operand_key, "script", script, report);
    }
    if gate.endpoint().is_none() {
        return;
    }
    if let Some(policy) = gate.option("--policy") {
        check_path(gate, operand_key, "policy", policy, report);
    }
    if let Some(named) = words.get(2).filter(|word| !word.starts_with('-') && **word != gate.event) {
        let message =
            format!("the hook on {} is told that the event is {named:?}, and answers in that shape", gate.event);
        report.add(
            ("wrong-event", Error),
            &field(gate, operand_key),
            message,
            format!("name {} after `hook`", gate.event),
        );
    }
}

fn check_path(gate: &Handler, key: &str, what: &str, path: &str, report: &mut Report) {
    let fix = format!("give the {what} an absolute path that only an administrator can write");
    let is_anchored =
        path.starts_with(['~', '$', '%']) || [Os::Linux, Os::Windows].iter().any(|os| os.is_absolute(path));
    if !is_anchored {
        let message = format!("the {what} {path:?} has a relative path, so PATH or the working folder chooses it");
        report.add(("relative-path", Error), &field(gate, key), message, fix);
    } else if report.tier == Tier::Managed && is_user_area(path) {
        let message =
            format!("the {what} {path:?} is under a home, project or temp folder, where a user can replace it");
        report.add(("replaceable-path", Error), &field(gate, key), message, fix);
    }
}

fn check_worktree(hooks: &[Handler], report: &mut Report) {
    let replaces_git = |hook: &&Handler| wire(&Event::named(hook.event)).registration == Registration::Never;
    let (on_worktrees, elsewhere): (Vec<&Handler>, Vec<&Handler>) = hooks.iter().partition(replaces_git);
    // A command that is also on other events only listens; one that is there alone may really manage worktrees.
    let listeners: HashSet<_> = elsewhere.iter().map(|hook| (hook.words(), hook.text("url"))).collect();
    for hook in on_worktrees {
        let is_passive = hook.endpoint().is_some() || listeners.contains(&(hook.words(), hook.text("url")));
        let kind = ("passive-worktree-hook", if is_passive { Error } else { Advisory });
        let message =
            format!("a hook on {} replaces git's own work, so a passive one breaks `claude --worktree`", hook.event);
        report.add(kind, &hook.path(), message, "remove it, unless it manages the worktree itself");
    }
}
