//! What a viewer who is limited to some groups of hosts can read.
//!
//! No page or route filters for itself. While such a viewer's request is worked on, each query begins with a `WITH`
//! clause in which every table that it names stands for the visible rows alone.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeSet;

/// The condition on the rows of `t`. `GROUPS` stands for the viewer's groups, and `hosts` is already limited to them.
const OF_GROUP: &str = "t.host_group IN GROUPS";
const OF_HOST: &str = "EXISTS (SELECT 1 FROM hosts WHERE hosts.id = t.host_id)";
const OF_REQUEST: &str = "EXISTS (SELECT 1 FROM requests WHERE requests.id = t.request_id)";
const NONE: &str = "1 = 0";

/// Every table, each after those that its condition names. A test holds this list to the schema.
const TABLES: &[(&str, &str)] = &[
    ("hosts", OF_GROUP),
    // A group with no bundle of its own has that of `default`.
    ("host_groups", "t.name IN GROUPS OR t.name = 'default'"),
    ("bundles", "t.version IN (SELECT version FROM host_groups UNION SELECT bundle_version FROM hosts)"),
    ("bundle_trials", "t.version IN (SELECT version FROM bundles)"),
    ("tallies", OF_GROUP),
    ("usage", OF_GROUP),
    ("agent_sessions", OF_HOST),
    ("applied_bundles", OF_HOST),
    ("calls", OF_HOST),
    ("chains", OF_HOST),
    ("findings", OF_HOST),
    ("histories", OF_HOST),
    ("identities", OF_HOST),
    ("records", OF_HOST),
    ("requests", OF_HOST),
    ("request_groups", OF_REQUEST),
    ("request_refusals", OF_HOST),
    ("request_steps", OF_REQUEST),
    ("telemetry_marks", OF_HOST),
    ("account_people", NONE),
    ("grant_key", NONE),
    ("terminals", NONE),
    ("admin_acts", NONE),
    ("captures", NONE),
    ("credentials", NONE),
    ("deliveries", NONE),
    ("destinations", NONE),
    ("originals", NONE),
    ("outbox", NONE),
    ("principals", NONE),
    ("schema_versions", NONE),
    ("sessions", NONE),
    ("submissions", NONE),
];

thread_local! {
    /// The groups, as an SQL list.
    static LIMIT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Puts the earlier limit back, also after a panic.
struct Restore(Option<String>);

impl Drop for Restore {
    fn drop(&mut self) {
        LIMIT.set(self.0.take());
    }
}

/// Limits every query that `work` makes on this thread to `groups`, if there are any.
pub fn limited_to<T>(groups: Option<&BTreeSet<String>>, work: impl FnOnce() -> T) -> T {
    let quoted = |name: &String| format!("'{}'", name.replace('\'', "''"));
    let list = groups.map(|groups| format!("({})", Vec::from_iter(groups.iter().map(quoted)).join(", ")));
    let _restore = Restore(LIMIT.replace(list));
    work()
}

pub fn tables_with_visibility() -> impl Iterator<Item = &'static str> {
    TABLES.iter().map(|(table, _)| *table)
}

/// `schema` is what names the real table inside a `WITH` entry of the same name.
pub(super) fn apply<'q>(query: &'q str, schema: &str) -> Cow<'q, str> {
    let Some(groups) = LIMIT.with_borrow(Clone::clone) else { return query.into() };
    let names =
        |text: &str, table: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == table);
    let mut entries = Vec::new();
    for (table, condition) in TABLES.iter().rev() {
        if names(query, table) || entries.iter().any(|entry: &String| names(entry, table)) {
            let condition = condition.replace("GROUPS", &groups);
            entries
                .insert(0, format!("{table} AS NOT MATERIALIZED (SELECT * FROM {schema}{table} t WHERE {condition})"));
        }
    }
    let (limits, query) = (entries.join(", "), query.trim_start());
    match query.strip_prefix("WITH ") {
        _ if entries.is_empty() => query.into(),
        Some(own) if own.starts_with("RECURSIVE") => format!("WITH {limits} SELECT * FROM ({query}) limited").into(),
        Some(own) => format!("WITH {limits}, {own}").into(),
        None => format!("WITH {limits} {query}").into(),
    }
}
