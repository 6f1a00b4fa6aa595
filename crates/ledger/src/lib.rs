//! The audit ledger: one hash-chained JSON line for each event. `docs/ledger-format.md` describes the files.

mod append;
mod entry;
mod error;
mod head;
mod ids;
mod layout;
mod line;
mod read;
mod recover;
mod retention;
mod text;

pub use entry::{
    Action, ActionKind, Content, Entry, Exposure, Note, NoteKind, OutputChange, RecordedPayload, Transform, Trial,
};
pub use error::Error;
pub use ids::{ChainId, Checkpoint, Digest, RecordId};
pub use jiff::Timestamp;
pub use layout::{DEFAULT_RETENTION, Ledger};
pub use line::{FORMAT_VERSION, Flaw, Line, Record, check_line, seal};
pub use read::{Batch, Lines, Place};
pub use retention::{Prune, Pruned};
pub use text::{printable, printable_json};
