//! A policy given as text: whether it loads, what to know before publishing it, and what it would have decided.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hookgate_actions::HostMachine;
use hookgate_gate::{ReplayReport, Replayed, Replayer};
use hookgate_model::Event;
use hookgate_policy::Policy;
use hookgate_settings::{Finding, Tier};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::db::Conn;
use crate::decisions::{self, Filter};
use crate::failure::Failure;
use crate::json_limit;

const MAX_RECORDS: usize = 50_000;
/// Fewer, since they are replayed after the scan, together with the earlier records of their sessions.
const MAX_RECORDS_WITH_HISTORY: usize = 10_000;
const REPLAY_TIME: Duration = Duration::from_secs(5);

#[derive(Serialize, ToSchema)]
pub struct Replay {
    #[serde(flatten)]
    #[schema(value_type = Object)]
    pub report: ReplayReport,
    pub advisories: Vec<String>,
    pub next: Option<i64>,
}

/// A text can include built-in packs but no file, so loading one reads nothing of the server's.
pub fn load(text: &str) -> Result<Policy, Failure> {
    Policy::from_text("policy.toml", text).map_err(Failure::bad_request)
}

pub fn lint_settings(json: &[u8]) -> Result<Vec<Finding>, Failure> {
    json_limit::check(json)?;
    Ok(hookgate_settings::lint(json, Tier::Managed))
}

pub fn advisories(policy: &Policy) -> Vec<String> {
    let content = policy.uploads_content().then(|| hookgate_fleet::CONTENT_ADVISORY.to_owned());
    content
        .into_iter()
        .chain(
            policy
                .lint(&hookgate_agents::Claude, Timestamp::now(), &HostMachine::example())
                .into_iter()
                .flatten()
                .map(|found| found.to_string()),
        )
        .collect()
}

pub fn replay(conn: &mut Conn, text: &str, filter: Filter, before: i64) -> Result<Replay, Failure> {
    json_limit::check_toml(text)?;
    let (policy, now) = (load(text).map_err(|failure| failure.at("pasted"))?, Timestamp::now());
    let search = Filter { everything: true, only_counted: true, ..filter }.prepare(conn)?;
    let (mut report, mut replayer) = (ReplayReport::default(), Replayer::new(hookgate_agents::ALL, &policy, now));
    // The scan goes back in time, and a history is made forwards. These are the ids that it found of each session.
    let mut sessions: BTreeMap<(i64, Option<String>), BTreeSet<i64>> = BTreeMap::new();
    let limit = if policy.uses_history() { MAX_RECORDS_WITH_HISTORY } else { MAX_RECORDS };
    let next = decisions::scan(conn, &search, (before, limit, REPLAY_TIME), |stored| {
        let record = stored.record()?;
        let (missing, entry) = (stored.missing_content(&record), record.entry);
        if let Some(missing) = missing {
            let is_gate = Event::named(&entry.event).spec().enforceable();
            report.add(if is_gate { Replayed::Impossible(missing.why_not_replayed()) } else { Replayed::NotAGate });
        } else if policy.uses_history() {
            sessions.entry((stored.host_id, entry.session_id)).or_default().insert(stored.id);
        } else {
            report.add(replayer.record(&entry));
        }
        Ok(())
    })?;
    for ((host_id, session), found) in sessions {
        decisions::of_session(conn, host_id, session.as_deref(), found.last().copied().unwrap_or(0), |stored| {
            let replayed = replayer.record(&stored.record()?.entry);
            report.add(if found.contains(&stored.id) { replayed } else { Replayed::NotAGate });
            Ok(())
        })?;
    }
    Ok(Replay { report, advisories: advisories(&policy), next })
}
