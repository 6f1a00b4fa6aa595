//! Changing a policy file while keeping its comments and its order.

use anyhow::ensure;
use hookgate_model::text::{Decoded, Encoding, decode};
use toml_edit::{DocumentMut, Item, TableLike, Value};

/// `change` gives the new text. The result is UTF-8. It has a byte-order mark and Windows line ends if `policy` has.
pub fn edited(policy: &[u8], change: impl FnOnce(DocumentMut) -> anyhow::Result<String>) -> anyhow::Result<String> {
    let Decoded { text, is_lossy, .. } = decode(policy);
    ensure!(!is_lossy, "it is not Unicode text");
    let edited = change(text.replace("\r\n", "\n").parse()?)?;
    let mark = if Encoding::for_bom(policy).is_some() { "\u{feff}" } else { "" };
    Ok(format!("{mark}{}", if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited }))
}

/// Adds the table as text, since `toml_edit` would put it before the comments that end the file.
pub fn with_table_at_end(document: &DocumentMut, table: &str) -> String {
    match document.to_string().trim_end() {
        "" => table.to_owned(),
        text => format!("{text}\n\n{table}"),
    }
}

/// Keeps the spaces and the comment around an earlier value.
pub fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    let item = table.entry(key).or_insert(Item::None);
    if let Some(old) = item.as_value() {
        value.decor_mut().clone_from(old.decor());
    }
    *item = Item::Value(value);
}
