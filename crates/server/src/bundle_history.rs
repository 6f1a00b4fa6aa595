//! Which bundle decided a record.

use anyhow::Result;
use serde::Serialize;
use utoipa::ToSchema;

use crate::db::{Conn, params};
use crate::moment::Moment;

#[derive(Clone, Copy, Serialize, ToSchema)]
pub struct BundleInForce {
    pub version: u32,
    /// The record's `policy_hash` is this bundle's. If not, the host had reported the bundle as in force at the time.
    /// A user's or a project's rules change the hash, and so do the packs of another release.
    pub by_hash: bool,
}

/// Call this before the host's row is given the version.
pub fn note_applied(conn: &mut Conn, host_id: i64, version: Option<u32>, since: Moment) -> Result<()> {
    let sql = "INSERT INTO applied_bundles (host_id, since, version)
        SELECT id, $3, $2 FROM hosts WHERE id = $1 AND $2 IS NOT NULL AND bundle_version IS DISTINCT FROM $2
        ON CONFLICT (host_id, since) DO UPDATE SET version = excluded.version";
    conn.execute(sql, &params![host_id, version, since]).map(drop)
}

pub fn in_force(conn: &mut Conn, host_id: i64, time: Moment, hash: Option<&str>) -> Result<Option<BundleInForce>> {
    let Some(hash) = hash else { return Ok(None) };
    let sql = "SELECT version FROM applied_bundles WHERE host_id = $1 AND since <= $2 ORDER BY since DESC LIMIT 1";
    let reported: Option<u32> = conn.first(sql, &params![host_id, time])?;
    // A rollback or a renewal gives one policy several versions.
    let sql = "SELECT version FROM bundles WHERE policy_hash = $1
        ORDER BY version = $2 DESC, CASE WHEN published <= $3 THEN version ELSE -version END DESC LIMIT 1";
    let matching: Option<u32> = conn.first(sql, &params![hash, reported.unwrap_or(0), time])?;
    Ok(matching.or(reported).map(|version| BundleInForce { version, by_hash: matching.is_some() }))
}
