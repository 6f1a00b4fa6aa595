//! Findings in `[output]` and `[audit]`.

use std::ops::Range;

use hookgate_ledger::Recipient;
use hookgate_model::{Agent, ToolKind};
use hookgate_rules::PolicyError;
use hookgate_rules::{Patterns, Regexp, SourceText};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::names;
use super::problem::{Problem, problem};

/// The tables as they are written, for the places of their values and the spelling of a size.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    output: WrittenOutput,
    audit: WrittenAudit,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenOutput {
    redact: Option<Spanned<Value>>,
    compact: Option<Spanned<Value>>,
    normalize: Option<Spanned<Value>>,
    patterns: Vec<WrittenPattern>,
    allow: Vec<Spanned<String>>,
    recipient: Option<Spanned<String>>,
}

#[derive(Deserialize)]
struct WrittenPattern {
    regex: Spanned<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenAudit {
    retention: Option<Spanned<String>>,
}

pub(super) fn findings(agent: &dyn Agent, file: &str, text: &SourceText) -> Vec<PolicyError> {
    let Written { output, audit } = match toml::from_str(text.as_str()) {
        Ok(written) => written,
        Err(error) => return vec![PolicyError::new(file, error.message())],
    };
    let mut found: Vec<(Range<usize>, Problem)> = Vec::new();
    for (key, switch) in [("redact", &output.redact), ("compact", &output.compact), ("normalize", &output.normalize)] {
        let Some(switch) = switch else { continue };
        let entries = switch.get_ref().as_array().into_iter().flatten().filter_map(Value::as_str);
        found.extend(entries.filter_map(|entry| Some((switch.span(), switch_problem(agent, key, entry)?))));
    }
    let mut check = |value: &Spanned<String>, find: fn(&str) -> Option<Problem>| {
        found.extend(find(value.get_ref()).map(|problem| (value.span(), problem)));
    };
    output.patterns.iter().for_each(|pattern| check(&pattern.regex, pattern_problem));
    output.allow.iter().for_each(|regex| check(regex, allow_problem));
    output.recipient.iter().for_each(|key| check(key, recipient_problem));
    audit.retention.iter().for_each(|size| check(size, size_problem));
    found.into_iter().map(|(span, (what, fix))| PolicyError::new(file, what).at(text.clone(), span).help(fix)).collect()
}

fn switch_problem(agent: &dyn Agent, key: &str, entry: &str) -> Option<Problem> {
    if let Some((what, fix)) = names::tool_problem(agent, entry, false) {
        return Some(problem(format!("an entry of `{key}` does nothing: {what}"), fix));
    }
    let named = Patterns::new([entry]).ok()?;
    let is_shell = agent.tools().iter().any(|tool| matches!(tool.kind, ToolKind::Shell(_)) && named.matches(tool.name));
    (key != "redact" && !is_shell && !names::may_name_mcp_tool(entry)).then(|| {
        problem(format!("`{key}` leaves the output of `{entry}` as it is"), "it acts on Bash, PowerShell and MCP tools")
    })
}

/// Arbitrary values in the shapes that real secrets have. An `allow` that matches one matches real ones too.
fn sample_secrets() -> impl Iterator<Item = String> {
    let (mixed, upper) = ("q7Xw2Lm9Zt4Rk8Vb", "Q7XW2LM5ZT4RK6VB");
    let bare = [8, 12, 16, 20, 32, 40, 64].map(|length| ("", mixed, length));
    let marked = [
        ("ghp_", mixed, 36),
        ("github_pat_", mixed, 82),
        ("glpat-", mixed, 20),
        ("npm_", mixed, 36),
        ("AKIA", upper, 16),
        ("AIza", mixed, 35),
        ("sk-ant-api03-", mixed, 95),
        ("sk-proj-", mixed, 48),
        ("sk_live_", mixed, 24),
        ("xoxb-", mixed, 50),
        ("eyJ", mixed, 120),
    ];
    let sample =
        |(prefix, body, length): (&str, &str, usize)| prefix.chars().chain(body.chars().cycle().take(length)).collect();
    bare.into_iter().chain(marked).map(sample)
}

fn allow_problem(regex: &str) -> Option<Problem> {
    let whole = Regexp::new(&format!("^(?:{regex})$")).ok()?;
    sample_secrets().any(|secret| whole.matches(&secret)).then(|| {
        problem(
            format!("`allow` has `{regex}`, which matches real secrets too, so they are not redacted"),
            "match only the known harmless values, by a fixed text such as `EXAMPLE`",
        )
    })
}

/// Whether the expression matches unrelated samples of ordinary text.
pub(super) fn matches_any_text(regex: &Regexp) -> bool {
    ["build", "1024"].iter().all(|text| regex.matches(text))
}

fn pattern_problem(regex: &str) -> Option<Problem> {
    matches_any_text(&Regexp::new(regex).ok()?).then(|| {
        problem(
            format!("the pattern `{regex}` matches ordinary text"),
            "give it the secret's fixed prefix, and a length",
        )
    })
}

fn recipient_problem(key: &str) -> Option<Problem> {
    // The encoding was checked when the file was loaded, so only a key of low order fails here.
    let can_seal = key.parse::<Recipient>().is_ok_and(|recipient| recipient.seal(&[]).is_ok());
    (!can_seal).then(|| {
        problem(
            "`recipient` is a key of low order, which protects nothing, so output that has to be sealed is withheld",
            "make a key with age-keygen, and give its `age1…` line",
        )
    })
}

fn size_problem(size: &str) -> Option<Problem> {
    let size = size.trim();
    let (number, unit) = size.split_at(size.trim_end_matches(char::is_alphabetic).len());
    let doubt = match unit {
        "" => "has no unit, and is read as bytes",
        "m" | "M" => "is read as megabytes, not months or minutes",
        _ if !unit.ends_with(['b', 'B', 'i', 'I']) => "has only half of a unit",
        _ if unit.starts_with(char::is_uppercase) && unit.ends_with('b') => "is read as bytes, not bits",
        _ if number.trim().split_once('.').is_some_and(|(_, digits)| digits.len() == 3) => {
            "is read with a decimal point, not with a mark for thousands"
        }
        _ => return None,
    };
    let fix = "`retention` is a size, not a time; write it in full, such as \"500 MB\" or \"2 GiB\"";
    Some(problem(format!("the retention `{size}` {doubt}"), fix))
}
