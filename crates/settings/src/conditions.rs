//! A rule's conditions as they are written, for translating them into the client's own settings.

use hookgate_policy::{Conditions, Patterns};
use serde_json::Value;

pub(crate) fn may_exempt_reads(unless: &Conditions) -> bool {
    let written = serde_json::to_value(unless).unwrap_or_default();
    written
        .pointer("/path/access")
        .filter(|access| !access.is_null())
        .is_none_or(|access| texts(access).contains(&"read"))
}

pub(crate) fn given_keys(table: &Value) -> Vec<&str> {
    let is_given = |value: &Value| !value.is_null() && value.as_object().is_none_or(|inner| !inner.is_empty());
    table.as_object().into_iter().flatten().filter(|(_, value)| is_given(value)).map(|(key, _)| key.as_str()).collect()
}

pub(crate) fn has_only(table: &Value, keys: &[&str]) -> Option<()> {
    given_keys(table).iter().all(|key| keys.contains(key)).then_some(())
}

pub(crate) fn texts(one_or_many: &Value) -> Vec<&str> {
    one_or_many
        .as_array()
        .map_or(std::slice::from_ref(one_or_many), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
        .collect()
}

/// The patterns with their braces spelt out, since the client has none.
pub(crate) fn alternatives(patterns: &Value) -> Vec<String> {
    texts(patterns).into_iter().flat_map(expand).collect()
}

pub(crate) fn expand(glob: &str) -> Vec<String> {
    let innermost = glob.rmatch_indices('{').find_map(|(at, _)| {
        let (before, rest) = glob.split_at(at);
        let (choices, after) = rest.strip_prefix('{')?.split_once('}')?;
        choices.contains(',').then_some((before, choices, after))
    });
    match innermost {
        Some((before, choices, after)) if !glob.contains('\\') => {
            choices.split(',').flat_map(|choice| expand(&[before, choice, after].concat())).collect()
        }
        _ => vec![glob.to_owned()],
    }
}

/// The patterns, or none if one of them takes matches away.
pub(crate) fn unreduced(patterns: &Value) -> Vec<String> {
    Some(alternatives(patterns)).filter(|all| !all.iter().any(|one| one.starts_with('!'))).unwrap_or_default()
}

pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-+:".contains(letter))
}

pub(crate) fn last_name(glob: &str) -> &str {
    match glob.rsplit('/').next() {
        Some("") => "**",
        name => name.unwrap_or(glob),
    }
}

/// Sure of a difference only where one glob ends in a plain name that the other's ending does not match.
pub(crate) fn may_overlap(one: &str, other: &str) -> bool {
    let rules_out = |plain: &str, pattern: &str| {
        is_name(plain) && Patterns::new([pattern]).is_ok_and(|pattern| !pattern.matches_ignoring_case(plain))
    };
    !rules_out(last_name(one), last_name(other)) && !rules_out(last_name(other), last_name(one))
}
