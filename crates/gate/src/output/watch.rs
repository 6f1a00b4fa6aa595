//! Ends the turn when a tool's result would show the model a secret, and reports the doubtful ones that pass.

use std::collections::BTreeSet;

use hookgate_ledger::printable;
use hookgate_model::Request;

use super::leaks::{self, Leak, Severity, Shown};
use super::notice;
use super::scope::Scope;
use super::settings::Settings;
use crate::{Audience, Context, Fault, Objection, Outcome, reminders};

pub(super) const LEAK: Objection = Objection { rule: "output.unredacted", action: "show the model a secret" };
/// A notice names no more kinds of secret than this.
const KINDS_SHOWN: usize = 5;
const HOW_TO_REWIND: &str =
    "Run /rewind (or press Esc twice) and go back to before this turn, or start over with /clear.";
const HOW_TO_REDACT: &str = "To have secrets hidden instead, set `redact = true` under [output] in the policy and run `hookgate install` again.";

/// PostToolBatch has each result as the model is about to get it, whichever hooks fired before. It is therefore the one
/// event that knows whether a secret gets through, and the only one that records it.
pub(super) fn stop_on_leak(
    scope @ Scope { request, policy, context }: Scope<'_>,
    outcome: &mut Outcome<'_>,
) -> Result<(), Fault> {
    let results =
        request.results.iter().map(|result| Shown { tool: result.tool, input: result.input, output: result.value });
    let results: Vec<_> = results.collect();
    let redacted = results.iter().filter(|result| Settings::new(policy, result.tool).redact);
    outcome.answer.notices.extend(redacted.filter_map(|result| notice::of_wrapped(result.output)));

    let leaks = leaks::find(scope, &results)?;
    outcome.entry.exposures = leaks::exposures(&leaks);
    if leaks.iter().any(Leak::must_stop) || (outcome.is_denied() && !leaks.is_empty()) {
        let Stop { reason, notice } = Stop::new(&leaks, request.ids.subagent.is_some());
        if let Some(subagent) = request.ids.subagent {
            context.secrets.keep_stopped_subagent(subagent)?;
            // A refusal in a subagent ends only the subagent, and the client tells nobody why.
            outcome.remind(None, Audience::EndOfTurn, notice.clone());
        }
        outcome.answer.notices.insert(0, notice);
        outcome.deny(LEAK, reason);
        reminders::wait_for_the_user(request, outcome);
    } else if !leaks.is_empty() {
        outcome.answer.notices.push(doubtful(&leaks));
    }
    Ok(())
}

/// On a client with no PostToolBatch, the event after the call is the last to see a result. These clients show the model
/// a refusal in place of the result, so the turn can go on.
pub(super) fn withhold_leak(
    scope @ Scope { request, context, .. }: Scope<'_>,
    outcome: &mut Outcome<'_>,
) -> Result<(), Fault> {
    let Some(result) = request.results.first().filter(|_| !outcome.is_denied()) else { return Ok(()) };
    let output = outcome.answer.tool_output.as_ref().unwrap_or(result.value);
    let leaks = leaks::find(scope, &[Shown { tool: result.tool, input: result.input, output }])?;
    outcome.entry.exposures = leaks::exposures(&leaks);
    let kinds = kinds(leaks.iter().filter(|leak| leak.must_stop()));
    if kinds.is_empty() {
        outcome.answer.notices.extend((!leaks.is_empty()).then(|| doubtful(&leaks)));
    } else if request.can.replace_output {
        let reason = format!(
            "hookgate withheld this output, because it holds a secret ({kinds}). The call did run, and may have failed. \
             Get what you need without printing the secret, or ask the user."
        );
        outcome.deny(LEAK, reason);
        outcome.answer.notices.push(format!(
            "hookgate kept a tool's result from the model, because it holds a secret ({kinds}); audit record {}.",
            context.id
        ));
    } else {
        outcome.answer.notices.push(format!(
            "hookgate saw a secret ({kinds}) in a tool's error, which {} does not let a hook hold back. It has reached \
             the model, so rotate it.",
            request.agent.title()
        ));
    }
    Ok(())
}

fn doubtful(leaks: &[Leak]) -> String {
    format!(
        "hookgate saw what may be a secret in a tool's result ({}), and let it through to the model. Rotate it if it is \
         real. {HOW_TO_REDACT}",
        kinds(leaks.iter())
    )
}

/// A message to a subagent resumes it, which sends its whole conversation to the model.
pub(super) fn refuse_resuming(request: &Request<'_>, context: &Context<'_>, outcome: &mut Outcome<'_>) {
    if request.recipient.is_some_and(|recipient| context.secrets.is_stopped_subagent(recipient)) {
        let reason = "hookgate denied this. That subagent was stopped because a tool's result holds a secret, and \
            resuming it would send the secret to the model.\nStart a new subagent under another name, and have it avoid \
            printing credentials.";
        outcome.deny(LEAK, reason.to_owned());
    }
}

/// What is said of a stopped turn. A terminal shows both texts, one below the other, and a headless client only the notice.
struct Stop {
    reason: String,
    notice: String,
}

impl Stop {
    fn new(leaks: &[Leak], is_subagent: bool) -> Self {
        let worst = leaks.iter().map(|leak| leak.severity).max();
        let kinds = kinds(leaks.iter().filter(|leak| Some(leak.severity) == worst));
        let is_redacting = worst == Some(Severity::Unredacted);
        let (stopped, risk) = if is_subagent {
            ("a subagent", "and would be if that subagent were resumed. You can go on without the subagent")
        } else {
            ("the turn", "but your next message or --continue would send it")
        };
        let still = if is_redacting { "still " } else { "" };
        let what = format!("hookgate stopped {stopped}: a tool's result {still}holds a secret ({kinds}).");
        let notice = format!("{what} It has not been sent to the model, {risk}. {HOW_TO_REWIND}");
        let notice = if is_redacting { notice } else { format!("{notice} {HOW_TO_REDACT}") };
        let reason = if is_subagent { notice.clone() } else { format!("{what} Run /rewind before you go on.") };
        Self { reason, notice }
    }
}

pub(super) fn kinds<'l>(leaks: impl Iterator<Item = &'l Leak>) -> String {
    let kind = |leak: &Leak| match &leak.origin {
        Some(origin) => format!("{} from {}", leak.rule, printable(origin)),
        None => leak.rule.clone(),
    };
    Vec::from_iter(leaks.map(kind).collect::<BTreeSet<_>>().into_iter().take(KINDS_SHOWN)).join(", ")
}
