//! An administrator's word that findings or ungoverned calls have been looked at.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::admin_ledger;
use crate::db::{Conditions, Conn};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::reconcile::UNGOVERNED;

const MAX_IDS: usize = 1000;
const MAX_NOTE_CHARACTERS: usize = 1000;

/// Which items of a list are acknowledged, and why.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Acknowledgement {
    #[serde(default)]
    pub ids: Vec<i64>,
    /// In place of `ids`: every open item up to this id. So nothing is taken that came after the list was read.
    pub through: Option<i64>,
    /// Only this host's.
    pub host: Option<i64>,
    pub note: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Acknowledged {
    pub acknowledged: usize,
}

#[derive(Deserialize)]
struct Item {
    id: i64,
    kind: String,
    host_id: i64,
}

impl Acknowledged {
    pub fn or_not_found(self, what: &str) -> Result<(), Failure> {
        if self.acknowledged == 0 { Err(Failure::not_found(what)) } else { Ok(()) }
    }
}

impl Acknowledgement {
    pub fn of_one(id: i64, note: Option<String>) -> Self {
        Self { ids: vec![id], note, ..Self::default() }
    }

    pub fn of_findings(&self, conn: &mut Conn, actor: &str) -> Result<Acknowledged, Failure> {
        let items = self.mark(conn, actor, "findings SET state = 'acknowledged',", "state = 'open'", "kind")?;
        self.record(conn, actor, "finding", &items)
    }

    pub fn of_calls(&self, conn: &mut Conn, actor: &str) -> Result<Acknowledged, Failure> {
        let items = self.mark(conn, actor, "calls SET", UNGOVERNED, "state")?;
        self.record(conn, actor, "call", &items)
    }

    fn note(&self) -> Option<&str> {
        self.note.as_deref().map(str::trim).filter(|note| !note.is_empty())
    }

    fn mark(&self, conn: &mut Conn, actor: &str, update: &str, open: &str, kind: &str) -> Result<Vec<Item>, Failure> {
        if self.ids.is_empty() == self.through.is_none() || self.ids.len() > MAX_IDS {
            return Err(Failure::bad_request(format!(
                "choose what to acknowledge: 1 to {MAX_IDS} `ids`, or `through`"
            )));
        }
        if self.note().is_some_and(|note| note.chars().count() > MAX_NOTE_CHARACTERS) {
            return Err(Failure::bad_request(format!("a note has at most {MAX_NOTE_CHARACTERS} characters")).at("note"));
        }
        let mut conditions = Conditions::default();
        conditions.params.extend([Moment::now().into(), actor.into(), self.note().into()]);
        conditions.and(open).and_given("id <= ?", self.through).and_given("host_id = ?", self.host);
        if !self.ids.is_empty() {
            conditions.and(&format!("id IN ({})", Vec::from_iter(self.ids.iter().map(i64::to_string)).join(", ")));
        }
        let sql = format!(
            "UPDATE {update} acknowledged = $1, acknowledged_by = $2, note = $3 WHERE {}
             RETURNING id, {kind} AS kind, host_id",
            conditions.sql()
        );
        Ok(conn.all(&sql, &conditions.params)?)
    }

    /// One entry for the whole act.
    fn record(&self, conn: &mut Conn, actor: &str, noun: &str, items: &[Item]) -> Result<Acknowledged, Failure> {
        let what = match (items, self.through) {
            ([], _) => return Ok(Acknowledged { acknowledged: 0 }),
            ([Item { id, kind, host_id }], _) => format!("{noun} {id}, {kind} on host {host_id}"),
            (_, Some(through)) => {
                let host = self.host.map(|host| format!(" on host {host}")).unwrap_or_default();
                format!("{} {noun}s, all that were open up to {through}{host}", items.len())
            }
            (_, None) => format!("{noun}s {}", Vec::from_iter(items.iter().map(|item| item.id.to_string())).join(", ")),
        };
        let detail = self.note().map_or_else(|| what.clone(), |note| format!("{what}: {note}"));
        admin_ledger::record(conn, actor, &format!("{noun}.acknowledge"), &detail)?;
        Ok(Acknowledged { acknowledged: items.len() })
    }
}
