//! From a call's actions to a verdict.

use std::collections::BTreeMap;
use std::ptr;

use hookgate_actions::{Action, HostMachine, TracedAction};
use hookgate_model::{Event, Request, Unmatched, Verdict};
use hookgate_rules::Question;
use hookgate_rules::{Conditions, Damaged, Day, Rule, RulesForCall};
use jiff::Timestamp;

use crate::scripts::Scrutiny;
use crate::{ActionVerdict, Decision, Layer, Policy, only};

/// A request to be judged, with its actions and the machine that it is judged for.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub request: &'a Request<'a>,
    pub actions: &'a [TracedAction],
    pub host: &'a HostMachine,
    pub now: Timestamp,
    pub history: &'a dyn crate::HistorySource,
}

impl Policy {
    pub fn judge(&self, case: Case<'_>) -> Result<Decision<'_>, Damaged> {
        let mut judge = Judge::new(case, Trials::Running);
        let mut decision = judge.recall_and_decide(self)?;
        if judge.met_a_trial {
            let after = Judge::new(case, Trials::Over).recall_and_decide(self)?;
            if (after.verdict(), after.rule_ids()) != (decision.verdict(), decision.rule_ids()) {
                decision.after_trial = Some(Box::new(after));
            }
        }
        Ok(decision)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trials {
    Running,
    Over,
}

pub(crate) struct Judge<'a> {
    pub case: Case<'a>,
    scrutiny: Scrutiny,
    pub trials: Trials,
    pub met_a_trial: bool,
    pub recalled: crate::history::Recalled,
    /// Conditions on the payload, which may scan megabytes, are tried once and not for each action.
    held_for_call: BTreeMap<(*const Conditions, usize), bool>,
    /// For each `only` that has been tried: the first two actions outside it, or None if no action is inside it.
    outside_limits: BTreeMap<*const Conditions, Option<Vec<usize>>>,
}

/// Among the rules of one layer an approval outranks a mere allow; everywhere else the strictest wins.
fn rank_within_layer(verdict: Verdict) -> (bool, Verdict) {
    (verdict != Verdict::Allow, verdict)
}

pub(crate) fn note_once<'p>(rules: &mut Vec<&'p Rule>, rule: &'p Rule) {
    if !rules.iter().any(|noted| ptr::eq(*noted, rule)) {
        rules.push(rule);
    }
}

impl<'a> Judge<'a> {
    pub fn new(case: Case<'a>, trials: Trials) -> Self {
        Self {
            case,
            scrutiny: Scrutiny::Typed,
            trials,
            met_a_trial: false,
            recalled: Default::default(),
            held_for_call: BTreeMap::new(),
            outside_limits: BTreeMap::new(),
        }
    }

    /// The other actions get no verdict.
    pub fn decide_those<'p>(
        &mut self,
        policy: &'p Policy,
        scrutiny: Scrutiny,
        is_chosen: impl Fn(usize, &TracedAction) -> bool,
    ) -> Result<Decision<'p>, Damaged> {
        self.scrutiny = scrutiny;
        let mut decision =
            Decision { actions: vec![ActionVerdict::default(); self.case.actions.len()], ..Decision::default() };
        for layer in policy.layers() {
            let is_base = ptr::eq(layer, policy.base());
            let sources = layer.sources.iter().map(|source| source.rules.for_call(self.case.request));
            let rules = &sources.collect::<Result<Vec<_>, _>>()?;
            let unmatched = self.unmatched(layer, rules, is_base)?;
            for (index, action) in
                self.case.actions.iter().enumerate().filter(|(index, action)| is_chosen(*index, action))
            {
                let mut found = self.by_rules(layer, rules, &self.case.request.event, action, &mut decision)?;
                match (found.verdict, unmatched.filter(|_| scrutiny.has_default(action))) {
                    (None, Some(verdict)) if !action.is_supplementary() => {
                        found = ActionVerdict::new(verdict, layer, None)
                    }
                    (Some(Verdict::Deny), Some(default)) if !action.is_supplementary() => {
                        found.fall_back_on(default, layer)
                    }
                    (Some(Verdict::Approve), _) if !is_base => found.verdict = Some(Verdict::Allow),
                    _ => {}
                }
                if let Some(so_far) = decision.actions.get_mut(index) {
                    so_far.keep_highest(found, |verdict| verdict);
                }
            }
        }
        Ok(decision)
    }

    /// The layer's verdict on an action that none of its rules matches.
    fn unmatched<'p>(
        &mut self,
        layer: &'p Layer,
        rules: &[RulesForCall<'p>],
        is_base: bool,
    ) -> Result<Option<Verdict>, Damaged> {
        let verdict = match self.case.request.event.spec().unmatched {
            Unmatched::Neutral => None,
            Unmatched::Deny => is_base.then_some(Verdict::Deny),
            Unmatched::PolicyDefault => layer.default().or(is_base.then_some(Verdict::Deny)),
        };
        let Some(mut verdict) = verdict.filter(|verdict| verdict.objects()) else { return Ok(verdict) };
        if let Some(during_trial) = layer.default_during_trial(|last_day| self.on_trial(last_day)) {
            verdict = if during_trial.objects() && self.case.request.event.spec().unmatched == Unmatched::Deny {
                verdict
            } else {
                during_trial
            };
        }
        // The tool has run: there is nothing left to ask, and a call that a tool rule covers was judged by that rule.
        let excused = !verdict.objects()
            || (self.case.request.event == Event::PostToolUse
                && (verdict == Verdict::Ask || self.a_tool_rule_covers(layer, rules)?));
        Ok(if excused { is_base.then_some(Verdict::Allow) } else { Some(verdict) })
    }

    fn a_tool_rule_covers<'p>(&mut self, layer: &'p Layer, rules: &[RulesForCall<'p>]) -> Result<bool, Damaged> {
        for event in Event::KNOWN.iter().filter(|event| event.spec().tool_gate) {
            for action in self.case.actions {
                if self.by_rules(layer, rules, event, action, &mut Decision::default())?.verdict.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// `rules` are those of each of the layer's sources.
    fn by_rules<'p>(
        &mut self,
        layer: &'p Layer,
        rules: &[RulesForCall<'p>],
        event: &Event,
        action: &TracedAction,
        decision: &mut Decision<'p>,
    ) -> Result<ActionVerdict<'p>, Damaged> {
        let mut found = ActionVerdict::default();
        for (source, rules) in layer.sources.iter().zip(rules) {
            if source.replaced_after.is_some() && !self.on_trial(source.replaced_after) {
                continue;
            }
            for rule in rules.candidates(event, action) {
                let rule = rule?;
                if !rule.covers(event) || !self.matches(rule, action) {
                    continue;
                }
                if *event == self.case.request.event && !self.recalled.admits(rule) {
                    continue;
                }
                if self.is_lifted(layer, rule, action) {
                    note_once(&mut decision.lifted, rule);
                    continue;
                }
                if self.on_trial(source.trial_of(rule)) {
                    continue;
                }
                if rule.context.is_some() {
                    note_once(&mut decision.context, rule);
                }
                if let Some(verdict) = rule.verdict {
                    found.keep_highest(ActionVerdict::new(verdict, layer, Some(rule)), rank_within_layer);
                }
            }
        }
        Ok(found)
    }

    /// Doubt, from a wildcard or a variable, always counts against the call.
    pub fn matches(&mut self, rule: &Rule, action: &TracedAction) -> bool {
        let Some(question) = self.scrutiny.question(rule, action) else { return false };
        self.meets(rule, action, question)
    }

    pub fn meets(&mut self, rule: &Rule, action: &TracedAction, question: Question) -> bool {
        (!action.is_supplementary() || rule.conditions.kinds().next().is_some())
            && self.hold(&rule.conditions, action, question)
            && !rule.unless.iter().any(|unless| self.hold(unless, action, question.opposite()))
    }

    pub fn is_lifted(&mut self, layer: &Layer, rule: &Rule, action: &TracedAction) -> bool {
        layer.exceptions().any(|exception| {
            rule.is_in(&exception.rules)
                && exception.expires.is_none_or(|last_day| !last_day.is_over(self.case.now))
                && self.hold(&exception.conditions, action, Question::SURELY)
                && exception.only.iter().all(|limit| self.keeps_to(limit, action))
        })
    }

    /// Whether the call has other actions of the limit's kind than `lifted`, and the limit covers them all.
    fn keeps_to(&mut self, limit: &Conditions, lifted: &Action) -> bool {
        let actions = self.case.actions;
        let is_limited = |action: &Action| limit.kinds().any(|key| only::is_limited_by(key, action));
        let outside = self.outside_limits.get(&ptr::from_ref(limit)).cloned().unwrap_or_else(|| {
            let limited = actions.iter().enumerate().filter(|(_, action)| is_limited(action));
            let (inside, outside): (Vec<_>, Vec<_>) =
                limited.partition(|(_, action)| self.hold(limit, action, Question::SURELY));
            let outside = (!inside.is_empty()).then(|| outside.iter().map(|(index, _)| *index).take(2).collect());
            self.outside_limits.entry(limit).or_insert(outside).clone()
        });
        // What cannot be known meets no limit, so the unknown action that is being lifted does not count against it.
        let is_lifted = |action: &Action| ptr::eq(action, lifted) && matches!(action, Action::Unknown { .. });
        outside.is_some_and(|outside| {
            outside.iter().filter_map(|index| actions.get(*index)).all(|action| is_lifted(action))
        })
    }

    pub fn on_trial(&mut self, last_day: Option<Day>) -> bool {
        let running = self.trials == Trials::Running && last_day.is_some_and(|day| !day.is_over(self.case.now));
        self.met_a_trial |= running;
        running
    }

    fn hold(&mut self, conditions: &Conditions, action: &TracedAction, question: Question) -> bool {
        let Case { request, host, .. } = self.case;
        // Facts come last, since they may have to be read from the disk.
        conditions.hold_for(action, host, question)
            && self.hold_for_call(conditions, action.call)
            && conditions.when.as_ref().is_none_or(|when| when.holds(action, request, host, question))
    }

    fn hold_for_call(&mut self, conditions: &Conditions, call: usize) -> bool {
        *self
            .held_for_call
            .entry((conditions, call))
            .or_insert_with(|| conditions.hold_for_call(self.case.request, call))
    }
}
