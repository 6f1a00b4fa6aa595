//! Compaction, normalization and the evidence guard.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test fails by panicking")]

mod cases;
mod compaction;
mod files;
mod guard;
mod guard_evidence;
mod logs;
mod normalization;
mod passing_output;
mod properties;
mod repetition;
mod runners;
mod unfinished;

use hookgate_output::{TidyOptions, tidy};

const COMPACT: TidyOptions<'_> = TidyOptions { compact: true, normalize: false, command: None, cwd: None };
const NORMALIZE: TidyOptions<'_> = TidyOptions { compact: false, normalize: true, ..COMPACT };
const BOTH: TidyOptions<'_> = TidyOptions { normalize: true, ..COMPACT };

/// What the model would read. The guard must have had no objection.
#[track_caller]
fn shown(text: &str, options: TidyOptions<'_>) -> String {
    let tidied = tidy(text, &options);
    if let Some(missing) = tidied.dropped {
        let around: Vec<_> = text.split('\n').skip(missing.line.saturating_sub(3)).take(5).collect();
        assert_eq!(None, Some(missing), "{options:?} {around:#?}");
    }
    tidied.text.unwrap_or_else(|| text.to_owned())
}

/// `count` lines, with `@` replaced by the number of each.
fn numbered(line: &str, count: usize) -> String {
    (0..count).map(|number| line.replace('@', &number.to_string()) + "\n").collect()
}
