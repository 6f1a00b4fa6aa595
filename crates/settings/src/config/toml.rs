//! TOML.

use serde_json::Value;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike};

use super::{ConfigError, list_edit};
use crate::Settings;

pub(super) fn parse(text: &str) -> Result<Settings, ConfigError> {
    // The parser's own message quotes the line, which may hold a credential.
    ::toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        ConfigError::Invalid(format!("line {}: not valid TOML: {}", before.matches('\n').count() + 1, error.message()))
    })
}

pub(super) fn rewrite(text: &str, old: &Settings, new: &Settings) -> Result<String, ConfigError> {
    let mut document: DocumentMut = text.replace("\r\n", "\n").parse().map_err(|_| ConfigError::NotEditable)?;
    update(document.as_table_mut(), false, old, new).ok_or(ConfigError::NotEditable)?;
    let mut edited = document.to_string();
    if !text.is_empty() && !text.ends_with('\n') && edited.ends_with('\n') {
        edited.pop();
    }
    Ok(if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
}

/// `None` for a value that TOML lacks.
fn update(table: &mut dyn TableLike, is_inline: bool, old: &Settings, new: &Settings) -> Option<()> {
    old.keys().filter(|key| !new.contains_key(*key)).for_each(|key| drop(table.remove(key)));
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        let Some(present) = table.get_mut(key) else {
            table.insert(key, if is_inline { inline(value)?.into() } else { item(value)? });
            continue;
        };
        match (present, old.get(key), value) {
            (Item::Table(inner), Some(Value::Object(old)), Value::Object(new)) => update(inner, false, old, new)?,
            (Item::Value(toml_edit::Value::InlineTable(inner)), Some(Value::Object(old)), Value::Object(new)) => {
                update(inner, true, old, new)?;
            }
            (Item::ArrayOfTables(tables), Some(Value::Array(old)), Value::Array(new)) => {
                let (stays, added) = list_edit(old, new);
                let mut stays = stays.into_iter();
                tables.retain(|_| stays.next() == Some(true));
                added.into_iter().try_for_each(|value| section(value.as_object()?).map(|table| tables.push(table)))?;
            }
            (Item::Value(toml_edit::Value::Array(array)), Some(Value::Array(old)), Value::Array(new)) => {
                let (stays, added) = list_edit(old, new);
                let mut stays = stays.into_iter();
                array.retain(|_| stays.next() == Some(true));
                added.into_iter().try_for_each(|value| inline(value).map(|value| array.push(value)))?;
            }
            (present, ..) => {
                let mut replacement = inline(value)?;
                if let Some(replaced) = present.as_value() {
                    replacement.decor_mut().clone_from(replaced.decor());
                }
                *present = replacement.into();
            }
        }
    }
    Some(())
}

/// Objects get headers of their own, as in the clients' manuals.
fn item(value: &Value) -> Option<Item> {
    Some(match value {
        Value::Object(members) => section(members)?.into(),
        Value::Array(items) if items.first().is_some_and(Value::is_object) => {
            Item::ArrayOfTables(items.iter().map(|item| section(item.as_object()?)).collect::<Option<_>>()?)
        }
        _ => inline(value)?.into(),
    })
}

fn section(members: &Settings) -> Option<Table> {
    let mut table: Table = members.iter().map(|(key, value)| Some((key, item(value)?))).collect::<Option<_>>()?;
    table.set_implicit(!members.is_empty());
    Some(table)
}

fn inline(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64()?.into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(inline).collect::<Option<_>>()?,
        Value::Object(members) => {
            members.iter().map(|(key, value)| Some((key, inline(value)?))).collect::<Option<InlineTable>>()?.into()
        }
    })
}
