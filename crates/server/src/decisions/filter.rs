//! Which records are wanted. The filters mean what those of `hookgate audit log` do, in any letter case.

use hookgate_actions::glob::{self, Case};
use hookgate_ledger::{CANARY_SESSION, Entry};
use hookgate_model::{Event, Verdict};
use hookgate_reports::as_recorded;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::db::{Conditions, Conn, like_literal, params};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::people;
use crate::selection::{Hosts, TimeRange, period};

/// With more hosts than this, reading every host's records in order is as fast as their index.
const MAX_INDEXED_HOSTS: usize = 5;
/// Worded as in the partial index.
const OBJECTED: &str = "verdict IN ('ask', 'deny')";
const HAS_TRIAL: &str = r#"line LIKE '%,"trial":{%'"#;

#[derive(Clone, Default, Deserialize, IntoParams)]
pub struct Filter {
    /// An id or a name.
    pub host: Option<String>,
    /// An account, or the e-mail address in telemetry.
    pub user: Option<String>,
    /// claude, codex, copilot or gemini.
    pub agent: Option<String>,
    /// A session's id, or the start of one.
    pub session: Option<String>,
    /// A name or a glob, as are `tool` and `rule`.
    pub event: Option<String>,
    pub tool: Option<String>,
    /// deny, ask, allow or approve; several with commas.
    pub verdict: Option<String>,
    pub rule: Option<String>,
    /// Only calls that a rule on trial matched. `verdict` is then the one that they would have had.
    #[serde(default)]
    pub trial: bool,
    pub text: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
    pub received_before: Option<String>,
    /// The time zone of the times above. UTC unless given.
    pub tz: Option<String>,
    /// Also find neutral answers and notes.
    #[serde(default)]
    pub everything: bool,
    /// Leave out later versions of rewritten records and doctor's canaries, as whatever counts must.
    #[serde(skip)]
    pub only_counted: bool,
}

/// A [`Filter`] that has been checked, with its times and names looked up.
pub struct Search {
    pub range: TimeRange,
    pub hosts: Hosts,
    pub(super) received_before: Option<Moment>,
    /// They hold for every match. [`Self::admits`] has the last word.
    pub(super) conditions: Conditions<'static>,
    /// The part of them that an index can serve, if any.
    pub(super) indexed: Option<String>,
    verdicts: Vec<Verdict>,
    filter: Filter,
}

impl Filter {
    pub fn prepare(&self, conn: &mut Conn) -> Result<Search, Failure> {
        let zone = self.tz.as_deref();
        let range = TimeRange::parse(self.since.as_deref(), self.until.as_deref(), zone)?;
        let received_before = period("received_before", self.received_before.as_deref(), zone)?;
        let (verdicts, mut conditions) = (self.verdicts()?, Conditions::default());
        let mut hosts = Hosts::named(conn, self.host.as_deref())?;
        people::restrict(conn, self.user.as_deref(), &mut conditions, &mut hosts)?;
        self.restrict_session(conn, &mut conditions, &mut hosts)?;
        self.restrict_kinds(&mut conditions);
        self.restrict_names(conn, &mut conditions)?;
        conditions.and_given("time >= ?", range.since).and_given("time < ?", range.until);
        conditions.and_containing("line", self.text.as_deref().map(as_recorded).as_deref());

        let by_verdict = !verdicts.is_empty() && !self.trial;
        if by_verdict {
            let names: Vec<_> = verdicts.iter().map(|verdict| format!("'{}'", verdict.name())).collect();
            conditions.and(&format!("verdict IN ({})", names.join(", ")));
        }
        let indexed = if hosts.are_at_most(MAX_INDEXED_HOSTS) {
            Some(hosts.condition())
        } else {
            // `+ 0` keeps the database from reading by host.
            conditions.and(&hosts.condition().replace("host_id", "host_id + 0"));
            (by_verdict && verdicts.iter().all(|verdict| verdict.objects())).then(|| OBJECTED.to_owned())
        };
        conditions.and(indexed.as_deref().unwrap_or("1 = 1"));
        let received_before = received_before.map(|period| period.start.into());
        Ok(Search { range, hosts, received_before, conditions, indexed, verdicts, filter: self.clone() })
    }

    fn verdicts(&self) -> Result<Vec<Verdict>, Failure> {
        let named = |name: &str| {
            Verdict::ALL.into_iter().find(|verdict| verdict.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
                let problem = format!("{name:?} is not a verdict; expected one of deny, ask, allow, approve");
                Failure::bad_request(problem).at("verdict")
            })
        };
        self.verdict.iter().flat_map(|names| names.split_terminator(',')).map(named).collect()
    }

    /// An id that is some session's whole id finds that session alone.
    fn restrict_session(&self, conn: &mut Conn, conditions: &mut Conditions, hosts: &mut Hosts) -> Result<(), Failure> {
        let Some(session) = self.session.as_deref().map(str::trim) else { return Ok(()) };
        let mut found: Vec<i64> =
            conn.all("SELECT host_id FROM agent_sessions WHERE session = $1", &params![session])?;
        if found.is_empty() {
            let (begins, start) = ("LOWER(session) LIKE LOWER(?) ESCAPE '!'", like_literal(session) + "%");
            let sql = format!("SELECT DISTINCT host_id FROM agent_sessions WHERE {}", begins.replace('?', "$1"));
            found = conn.all(&sql, &params![&start])?;
            conditions.and_given(begins, Some(start));
        } else {
            conditions.and_given("session = ?", Some(session.to_owned()));
        }
        if session != CANARY_SESSION {
            hosts.narrow(found);
        }
        Ok(())
    }

    /// Which kinds of record are left out unless they are asked for.
    fn restrict_kinds(&self, conditions: &mut Conditions) {
        if !self.everything && self.event.is_none() {
            // A rule on trial can match an event whose answer stays neutral.
            let finds_trials = self.trial || self.rule.is_some();
            let neutral = if finds_trials { format!(" OR (verdict IS NULL AND {HAS_TRIAL})") } else { String::new() };
            conditions.and(&format!("(decisive = 1{neutral})"));
        }
        if self.trial {
            conditions.and(HAS_TRIAL);
        }
        if self.only_counted {
            conditions.and("rewrites IS NULL");
        }
        let wants_canaries = self.session.is_some() || (self.everything && self.verdict.is_none());
        if self.only_counted || !wants_canaries {
            conditions.and_given("session IS DISTINCT FROM ?", Some(CANARY_SESSION));
        }
    }

    fn restrict_names(&self, conn: &mut Conn, conditions: &mut Conditions) -> Result<(), Failure> {
        if let Some(name) = &self.agent {
            let agent = hookgate_agents::parse(&name.trim().to_ascii_lowercase());
            let agent = agent.map_err(|problem| Failure::bad_request(problem).at("agent"))?;
            conditions
                .and_given("COALESCE(agent, CASE WHEN event <> 'Note' THEN 'claude' END) = ?", Some(agent.name()));
        }
        for (field, pattern) in [("event", &self.event), ("tool", &self.tool), ("rule", &self.rule)] {
            let Some(pattern) = pattern.as_deref().map(str::trim) else { continue };
            glob::validate(pattern).map_err(|problem| Failure::bad_request(problem).at(field))?;
            let start = pattern.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
            if field == "rule" {
                // Only the line has the rules on trial and those of each action.
                conditions.and_containing("line", Some(&format!("\"{}", as_recorded(start))));
            } else {
                let begins = format!("LOWER({field}) LIKE LOWER(?) ESCAPE '!'");
                conditions.and_given(&begins, Some(like_literal(start) + "%"));
            }
        }
        self.event.as_deref().map_or(Ok(()), |pattern| check_event(conn, pattern))
    }
}

/// Refuses a misspelt event. One that only a newer client has is taken if a recent record has it.
fn check_event(conn: &mut Conn, pattern: &str) -> Result<(), Failure> {
    const RECENT_RECORDS: i64 = 50_000;
    if Event::KNOWN.iter().map(Event::name).chain(["Note"]).any(|name| matches(pattern, name)) {
        return Ok(());
    }
    let sql = "SELECT DISTINCT event FROM records WHERE id > (SELECT MAX(id) FROM records) - $1";
    if conn.all::<String>(sql, &params![RECENT_RECORDS])?.iter().any(|name| matches(pattern, name)) {
        return Ok(());
    }
    Err(Failure::bad_request(format!("{pattern:?} is not an event such as PreToolUse, Stop or Post*")).at("event"))
}

fn matches(pattern: &str, name: &str) -> bool {
    glob::any_alternative(pattern.trim(), |pattern| glob::matches(pattern, name, Case::Ignored))
}

impl Search {
    /// Whether the conditions alone cannot tell a match.
    pub(super) fn needs_the_record(&self) -> bool {
        let Filter { event, tool, rule, trial, .. } = &self.filter;
        *trial || event.is_some() || tool.is_some() || rule.is_some()
    }

    pub(super) fn admits(&self, entry: &Entry) -> bool {
        let Filter { event, tool, rule, trial, .. } = &self.filter;
        let would_be = entry.trial.as_ref().map(|trial| trial.verdict);
        event.as_ref().is_none_or(|pattern| matches(pattern, &entry.event))
            && tool.as_ref().is_none_or(|pattern| entry.tool.as_ref().is_some_and(|name| matches(pattern, name)))
            && rule.as_ref().is_none_or(|pattern| entry.rules_fired().any(|name| matches(pattern, name)))
            && (!trial || would_be.is_some_and(|verdict| self.verdicts.is_empty() || self.verdicts.contains(&verdict)))
    }
}
