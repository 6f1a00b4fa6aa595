//! Finds mistakes in a policy that loads, such as a rule that can never match.

mod adjustments;
mod allow_lists;
mod facts;
mod history;
mod invisible;
mod names;
mod problem;
mod tables;

use std::ptr;

use hookgate_actions::HostMachine;
use hookgate_model::{Agent, Event, Verdict};
use hookgate_rules::Patterns;
use hookgate_rules::{
    ConditionKey, Conditions, Damaged, Exception, FieldCondition, PolicyError, Rule, conflict_marker,
};
use jiff::Timestamp;

use self::problem::{Problem, problem};
use crate::{Layer, Policy, Source, packs};

impl Policy {
    /// Findings in the user's own files, in the order of the files. `host` says which paths are folders.
    pub fn lint(&self, agent: &dyn Agent, now: Timestamp, host: &HostMachine) -> Result<Vec<PolicyError>, Damaged> {
        let mut findings = Vec::new();
        for layer in self.layers() {
            let rules = layer.rules().collect::<Result<Vec<_>, _>>()?;
            findings.extend(void_strict(layer));
            for source in layer.sources.iter().filter(|source| !source.is_pack()) {
                let linter =
                    Linter { agent, layer, is_base: ptr::eq(layer, self.base()), source, rules: &rules, now, host };
                if let Some(text) = source.text() {
                    findings.extend(conflict_marker(&source.name, &text));
                    findings.extend(tables::findings(agent, &source.name, &text));
                }
                for rule in source.rules() {
                    let rule = rule?;
                    let found = linter.rule_problems(rule).into_iter().flatten();
                    findings.extend(
                        found.map(|(what, fix)| source.error(&rule.span, format!("`{}` {what}", rule.id)).help(fix)),
                    );
                }
                findings.extend(adjustments::findings(layer, source));
                for exception in source.exceptions() {
                    let found = linter.exception_problems(exception);
                    findings.extend(found.map(|(what, fix)| source.error(&exception.span, what).help(fix)));
                }
            }
        }
        Ok(findings)
    }
}

fn void_strict(layer: &Layer) -> Option<PolicyError> {
    let own = layer.sources.first().filter(|own| own.rules.head.default == Some(Verdict::Allow))?;
    let error =
        PolicyError::new(&own.name, "`default = \"allow\"` allows all that the allow-lists of `strict` leave out");
    layer.pack(packs::STRICT).map(|_| error.help("take `default` out, or include `standard` in place of `strict`"))
}

struct Linter<'a> {
    agent: &'a dyn Agent,
    layer: &'a Layer,
    is_base: bool,
    source: &'a Source,
    rules: &'a [&'a Rule],
    now: Timestamp,
    host: &'a HostMachine,
}

fn never(why: impl AsRef<str>, fix: impl Into<String>) -> Problem {
    problem(format!("can never match: {}", why.as_ref()), fix)
}

/// Whether `wide` holds wherever `narrow` does, as far as comparing them key by key shows.
fn implies(narrow: &Conditions, wide: &Conditions) -> bool {
    fn same_or_absent<T: PartialEq>(narrow: &Option<T>, wide: &Option<T>) -> bool {
        wide.is_none() || wide == narrow
    }
    same_or_absent(&narrow.tools, &wide.tools)
        && same_or_absent(&narrow.permission_mode, &wide.permission_mode)
        && same_or_absent(&narrow.agent_type, &wide.agent_type)
        && wide.field.iter().all(|(name, condition)| narrow.field.get(name) == Some(condition))
        && same_or_absent(&narrow.loss, &wide.loss)
        && same_or_absent(&narrow.command, &wide.command)
        && same_or_absent(&narrow.path, &wide.path)
        && same_or_absent(&narrow.host, &wide.host)
        && same_or_absent(&narrow.mcp, &wide.mcp)
        && same_or_absent(&narrow.unknown, &wide.unknown)
        && same_or_absent(&narrow.effect, &wide.effect)
        && same_or_absent(&narrow.package, &wide.package)
        && wide.when.as_ref().is_none_or(|wide| narrow.when.as_ref().is_some_and(|narrow| narrow.implies(wide)))
}

impl Linter<'_> {
    fn rule_problems(&self, rule: &Rule) -> [Option<Problem>; 18] {
        let objects = rule.verdict.is_some_and(Verdict::objects);
        let ended = rule.trial_until.filter(|day| day.is_over(self.now));
        let twins = self.rules.iter().filter(|other| other.id == rule.id).count() > 1;
        let cancelled = rule.unless.iter().any(|unless| implies(&rule.conditions, unless));
        let folder = rule.conditions.path.as_ref().and_then(|path| path.bare_folder(self.host));
        [
            event_problem(self.agent, rule),
            tool_problem(self.agent, rule),
            mode_problem(rule),
            folder.map(|folder| {
                problem(
                    format!("matches the folder `{folder}`, and none of the files in it"),
                    format!("add `{folder}/**`"),
                )
            }),
            field_problem(self.agent, rule),
            rule.unless.iter().chain([&rule.conditions]).find_map(facts::problem_in),
            rule.unless.iter().chain([&rule.conditions]).find_map(invisible::problem_in),
            rule.unless
                .iter()
                .find_map(|unless| exemption_problem(self.agent, unless, &rule.covered_events(), &rule.conditions))
                .map(|(what, fix)| problem(format!("has an `unless` that {what}"), fix)),
            adjustments::needless_override(self.layer, rule),
            self.history_problem(rule),
            self.outranked(rule),
            self.void_allow(rule),
            self.voids_strict(rule),
            cancelled.then(|| never("its `unless` holds wherever it does", "narrow the `unless`")),
            twins.then(|| problem("is also the id of a rule in another file or pack", "rename it")),
            (objects && rule.reason.is_empty()).then(|| problem("has no `reason`", "say why, and what to do instead")),
            ended.map(|day| {
                problem(format!("has been enforced since its trial ended on {day}"), "remove `trial_until`")
            }),
            (rule.verdict == Some(Verdict::Approve) && self.layer.kind == crate::LayerKind::Project).then(|| {
                problem("cannot approve from a project's policy", "write `allow`, which is what it counts as")
            }),
        ]
    }

    fn outranked(&self, rule: &Rule) -> Option<Problem> {
        let verdict = rule.verdict?;
        let outranks = |other: &&&Rule| {
            other.verdict.is_some_and(|other| other.objects() && other > verdict)
                && other.unless.is_empty()
                && !other.history.restrict()
                && other.trial_until.max(self.source.trial_until).is_none_or(|day| day.is_over(self.now))
                && !self.layer.exceptions().any(|exception| other.is_in(&exception.rules))
                && rule.covered_events().iter().all(|event| other.covers(event))
                && implies(&rule.conditions, &other.conditions)
        };
        let other = self.rules.iter().find(outranks)?;
        Some(problem(
            format!("can never decide: the stricter `{}` matches wherever it does", other.id),
            "rule order does not matter; narrow that rule with `unless`, or add an [[exception]]",
        ))
    }

    fn exception_problems(&self, exception: &Exception) -> impl Iterator<Item = Problem> {
        let expired = exception.expires.filter(|day| day.is_over(self.now));
        let expired = expired.map(|day| problem(format!("this exception expired on {day}"), "remove it, or renew it"));
        let fix = "an exception lifts rules of its own layer only";
        let unmatched = adjustments::unmatched(&exception.rules, self.rules, "this layer has no rule", fix);
        let lifted = self.rules.iter().filter(|rule| rule.is_in(&exception.rules));
        let mismatch = |rule: &&Rule| {
            let (wanted, given) = (rule.conditions.kinds().next()?, exception.conditions.kinds().next()?);
            let what = format!("this exception can never lift `{}`, which matches by `{}`", rule.id, wanted.key());
            // A rule also matches what cannot be known, and `unknown` lifts it there.
            (wanted != given && given != ConditionKey::Unknown)
                .then(|| problem(what, format!("narrow it with `{}`, not `{}`", wanted.key(), given.key())))
        };
        // A glob may take rules of several kinds, as long as the exception can lift one of them.
        let lifts_none = lifted.clone().all(|rule| mismatch(rule).is_some());
        let spelt_out = lifted.clone().filter(|rule| exception.rules.spells_out(&rule.id));
        let mut of_rules: Vec<_> = spelt_out.filter_map(mismatch).collect();
        if of_rules.is_empty() && lifts_none {
            of_rules.extend(lifted.clone().find_map(mismatch));
        }
        of_rules.extend(lifted.clone().find_map(|rule| too_wide(exception, rule)));
        let events: Vec<Event> = lifted.flat_map(|rule| rule.covered_events()).collect();
        let mistaken = exemption_problem(self.agent, &exception.conditions, &events, &Conditions::default())
            .filter(|_| !events.is_empty());
        let mistaken = mistaken.map(|(what, fix)| problem(format!("this exception {what}"), fix));
        let of_facts =
            facts::problem_in(&exception.conditions).or_else(|| facts::lifted_by_the_agent(&exception.conditions));
        let of_facts = of_facts.map(|(what, fix)| problem(format!("this exception {what}"), fix));
        expired.into_iter().chain(mistaken).chain(unmatched).chain(of_facts).chain(of_rules)
    }
}

/// An `effect` or an `unknown` looks narrow, though by its kind alone it may be all that the rule matches.
fn too_wide(exception: &Exception, rule: &Rule) -> Option<Problem> {
    let is_by_kind =
        exception.conditions.kinds().any(|key| matches!(key, ConditionKey::Effect | ConditionKey::Unknown));
    (is_by_kind && exception.only.is_empty() && implies(&rule.conditions, &exception.conditions)).then(|| {
        let fix = "narrow it with a `detail`, an `only` or a `field`, or switch the rule off with [[adjust]]";
        problem(format!("this exception lifts `{}` wherever it matches", rule.id), fix)
    })
}

fn event_problem(agent: &dyn Agent, rule: &Rule) -> Option<Problem> {
    let needs_a_tool = rule.conditions.tools.is_some()
        || rule.conditions.kinds().any(|kind| matches!(kind, ConditionKey::Command | ConditionKey::Mcp));
    rule.covered_events().iter().find_map(|event| {
        let name = event.name();
        if !event.is_known() {
            let near =
                Event::KNOWN.iter().map(Event::name).find(|known| strsim::damerau_levenshtein(name, known) <= 2)?;
            Some(problem(format!("names `{name}`, which is not a known event"), format!("did you mean `{near}`?")))
        } else if !agent.may_register(event) {
            Some(never(format!("hookgate is never registered on {name}"), "take the event out"))
        } else {
            (needs_a_tool && !event.spec().names_a_tool)
                .then(|| never(format!("{name} is not about one tool call"), "match its payload with `field`"))
        }
    })
}

fn misnamed_tool(agent: &dyn Agent, conditions: &Conditions) -> Option<Problem> {
    conditions.tools.as_ref()?.iter().find_map(|entry| names::tool_problem(agent, entry, true))
}

fn tool_problem(agent: &dyn Agent, rule: &Rule) -> Option<Problem> {
    if let Some((what, fix)) = misnamed_tool(agent, &rule.conditions) {
        return Some(never(what, fix));
    }
    let literals = rule.conditions.tools.as_ref()?.literals()?;
    let impossible = |kind: ConditionKey| match kind {
        ConditionKey::Mcp => literals.iter().all(|tool| !tool.starts_with("mcp__")),
        ConditionKey::Command => {
            literals.iter().all(|tool| agent.tool(tool).is_some_and(|tool| !tool.kind.runs_commands()))
        }
        _ => false,
    };
    let kind = rule.conditions.kinds().find(|kind| impossible(*kind))?;
    Some(never(format!("none of its tools yields a `{}` action", kind.key()), "take `tools` out"))
}

fn field_problem(agent: &dyn Agent, rule: &Rule) -> Option<Problem> {
    names::field_problem(agent, &rule.conditions, &rule.covered_events(), None).map(|(what, fix)| never(what, fix))
}

/// For an `unless` or an exception, which is tried on calls of these events that meet `within`.
fn exemption_problem(
    agent: &dyn Agent,
    exemption: &Conditions,
    events: &[Event],
    within: &Conditions,
) -> Option<Problem> {
    let is_mcp = within.mcp.is_some();
    let misnamed = misnamed_tool(agent, exemption)
        .or_else(|| names::field_problem(agent, exemption, events, within.tools.as_ref()).filter(|_| !is_mcp));
    if let Some((what, fix)) = misnamed {
        return Some(never(what, fix));
    }
    let takes_all = |condition: &FieldCondition| matches!(condition, FieldCondition::Regex(regex) if tables::matches_any_text(regex));
    let (name, _) = exemption.field.iter().find(|(_, condition)| takes_all(condition))?;
    let fix =
        "a regular expression is searched for anywhere, so anchor it with ^ and $; for any value, write the glob \"*\"";
    Some(problem(format!("holds for nearly any `{name}`"), fix))
}

const PERMISSION_MODES: [&str; 6] = ["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

fn mode_problem(rule: &Rule) -> Option<Problem> {
    let modes: &Patterns = rule.conditions.permission_mode.as_ref()?;
    (!PERMISSION_MODES.iter().any(|mode| modes.matches(mode)))
        .then(|| never("it names no permission mode", format!("the modes are {}", PERMISSION_MODES.join(", "))))
}
