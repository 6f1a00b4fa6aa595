//! Sessions' histories, which are in the database so that every replica has the same ones.

use std::time::Duration;

use anyhow::Result;
use hookgate_gate::{HISTORY_DAYS, UnreadableHistory};
use hookgate_ledger::Digest;
use hookgate_policy::History;

use crate::db::Db;
use crate::db::{Conn, params};
use crate::failure::Failure;
use crate::hosts;
use crate::moment::Moment;

const MAX_IDLE: Duration = Duration::from_secs(HISTORY_DAYS * 24 * 60 * 60);

/// One session's history as it was when a decision read it.
pub struct StoredHistory {
    host_id: i64,
    session: String,
    /// None if the database could not be asked. The inner one is None for a session with no history yet.
    text: Option<Option<String>>,
    pub history: Result<History, UnreadableHistory>,
}

impl StoredHistory {
    pub fn read(db: &Db, host_id: i64, session_id: &str) -> Self {
        let session = Digest::of(session_id.as_bytes()).to_string();
        let text = db.read(|conn| select(conn, host_id, &session)).map_err(crate::failure::Failure::from);
        let history = match &text {
            Ok(None) => Ok(History::default()),
            Ok(Some(text)) => serde_json::from_str(text).map_err(|_| {
                let message = format!(
                    "its row is damaged; start a new session, or have whoever runs hookgate-server delete the row \
                     {session} of the table histories"
                );
                UnreadableHistory { message, is_damaged: true }
            }),
            Err(Failure { message, .. }) => {
                let message = format!("{message}; try again, or tell whoever runs hookgate-server");
                Err(UnreadableHistory { message, is_damaged: false })
            }
        };
        Self { host_id, session, text: text.ok(), history }
    }

    /// Stores `changed`, or only puts off the expiry.
    ///
    /// False, with nothing stored, if another call has changed the history since it was read.
    pub fn update(&self, conn: &mut Conn, changed: Option<&History>) -> Result<bool> {
        let Some(read) = &self.text else { return Ok(true) };
        hosts::hold(conn, self.host_id)?;
        if select(conn, self.host_id, &self.session)? != *read {
            return Ok(false);
        }
        if let Some(text) = changed.map(serde_json::to_string).transpose()?.or_else(|| read.clone()) {
            let sql = "INSERT INTO histories (host_id, session, history, expires) VALUES ($1, $2, $3, $4)
                       ON CONFLICT (host_id, session) DO UPDATE SET history = excluded.history, expires = excluded.expires";
            conn.execute(sql, &params![self.host_id, &self.session, text, Moment::now().plus(MAX_IDLE)])?;
        }
        Ok(true)
    }
}

fn select(conn: &mut Conn, host_id: i64, session: &str) -> Result<Option<String>> {
    let sql = "SELECT history FROM histories WHERE host_id = $1 AND session = $2";
    conn.first(sql, &params![host_id, session])
}
