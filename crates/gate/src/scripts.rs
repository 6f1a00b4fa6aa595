//! What is said and kept of the scripts that a call runs.

use hookgate_actions::{Action, HostMachine, Observations, RUNNER_PLAN, SCRIPT_TEXT, TracedAction, UnknownKind};

use crate::scrub::Scrubber;

/// The most that a record keeps of the command lines in scripts.
const MAX_KEPT_BYTES: usize = 4 << 10;
/// Stands in a snapshot in place of scripts that were not kept.
pub(crate) const NOT_KEPT: &str = "scripts not kept";

fn is_about(topic: &str, question: &str) -> bool {
    question.strip_prefix(topic).is_some_and(|subject| subject.starts_with(' '))
}

/// A runner's command lines are kept as a typed command is, if they are few and hold no secret. A file's text never is.
pub(crate) fn drop_bodies(observed: &mut Observations, scrubber: &Scrubber) {
    let plans = || observed.iter().filter(|(question, _)| is_about(RUNNER_PLAN, question));
    let texts = || plans().flat_map(|(question, answers)| answers.iter().chain([question]));
    let is_fit = !observed.keys().any(|question| is_about(SCRIPT_TEXT, question))
        && texts().map(String::len).sum::<usize>() <= MAX_KEPT_BYTES
        && texts().all(|text| scrubber.derived_text(text) == *text);
    if !is_fit {
        observed.clear();
        observed.insert(NOT_KEPT.to_owned(), Vec::new());
    }
}

pub(crate) fn is_unread(action: &TracedAction) -> bool {
    matches!(action.action, Action::Unknown { kind: UnknownKind::Script, .. })
}

/// Tells the user of a new or changed script that was not checked in full.
pub(crate) fn notice(actions: &[TracedAction], host: &HostMachine) -> Option<String> {
    let unread = actions.iter().find(|action| is_unread(action) && !action.origin.is_settled(host))?;
    Some(format!("hookgate: this call runs {unread}."))
}
