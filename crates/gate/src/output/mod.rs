//! Output governance: what the model is shown of a tool's result, and the trace that each change leaves.

mod known_values;
mod large;
mod leaks;
mod lossless;
mod notice;
mod oversized;
mod placeholder;
mod prompt;
mod rewrite;
mod scope;
mod settings;
mod shell;
mod sources;
mod spared;
mod store;
mod stream;
mod subject;
mod tidying;
mod watch;

use hookgate_actions::TracedAction;
use hookgate_model::{Event, Request};
use hookgate_policy::{LayerKind, Policy, Switch};
use serde_json::Value;

pub use self::large::saved_output_path;
use self::rewrite::Rewrite;
use self::scope::Scope;
use self::settings::Settings;
pub use self::shell::{Piece, ShellOutput, Treatment};
pub use self::sources::{IsProtected, NoSources, SecretSources};
pub use self::store::{NoStore, OutputStore, OversizedFile};
pub use self::stream::{Excerpt, StreamBuffer};
use self::subject::Subject;
use crate::{Context, Fault, Outcome};

/// Adds to an outcome what `[output]` asks for at this event.
pub(crate) fn govern(
    request: &Request<'_>,
    policy: &Policy,
    context: &Context<'_>,
    actions: &[TracedAction],
    outcome: &mut Outcome<'_>,
) -> Result<(), Fault> {
    let (scope, spec) = (Scope { request, policy, context }, request.event.spec());
    match (request.results.first(), request.message()) {
        (Some(result), _) if request.can.replace_output => {
            let settings = Settings::for_shape(policy, result.tool, result.shape);
            if settings.changes_anything() && !result.value.is_null() {
                let rewrite = Rewrite::of_result(Subject { scope, result }, &settings, context.store)?;
                rewrite.record_in(&mut outcome.entry);
                outcome.answer.notices.extend(rewrite.change.and_then(|change| notice::of_change(&change, context.id)));
                outcome.answer.context.extend(rewrite.note);
                outcome.answer.tool_output = rewrite.shown;
            }
        }
        _ if request.event == Event::PostToolBatch => watch::stop_on_leak(scope, outcome)?,
        (_, Some(message)) => {
            prompt::check_message(scope, message, outcome)?;
            prompt::check_mentions(scope, actions, outcome)?;
        }
        _ if outcome.is_denied() => {}
        _ if spec.mentions_files => prompt::check_mentions(scope, actions, outcome)?,
        _ if spec.tool_gate => {
            watch::refuse_resuming(request, context, outcome);
            if let Some(reason) = placeholder::objection(scope, actions)? {
                outcome.deny(placeholder::PLACEHOLDER, reason);
            }
        }
        _ => {}
    }
    if spec.names_a_tool && !request.agent.may_register(&Event::PostToolBatch) {
        watch::withhold_leak(scope, outcome)?;
    }
    Ok(())
}

/// What takes the place of a tool's result after a fault. Without a `policy`, redaction may be on, so it counts as on.
pub fn withheld(request: &Request<'_>, policy: Option<&Policy>) -> Option<Value> {
    let redacts = |policy: &Policy| {
        let is_on = |redact: &Switch| request.tool.map_or(redact.is_on(), |tool| redact.is_on_for(tool));
        policy.outputs().any(|output| is_on(&output.redact))
            || policy.broken().is_some_and(|broken| broken.kind == LayerKind::User)
    };
    let result = request.results.first().filter(|_| request.can.replace_output && policy.is_none_or(redacts))?;
    Some(request.agent.withholding(result, WITHHELD))
}

pub const WITHHELD: &str = "[hookgate withheld this output, because it could not redact it and record that. The call \
    did run, and may have failed. Tell the user; `hookgate doctor` finds the cause.]";
