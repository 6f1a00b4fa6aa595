//! The scripts and variables that judging a call has read, for showing them to a person.

use std::collections::BTreeSet;
use std::ops::Range;

use hookgate_scripts::{MAX_FILE_BYTES, holds_settings};

use crate::interpreter::{plan_as_text, settings_values};
use crate::{Action, FileSystem, HostMachine, Marked, RUNNER_PLAN, SCRIPT_TEXT, Snapshot, TracedAction};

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

    /// The files such as `.env` that the call sources or is given, each with what `hash` makes of its bytes. The gate
    /// does not use their values, but a program may. The hash can go into a record, so it has to be salted.
    pub fn settings_files(&self, actions: &[TracedAction], hash: impl Fn(&[u8]) -> String) -> Vec<(String, Marked)> {
        let as_script = |question: &String| Some(question.strip_prefix(SCRIPT_TEXT)?.strip_prefix(' ')?.to_owned());
        let mut paths: BTreeSet<_> = self.observed().keys().filter_map(as_script).collect();
        paths.extend(actions.iter().filter_map(|action| match &action.action {
            Action::File(file) if file.path.is_literal() => Some(file.path.plain().into_owned()),
            _ => None,
        }));
        let hashed = |path: String| {
            let look =
                |disk: &dyn FileSystem| Vec::from_iter(disk.read(&path, MAX_FILE_BYTES).map(|bytes| hash(&bytes)));
            let hash = self.observe("hash", &path, look).pop()?;
            Some((path, hash))
        };
        paths.into_iter().filter(|path| holds_settings(path)).filter_map(hashed).collect()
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
