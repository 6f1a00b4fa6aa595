//! Refuses a call that would save a placeholder in place of the value that it stands for.

use std::collections::BTreeSet;
use std::path::Path;

use hookgate_actions::{Action, Run, TracedAction, WrittenFile};
use hookgate_model::text;
use hookgate_output::{damages_files, placeholder_lines};
use hookgate_secrets::{contains_placeholder, placeholders};

use super::scope::Scope;
use super::settings::Settings;
use crate::{Fault, Objection};

pub(super) const PLACEHOLDER: Objection = Objection { rule: "output.placeholder", action: "save a placeholder" };
/// Each is read and scanned. A call that writes a placeholder and more files than this is refused.
const MAX_FILES: usize = 64;

/// Why a call may not write what it is about to, if that is a placeholder in place of a real value.
pub(super) fn objection(
    scope @ Scope { request, policy, context }: Scope<'_>,
    actions: &[TracedAction],
) -> Result<Option<String>, Fault> {
    let redacts = policy.outputs().any(|output| output.redact.is_on());
    let lines: Vec<_> = request.inputs().filter(|_| redacts).flat_map(placeholder_lines).collect();
    if lines.is_empty() {
        return Ok(None);
    }
    let runs =
        || actions.iter().filter_map(|action| if let Action::Run(run) = &action.action { Some(run) } else { None });
    let searched: usize = runs().filter(|run| run.only_searches()).flat_map(Run::arguments).map(count).sum();
    let is_given = |run: &&Run| !run.only_searches() && run.arguments().any(contains_placeholder);
    if searched >= lines.iter().map(|line| count(line)).sum() && !runs().any(|run| is_given(&run)) {
        return Ok(None);
    }

    let redactor = scope.redactor(&Settings::new(policy, "Read"))?;
    let read = |file: &str| {
        let bytes = context.store.read(Path::new(file)).unwrap_or_default();
        text::decode(&bytes).text.into_owned()
    };
    let files: BTreeSet<_> = actions.iter().flat_map(|action| action.written_files()).collect();
    let present = files.iter().filter_map(|file| match file {
        WrittenFile::Named(file) => Some(read(file)),
        WrittenFile::Possibly(file) => Some(read(file)).filter(|text| !redactor.scan("", text).is_empty()),
        WrittenFile::Unknown => Some(String::new()),
    });
    let is_damaging = files.len() > MAX_FILES
        || runs().filter(is_given).any(Run::saves_a_setting)
        || damages_files(&lines, present, &redactor);
    let reason = "hookgate denied this. It would save a <REDACTED:...> placeholder in the file. A placeholder stands for a \
        real value that was hidden from you, and saving it would destroy that value.\nUse Edit on only the lines that \
        must change, leaving out those with a placeholder, or ask the user to make the change.";
    Ok(is_damaging.then(|| reason.to_owned()))
}

fn count(text: &str) -> usize {
    placeholders(text).count()
}
