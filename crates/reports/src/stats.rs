//! Totals over records.

use std::collections::{BTreeMap, BTreeSet};

use hookgate_ledger::{Entry, Exposure, Record};
use hookgate_model::Verdict;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::prompts::{CallId, call_id};
use crate::{PromptStats, Prompts};

/// A rule of the policy that a report compares the records with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PolicyRule {
    pub id: String,
    pub verdict: Verdict,
}

/// Adds records up into [`Stats`].
pub struct StatsBuilder {
    zone: TimeZone,
    stats: Stats,
    days: BTreeMap<Date, Counts>,
    rules: BTreeMap<String, RuleCounts>,
    /// Session, call and rule. A failed call can have the same exposure in the records of two events.
    counted_exposures: BTreeSet<(Option<String>, String, String)>,
    /// The client can send PreToolUse twice for one call, and two scopes can each register the hook.
    interrupted_calls: BTreeSet<CallId>,
    /// With the rules of each.
    pub prompts: Prompts<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Stats {
    pub total: Counts,
    /// By the name of each agent that has records.
    pub agents: BTreeMap<String, Counts>,
    /// The days that have records.
    pub days: Vec<Day>,
    pub interruptions_per_day: f64,
    /// Rules that interrupted, or would have but for a trial; the noisiest first.
    pub noisiest_rules: Vec<RuleCounts>,
    pub prompts: PromptStats,
    pub never_fired: Vec<PolicyRule>,
    /// Secrets that were kept from the model, by redaction or by ending the turn, under the rule that found them.
    pub secrets_caught: BTreeMap<String, u64>,
    /// Secrets that were seen and still went to the model.
    pub secrets_got_through: BTreeMap<String, u64>,
    pub outputs_changed: u64,
    pub bytes_saved: u64,
}

/// Each record counts in `records` and in one of the next six.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub records: u64,
    pub approve: u64,
    pub allow: u64,
    pub ask: u64,
    pub deny: u64,
    pub fault: u64,
    pub neutral: u64,
    /// Calls that were refused, or held for a person to confirm.
    pub interruptions: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Day {
    pub date: Date,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct RuleCounts {
    pub rule: String,
    pub deny: u64,
    pub ask: u64,
    pub trial: u64,
}

impl StatsBuilder {
    /// Days begin at midnight in `zone`.
    pub fn new(zone: TimeZone) -> Self {
        Self {
            zone,
            stats: Stats::default(),
            days: BTreeMap::new(),
            rules: BTreeMap::new(),
            counted_exposures: BTreeSet::new(),
            interrupted_calls: BTreeSet::new(),
            prompts: Prompts::default(),
        }
    }

    pub fn add(&mut self, Record { time, entry, .. }: &Record) {
        let interrupts = interrupts(entry) && call_id(entry).is_none_or(|call| self.interrupted_calls.insert(call));
        self.stats.total.add(entry, interrupts);
        self.days.entry(self.zone.to_datetime(*time).date()).or_default().add(entry, interrupts);
        if let Some(agent) = entry.agent() {
            self.stats.agents.entry(agent.to_owned()).or_default().add(entry, interrupts);
        }
        self.add_rules(entry, interrupts);
        self.prompts.add(entry, || entry.rules.clone());
        self.add_secrets(entry);
        if let Some(output) = entry.output_change() {
            self.stats.outputs_changed += 1;
            let saved = output.bytes_before.saturating_sub(output.bytes_after);
            self.stats.bytes_saved = self.stats.bytes_saved.saturating_add(saved);
        }
    }

    fn add_secrets(&mut self, entry: &Entry) {
        let add = |totals: &mut BTreeMap<String, u64>, rule: &str, count| {
            let total = totals.entry(rule.to_owned()).or_default();
            *total = total.saturating_add(count);
        };
        let steps = entry.output.iter().flat_map(|output| &output.transforms);
        let redactions: Vec<_> = steps.filter(|step| step.kind == "redact").collect();
        for step in &redactions {
            add(&mut self.stats.secrets_caught, &step.rule, step.count);
        }
        for Exposure { rule, count } in &entry.exposures {
            let is_redacted = redactions.iter().any(|step| step.rule == *rule);
            let is_repeated = entry.tool_use_id.as_ref().is_some_and(|call| {
                !self.counted_exposures.insert((entry.session_id.clone(), call.clone(), rule.clone()))
            });
            if !is_redacted && !is_repeated {
                let Stats { secrets_caught, secrets_got_through, .. } = &mut self.stats;
                add(if entry.stopped_its_secrets() { secrets_caught } else { secrets_got_through }, rule, *count);
            }
        }
    }

    fn add_rules(&mut self, entry: &Entry, interrupts: bool) {
        for rule in entry.rules_fired() {
            if !self.rules.contains_key(rule) {
                self.rules.insert(rule.into(), RuleCounts { rule: rule.into(), ..RuleCounts::default() });
            }
        }
        let mut count = |rules: &[String], add: fn(&mut RuleCounts)| {
            for rule in rules.iter().collect::<BTreeSet<_>>() {
                self.rules.get_mut(rule).map(add);
            }
        };
        if interrupts {
            count(&entry.rules, if entry.refused() { |rule| rule.deny += 1 } else { |rule| rule.ask += 1 });
        }
        if let Some(trial) = entry.trial.as_ref().filter(|_| !entry.repeats_a_decision()) {
            count(&trial.rules, |rule| rule.trial += 1);
        }
    }

    pub fn finish(self, policy: &[PolicyRule]) -> Stats {
        let never_fired = policy.iter().filter(|rule| !self.rules.contains_key(&rule.id)).cloned().collect();
        let noise = |rule: &RuleCounts| rule.deny + rule.ask + rule.trial;
        let mut noisiest_rules: Vec<_> = self.rules.into_values().filter(|rule| noise(rule) > 0).collect();
        noisiest_rules.sort_by_key(|rule| std::cmp::Reverse(noise(rule)));
        let interruptions_per_day = self.stats.total.interruptions as f64 / self.days.len().max(1) as f64;
        let days = self.days.into_iter().map(|(date, counts)| Day { date, counts }).collect();
        Stats { days, interruptions_per_day, noisiest_rules, prompts: self.prompts.into(), never_fired, ..self.stats }
    }
}

impl Counts {
    fn add(&mut self, entry: &Entry, interrupts: bool) {
        self.records += 1;
        self.interruptions += u64::from(interrupts);
        *match entry.verdict {
            _ if entry.fault.is_some() => &mut self.fault,
            Some(Verdict::Approve) => &mut self.approve,
            Some(Verdict::Allow) => &mut self.allow,
            Some(Verdict::Ask) => &mut self.ask,
            Some(Verdict::Deny) => &mut self.deny,
            None => &mut self.neutral,
        } += 1;
    }
}

fn interrupts(entry: &Entry) -> bool {
    entry.enforced && entry.verdict.is_some_and(Verdict::objects) && !entry.repeats_a_decision()
}
