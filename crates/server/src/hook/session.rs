//! The state of a session that uses the HTTP hook.

use std::cell::OnceCell;

use hookgate_gate::{Reminder, Session, SessionChange, UnreadableHistory};
use hookgate_ledger::Entry;
use hookgate_policy::History;

use super::history::StoredHistory;
use crate::app::App;
use crate::db::Conn;
use crate::decisions;

pub struct HttpSession<'a> {
    pub app: &'a App,
    pub host_id: i64,
    pub id: &'a str,
    pub history: OnceCell<StoredHistory>,
}

impl HttpSession<'_> {
    /// False if the decision read a history that has changed since, and so must be made again.
    pub fn store_history(&self, conn: &mut Conn, changes: &[SessionChange]) -> anyhow::Result<bool> {
        self.history.get().map_or(Ok(true), |read| read.update(conn, SessionChange::history_among(changes)))
    }

    pub fn apply(&self, changes: Vec<SessionChange>) {
        self.app.reminders.apply(self.host_id, self.id, changes);
    }
}

impl Session for HttpSession<'_> {
    fn reminders(&self) -> Vec<(String, Reminder)> {
        self.app.reminders.of_session(self.host_id, self.id)
    }

    fn history(&self) -> Result<&History, &UnreadableHistory> {
        self.history.get_or_init(|| StoredHistory::read(&self.app.db, self.host_id, self.id)).history.as_ref()
    }

    /// The request's own record meets a database that cannot be read, and reports it.
    fn gate_records(&self, tool_use: &str) -> Vec<Entry> {
        self.app.db.read(|conn| decisions::gate_records(conn, self.host_id, self.id, tool_use)).unwrap_or_default()
    }
}
