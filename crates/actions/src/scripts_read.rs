//! The scripts and variables that judging a call has read, for showing them to a person.

use std::collections::BTreeSet;
use std::ops::Range;

use hookgate_scripts::holds_settings;

use crate::interpreter::{plan_as_text, settings_values};
use crate::{HostMachine, Marked, RUNNER_PLAN, SCRIPT_TEXT, Snapshot};

/// Text from the disk that a call would run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptRead {
    /// A file, or a line of one.
    pub name: String,
    pub text: String,
    /// The values in a file such as `.env`. Any of them may be a secret, whatever it looks like.
    pub settings: Vec<Range<usize>>,
}

impl HostMachine {
    pub fn scripts_read(&self) -> Vec<ScriptRead> {
        let Snapshot { observed, .. } = self.snapshot();
        let mut scripts = Vec::new();
        for (question, answers) in &observed {
            match question.split_once(' ') {
                Some((SCRIPT_TEXT, path)) => scripts.extend(answers.iter().map(|text| file(path, text))),
                Some((RUNNER_PLAN, subject)) => {
                    let steps = plan_as_text(subject, answers).into_iter();
                    scripts.extend(steps.map(|(name, text)| ScriptRead { name, text, settings: Vec::new() }));
                }
                _ => {}
            }
        }
        scripts
    }

    /// The session's variables that these texts name after a `$`, if they are set. One that may be a secret is unknown.
    pub fn variables_named<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Vec<(&'t str, Marked)> {
        let name = |rest: &'t str| {
            let rest = rest.trim_start_matches('{');
            rest.strip_prefix("env:").unwrap_or(rest).split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
        };
        let names: BTreeSet<_> = texts.flat_map(|text| text.split('$').skip(1)).filter_map(name).collect();
        names
            .into_iter()
            .filter(|name| !name.is_empty())
            .filter_map(|name| Some((name, self.plain_variable(name)?)))
            .collect()
    }
}

fn file(path: &str, text: &str) -> ScriptRead {
    if text == crate::interpreter::TOO_LARGE {
        let name = format!("{path} (too large to be read, so it can change unseen)");
        return ScriptRead { name, text: String::new(), settings: Vec::new() };
    }
    let settings = if holds_settings(path) { settings_values(text) } else { Vec::new() };
    ScriptRead { name: path.to_owned(), text: text.to_owned(), settings }
}
