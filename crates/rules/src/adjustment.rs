//! `[[adjust]]`: a policy's changes to the rules of the packs that it includes.

use std::ops::Range;

use hookgate_model::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::{Override, Rule, RuleIds};

/// Changes rules of the built-in packs that this layer includes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Adjustment")]
pub(crate) struct AdjustmentTable {
    /// The ids of rules that deny or ask, or globs on them.
    #[schemars(with = "Vec<String>")]
    pub rules: Spanned<RuleIds>,
    /// Their new verdict: deny, ask, or allow to switch them off.
    #[schemars(with = "Option<crate::verdict_name::VerdictName>")]
    pub verdict: Option<Spanned<Verdict>>,
    /// Who may lift them with `hookgate allow` or `hookgate request`, if the policy is managed.
    pub r#override: Option<Override>,
}

/// A checked adjustment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    pub rules: RuleIds,
    pub verdict: Option<Verdict>,
    pub r#override: Option<Override>,
    /// Where its `rules` stand in its file.
    pub span: Range<usize>,
}

/// Their order never matters: an id outranks a glob, and among equals the strictest verdict or `override` wins.
pub(crate) fn apply(adjustments: &[Adjustment], rule: &mut Rule) {
    if !rule.objects() {
        return;
    }
    let own: Vec<_> = adjustments.iter().filter(|adjustment| rule.is_in(&adjustment.rules)).collect();
    let overrides = own
        .iter()
        .filter_map(|adjustment| Some((adjustment.rules.spells_out(&rule.id), adjustment.r#override.as_ref()?)));
    if let Some((_, chosen)) = overrides.max() {
        rule.r#override = Some(chosen.clone());
    }
    let ranked = own.iter().filter_map(|adjustment| Some((adjustment.rules.spells_out(&rule.id), adjustment.verdict?)));
    if let Some((_, verdict)) = ranked.max() {
        // As an `allow` rule it would put what it used to stop on the allow-list.
        rule.verdict = Some(verdict).filter(|verdict| verdict.objects());
    }
}
