//! The settings files of other clients, in JSON, JSON with comments, or TOML. Each is read into [`Settings`] and written
//! back with its comments and its order.

mod jsonc;
mod toml;

use hookgate_model::MAX_SETTINGS_BYTES;
use hookgate_model::text::{Encoding, decode};
use serde_json::Value;

use crate::{Document, Settings};

const UTF8_MARK: &str = "\u{feff}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Json,
    JsonWithComments,
    Toml,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error("it is larger than the limit of {} MiB", MAX_SETTINGS_BYTES >> 20)]
    TooLarge,
    #[error("it is not Unicode text")]
    NotText,
    #[error("{0}")]
    Invalid(String),
    #[error("it cannot be edited safely; look for a key that it has twice")]
    NotEditable,
}

pub struct ConfigDocument {
    syntax: Syntax,
    text: String,
    /// Of the byte-order marks, the clients take only UTF-8's, and only in TOML.
    keeps_mark: bool,
    has_unreadable_mark: bool,
    settings: Settings,
}

impl ConfigDocument {
    /// No bytes are no settings.
    pub fn parse(bytes: &[u8], syntax: Syntax) -> Result<Self, ConfigError> {
        if bytes.len() > MAX_SETTINGS_BYTES {
            return Err(ConfigError::TooLarge);
        }
        let decoded = decode(bytes);
        if decoded.is_lossy {
            return Err(ConfigError::NotText);
        }
        let text = decoded.text.into_owned();
        let settings = match (syntax, Document::parse(text.as_bytes())) {
            (Syntax::Toml, _) => toml::parse(&text)?,
            (_, Ok(plain)) => plain.settings().clone(),
            (Syntax::JsonWithComments, Err(_)) => jsonc::parse(&text)?,
            (Syntax::Json, Err(error)) => return Err(ConfigError::Invalid(error.to_string())),
        };
        let keeps_mark = syntax == Syntax::Toml && bytes.starts_with(UTF8_MARK.as_bytes());
        let has_unreadable_mark = Encoding::for_bom(bytes).is_some() && !keeps_mark;
        Ok(Self { syntax, text, keeps_mark, has_unreadable_mark, settings })
    }

    /// A new file with these settings.
    pub fn write(settings: &Settings, syntax: Syntax) -> Result<String, ConfigError> {
        Self::parse(b"", syntax)?.rewritten(settings)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether its byte-order mark keeps the client from reading it. [`Self::rewritten`] leaves such a mark out.
    pub fn has_unreadable_mark(&self) -> bool {
        self.has_unreadable_mark
    }

    /// The text of `settings`, with everything that did not change as it was.
    pub fn rewritten(&self, settings: &Settings) -> Result<String, ConfigError> {
        let text = match (self.syntax, Document::parse(self.text.as_bytes())) {
            (Syntax::Toml, _) => toml::rewrite(&self.text, &self.settings, settings)?,
            // `Document` keeps a file's layout more exactly, but knows no comments.
            (_, Ok(plain)) => decode(&plain.rewritten(settings)).text.into_owned(),
            (_, Err(_)) => jsonc::rewrite(&self.text, &self.settings, settings)?,
        };
        // In TOML, a table or a list of tables that has no header of its own goes with its last member.
        if without_empty(&Self::parse(text.as_bytes(), self.syntax)?.settings) != without_empty(settings) {
            return Err(ConfigError::NotEditable);
        }
        Ok(if self.keeps_mark { format!("{UTF8_MARK}{text}") } else { text })
    }
}

/// Leaves out the keys whose value is an empty list, or an object with nothing else.
fn without_empty(settings: &Settings) -> Settings {
    let kept = |value: &Value| match value {
        Value::Object(members) => Some(without_empty(members)).filter(|rest| !rest.is_empty()).map(Value::Object),
        Value::Array(items) if items.is_empty() => None,
        other => Some(other.clone()),
    };
    settings.iter().filter_map(|(key, value)| Some((key.clone(), kept(value)?))).collect()
}

/// How one list becomes another: whether each old item stays, and the items that then follow.
fn list_edit<'a, T: PartialEq>(old: &[T], new: &'a [T]) -> (Vec<bool>, Vec<&'a T>) {
    let mut rest = new.iter().peekable();
    let stays = old.iter().map(|item| rest.next_if_eq(&item).is_some()).collect();
    (stays, rest.collect())
}
