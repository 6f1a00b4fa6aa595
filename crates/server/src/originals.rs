//! Tool output as it was before the HTTP hook changed it.

use std::cell::RefCell;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hookgate_gate::{Fault, OutputStore};
use hookgate_ledger::{Recipient, RecordId, Sealing};

use crate::db::{Conn, params};
use crate::failure::Failure;
use crate::moment::Moment;

/// Holds a call's original until it can be committed with the call's record.
#[derive(Default)]
pub struct Pending(RefCell<Option<(RecordId, Vec<u8>)>>);

impl OutputStore for Pending {
    fn store_original(&self, id: RecordId, bytes: &[u8], sealing: Sealing<'_>) -> Result<String, Fault> {
        let stored = match sealing {
            Sealing::Plain => bytes.to_vec(),
            Sealing::To(key) => {
                key.parse::<Recipient>()?.seal(bytes).map_err(|error| Fault::Output(error.to_string()))?
            }
            // The server has no key of its own: whoever took its disk would get both the key and the secrets.
            Sealing::Local => return Err(Fault::Output("the HTTP hook needs `recipient` under `[output]`".to_owned())),
        };
        self.0.replace(Some((id, stored)));
        Ok(format!("/api/v1/originals/{id}"))
    }
}

impl Pending {
    pub fn store(self, conn: &mut Conn) -> Result<()> {
        let Some((id, bytes)) = self.0.into_inner() else { return Ok(()) };
        let row = params![id.to_string(), Moment::now(), BASE64_STANDARD.encode(bytes)];
        conn.insert("originals (record_id, received, base64)", &[row], "")
    }
}

pub fn get(conn: &mut Conn, id: RecordId) -> Result<Vec<u8>, Failure> {
    let found = conn.first("SELECT base64 FROM originals WHERE record_id = $1", &params![id.to_string()])?;
    let text: String = found.ok_or_else(|| Failure::not_found("original"))?;
    Ok(BASE64_STANDARD.decode(text).map_err(anyhow::Error::from)?)
}
