//! The feed for a SIEM, which skips and repeats nothing.

use anyhow::Result;
use hookgate_ledger::{Line, printable_json};
use hookgate_reports::{Format, to_cef, to_ocsf};
use serde_json::Value;

use super::{Found, Stored, fetch, last_id};
use crate::db::{Conn, Db, Hold, Lock, limited_to, params};

/// The records after `cursor` in the order of their receipt, one a line, and the next cursor.
pub fn export(db: &Db, format: Format, mut cursor: i64, limit: u32) -> Result<(String, i64)> {
    let settled = settled_id(db)?;
    let records = db.read(|conn| {
        let found = between(conn, cursor, settled, limit)?;
        fetch(conn, &mut found.as_slice(), "ASC")
    })?;
    let mut lines = String::new();
    for stored in records {
        lines += &stored.render(format)?;
        lines.push('\n');
        cursor = stored.id;
    }
    Ok((lines, cursor))
}

/// The id up to which no record can still appear. Replicas commit out of the order of their ids, so this waits for
/// the transactions that are open.
pub fn settled_id(db: &Db) -> Result<i64> {
    db.write(|conn| {
        conn.lock(Lock::Records, Hold::Exclusive)?;
        // Under a viewer's limit this would read the table backwards while every upload waits.
        limited_to(None, || last_id(conn))
    })
}

/// The records after one id and up to another.
pub fn between(conn: &mut Conn, after: i64, last: i64, limit: u32) -> Result<Vec<Found>> {
    let sql = "SELECT id, bytes FROM records WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3";
    conn.all(sql, &params![after, last, limit])
}

impl Stored {
    /// The record as a SIEM gets it. A later version has `rewrites`, the id of the first.
    pub fn render(&self, format: Format) -> Result<String> {
        let text = match format {
            Format::JsonLines => format.render(self.line.as_bytes())?,
            Format::Ocsf => to_ocsf(&self.record()?),
            Format::Cef => to_cef(&self.record()?),
        };
        let Some(first) = self.rewrites else { return Ok(text) };
        Ok(match format {
            // Neither hash covers this place.
            Format::JsonLines => {
                let envelope = Line::parse(text.as_bytes())?.envelope();
                format!(r#"{envelope},"rewrites":{first}{}"#, text.strip_prefix(envelope).unwrap_or_default())
            }
            Format::Ocsf => {
                let mut event: Value = serde_json::from_str(&text)?;
                if let Some(Value::Object(unmapped)) = event.get_mut("unmapped") {
                    unmapped.insert("rewrites".to_owned(), first.into());
                }
                printable_json(&event.to_string()).into_owned()
            }
            Format::Cef => format!("{text} flexNumber1={first} flexNumber1Label=rewrites"),
        })
    }
}
