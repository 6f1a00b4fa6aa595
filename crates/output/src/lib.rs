//! Rewrites what a tool printed before the model reads it, without hiding evidence.
//!
//! [`tidy`] compacts and normalizes text. Redact first: it works on what it is given.

mod report;
mod tidy;

pub use report::{Change, MissingEvidence, Tidied, Transform};
pub use tidy::{TidyOptions, full_output_line, tidy};
