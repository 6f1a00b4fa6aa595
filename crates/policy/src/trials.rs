//! What is on trial, and until when.
//!
//! The trial at the top of the layer's own file, and the trial of an include, suspend rules and `default`s. They leave
//! `allow` rules in force, or trying out an allow-list would refuse all that is on it. The trial at the top of an
//! included file is the same as one on each of its rules.

use std::{fmt, ptr};

use hookgate_model::Verdict;
use hookgate_rules::{Damaged, Day, Rule};
use jiff::Timestamp;

use crate::{Layer, Policy, Source};

/// Something that is recorded and not enforced.
#[derive(Debug, PartialEq, Eq)]
pub struct Trial {
    /// The file that sets the trial.
    pub file: String,
    pub what: String,
    pub last_day: Day,
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "on trial through {}, so recorded and not enforced: {}", self.last_day, self.what)
    }
}

impl Policy {
    /// The last day on which the base layer is on trial as a whole, and not only in some rule or pack.
    pub fn whole_trial(&self) -> Option<Day> {
        let layer = self.base();
        let own = layer.sources.first()?;
        // None if one of the rules is enforced, or if there is none.
        let last_day_of_all = |sources: &[Source]| {
            let days = sources.iter().flat_map(|source| {
                let objecting = source.rules().flatten().filter(|rule| rule.verdict.is_some_and(Verdict::objects));
                objecting.map(|rule| source.trial_of(rule))
            });
            days.min().flatten()
        };
        let by_default = layer.default_during_trial(|day| day.is_some()).or(layer.default());
        let nothing_enforced = last_day_of_all(&layer.sources).filter(|_| !by_default.is_some_and(Verdict::objects));
        // In a bundle made of several files, the top file's trial is on each of its rules and on its default.
        let own_part = last_day_of_all(std::slice::from_ref(own)).min(own.trial_of_default());
        layer.own_trial().max(nothing_enforced).max(own_part)
    }

    /// The trials that are running, in the order of the files.
    pub fn trials(&self, now: Timestamp) -> Result<Vec<Trial>, Damaged> {
        let mut trials = Vec::new();
        for layer in self.layers() {
            for source in layer.sources.iter().filter(|source| !source.is_pack()) {
                let mut note = |last_day: Option<Day>, what: String| {
                    let running = last_day.filter(|day| !day.is_over(now));
                    trials.extend(running.map(|last_day| Trial { file: source.name.clone(), what, last_day }));
                };
                let head = &source.rules.head;
                let includes = if head.includes.is_empty() { "" } else { ", but not what it includes" };
                note(head.trial_until, format!("this file's own rules{includes}"));
                for include in &head.includes {
                    let what = format!("the include `{}`, except what is also included without a trial", include.name);
                    note(include.trial_until, what);
                }
                for rule in source.rules() {
                    let rule = rule?;
                    note(rule.trial_until, format!("the rule `{}`", rule.id));
                }
            }
            trials.extend(layer.running_trial_of_default(now, ptr::eq(layer, self.base())));
        }
        Ok(trials)
    }
}

impl Source {
    /// The last day on which one of its rules is on trial.
    pub fn trial_of(&self, rule: &Rule) -> Option<Day> {
        let of_source = match rule.verdict {
            Some(Verdict::Allow) if self.is_included => self.rules.head.trial_until,
            Some(Verdict::Allow) => None,
            _ => self.trial_until,
        };
        rule.trial_until.max(of_source)
    }

    pub(crate) fn trial_of_default(&self) -> Option<Day> {
        let head = &self.rules.head;
        head.default_trial_until.max(if self.is_included { self.included_on_trial } else { head.trial_until })
    }
}

impl Layer {
    fn running_trial_of_default(&self, now: Timestamp, is_base: bool) -> Option<Trial> {
        let default = self.default().or(is_base.then_some(Verdict::Deny))?;
        let mut last_day = None;
        let during = self.default_during_trial(|day| {
            let running = day.filter(|day| !day.is_over(now));
            last_day = last_day.max(running);
            running.is_some()
        });
        let during = during.filter(|during| *during != default)?;
        let what = format!("the default `{default}`; an action that no rule matches gets `{during}`");
        Some(Trial { file: self.sources.first()?.name.clone(), what, last_day: last_day? })
    }

    /// What takes the place of the `default` while it is on trial: the strictest default that is not, or else allow.
    /// None if it is enforced.
    pub(crate) fn default_during_trial(&self, mut is_running: impl FnMut(Option<Day>) -> bool) -> Option<Verdict> {
        let (own, included) = self.sources.split_first()?;
        let own_on_trial = is_running(own.trial_of_default());
        if own.rules.head.default.is_some() && !own_on_trial {
            return None;
        }
        let defaults =
            included.iter().filter_map(|source| Some((source.rules.head.default?, source.trial_of_default())));
        let enforced = defaults.filter(|(_, trial)| !is_running(*trial)).map(|(default, _)| default).max();
        let softened = enforced.unwrap_or(Verdict::Allow).min(self.default().unwrap_or(Verdict::Deny));
        (own_on_trial || enforced != self.default()).then_some(softened)
    }
}
