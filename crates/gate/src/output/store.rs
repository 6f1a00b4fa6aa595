//! The files that output governance needs, which the gate's caller supplies.

use std::path::Path;

use hookgate_ledger::{RecordId, Sealing};

use crate::Fault;

pub trait OutputStore {
    /// A regular file on the client's machine, of no more than 64 MiB.
    fn read(&self, _file: &Path) -> Option<Vec<u8>> {
        None
    }

    /// Keeps an original for `audit restore`, and gives its location.
    fn store_original(&self, id: RecordId, bytes: &[u8], sealing: Sealing<'_>) -> Result<String, Fault>;

    /// Puts the full text where the model may read it, and gives the path. `over` is the client's own copy of the
    /// output, which is replaced because it has secrets in it. `None` where the model could not read any file.
    fn store_full(&self, _id: RecordId, _text: &str, _over: Option<&Path>) -> Option<String> {
        None
    }
}

/// For a caller with no files. No original can be kept, so an output that would have to change is a fault.
pub struct NoStore;

impl OutputStore for NoStore {
    fn store_original(&self, _: RecordId, _: &[u8], _: Sealing<'_>) -> Result<String, Fault> {
        Err(Fault::Output("there is nowhere to keep the original output".to_owned()))
    }
}
