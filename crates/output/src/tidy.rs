//! The pipeline: compaction and normalization, then the evidence guard.

use hookgate_actions::Prints;

use crate::command::prints;
use crate::compact::{Source, compact, is_long};
use crate::normalize::{Setting, TEMP_PATH, normalize};
use crate::{Rewrite, Tidied, check_evidence};

/// What [`tidy`] may do.
#[derive(Debug, Clone, Copy, Default)]
pub struct TidyOptions<'a> {
    pub compact: bool,
    pub normalize: bool,
    /// The shell command that printed the text, when known. What `cat`, `git diff` and the like
    /// print is left alone even when it looks like a log.
    pub command: Option<&'a str>,
    /// Where the command ran, when known. A project inside a temporary folder keeps its paths.
    pub cwd: Option<&'a str>,
}

/// Compacts and normalizes one stream of a command's output. Call it once for stdout and once for
/// stderr, and never on the result of a tool that reads or edits files.
pub fn tidy(text: &str, options: &TidyOptions<'_>) -> Tidied {
    let mut has_replaced_paths = false;
    let tidied = tidy_with(text, |text| {
        let rewrite = transform(text, options, false)?;
        has_replaced_paths = rewrite.changes.iter().any(|change| change.rule == TEMP_PATH);
        Some(rewrite)
    });
    // The guard may want a temporary path that normalization saw no use for. That must not cost all the rest.
    if tidied.dropped.is_some() && has_replaced_paths {
        return tidy_with(text, |text| transform(text, options, true));
    }
    tidied
}

/// Runs any transform under the evidence guard, as [`tidy`] runs its own.
pub fn tidy_with(text: &str, transform: impl FnOnce(&str) -> Option<Rewrite>) -> Tidied {
    let Some(rewrite) = transform(text) else { return Tidied::default() };
    match check_evidence(text, &rewrite.text) {
        Ok(()) => Tidied { text: Some(rewrite.text), changes: rewrite.changes, dropped: None },
        Err(missing) => Tidied { dropped: Some(missing), ..Tidied::default() },
    }
}

fn transform(text: &str, options: &TidyOptions<'_>, keeps_paths: bool) -> Option<Rewrite> {
    if text.is_empty() || (!options.compact && !options.normalize) {
        return None;
    }
    let prints = options.command.map_or(Prints::Log, prints);
    if prints == Prints::Files {
        return None;
    }
    let in_use = [options.command, options.cwd].map(Option::unwrap_or_default);
    let setting = Setting { keeps_values: prints == Prints::Values, keeps_paths, in_use };
    let source = Source { is_long: is_long(text), is_data: prints == Prints::Values };
    let normalized = options.normalize.then(|| normalize(text, setting)).flatten();
    let current = normalized.as_ref().map_or(text, |rewrite| &rewrite.text);
    let Some(mut compacted) = options.compact.then(|| compact(current, source)).flatten() else {
        return normalized;
    };
    compacted.changes.extend(normalized.into_iter().flat_map(|rewrite| rewrite.changes));
    Some(compacted)
}
