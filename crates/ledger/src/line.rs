//! One record as a line of JSON: sealing it, taking it apart and checking it, with no file system.
//!
//! The chain fields have fixed places, so that a line is verified over its own bytes and without parsing JSON.

use std::borrow::Cow;
use std::sync::LazyLock;

use hookgate_model::text::clip;
use jiff::Timestamp;
use memchr::memmem::Finder;
use serde_json::Value;

use crate::ids::random_bytes;
use crate::{ChainId, Checkpoint, Digest, Entry, Error, RecordId, printable_json};

pub const FORMAT_VERSION: u64 = 1;

/// Envelopes stay small whatever a payload calls its session or tool, so that one can always be uploaded.
const CLIP_ENVELOPES_OVER: usize = 8 * 1024;
const CLIPPED_TEXT_BYTES: usize = 256;

const HASH_KEY: &str = ",\"hash\":\"";
const CONTENT_HASH_KEY: &str = ",\"content_hash\":\"";
const CONTENT_KEY: &str = ",\"content\":";

/// A record, parsed in full.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub chain: ChainId,
    pub seq: u64,
    pub prev: Digest,
    pub id: RecordId,
    pub time: Timestamp,
    pub content_hash: Option<Digest>,
    pub hash: Digest,
    pub entry: Entry,
}

/// A record's line, with only its chain fields read. Nothing has been checked but its shape.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub chain: ChainId,
    pub seq: u64,
    pub prev: Digest,
    pub id: RecordId,
    pub content_hash: Option<Digest>,
    pub hash: Digest,
    text: &'a str,
    time: &'a str,
    hashed: &'a str,
    /// Up to the end of the `hash` field.
    envelope: &'a str,
    content: Option<&'a str>,
}

/// What is wrong with a line, alone or as the successor of another.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it is not a well-formed record")]
    Malformed,
    #[error("it has format version {0}, which this release cannot read")]
    Version(u64),
    #[error("it was edited: its envelope does not match its hash")]
    Edited,
    #[error("it was edited: its content does not match its content hash")]
    ContentEdited,
    #[error("it belongs to another chain, {0}")]
    OtherChain(ChainId),
    #[error("record {expected} should be here, but this is record {found}: records were removed or moved")]
    Gap { expected: u64, found: u64 },
    #[error("record {expected} should be here, but this is the earlier record {found}: records were moved or repeated")]
    Repeat { expected: u64, found: u64 },
    #[error("it does not link to the record before it: one of the two was rewritten")]
    Fork,
}

/// Makes the line, without its newline, that records `entry` after `head`. Returns it and the new head.
pub fn seal(head: &Checkpoint, id: RecordId, time: Timestamp, entry: &Entry) -> Result<(String, Checkpoint), Error> {
    let (Checkpoint { chain, hash: prev, .. }, seq) = (*head, head.seq.saturating_add(1));
    let mut line = format!(
        r#"{{"v":{FORMAT_VERSION},"chain":"{chain}","seq":{seq},"prev":"{prev}","id":"{id}","time":"{time:.3}","#
    );
    line += members(&printable_json(&envelope_json(entry)?));
    let mut content = String::new();
    if let Some(given) = &entry.content {
        // The salt keeps the holder of an envelope from confirming a guess at the command.
        let salt = hex::encode(random_bytes()?);
        content = format!(r#"{{"salt":"{salt}",{}}}"#, members(&printable_json(&serde_json::to_string(given)?)));
        line.extend([CONTENT_HASH_KEY, &Digest::of(content.as_bytes()).to_string(), "\""]);
    }
    let hash = Digest::of(line.as_bytes());
    let content_key = if content.is_empty() { "" } else { CONTENT_KEY };
    line.extend([HASH_KEY, &hash.to_string(), "\"", content_key, &content, "}"]);
    Ok((line, Checkpoint { chain, seq, hash }))
}

fn members(object: &str) -> &str {
    object.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(object)
}

fn envelope_json(entry: &Entry) -> serde_json::Result<String> {
    fn clip_texts(value: &mut Value) {
        match value {
            Value::String(text) => text.truncate(clip(text, CLIPPED_TEXT_BYTES).len()),
            Value::Array(items) => items.iter_mut().for_each(clip_texts),
            Value::Object(fields) => fields.values_mut().for_each(clip_texts),
            _ => {}
        }
    }
    let json = serde_json::to_string(entry)?;
    if json.len() <= CLIP_ENVELOPES_OVER {
        return Ok(json);
    }
    let mut value = serde_json::to_value(entry)?;
    clip_texts(&mut value);
    serde_json::to_string(&value)
}

impl<'a> Line<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Flaw> {
        let text = str::from_utf8(bytes.trim_ascii_end()).map_err(|_| Flaw::Malformed)?;
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut rest = text;
        match take_number(&mut rest, "{\"v\":") {
            Some(FORMAT_VERSION) => Self::parse_fields(text, rest).ok_or(Flaw::Malformed),
            Some(other) => Err(Flaw::Version(other)),
            None => Err(Flaw::Malformed),
        }
    }

    fn parse_fields(text: &'a str, mut rest: &'a str) -> Option<Self> {
        static HASH: LazyLock<Finder> = LazyLock::new(|| Finder::new(HASH_KEY));
        let chain = ChainId::from_hex(take_text(&mut rest, ",\"chain\":\"")?.as_bytes())?;
        let seq = take_number(&mut rest, ",\"seq\":")?;
        let prev = Digest::from_hex(take_text(&mut rest, ",\"prev\":\"")?.as_bytes())?;
        let id = RecordId::from_hex(take_text(&mut rest, ",\"id\":\"")?.as_bytes())?;
        let time = take_text(&mut rest, ",\"time\":\"")?;

        // Quotes inside strings are escaped, and no other key of the envelope is `hash`.
        let (hashed, mut rest) = text.split_at_checked(HASH.find(text.as_bytes())?)?;
        let hash = Digest::from_hex(take_text(&mut rest, HASH_KEY)?.as_bytes())?;
        let envelope = text.get(..text.len() - rest.len())?;
        let content = match rest.strip_suffix('}')? {
            "" => None,
            rest => Some(rest.strip_prefix(CONTENT_KEY)?),
        };
        let content_hash = hashed
            .get(hashed.len().saturating_sub(CONTENT_HASH_KEY.len() + 65)..)
            .and_then(|mut last| Digest::from_hex(take_text(&mut last, CONTENT_HASH_KEY)?.as_bytes()));
        Some(Self { chain, seq, prev, id, content_hash, hash, text, time, hashed, envelope, content })
    }

    /// Checks the line against its own hashes.
    pub fn check(&self) -> Result<(), Flaw> {
        if Digest::of(self.hashed.as_bytes()) != self.hash {
            return Err(Flaw::Edited);
        }
        match self.content {
            Some(content) if Some(Digest::of(content.as_bytes())) != self.content_hash => Err(Flaw::ContentEdited),
            _ => Ok(()),
        }
    }

    pub fn follows(&self, previous: &Checkpoint) -> Result<(), Flaw> {
        let (expected, found) = (previous.seq.saturating_add(1), self.seq);
        if self.chain != previous.chain {
            Err(Flaw::OtherChain(self.chain))
        } else if found > expected {
            Err(Flaw::Gap { expected, found })
        } else if found < expected {
            Err(Flaw::Repeat { expected, found })
        } else if self.prev != previous.hash {
            Err(Flaw::Fork)
        } else {
            Ok(())
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { chain: self.chain, seq: self.seq, hash: self.hash }
    }

    /// The record before this one, by this one's account.
    pub(crate) fn previous(&self) -> Checkpoint {
        Checkpoint { chain: self.chain, seq: self.seq.saturating_sub(1), hash: self.prev }
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.time.parse().ok()
    }

    pub(crate) fn time_as_written(&self) -> &'a str {
        self.time
    }

    /// The line as it was read.
    pub fn as_str(&self) -> &'a str {
        self.text
    }

    /// The line up to the end of its `hash` field.
    pub fn envelope(&self) -> &'a str {
        self.envelope
    }

    /// The line with its content detached. It still verifies.
    pub fn without_content(&self) -> Cow<'a, str> {
        if self.content.is_some() { format!("{}}}", self.envelope).into() } else { self.text.into() }
    }

    /// Whether the record had content that this line lacks.
    pub fn is_detached(&self) -> bool {
        self.content_hash.is_some() && self.content.is_none()
    }

    pub fn record(&self) -> Result<Record, Flaw> {
        let Self { chain, seq, prev, id, content_hash, hash, .. } = *self;
        let entry = serde_json::from_str(self.text).map_err(|_| Flaw::Malformed)?;
        Ok(Record { chain, seq, prev, id, time: self.time().ok_or(Flaw::Malformed)?, content_hash, hash, entry })
    }
}

impl Record {
    /// Reads a line without checking its hashes.
    pub fn parse(line: &[u8]) -> Result<Self, Flaw> {
        Line::parse(line)?.record()
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { chain: self.chain, seq: self.seq, hash: self.hash }
    }
}

/// Whether a line with no newline was written in full. Its hashes are not checked, since an edited record is evidence.
pub(crate) fn is_whole_record(bytes: &[u8]) -> bool {
    Line::parse(bytes).is_ok_and(|line| line.record().is_ok())
}

fn take_text<'a>(rest: &mut &'a str, key: &str) -> Option<&'a str> {
    let value = rest.strip_prefix(key)?;
    let (value, after) = value.split_at_checked(memchr::memchr(b'"', value.as_bytes())?)?;
    *rest = after.get(1..)?;
    Some(value)
}

fn take_number(rest: &mut &str, key: &str) -> Option<u64> {
    let value = rest.strip_prefix(key)?;
    let (value, after) = value.split_at_checked(value.bytes().take_while(u8::is_ascii_digit).count())?;
    *rest = after;
    value.parse().ok()
}
