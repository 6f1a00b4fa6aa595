//! What has happened to a request, step by step.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::admin_ledger;
use crate::db::{Conn, params};
use crate::moment::Moment;
use crate::principals::{self, Person};

pub(super) const REQUESTED: &str = "requested";
/// The approvals before this step no longer count.
pub(super) const RESET: &str = "reset";

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = RequestStep)]
pub struct Step {
    pub time: Moment,
    /// requested, approved, reset, refused, withdrawn, expired or used.
    pub step: String,
    pub who: String,
    #[serde(skip_serializing)]
    pub person_id: Option<i64>,
    pub note: Option<String>,
    /// The id of the refused call's decision, or of the one that used the grant, once the host has uploaded it.
    pub decision: Option<i64>,
}

/// A step to record. It is the server's own unless it names a person or an account.
#[derive(Default)]
pub(super) struct NewStep<'a> {
    pub step: &'a str,
    pub person: Option<(i64, &'a str)>,
    pub account: Option<&'a str>,
    pub note: Option<&'a str>,
    pub record_id: Option<String>,
    pub session: Option<&'a str>,
    pub tool_use_id: Option<&'a str>,
}

impl<'a> NewStep<'a> {
    pub fn by(person: &'a Person, step: &'a str, note: Option<&'a str>) -> Self {
        Self { step, person: Some((person.id, &person.name)), note, ..Self::default() }
    }

    /// Adds it to the request and to the admin ledger, where `detail` follows the request's number.
    pub fn record(self, conn: &mut Conn, request_id: i64, detail: &str) -> Result<()> {
        let Self { step, person, account, note, record_id, session, tool_use_id } = self;
        let (person_id, who) = (person.map(|(id, _)| id), person.map(|(_, name)| name).or(account).unwrap_or("server"));
        let row = params![request_id, Moment::now(), step, person_id, who, note, record_id, session, tool_use_id];
        conn.insert(
            "request_steps (request_id, time, step, person_id, who, note, record_id, session, tool_use_id)",
            &[row],
            "",
        )?;
        let actor = person.map_or_else(|| "server".to_owned(), |(id, name)| principals::actor(id, name));
        let note = note.map(|note| format!(": {note}")).unwrap_or_default();
        admin_ledger::record(conn, &actor, &format!("request.{step}"), &format!("request {request_id}{detail}{note}"))
    }
}

pub(super) fn of(conn: &mut Conn, request_id: i64) -> Result<Vec<Step>> {
    let sql = "SELECT s.time, s.step, s.who, s.person_id, s.note,
            (SELECT MIN(d.id) FROM records d WHERE d.host_id = r.host_id AND d.tool_use_id = s.tool_use_id) AS decision
        FROM request_steps s JOIN requests r ON r.id = s.request_id WHERE s.request_id = $1 ORDER BY s.id";
    conn.all(sql, &params![request_id])
}
