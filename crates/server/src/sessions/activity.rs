//! Keeps the tables of sessions and identities up to date, with one write for each session in an upload or an export.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use hookgate_ledger::{CANARY_SESSION, Entry};
use hookgate_model::Verdict;
use serde::Deserialize;

use crate::db::{Conn, add_to, optional_cell, params};
use crate::moment::Moment;

/// What one upload or export says of sessions, by their ids. What has no session still tells who was active.
#[derive(Default)]
pub struct Activity<'a>(BTreeMap<Option<&'a str>, Seen<'a>>);

#[derive(Default)]
pub struct Seen<'a> {
    email: Option<&'a str>,
    agent: Option<&'a str>,
    first_time: Moment,
    last_time: Moment,
    decisions: i64,
    asked: i64,
    denied: i64,
    pub tokens: i64,
    pub cost_micros: i64,
}

/// The ids from the first to the last record of an upload.
#[derive(Clone, Copy, Default, Deserialize)]
struct Ids {
    first_record: Option<i64>,
    last_record: Option<i64>,
}

#[derive(Deserialize)]
struct Names {
    account: Option<String>,
    email: Option<String>,
}

static UPSERT: LazyLock<String> = LazyLock::new(|| {
    let first_known = ["account", "email", "agent", "first_record"]
        .map(|column| format!("{column} = COALESCE(agent_sessions.{column}, excluded.{column})"));
    let sums = ["decisions", "asked", "denied", "tokens", "cost_micros"].map(|column| add_to("agent_sessions", column));
    format!(
        "INSERT INTO agent_sessions (host_id, session, account, email, agent, first_time, last_time, received,
                                     first_record, last_record, decisions, asked, denied, tokens, cost_micros)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
         ON CONFLICT (host_id, session) DO UPDATE SET {}, {}, {}, {}, received = excluded.received,
             last_record = COALESCE(excluded.last_record, agent_sessions.last_record)
         RETURNING account, email",
        first_known.join(", "),
        sums.join(", "),
        take_if("agent_sessions", "first_time", '<'),
        take_if("agent_sessions", "last_time", '>'),
    )
});

/// The assignment that keeps the lower or the higher value. The databases have no function for that in common.
fn take_if(table: &str, column: &str, comparison: char) -> String {
    let (new, old) = (format!("excluded.{column}"), format!("{table}.{column}"));
    format!("{column} = CASE WHEN {new} {comparison} {old} THEN {new} ELSE {old} END")
}

impl<'a> Activity<'a> {
    /// Notes that something happened in a session. An empty `session` or `email` is none.
    pub fn at(&mut self, session: &'a str, email: &'a str, time: Moment) -> &mut Seen<'a> {
        let begun = || Seen { first_time: time, last_time: time, ..Seen::default() };
        let seen = self.0.entry(optional_cell(session)).or_insert_with(begun);
        (seen.first_time, seen.last_time) = (seen.first_time.min(time), seen.last_time.max(time));
        seen.email = seen.email.or(optional_cell(email));
        seen
    }

    /// `counted` is its verdict, if that counts as a decision.
    pub fn add_record(&mut self, entry: &'a Entry, time: Moment, counted: Option<Verdict>) {
        let session = entry.session_id.as_deref().unwrap_or_default();
        if session == CANARY_SESSION || (session.is_empty() && entry.note.is_some()) {
            return;
        }
        let seen = self.at(session, "", time);
        seen.agent = seen.agent.or(entry.agent().and_then(optional_cell));
        seen.decisions += i64::from(counted.is_some());
        seen.asked += i64::from(counted == Some(Verdict::Ask));
        seen.denied += i64::from(counted == Some(Verdict::Deny));
    }

    /// For the `count` records that were just stored. The host's row is locked, so they are its newest.
    pub fn store_for_records(&self, conn: &mut Conn, host_id: i64, account: &str, count: i64) -> Result<()> {
        let sql = "SELECT MIN(id) AS first_record, MAX(id) AS last_record
            FROM (SELECT id FROM records WHERE host_id = $1 ORDER BY id DESC LIMIT $2) newest";
        let ids = conn.one(sql, &params![host_id, count])?;
        self.store(conn, host_id, Some(account), ids)
    }

    pub fn store_for_telemetry(&self, conn: &mut Conn, host_id: i64) -> Result<()> {
        self.store(conn, host_id, None, Ids::default())
    }

    fn store(&self, conn: &mut Conn, host_id: i64, account: Option<&str>, ids: Ids) -> Result<()> {
        let (now, mut identities) = (Moment::now(), BTreeMap::<(String, String), Moment>::new());
        // Lists are in the order of the ids, so new sessions get theirs in the order in which they began.
        let mut sessions: Vec<_> = self.0.iter().collect();
        sessions.sort_by_key(|(_, seen)| seen.first_time);
        for (session, seen) in sessions {
            let email = seen.email.map(str::to_ascii_lowercase);
            let mut names = vec![Names { account: account.map(str::to_owned), email: email.clone() }];
            if let Some(session) = *session {
                #[rustfmt::skip]
                let row = params![
                    host_id, session, account, email, seen.agent, seen.first_time, seen.last_time, now, ids.first_record,
                    ids.last_record, seen.decisions, seen.asked, seen.denied, seen.tokens, seen.cost_micros
                ];
                names.push(conn.one(&UPSERT, &row)?);
            }
            for Names { account, email } in
                names.into_iter().filter(|names| names.account.is_some() || names.email.is_some())
            {
                let last_active =
                    identities.entry((account.unwrap_or_default(), email.unwrap_or_default())).or_default();
                *last_active = seen.last_time.max(*last_active);
            }
        }
        let rows: Vec<_> = identities
            .into_iter()
            .map(|((account, email), time)| params![host_id, account, email, time, now])
            .collect();
        let later = take_if("identities", "last_active", '>');
        let on_conflict =
            format!("ON CONFLICT (host_id, account, email) DO UPDATE SET {later}, received = excluded.received");
        conn.insert("identities (host_id, account, email, last_active, received)", &rows, &on_conflict)
    }
}
