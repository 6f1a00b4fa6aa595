//! The feed for a SIEM, which skips and repeats nothing.

use anyhow::Result;
use hookgate_reports::{Format, to_cef, to_ocsf};

use super::{fetch, last_id};
use crate::db::{Db, Hold, Lock, params};

/// The records after `cursor` in the order of their receipt, one a line, and the next cursor.
pub fn export(db: &Db, format: Format, mut cursor: i64, limit: u32) -> Result<(String, i64)> {
    // Replicas commit out of the order of their ids. Waiting for open transactions means the cursor skips none.
    let settled = db.write(|conn| {
        conn.lock(Lock::Records, Hold::Exclusive)?;
        last_id(conn)
    })?;
    let records = db.read(|conn| {
        let sql = "SELECT id, bytes FROM records WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3";
        let found = conn.all(sql, &params![cursor, settled, limit])?;
        fetch(conn, &mut found.as_slice(), "ASC")
    })?;
    let mut lines = String::new();
    for stored in records {
        lines += &match format {
            Format::JsonLines => format.render(stored.line.as_bytes())?,
            Format::Ocsf => to_ocsf(&stored.record()?),
            Format::Cef => to_cef(&stored.record()?),
        };
        lines.push('\n');
        cursor = stored.id;
    }
    Ok((lines, cursor))
}
