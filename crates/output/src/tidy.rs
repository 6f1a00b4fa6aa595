//! The pipeline: compaction and normalization, then the evidence guard.

use crate::{Change, Tidied, Transform};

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
    let count = memchr::memchr_iter(0x07, text.as_bytes()).count();
    if !options.normalize || count == 0 {
        return Tidied::default();
    }
    let change =
        Change { kind: Transform::Normalization, rule: "control", reason: "terminal control characters", count };
    Tidied { text: Some(text.replace('\x07', "")), changes: vec![change], dropped: None }
}

/// The line that ends a compacted output. The caller adds it once the full text is stored.
pub fn full_output_line(path: &str) -> String {
    format!("full_output_path: {path}\n")
}
