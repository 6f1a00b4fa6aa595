//! Finds mistakes in a policy that loads, such as a rule that can never match.

mod adjustments;
mod allow_lists;
mod exceptions;
mod facts;
mod history;
mod invisible;
mod names;
mod problem;
mod spelling;
mod tables;
mod wider;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ptr;

use hookgate_actions::HostMachine;
use hookgate_model::{Agent, Event, Verdict};
use hookgate_rules::{
    ConditionKey, Conditions, Damaged, FieldCondition, Patterns, PolicyError, Rule, RulesById, conflict_marker,
};
use jiff::Timestamp;

use self::allow_lists::BroadAllows;
use self::history::Marks;
use self::problem::{Problem, problem};
use self::spelling::Speller;
use self::wider::{WiderRules, implies};
use crate::{Layer, Policy, Source, packs};

impl Policy {
    /// Findings in the user's own files, in the order of the files. `host` says which paths are folders.
    pub fn lint(&self, agent: &dyn Agent, now: Timestamp, host: &HostMachine) -> Result<Vec<PolicyError>, Damaged> {
        self.lint_files(agent, now, host, |_| true)
    }

    /// As [`Self::lint`], for the files with some names only.
    pub fn lint_files(
        &self,
        agent: &dyn Agent,
        now: Timestamp,
        host: &HostMachine,
        is_chosen: impl Fn(&str) -> bool,
    ) -> Result<Vec<PolicyError>, Damaged> {
        let mut findings = Vec::new();
        for layer in self.layers() {
            let rules = layer.rules().collect::<Result<Vec<_>, _>>()?;
            let linter = Linter {
                agent,
                layer,
                is_base: ptr::eq(layer, self.base()),
                now,
                host,
                by_id: RulesById::new(&rules),
                speller: Speller::default(),
                objections: OnceCell::new(),
                broad_allows: BroadAllows::default(),
                marks: OnceCell::new(),
            };
            findings.extend(void_strict(layer).filter(|finding| is_chosen(&finding.file)));
            for source in layer.sources.iter().filter(|source| !source.is_pack() && is_chosen(&source.name)) {
                if let Some(text) = source.shown_text() {
                    findings.extend(conflict_marker(&source.name, text.as_str()));
                    findings.extend(tables::findings(agent, &source.name, text));
                }
                for rule in source.rules() {
                    let rule = rule?;
                    let found = linter.rule_problems(source, rule).into_iter().flatten();
                    findings.extend(
                        found.map(|(what, fix)| source.error(&rule.span, format!("`{}` {what}", rule.id)).help(fix)),
                    );
                }
                findings.extend(adjustments::findings(layer, source, &linter.speller));
                let found = linter.exception_problems(source.exceptions()).into_iter();
                findings.extend(found.map(|(exception, (what, fix))| source.error(&exception.span, what).help(fix)));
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

/// Checks one layer. What a check needs to know of the other rules is indexed, when it is first asked for.
struct Linter<'a> {
    agent: &'a dyn Agent,
    layer: &'a Layer,
    is_base: bool,
    now: Timestamp,
    host: &'a HostMachine,
    by_id: RulesById<'a>,
    speller: Speller,
    objections: OnceCell<WiderRules<'a>>,
    broad_allows: BroadAllows<'a>,
    marks: OnceCell<Marks<'a>>,
}

fn never(why: impl AsRef<str>, fix: impl Into<String>) -> Problem {
    problem(format!("can never match: {}", why.as_ref()), fix)
}

impl<'a> Linter<'a> {
    fn rule_problems(&self, source: &Source, rule: &Rule) -> [Option<Problem>; 18] {
        let objects = rule.verdict.is_some_and(Verdict::objects);
        let ended = rule.trial_until.filter(|day| day.is_over(self.now));
        let twins = self.by_id.named_by(&rule.id).iter().filter(|other| other.id == rule.id).count() > 1;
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
            self.outranked(source, rule),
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

    /// The rules that always hold where their conditions do, and that stop the call.
    fn unconditional_objections(&self) -> WiderRules<'a> {
        let lists: HashMap<_, _> = self.layer.exceptions().map(|one| (one.rules.entries(), &one.rules)).collect();
        let liftable: HashSet<_> =
            lists.values().flat_map(|ids| self.by_id.listed_in(ids)).map(ptr::from_ref).collect();
        let mut index = WiderRules::default();
        for (position, &rule) in self.by_id.all().iter().enumerate() {
            if rule.objects()
                && rule.unless.is_empty()
                && !rule.history.restrict()
                && rule.trial_until.is_none_or(|day| day.is_over(self.now))
                && !liftable.contains(&ptr::from_ref(rule))
            {
                index.add(position, rule, &rule.conditions);
            }
        }
        index
    }

    fn outranked(&self, source: &Source, rule: &Rule) -> Option<Problem> {
        let verdict = rule.verdict.filter(|verdict| *verdict != Verdict::Deny)?;
        source.trial_until.is_none_or(|day| day.is_over(self.now)).then_some(())?;
        let outranks = |other: &Rule| {
            other.verdict > Some(verdict)
                && rule.covered_events().iter().all(|event| other.covers(event))
                && implies(&rule.conditions, &other.conditions)
        };
        let other =
            self.objections.get_or_init(|| self.unconditional_objections()).first(&rule.conditions, outranks)?;
        Some(problem(
            format!("can never decide: the stricter `{}` matches wherever it does", other.id),
            "rule order does not matter; narrow that rule with `unless`, or add an [[exception]]",
        ))
    }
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
