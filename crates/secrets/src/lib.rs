//! Finds credentials and personal data in text, and redacts them.
//!
//! Every table is built at compile time, so a [`Scanner`] is free to construct and a short text costs microseconds
//! in a fresh process. Time is linear in the text.
//!
//! ```
//! let line = format!("error: 401 for ghp_{}", "Zx81Qw3rTy7U".repeat(3));
//! assert_eq!(hookgate_secrets::Scanner::default().redact(&line), "error: 401 for <REDACTED:token>");
//! ```

mod algorithms;
mod alphabet;
mod assignments;
mod blocks;
mod checksums;
mod code;
mod commands;
mod credentials;
mod expressions;
mod finding;
mod formats;
mod headers;
mod index;
mod japanese;
mod known;
mod lines;
mod literals;
mod made_up;
mod names;
mod needles;
mod pattern;
mod personal;
mod phrases;
mod plain;
mod private_keys;
mod public;
mod randomness;
mod records;
mod redaction;
mod scanner;
mod search;
mod separators;
mod services;
mod sql;
mod stand_ins;
mod streams;
mod tables;
mod unlisted;
mod urls;
mod values;
mod view;
mod wide;
mod words;

pub use finding::{Finding, Kind, contains_placeholder, placeholders};
pub use known::{KnownValue, KnownValues, values_in_file, values_in_variable};
pub use names::is_secret_name;
pub use needles::{Needles, has_generated_word, is_chosen_by_a_person, is_trivial, needles_of};
pub use pattern::{Pattern, PatternError};
pub use public::is_public;
pub use redaction::{merge, replace};
pub use scanner::Scanner;
pub use streams::{CONTEXT_BYTES, settled};
