//! JSON with comments.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::{ConfigError, list_edit};
use crate::Settings;

/// The clients strip the comments, and parse the rest as strict JSON.
const ONLY_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

fn tree(text: &str) -> Result<CstRootNode, ConfigError> {
    CstRootNode::parse(text, &ONLY_COMMENTS).map_err(|error| ConfigError::Invalid(format!("not valid JSON: {error}")))
}

pub(super) fn parse(text: &str) -> Result<Settings, ConfigError> {
    match tree(text)?.to_serde_value() {
        Some(Value::Object(settings)) => Ok(settings),
        _ => Err(ConfigError::Invalid("it is not a JSON object".to_owned())),
    }
}

pub(super) fn rewrite(text: &str, old: &Settings, new: &Settings) -> Result<String, ConfigError> {
    let root = tree(text)?;
    update(&root.object_value_or_set(), old, new);
    Ok(root.to_string())
}

fn update(object: &CstObject, old: &Settings, new: &Settings) {
    old.keys().filter(|key| !new.contains_key(*key)).filter_map(|key| object.get(key)).for_each(|gone| gone.remove());
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        let Some(property) = object.get(key) else {
            object.append(key, input(value));
            continue;
        };
        match (old.get(key), value) {
            (Some(Value::Object(old)), Value::Object(new)) => update(&property.object_value_or_set(), old, new),
            (Some(Value::Array(old)), Value::Array(new)) => {
                let (array, (stays, added)) = (property.array_value_or_set(), list_edit(old, new));
                array.elements().into_iter().zip(stays).filter(|(_, stays)| !stays).for_each(|(gone, _)| gone.remove());
                added.into_iter().for_each(|item| drop(array.append(input(item))));
            }
            _ => property.set_value(input(value)),
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
