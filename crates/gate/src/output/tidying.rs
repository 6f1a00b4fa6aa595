//! Compacts and normalizes the logs in one result.

use hookgate_output::{Change, TidyOptions, Transform, tidy};
use serde_json::Value;

use super::large;
use super::notice::NOTE_START;
use super::settings::Settings;
use super::subject::Subject;

/// Opens the line that ends a compacted output.
const FULL_OUTPUT_LABEL: &str = "full_output_path: ";

/// The new text of each log that tidying changed, by its JSON pointer.
#[derive(Default)]
pub(super) struct Tidying {
    pub logs: Vec<(String, String)>,
    pub changes: Vec<Change>,
    pub guard_dropped: bool,
}

impl Tidying {
    pub fn of(subject: Subject<'_>, settings: &Settings<'_>, result: &Value) -> Self {
        let mut tidying = Self::default();
        if !settings.compact && !settings.normalize {
            return tidying;
        }
        let options = TidyOptions {
            compact: settings.compact,
            normalize: settings.normalize,
            command: subject.result.command,
            cwd: subject.scope.request.cwd,
        };
        for pointer in subject.logs(result) {
            // A managed hook also gets output that the shell-prefix wrapper has compacted. That is not tidied twice.
            let is_done =
                |log: &&str| log.contains(NOTE_START) && log.lines().any(|line| line.starts_with(FULL_OUTPUT_LABEL));
            let Some(log) = result.pointer(&pointer).and_then(Value::as_str).filter(|log| !is_done(log)) else {
                continue;
            };
            let tidied = tidy(log, &options);
            if tidied.dropped.is_some() {
                return Self { guard_dropped: true, ..Self::default() };
            }
            tidying.logs.extend(tidied.text.map(|text| (pointer, text)));
            tidying.changes.extend(tidied.changes);
        }
        tidying
    }

    pub fn has_folds(&self) -> bool {
        self.changes.iter().any(|change| change.kind == Transform::Compaction)
    }

    /// Whether the model gets less to read, in bytes and in characters, with all that comes with the change: a note,
    /// and the path of the full output if there is one.
    pub fn is_shorter(&self, result: &Value, note_length: usize, path_length: Option<usize>) -> bool {
        let pointer = path_length.map_or(0, |length| FULL_OUTPUT_LABEL.len() + length + "\n\n".len());
        let measures: [fn(&str) -> usize; 2] = [str::len, |text| text.chars().count()];
        measures.into_iter().all(|measure| {
            let before = self.logs.iter().filter_map(|(place, _)| result.pointer(place)?.as_str()).map(measure);
            let after =
                self.logs.iter().map(|(_, text)| measure(text) + pointer + large::lead_length(text.len() + pointer));
            after.sum::<usize>() + note_length <= before.sum()
        })
    }

    pub fn apply(&mut self, result: &mut Value, full: Option<&str>) {
        for (pointer, text) in &mut self.logs {
            if let Some(path) = full {
                text.push_str(if text.ends_with('\n') { "" } else { "\n" });
                text.extend([FULL_OUTPUT_LABEL, path, "\n"]);
            }
            large::lead_with_ending(text);
            if let Some(log) = result.pointer_mut(pointer) {
                *log = std::mem::take(text).into();
            }
        }
    }
}
