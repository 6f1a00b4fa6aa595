//! The audit ledger: one hash-chained JSON line for each event. `docs/ledger-format.md` describes the files.
//!
//! This is the part that an auditor must trust. Searches, totals and export formats are in `hookgate-reports`.
//!
//! - [`Ledger`] is a state folder. It appends, reads, verifies and prunes, and stores the originals of changed outputs.
//! - [`Entry`] is what a record says: an envelope that may leave the machine, and a [`Content`] that can be detached.
//! - [`Line`] is a record as written, which can be checked without parsing its JSON. [`Record`] is one parsed in full.
//! - [`Checkpoint`] names one record of one chain. Kept elsewhere, it shows later that the chain was not rewritten.
//!
//! ```
//! use std::time::{Duration, Instant};
//!
//! use hookgate_ledger::{Entry, Ledger, Record, RecordId};
//!
//! let folder = tempfile::tempdir()?;
//! let ledger = Ledger::new(folder.path());
//! let entry = Entry { event: "SessionStart".into(), ..Entry::default() };
//! let checkpoint = ledger.append(RecordId::random(), &entry, Instant::now() + Duration::from_secs(5))?;
//!
//! let mut lines = ledger.lines()?;
//! let record = Record::parse(lines.next_line()?.ok_or("no record")?)?;
//! assert_eq!((record.seq, record.entry), (1, entry));
//! assert!(ledger.verify(Some(checkpoint), |_done, _total| {})?.intact);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod append;
mod batches;
mod drafts;
mod effect;
mod entry;
mod error;
mod head;
mod ids;
mod keys;
mod layout;
mod line;
mod local_key;
mod originals;
mod orphans;
mod read;
mod recheck;
mod recover;
mod retention;
mod text;
mod upload;
mod verify;
mod writer;

pub use batches::Batch;
pub use entry::{
    Action, CANARY_SESSION, Content, Entry, Exposure, Note, NoteKind, OutputChange, RAN_DESPITE_THE_GATE,
    RecordedPayload, RuleMatch, Transform, Trial,
};
pub use error::{Error, quoted};
pub use hookgate_model::ActionKind;
pub use ids::{ChainId, Checkpoint, Digest, RecordId};
pub use jiff::Timestamp;
pub use keys::Recipient;
pub use layout::{DEFAULT_RETENTION, Ledger};
pub use line::{FORMAT_VERSION, Flaw, Line, Record, seal};
pub use local_key::{LocalKey, SealingWriter};
pub use originals::Sealing;
pub use read::{Lines, Place};
pub use recheck::{Damage, Recheck};
pub use retention::{Prune, Pruned};
pub use text::{printable, printable_json};
pub use verify::{Loss, Problem, Verification};
