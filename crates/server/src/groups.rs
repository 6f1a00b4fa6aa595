//! Groups of hosts, and which bundle each is given. No change is made that a host would refuse to follow.

use anyhow::Result;
use hookgate_fleet::{Manifest, Standing};
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::db::{Conn, Hold, Lock, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::{admin_ledger, bundles, names};

pub const DEFAULT: &str = "default";
/// How many groups a refusal lists.
const MAX_NAMED: u32 = 20;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGroup {
    pub name: String,
    /// It tries versions ahead of `default`, and follows `default` again once that has caught up.
    #[serde(default)]
    pub canary: bool,
}

#[derive(Deserialize)]
struct Group {
    name: String,
    /// Its own. With none it follows `default`.
    version: Option<u32>,
    is_canary: bool,
}

/// The bundle that a host has, as far as the server knows.
#[derive(Clone, Copy, Deserialize)]
pub struct Held {
    pub bundle_version: Option<u32>,
    /// None for a host of the first release, which takes any newer bundle and no other.
    pub bundle_floor: Option<u32>,
}

const SELECT: &str = "SELECT name, version, is_canary FROM host_groups";

/// Holds the lock of administration, so that the group stays as it is until the transaction ends.
fn get(conn: &mut Conn, name: &str) -> Result<Group, Failure> {
    let name = names::checked_group(Some(name.trim()))?;
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    if let Some(group) = conn.first(&format!("{SELECT} WHERE name = $1"), &params![name])? {
        return Ok(group);
    }
    let known: Vec<String> = conn.all("SELECT name FROM host_groups ORDER BY name LIMIT $1", &params![MAX_NAMED])?;
    Err(Failure::bad_request(format!(
        "there is no group {name}; use one of {}, or make it first on the Policy page or with POST /api/v1/groups",
        known.join(", ")
    )))
}

/// The name of a group that exists. With none given, `default`.
pub fn existing(conn: &mut Conn, name: Option<&str>) -> Result<String, Failure> {
    Ok(get(conn, name.unwrap_or(DEFAULT)).map_err(|failure| failure.at("group"))?.name)
}

/// Making the same group again changes only whether it is a canary, so a script can begin with this.
pub fn create(conn: &mut Conn, actor: &str, new: &NewGroup) -> Result<(), Failure> {
    let name = names::checked_group(Some(new.name.trim()))?;
    if name.bytes().all(|byte| byte == b'.') || (name == DEFAULT && new.canary) {
        return Err(Failure::bad_request(format!("{name} cannot be the name of this group")));
    }
    conn.lock(Lock::Administration, Hold::Exclusive)?;
    let alike: Vec<Group> = conn.all(&format!("{SELECT} WHERE LOWER(name) = LOWER($1)"), &params![name])?;
    match (alike.iter().find(|group| group.name == name), alike.first()) {
        (Some(same), _) if same.is_canary == new.canary => return Ok(()),
        (None, Some(other)) => return Err(Failure::conflict(format!("there is a group {} already", other.name))),
        _ => {}
    }
    let on_conflict = "ON CONFLICT (name) DO UPDATE SET is_canary = excluded.is_canary";
    conn.insert("host_groups (name, is_canary)", &[params![name, new.canary]], on_conflict)?;
    let detail = format!("group {name}{}", if new.canary { ", a canary" } else { "" });
    Ok(admin_ledger::record(conn, actor, "group.create", &detail)?)
}

pub fn remove(conn: &mut Conn, actor: &str, name: &str) -> Result<(), Failure> {
    let Group { name, .. } = get(conn, name)?;
    let sql = "SELECT EXISTS (SELECT 1 FROM hosts WHERE host_group = $1 AND revoked IS NULL)
        OR EXISTS (SELECT 1 FROM credentials WHERE host_group = $1 AND revoked IS NULL AND uses_left > 0
                   AND (expires IS NULL OR expires > $2))";
    if name == DEFAULT || conn.one(sql, &params![&name, Moment::now()])? {
        return Err(Failure::conflict(format!("group {name} is the default, or has hosts or enrolment tokens")));
    }
    conn.execute("DELETE FROM host_groups WHERE name = $1", &params![&name])?;
    Ok(admin_ledger::record(conn, actor, "group.remove", &format!("group {name}"))?)
}

/// Gives a group a published bundle. Returns advisories about the groups that this leaves behind.
pub fn assign(conn: &mut Conn, actor: &str, version: u32, name: &str) -> Result<Vec<String>, Failure> {
    let (group, offered) = (get(conn, name)?, bundles::open(conn, version)?.manifest);
    if !offered.audience.includes(&group.name) {
        let (signed_for, name) = (offered.audience.names(), &group.name);
        return Err(Failure::conflict(format!("bundle {version} is signed for {signed_for}, and not for {name}")));
    }
    let mut advisories = Vec::new();
    check_group(conn, &group, &offered)?;
    if group.name == DEFAULT {
        for other in conn.all::<Group>(&format!("{SELECT} WHERE name <> $1 ORDER BY name"), &params![DEFAULT])? {
            match other.version {
                None => check_group(conn, &other, &offered)?,
                Some(own) if other.is_canary && own <= version => follow(conn, actor, &other, &offered)?,
                Some(own) if own < version => advisories.push(format!("group {} keeps its version {own}", other.name)),
                Some(_) => {}
            }
        }
    }
    conn.execute("UPDATE host_groups SET version = $2 WHERE name = $1", &params![&group.name, version])?;
    admin_ledger::record(conn, actor, "bundle.publish", &format!("version {version} to group {}", group.name))?;
    Ok(advisories)
}

/// Takes away a group's own version.
pub fn follow_default(conn: &mut Conn, actor: &str, name: &str) -> Result<(), Failure> {
    let (group, default) = (get(conn, name)?, get(conn, DEFAULT)?);
    match default.version {
        _ if group.name == DEFAULT => Err(Failure::bad_request("default cannot follow itself")),
        _ if group.version.is_none() => Ok(()),
        None => Err(Failure::conflict("default has no bundle to follow")),
        Some(version) => {
            let offered = bundles::open(conn, version)?.manifest;
            follow(conn, actor, &group, &offered)
        }
    }
}

fn follow(conn: &mut Conn, actor: &str, group: &Group, default: &Manifest) -> Result<(), Failure> {
    check_group(conn, group, default)?;
    conn.execute("UPDATE host_groups SET version = NULL WHERE name = $1", &params![&group.name])?;
    Ok(admin_ledger::record(conn, actor, "group.follow", &format!("group {} follows default", group.name))?)
}

fn given_to(conn: &mut Conn, group: &Group) -> Result<Option<u32>, Failure> {
    group.version.map_or_else(|| Ok(get(conn, DEFAULT)?.version), |own| Ok(Some(own)))
}

/// Refuses a bundle that could not take the place of the group's present one, on any host that has that.
fn check_group(conn: &mut Conn, group: &Group, offered: &Manifest) -> Result<(), Failure> {
    let given = given_to(conn, group)?;
    let sql = "SELECT DISTINCT bundle_version, bundle_floor FROM hosts
        WHERE host_group = $1 AND bundle_version = $2 AND kind = 'sync' AND revoked IS NULL";
    let mut held: Vec<Held> = conn.all(sql, &params![&group.name, given])?;
    held.push(Held { bundle_version: given, bundle_floor: given });
    held.into_iter().try_for_each(|held| held.check(conn, &format!("the hosts of group {}", group.name), offered))
}

/// Refuses to put a host into a group whose bundle it would not take, since it would keep the policy that it has.
pub fn check_joining(conn: &mut Conn, held: Held, name: &str) -> Result<(), Failure> {
    let (group, Some(version)) = (get(conn, name)?, held.bundle_version) else { return Ok(()) };
    let Some(given) = given_to(conn, &group)? else {
        return Err(Failure::conflict(format!("group {name} has no bundle, so the host would keep bundle {version}")));
    };
    let offered = bundles::open(conn, given)?.manifest;
    held.check(conn, "the host", &offered)
}

/// The same for a host that is known, which may also have applied a bundle that it has yet to report.
pub fn check_move(conn: &mut Conn, host_id: i64, name: &str) -> Result<(), Failure> {
    let sql = "SELECT bundle_version, bundle_floor FROM hosts WHERE id = $1 AND host_group <> $2
        UNION SELECT bundle_fetched, bundle_floor FROM hosts WHERE id = $1 AND host_group <> $2";
    let held: Vec<Held> = conn.all(sql, &params![host_id, name])?;
    held.into_iter().try_for_each(|held| check_joining(conn, held, name))
}

impl Held {
    fn check(self, conn: &mut Conn, who: &str, offered: &Manifest) -> Result<(), Failure> {
        if self.bundle_version == Some(offered.version) {
            return Ok(());
        }
        let floor = self.bundle_version.max(self.bundle_floor).unwrap_or(0);
        let known = self.bundle_version.filter(|_| self.bundle_floor.is_some());
        let held = known.map(|version| bundles::find(conn, version)).transpose()?.flatten();
        let standing = Standing { floor, audience: held.map(|held| held.manifest.audience).unwrap_or_default() };
        standing.admits(offered, Timestamp::now()).map_err(|why| {
            let (version, next) = (offered.version, floor.max(offered.version).saturating_add(1));
            Failure::conflict(format!(
                "{who} would refuse bundle {version}: {why}. Sign its policy as version {next} or later, for both \
                 groups if it names any, and publish that first"
            ))
        })
    }
}

/// Takes a report's floor. It is believed only up to the newest published version, or one host could hold up its whole group.
pub fn note_floor(conn: &mut Conn, host_id: i64, floor: Option<u32>) -> Result<()> {
    let sql = "UPDATE hosts SET bundle_fetched = NULL, bundle_floor = CASE WHEN $2 IS NOT NULL
        THEN (SELECT COALESCE(MAX(version), 0) FROM bundles WHERE version <= $2) END WHERE id = $1";
    conn.execute(sql, &params![host_id, floor]).map(drop)
}
