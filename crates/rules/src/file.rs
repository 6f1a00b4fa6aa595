//! A policy file as it is written, and the checks that turn it into rules.

use std::collections::HashSet;
use std::ops::Range;

use hookgate_model::{Event, Verdict};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use crate::adjustment::AdjustmentTable;
use crate::conditions::{CommandCondition, ExceptionTable, LintFinding, RuleTable};
use crate::include::WrittenInclude;
use crate::verdict_name::VerdictName;
use crate::{
    Adjustment, Audit, ConditionKey, Conditions, Day, Examples, Exception, Fleet, Head, Include, Output, PolicyError,
    Rule, When,
};

/// The newest version of the format that this release reads.
pub const FORMAT_VERSION: u32 = 1;

/// A hookgate policy.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Policy")]
struct PolicyFile {
    /// The version of the format; 1 if left out.
    #[schemars(with = "Option<u32>")]
    version: Option<Spanned<u32>>,
    /// The verdict when no rule matches a classic gate; deny if left out.
    #[schemars(with = "Option<VerdictName>")]
    default: Option<Spanned<Verdict>>,
    /// Built-in packs, or other files relative to this one.
    #[serde(default)]
    #[schemars(with = "Vec<WrittenInclude>")]
    include: Vec<Spanned<WrittenInclude>>,
    /// Through this day this file's own rules are recorded and not enforced. What it includes is still enforced.
    trial_until: Option<Day>,
    /// Through this day `default` is recorded and not enforced.
    default_trial_until: Option<Day>,
    /// Whom to contact about a refusal that a user cannot lift. Only the managed layer's is shown.
    contact: Option<String>,
    #[serde(default)]
    adjust: Vec<AdjustmentTable>,
    #[serde(default)]
    rule: Vec<RuleTable>,
    #[serde(default)]
    exception: Vec<ExceptionTable>,
    #[serde(default)]
    output: Output,
    #[serde(default)]
    audit: Audit,
    #[serde(default)]
    undo: crate::Undo,
    #[serde(default)]
    fleet: Fleet,
    #[serde(default, rename = "signing")]
    _signing: crate::Signing,
    #[serde(default)]
    approval: crate::Approval,
}

/// The format's JSON Schema, for editors.
pub fn json_schema() -> serde_json::Value {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<PolicyFile>().to_value()
}

pub(crate) fn parse(file: &str, text: &str) -> Result<(Head, Vec<(Rule, Examples)>), PolicyError> {
    let source = Source { file, text };
    let parsed: PolicyFile = toml::from_str(text).map_err(|error| source.explain(&error))?;
    source.check_version(parsed.version.as_ref())?;
    if let Some(default) = parsed.default.as_ref().filter(|default| *default.get_ref() == Verdict::Approve) {
        return Err(source.error(default.span(), "`default` cannot be approve").help("use deny, ask or allow"));
    }
    let rules = parsed.rule.into_iter().map(|table| source.rule(table)).collect::<Result<Vec<_>, _>>()?;
    let mut ids = HashSet::new();
    if let Some((rule, _)) = rules.iter().find(|(rule, _)| !ids.insert(&rule.id)) {
        let message = format!("a second rule has the id `{}`", rule.id);
        return Err(source.error(rule.span.clone(), message).help("give each rule an id of its own"));
    }
    let head = Head {
        digest: crate::digest(text.as_bytes()),
        default: parsed.default.map(Spanned::into_inner),
        includes: parsed.include.into_iter().map(Include::from).collect(),
        history_rules: (0..).zip(&rules).filter(|(_, (rule, _))| !rule.history.is_empty()).map(|(at, _)| at).collect(),
        trial_until: parsed.trial_until,
        default_trial_until: parsed.default_trial_until,
        exceptions: parsed.exception.into_iter().map(|table| source.exception(table)).collect::<Result<_, _>>()?,
        adjustments: parsed.adjust.into_iter().map(|table| source.adjustment(table)).collect::<Result<_, _>>()?,
        contact: parsed.contact.filter(|contact| !contact.trim().is_empty()),
        output: parsed.output,
        audit: parsed.audit,
        undo: parsed.undo,
        fleet: parsed.fleet,
        approval: parsed.approval,
    };
    Ok((head, rules))
}

struct Source<'a> {
    file: &'a str,
    text: &'a str,
}

impl Source<'_> {
    fn error(&self, span: Range<usize>, message: impl std::fmt::Display) -> PolicyError {
        PolicyError::new(self.file, message).at(self.text, span)
    }

    /// A file of a newer format fails on its new keys first, but its version is the cause.
    fn explain(&self, error: &toml::de::Error) -> PolicyError {
        #[derive(Deserialize)]
        struct Versioned {
            version: Spanned<u32>,
        }
        let version = toml::from_str(self.text).ok().map(|Versioned { version }| version);
        self.check_version(version.as_ref())
            .err()
            .or_else(|| crate::conflict_marker(self.file, self.text))
            .unwrap_or_else(|| PolicyError::from_toml(self.file, self.text, error))
    }

    fn check_version(&self, version: Option<&Spanned<u32>>) -> Result<(), PolicyError> {
        match version {
            Some(version) if !(1..=FORMAT_VERSION).contains(version.get_ref()) => Err(self
                .error(version.span(), format!("format version {} is not supported", version.get_ref()))
                .help(format!("this hookgate reads version {FORMAT_VERSION}; upgrade it to read a newer one"))),
            _ => Ok(()),
        }
    }

    fn rule(&self, mut table: RuleTable) -> Result<(Rule, Examples), PolicyError> {
        let span = table.id.span();
        let rule = Rule {
            conditions: Conditions::from(&mut table),
            id: table.id.into_inner(),
            verdict: table.verdict.as_ref().map(|verdict| *verdict.get_ref()),
            reason: table.reason.trim().to_owned(),
            context: table.context.as_ref().map(|context| context.get_ref().clone()),
            events: table.events.as_ref().map(|events| self.events(events)).transpose()?.unwrap_or_default(),
            trial_until: table.trial_until,
            r#override: table.r#override,
            match_unknown: table.match_unknown.unwrap_or(true),
            history: crate::HistoryKeys { mark: table.mark, after: table.after, over: table.over },
            unless: table.unless,
            span: span.clone(),
        };
        if rule.id.trim().is_empty() || rule.id.contains(char::is_control) {
            return Err(self.error(span, "a rule's id must be one line of text").help("try `team.what-it-guards`"));
        }
        if let Some(key) = rule.history.misnamed() {
            let error = self.error(span, format!("the `{key}` of rule `{}` is not a name", rule.id));
            return Err(error.help("write one line of text with no space at either end, such as `customers`"));
        }
        if rule.verdict.is_none() && rule.context.is_none() && rule.history.mark.is_none() {
            let message = format!("rule `{}` has no `verdict`", rule.id);
            return Err(self.error(span, message).help("add `verdict = \"deny\"`, or ask, allow or approve"));
        }
        for conditions in rule.unless.iter().chain([&rule.conditions]) {
            self.check_conditions(conditions, &span)?;
        }
        if let Some(verdict) = table.verdict {
            self.check_carried(&rule, &verdict)?;
        }
        if let Some(context) = table.context {
            self.check_context_accepted(&rule, context.span())?;
        }
        Ok((rule, table.examples))
    }

    /// Rules may name events that a newer client adds, but a typo would switch a rule off in silence.
    fn events(&self, events: &Spanned<Vec<String>>) -> Result<Vec<String>, PolicyError> {
        if events.get_ref().is_empty() {
            return Err(self.error(events.span(), "`events` is empty").help("leave it out to cover the tool gates"));
        }
        for name in events.get_ref().iter().filter(|name| !Event::named(name).is_known()) {
            let letters: String = name.to_lowercase().chars().filter(|letter| letter.is_alphabetic()).collect();
            let near = |known: &&Event| strsim::damerau_levenshtein(&letters, &known.name().to_lowercase()) <= 1;
            let error = || self.error(events.span(), format!("`{name}` is not an event"));
            if let Some(known) = Event::KNOWN.iter().find(near).filter(|_| !name.ends_with(char::is_numeric)) {
                return Err(error().help(format!("did you mean `{}`?", known.name())));
            }
            if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || "_-.:".contains(letter)) {
                return Err(error().help("name each event in full; `hookgate events` lists them"));
            }
        }
        Ok(events.get_ref().clone())
    }

    fn check_carried(&self, rule: &Rule, verdict: &Spanned<Verdict>) -> Result<(), PolicyError> {
        let Some(event) = rule.covered_events().into_iter().find(|event| !event.spec().carries(*verdict.get_ref()))
        else {
            return Ok(());
        };
        let carried: Vec<_> =
            Verdict::ALL.into_iter().filter(|&v| event.spec().carries(v)).map(Verdict::name).collect();
        Err(self
            .error(verdict.span(), format!("{} cannot carry the verdict `{}`", event.name(), verdict.get_ref()))
            .help(format!("use {}, or take the event out of `events`", carried.join(" or "))))
    }

    fn check_context_accepted(&self, rule: &Rule, span: Range<usize>) -> Result<(), PolicyError> {
        let accepts = |event: &Event| event.spec().accepts_context;
        let Some(event) = rule.events.iter().map(|name| Event::named(name)).find(|event| !accepts(event)) else {
            return Ok(());
        };
        let accepting: Vec<_> = Event::KNOWN.iter().filter(|event| accepts(event)).map(Event::name).collect();
        Err(self
            .error(span, format!("{} cannot carry `context`", event.name()))
            .help(format!("these events can: {}", accepting.join(", "))))
    }

    fn check_conditions(&self, conditions: &Conditions, span: &Range<usize>) -> Result<(), PolicyError> {
        let Conditions { command, host, mcp, .. } = conditions;
        let lint_finding = command.as_deref().and_then(CommandCondition::lint_finding);
        if let Some(LintFinding { what, fix }) =
            lint_finding.or_else(|| host.as_ref()?.lint_finding()).or_else(|| mcp.as_deref()?.lint_finding())
        {
            return Err(self.error(span.clone(), format!("this can never match: {what}")).help(fix));
        }
        if conditions.when.as_deref() == Some(&When::default()) {
            return Err(self
                .error(span.clone(), "`when` names no fact")
                .help("try `when = { git_branch = \"main\" }`"));
        }
        let mut kinds = conditions.kinds();
        match (kinds.next(), kinds.next()) {
            (Some(first), Some(second)) => Err(self
                .error(span.clone(), format!("no action is both a `{}` and a `{}`", first.key(), second.key()))
                .help("write one rule for each; `command` can test its own operands")),
            _ => Ok(()),
        }
    }

    fn exception(&self, mut table: ExceptionTable) -> Result<Exception, PolicyError> {
        let span = table.rules.span();
        let conditions = Conditions::from(&mut table);
        self.check_conditions(&conditions, &span)?;
        for only in &table.only {
            self.check_conditions(only, &span)?;
            if !only.kinds().any(ConditionKey::can_limit_a_call) || !only.field.is_empty() {
                let error =
                    self.error(span, "each entry of `only` needs a `command`, `path` or `host`, and no `field`");
                return Err(error.help("write it as in `only = [{ host = \"localhost\" }]`"));
            }
        }
        if conditions == Conditions::default() && table.only.is_empty() {
            let error = self.error(span, "this exception has no condition, so it would switch its rules off");
            return Err(error.help("narrow it with `command`, `path`, `host`, `tools` or another condition"));
        }
        if table.reason.trim().is_empty() {
            return Err(self.error(span, "this exception's `reason` is empty").help("say why it is needed"));
        }
        Ok(Exception {
            rules: table.rules.into_inner(),
            reason: table.reason,
            expires: table.expires,
            conditions,
            only: table.only,
            span,
        })
    }

    fn adjustment(&self, table: AdjustmentTable) -> Result<Adjustment, PolicyError> {
        let span = table.rules.span();
        if let Some(verdict) = table.verdict.as_ref().filter(|verdict| *verdict.get_ref() == Verdict::Approve) {
            let error = self.error(verdict.span(), "a pack's rule cannot be made to approve");
            return Err(error.help("use deny, ask, or allow to switch it off"));
        }
        if table.verdict.is_none() && table.r#override.is_none() {
            return Err(self.error(span, "this adjustment changes nothing").help("add a `verdict` or an `override`"));
        }
        let verdict = table.verdict.map(Spanned::into_inner);
        Ok(Adjustment { rules: table.rules.into_inner(), verdict, r#override: table.r#override, span })
    }
}
