//! Rewrites what a tool printed before the model reads it, without hiding evidence.
//!
//! - [`Redactor`] puts placeholders in place of secrets. Run it first: the rest works on what it is given.
//! - [`tidy`] compacts and normalizes text, and gives a [`Tidied`] that lists each [`Change`].
//! - [`check_evidence`] is the guard on that: a rewrite that loses an error or a warning is thrown away.
//!
//! ```
//! use hookgate_output::{TidyOptions, tidy};
//!
//! let options = TidyOptions { compact: false, normalize: true, command: Some("cargo build"), cwd: None };
//! let tidied = tidy("\x1b[31merror\x1b[0m: linking failed\n", &options);
//! assert_eq!(tidied.text.as_deref(), Some("error: linking failed\n"));
//! ```

mod command;
mod compact;
mod guard;
mod log_line;
mod normalize;
mod prefix;
mod redactor;
mod report;
mod terminal;
mod tidy;
mod trouble;
mod write_back;
mod zone;

pub use guard::check_evidence;
pub use redactor::{Redactor, Tally, Visit};
pub use report::{Change, MissingEvidence, Rewrite, Tidied, Transform};
pub use tidy::{TidyOptions, tidy, tidy_with};
pub use write_back::{damages_files, placeholder_lines};
