//! Allow-lists that restrict nothing, because something else allows all that they leave out.

use std::cell::RefCell;
use std::collections::HashMap;

use hookgate_model::{Unmatched, Verdict};
use hookgate_rules::{Conditions, Rule};

use super::wider::{WiderRules, implies};
use super::{Linter, Problem, problem};
use crate::{Layer, LayerKind, packs};

/// The ids that `policy init --import` gives. In the client those rules spared a prompt, and were never an allow-list.
const IMPORTED: &str = "imported.";

fn is_plain_allow(rule: &Rule) -> bool {
    rule.verdict == Some(Verdict::Allow)
        && rule.context.is_none()
        && rule.history.mark.is_none()
        && !rule.id.starts_with(IMPORTED)
}

/// The conditions without those that hold for everything of their kind.
fn without_catch_alls(conditions: &Conditions) -> Conditions {
    let mut rest = conditions.clone();
    rest.tools.take_if(|tools| tools.is_catch_all());
    rest.command.take_if(|command| command.is_catch_all());
    rest.path.take_if(|path| path.is_catch_all());
    rest.host.take_if(|host| host.is_catch_all());
    rest.mcp.take_if(|mcp| mcp.is_catch_all());
    rest
}

fn lets_through(rule: &Rule) -> bool {
    rule.verdict.is_some_and(|verdict| !verdict.objects()) && rule.unless.is_empty() && !rule.history.restrict()
}

/// A tool that stands for all whose actions these conditions pick from.
fn tool_of(narrow: &Conditions) -> Option<&'static str> {
    narrow.command.as_ref().map(|_| "Bash").or(narrow.mcp.as_ref().map(|_| "mcp__any__tool"))
}

/// What a broad rule still asks of the calls of that tool.
fn widened(broad: &Rule, tool: Option<&str>) -> Conditions {
    let mut wide = without_catch_alls(&broad.conditions);
    wide.tools.take_if(|tools| tool.is_some_and(|tool| tools.matches(tool)));
    wide
}

/// Whether `broad` allows every action of the kind that `list` picks from.
fn makes_void(broad: &Rule, list: &Rule) -> bool {
    let is_same_kind = broad.conditions.kinds().all(|kind| list.conditions.kinds().any(|listed| listed == kind));
    if !lets_through(broad) || !is_same_kind {
        return false;
    }
    let narrow = without_catch_alls(&list.conditions);
    let wide = widened(broad, tool_of(&narrow));
    wide.kinds().next().is_none()
        && wide != narrow
        && implies(&narrow, &wide)
        && list.covered_events().iter().all(|event| broad.covers(event))
}

/// The rules that could make an allow-list void, for each answer of [`tool_of`].
pub(super) type BroadAllows<'r> = RefCell<HashMap<Option<&'static str>, WiderRules<'r>>>;

fn broad_allows<'r>(layer: &'r Layer, tool: Option<&str>) -> WiderRules<'r> {
    let lasting = layer.sources.iter().filter(|source| source.replaced_after.is_none());
    let mut index = WiderRules::default();
    for (position, rule) in
        lasting.flat_map(|source| source.rules()).flatten().filter(|rule| lets_through(rule)).enumerate()
    {
        let wide = widened(rule, tool);
        if wide.kinds().next().is_none() {
            index.add(position, rule, &wide);
        }
    }
    index
}

impl Linter<'_> {
    /// For one of the file's own allow rules.
    pub(super) fn void_allow(&self, rule: &Rule) -> Option<Problem> {
        let narrow = is_plain_allow(rule).then(|| without_catch_alls(&rule.conditions));
        let narrow = narrow.filter(|narrow| *narrow != Conditions::default())?;
        if rule.conditions.package.is_some() {
            let fix = "for an allow-list, deny `package = \"*\"` and put the approved packages under `unless`";
            return Some(problem("restricts nothing: no `default` applies to packages", fix));
        }
        let (tool, mut indexes) = (tool_of(&narrow), self.broad_allows.borrow_mut());
        let index = indexes.entry(tool).or_insert_with(|| broad_allows(self.layer, tool));
        if let Some(broad) = index.first(&narrow, |other| makes_void(other, rule)) {
            let fix = "for an allow-list, narrow that rule, or include `strict` or `guards` in place of `standard`";
            return Some(problem(format!("restricts nothing: `{}` allows the rest too", broad.id), fix));
        }
        let by_default = rule.covered_events().iter().all(|event| event.spec().unmatched == Unmatched::PolicyDefault);
        let has_no_opinion = self.layer.default().is_none() && (!self.is_base || self.layer.kind == LayerKind::Project);
        (by_default && (self.layer.default() == Some(Verdict::Allow) || has_no_opinion)).then(|| {
            problem("restricts nothing: this layer's `default` lets the rest through", "set `default = \"deny\"`")
        })
    }

    /// For one of the file's own rules, beside `strict`.
    pub(super) fn voids_strict(&self, rule: &Rule) -> Option<Problem> {
        let strict = self.layer.pack(packs::STRICT)?;
        let list =
            strict.rules().flatten().find(|list| list.conditions.kinds().next().is_some() && makes_void(rule, list))?;
        Some(problem(format!("allows all that the allow-list `{}` leaves out", list.id), "name what it is to allow"))
    }
}
