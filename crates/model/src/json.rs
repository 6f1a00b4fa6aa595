//! JSON as JavaScript programs write and read it.

use serde::de::Error as _;
use serde_json::{Map, Value};

use crate::text::{self, Encoding, UTF_16BE, UTF_16LE};

/// How many arrays and objects `serde_json` reads inside one another.
pub const MAX_JSON_DEPTH: usize = 127;
pub const MAX_SETTINGS_BYTES: usize = 2 << 20;

/// A lone surrogate becomes U+FFFD.
pub fn parse_json(bytes: &[u8]) -> serde_json::Result<Value> {
    parse_json_with(bytes, |json| serde_json::from_slice(json))
}

/// Reads JSON in UTF-8.
type Reader = fn(&[u8]) -> serde_json::Result<Value>;

pub(crate) fn parse_json_with(bytes: &[u8], read: Reader) -> serde_json::Result<Value> {
    let decoded = text::decode(bytes);
    if decoded.is_lossy {
        return Err(serde_json::Error::custom("it is not Unicode text"));
    }
    read(decoded.text.as_bytes()).or_else(|_| read(&without_lone_surrogates(decoded.text.as_bytes())))
}

/// `serde_json` gives this error no code of its own.
pub(crate) fn is_too_deep(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit exceeded")
}

/// Every string in a value, at any depth. Keys are left out.
pub fn texts_in(value: &Value) -> Vec<&str> {
    let (mut texts, mut pending) = (Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => texts.push(text.as_str()),
            Value::Array(items) => pending.extend(items.iter().rev()),
            Value::Object(fields) => pending.extend(fields.values().rev()),
            _ => {}
        }
    }
    texts
}

/// A client's settings file.
pub struct SettingsFile {
    /// Without a byte-order mark.
    pub text: String,
    pub is_utf16: bool,
    /// It starts with a byte-order mark.
    pub has_mark: bool,
    pub settings: Map<String, Value>,
}

/// Why a settings file cannot be read, at a line and a column that are counted from 1.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct SettingsError {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

impl From<serde_json::Error> for SettingsError {
    fn from(error: serde_json::Error) -> Self {
        let message = error.to_string();
        let cause = match message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause) {
            _ if is_too_deep(&error) => format!("nested deeper than the limit of {MAX_JSON_DEPTH} levels"),
            cause => format!("not valid JSON: {cause}"),
        };
        Self { line: error.line().max(1), column: error.column().max(1), cause }
    }
}

impl SettingsFile {
    /// Reads it as Claude Code does: in UTF-8 or little-endian UTF-16, and white space alone is `{}`.
    pub fn parse(bytes: &[u8]) -> Result<Self, SettingsError> {
        let error = |line, cause: String| SettingsError { line, column: 1, cause };
        if bytes.len() > MAX_SETTINGS_BYTES {
            return Err(error(1, format!("larger than the limit of {} MiB", MAX_SETTINGS_BYTES >> 20)));
        }
        let decoded = text::decode(bytes);
        let is_utf16 = decoded.encoding == UTF_16LE;
        if decoded.is_lossy || decoded.encoding == UTF_16BE {
            let before = decoded.text.split_once(char::REPLACEMENT_CHARACTER).map_or("", |(before, _)| before);
            let cause = if is_utf16 { "not valid UTF-16 text" } else { "not UTF-8 text" };
            return Err(error(before.matches('\n').count() + 1, cause.to_owned()));
        }
        let text = if decoded.text.trim().is_empty() { "{}\n".to_owned() } else { decoded.text.into_owned() };
        match parse_json(text.as_bytes())? {
            Value::Object(settings) => {
                Ok(Self { text, is_utf16, has_mark: Encoding::for_bom(bytes).is_some(), settings })
            }
            _ => Err(error(1, "not a JSON object".to_owned())),
        }
    }
}

/// The client cuts long strings by UTF-16 units, which can leave half of a pair behind.
fn without_lone_surrogates(json: &[u8]) -> Vec<u8> {
    const ESCAPE_LEN: usize = 6;
    let unit_at = |at: usize| {
        let digits = json.get(at..at + ESCAPE_LEN)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = json.to_vec();
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        at += match (unit_at(at), unit_at(at + ESCAPE_LEN)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE_LEN,
            (Some(0xD800..=0xDFFF), _) => {
                if let Some(escape) = mended.get_mut(at..at + ESCAPE_LEN) {
                    escape.copy_from_slice(b"\\ufffd");
                }
                ESCAPE_LEN
            }
            _ => 2,
        };
    }
    mended
}
