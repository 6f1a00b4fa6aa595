//! The versions of one record side by side, with the fields in which they differ.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::db::{Conn, params};
use crate::failure::Failure;
use crate::moment::Moment;

/// The first version and the newest of the others are shown.
const MAX_LATER_VERSIONS: u32 = 5;
/// How many later records are searched for the next one that says something else.
const LOOK_AHEAD: u32 = 1000;
/// Fields that change in every record after a rewritten one, since the chain is built anew.
const LINKS: [&str; 2] = ["prev", "hash"];

#[derive(Serialize, ToSchema)]
pub struct Comparison {
    pub host_id: i64,
    pub host: String,
    pub user: String,
    pub seq: u64,
    /// Oldest first.
    pub versions: Vec<Version>,
    pub fields: Vec<Field>,
    /// The first version of the next record of this chain that was changed in more than its links.
    pub next_changed: Option<i64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = RecordVersion)]
pub struct Version {
    /// None for an edit that broke the record's hash, which is no record and is kept only with its finding.
    pub id: Option<i64>,
    pub received: Moment,
    /// Whether this is the version that counts. There is none once retention has removed it.
    pub is_first: bool,
    pub line: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ComparedField)]
pub struct Field {
    pub name: String,
    /// One for each version; null where it has no such field.
    pub values: Vec<Option<String>>,
    pub differs: bool,
}

#[derive(Deserialize)]
struct Place {
    first: i64,
    chain_id: i64,
    seq: u64,
    host_id: i64,
    host: String,
    account: String,
}

/// `id` is that of any version.
pub fn compare(conn: &mut Conn, id: i64) -> Result<Comparison, Failure> {
    let sql = "SELECT COALESCE(rewrites, r.id) AS first, chain_id, seq, host_id, h.name AS host, account
        FROM records r JOIN hosts h ON h.id = host_id WHERE r.id = $1";
    let place: Place = conn.first(sql, &params![id])?.ok_or_else(|| Failure::not_found("record"))?;
    let Place { first, chain_id, seq, host_id, .. } = place;
    let select = "SELECT id, received, rewrites IS NULL AS is_first, line FROM records";
    let sql = format!(
        "{select} WHERE chain_id = $1 AND seq = $2 AND rewrites = $3 AND id <> $4
         UNION ALL SELECT NULL, raised, FALSE, edited_line FROM findings
             WHERE host_id = $5 AND record_id = $3 AND edited_line IS NOT NULL
         ORDER BY received DESC LIMIT {MAX_LATER_VERSIONS}"
    );
    let mut versions: Vec<Version> = conn.all(&sql, &params![chain_id, seq.cast_signed(), first, id, host_id])?;
    versions.extend(conn.all(&format!("{select} WHERE id IN ($1, $2)"), &params![first, id])?);
    versions.sort_by_key(|version| (!version.is_first, version.received, version.id));
    let fields = fields(&Vec::from_iter(versions.iter().map(|version| version.line.as_str())));
    let next_changed = next_changed(conn, chain_id, seq)?;
    Ok(Comparison { host_id, host: place.host, user: place.account, seq, versions, fields, next_changed })
}

fn next_changed(conn: &mut Conn, chain_id: i64, seq: u64) -> Result<Option<i64>> {
    #[derive(Deserialize)]
    struct Pair {
        first: i64,
        later: i64,
    }
    let sql = "SELECT rewrites AS first, id AS later FROM records
        WHERE chain_id = $1 AND seq > $2 AND seq <= $2 + $3 AND rewrites IS NOT NULL ORDER BY seq, id LIMIT $3";
    for Pair { first, later } in conn.all(sql, &params![chain_id, seq.cast_signed(), LOOK_AHEAD])? {
        let lines: Vec<String> = conn.all("SELECT line FROM records WHERE id IN ($1, $2)", &params![first, later])?;
        if fields(&Vec::from_iter(lines.iter().map(String::as_str))).iter().any(Field::says_something_else) {
            return Ok(Some(first));
        }
    }
    Ok(None)
}

impl Field {
    pub fn says_something_else(&self) -> bool {
        self.differs && !LINKS.contains(&self.name.as_str())
    }
}

fn fields(lines: &[&str]) -> Vec<Field> {
    let versions: Vec<_> = lines.iter().map(|line| flattened(line)).collect();
    let is_content = |name: &str| name.starts_with("content.");
    // Content that one version lacks was only not uploaded. `content_hash` says whether it differs.
    let has_content = |version: &&Vec<(String, String)>| version.iter().any(|(name, _)| is_content(name));
    let mut fields: Vec<Field> = Vec::new();
    for (name, _) in versions.iter().flatten() {
        if fields.iter().any(|field| field.name == *name) {
            continue;
        }
        let value = |version: &Vec<(String, String)>| {
            version.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone())
        };
        let mut compared = versions.iter().filter(|version| !is_content(name) || has_content(version)).map(value);
        let differs = compared.next().is_some_and(|first| compared.any(|other| other != first));
        fields.push(Field { name: name.clone(), values: versions.iter().map(value).collect(), differs });
    }
    fields
}

/// A line's values by their dotted names. An edit can leave a line that is not JSON, which is then one value.
fn flattened(line: &str) -> Vec<(String, String)> {
    /// Far more than a record has. A host could send a line of a million keys, and comparing is quadratic.
    const MAX_FIELDS: usize = 200;
    fn add(name: String, value: Value, into: &mut Vec<(String, String)>) {
        match value {
            Value::Object(members) if into.len() + members.len() <= MAX_FIELDS => {
                let prefix = if name.is_empty() { name } else { name + "." };
                members.into_iter().for_each(|(key, member)| add(format!("{prefix}{key}"), member, into));
            }
            Value::String(text) => into.push((name, text)),
            other => into.push((name, other.to_string())),
        }
    }
    let mut values = Vec::new();
    match serde_json::from_str(line) {
        Ok(record @ Value::Object(_)) => add(String::new(), record, &mut values),
        _ => values.push(("line".to_owned(), line.to_owned())),
    }
    values
}
