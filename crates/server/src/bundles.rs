//! Published bundles, and how far each group has got with its own.

use anyhow::{Context, Result};
use hookgate_fleet::Bundle;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::db::{Conn, Hold, Lock, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::page::or_default;
use crate::{candidate, groups, health};

/// The version for a row `h` of `hosts`: its group's, else the default group's, else NULL.
pub const ASSIGNED: &str = "COALESCE((SELECT version FROM host_groups WHERE name = h.host_group),
    (SELECT version FROM host_groups WHERE name = 'default'))";

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = BundleSummary)]
pub struct Summary {
    pub version: u32,
    pub key: String,
    pub signed: Moment,
    pub expires: Moment,
    pub published: Moment,
    pub publisher: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Group {
    pub name: String,
    #[serde(serialize_with = "or_default")]
    pub version: Option<u32>,
    pub hosts: i64,
    /// The hosts that enforce this version.
    pub current: i64,
    pub follows_default: bool,
    pub canary: bool,
    /// The hosts whose health is `governed`.
    #[serde(skip_deserializing)]
    pub governed: i64,
}

#[derive(Serialize, ToSchema)]
pub struct Catalogue {
    pub groups: Vec<Group>,
    pub bundles: Vec<Summary>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = BundleDetail)]
pub struct Detail {
    pub version: u32,
    pub policy: String,
    pub settings: serde_json::Value,
    /// The version that `diff` starts from; 0 for the first bundle.
    pub against: u32,
    pub diff: String,
    pub advisories: Vec<String>,
}

#[derive(Deserialize, IntoParams)]
pub struct Publication {
    pub group: String,
    /// Confirms that the signing key was changed on purpose.
    #[serde(default)]
    pub new_key: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Published {
    pub version: u32,
    pub group: String,
    pub advisories: Vec<String>,
}

pub fn publish(conn: &mut Conn, actor: &str, text: &str, to: &Publication) -> Result<Published, Failure> {
    let bundle = Bundle::open(text).map_err(Failure::bad_request)?;
    let Bundle { key, manifest } = &bundle;
    let mut advisories = candidate::advisories(&candidate::load(&manifest.policy)?);
    let (version, key) = (manifest.version, key.to_string());
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    let last_key: Option<String> = conn.first("SELECT public_key FROM bundles ORDER BY version DESC LIMIT 1", &[])?;
    if last_key.is_some_and(|last| last != key) && !to.new_key {
        return Err(Failure::conflict("the last bundle has another key; if hosts have this one pinned, set new_key")
            .at("new_key"));
    }
    match body(conn, version)? {
        Some(held) if Bundle::open(&held).is_ok_and(|held| held == bundle) => {}
        Some(_) => {
            return Err(Failure::conflict(format!("a different bundle is already published as version {version}")));
        }
        None => {
            let (signed, expires) = (Moment::from(manifest.signed), Moment::from(manifest.expires));
            let row = params![version, key, signed, expires, Moment::now(), actor, text];
            conn.insert("bundles (version, public_key, signed, expires, published, publisher, body)", &[row], "")?;
            health::trials::note_new_bundles(conn)?;
        }
    }
    advisories.extend(groups::assign(conn, actor, version, &to.group).map_err(|failure| failure.at("group"))?);
    Ok(Published { version, group: to.group.clone(), advisories })
}

/// The text of the bundle that a host is given. From now on the host may have it.
pub fn fetch_for(conn: &mut Conn, host_id: i64) -> Result<String, Failure> {
    let none = || Failure::not_found("bundle for this host");
    let version = assigned_to(conn, Some(host_id))?.ok_or_else(none)?;
    conn.execute("UPDATE hosts SET bundle_fetched = $2 WHERE id = $1", &params![host_id, version])?;
    body(conn, version)?.ok_or_else(none)
}

fn body(conn: &mut Conn, version: u32) -> Result<Option<String>> {
    conn.first("SELECT body FROM bundles WHERE version = $1", &params![version])
}

pub fn find(conn: &mut Conn, version: u32) -> Result<Option<Bundle>> {
    let open = |text: String| Bundle::open(&text).with_context(|| format!("stored bundle {version} is damaged"));
    body(conn, version)?.map(open).transpose()
}

pub fn open(conn: &mut Conn, version: u32) -> Result<Bundle, Failure> {
    find(conn, version)?.ok_or_else(|| Failure::not_found("bundle"))
}

/// The version that a host is given, or with no host the default group's.
pub fn assigned_to(conn: &mut Conn, host_id: Option<i64>) -> Result<Option<u32>> {
    let sql = format!("SELECT {ASSIGNED} FROM (SELECT (SELECT host_group FROM hosts WHERE id = $1) AS host_group) h");
    conn.one(&sql, &params![host_id])
}

pub fn groups(conn: &mut Conn) -> Result<Vec<Group>> {
    let sql = format!(
        "SELECT host_group AS name, {ASSIGNED} AS version, CAST(SUM(hosts) AS BIGINT) AS hosts,
                CAST(SUM(CASE WHEN {ASSIGNED} = CASE kind WHEN 'http' THEN {ASSIGNED} ELSE bundle_version END
                              THEN hosts ELSE 0 END) AS BIGINT)
                    AS current,
                EXISTS (SELECT 1 FROM host_groups WHERE name = host_group AND name <> 'default' AND version IS NULL)
                    AS follows_default,
                EXISTS (SELECT 1 FROM host_groups WHERE name = host_group AND is_canary = 1) AS canary
         FROM (SELECT host_group, kind, bundle_version, COUNT(*) AS hosts FROM hosts WHERE revoked IS NULL GROUP BY 1, 2, 3
               UNION ALL SELECT name, NULL, NULL, 0 FROM host_groups) h
         GROUP BY host_group ORDER BY host_group"
    );
    conn.all(&sql, &[])
}

pub fn catalogue(conn: &mut Conn) -> Result<Catalogue> {
    let sql = "SELECT version, public_key AS key, signed, expires, published, publisher FROM bundles
        ORDER BY version DESC LIMIT 200";
    Ok(Catalogue { groups: health::summary(conn)?.with_governed(groups(conn)?), bundles: conn.all(sql, &[])? })
}

pub fn detail(conn: &mut Conn, version: u32, against: Option<u32>) -> Result<Detail, Failure> {
    let texts = |bundle: Bundle| (bundle.manifest.policy, serde_json::json!(bundle.manifest.settings));
    let (policy, settings) = texts(open(conn, version)?);
    let previous = "SELECT version FROM bundles WHERE version < $1 ORDER BY version DESC LIMIT 1";
    let against = against.or(conn.first(previous, &params![version])?);
    let diff = match against {
        None => String::new(),
        Some(against) => {
            let (old_policy, old_settings) = texts(open(conn, against)?);
            unified("policy.toml", &old_policy, &policy)
                + &unified("settings.json", &format!("{old_settings:#}\n"), &format!("{settings:#}\n"))
        }
    };
    let advisories = candidate::load(&policy).map(|policy| candidate::advisories(&policy)).unwrap_or_default();
    Ok(Detail { version, policy, settings, against: against.unwrap_or(0), diff, advisories })
}

fn unified(name: &str, old: &str, new: &str) -> String {
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_millis(200)).diff_lines(old, new);
    diff.unified_diff().header(name, name).to_string()
}
