//! Which bundles are on trial as a whole, and until when. Loading one also gives its policy's hash.

use anyhow::Result;
use hookgate_fleet::Bundle;
use serde::Deserialize;

use crate::candidate;
use crate::db::{Conn, params};
use crate::moment::Moment;

/// Looks at each bundle that has not been looked at: a new one, or all after an upgrade.
pub fn note_new_bundles(conn: &mut Conn) -> Result<()> {
    #[derive(Deserialize)]
    struct New {
        version: u32,
        body: String,
    }
    let sql = "SELECT version, body FROM bundles WHERE version NOT IN (SELECT version FROM bundle_trials) LIMIT 1";
    while let Some(New { version, body }) = conn.first(sql, &[])? {
        // A bundle that does not load is in force nowhere.
        let policy = Bundle::open(&body).ok().and_then(|bundle| candidate::load(&bundle.manifest.policy).ok());
        let hash = policy.as_ref().map(hookgate_policy::Policy::hash);
        conn.execute("UPDATE bundles SET policy_hash = $2 WHERE version = $1", &params![version, hash])?;
        let ends = policy.and_then(|policy| policy.whole_trial()).map(|last_day| Moment::from(last_day.end()));
        conn.insert("bundle_trials (version, ends)", &[params![version, ends]], "ON CONFLICT DO NOTHING")?;
    }
    Ok(())
}
