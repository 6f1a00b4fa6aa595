//! Rewrites what a tool printed before the model reads it, without hiding evidence.
//!
//! [`tidy`] compacts and normalizes text. Redact first: it works on what it is given.

mod redactor;
mod report;
mod shapes;
mod tidy;
mod write_back;

pub use redactor::{Redactor, Tally};
pub use report::{Change, MissingEvidence, Tidied, Transform};
pub use shapes::Shape;
pub use tidy::{TidyOptions, full_output_line, tidy};
pub use write_back::damaged_file;
