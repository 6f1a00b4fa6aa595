//! What the audit commands share in showing things: styles and shortened text.

use std::borrow::Cow;
use std::io::Write;

use anstyle::Style;
use hookgate_ledger::printable;

use crate::terminal::{BAD, DIM, DOUBTFUL, GOOD};

pub const HEADING: Style = Style::new().bold();

pub fn outcome_style(outcome: &str) -> Style {
    match outcome {
        "deny" | "fault" => BAD,
        "ask" => DOUBTFUL,
        "allow" | "approve" => GOOD,
        _ => DIM,
    }
}

/// Recorded text, made printable and cut to about `bytes`.
pub fn clipped(text: &str, bytes: usize) -> Cow<'_, str> {
    match text.get(..text.floor_char_boundary(bytes)) {
        Some(start) if start.len() < text.len() => format!("{}…", printable(start)).into(),
        _ => printable(text),
    }
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn warn(message: impl std::fmt::Display) {
    // A warning that cannot be shown must not stop the work.
    let _ = writeln!(anstream::stderr(), "{DOUBTFUL}warning:{DOUBTFUL:#} {message}");
}
