//! A call as its approver sees it.
//!
//! Unlike the other messages these refuse unknown fields: a server must not have a call approved that it cannot show whole.

use std::collections::BTreeSet;

use hookgate_ledger::Digest;
use serde::{Deserialize, Serialize};

/// The most that a call's JSON may take, with its scripts.
pub const MAX_CALL_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub account: String,
    /// The hash of the policy that refused it.
    pub policy: String,
    pub tool: String,
    pub folder: String,
    pub input: Vec<Excerpt>,
    pub objections: Vec<Objection>,
    /// What the gate found that it does, in words. The list of a very long call is cut, and then says so.
    pub actions: Vec<String>,
    pub facts: Vec<Fact>,
    pub scripts: Vec<Excerpt>,
    /// A salted hash of all this with its secrets in, so that they are bound too.
    pub secrets: Digest,
}

/// A rule that has `approvers`, and the action that it stops.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Objection {
    pub rule: String,
    pub approvers: String,
    pub reason: String,
    pub action: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fact {
    pub name: String,
    pub value: String,
}

/// A field of the input, or a script.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Excerpt {
    pub name: String,
    pub text: Vec<Piece>,
}

/// A secret is a piece of its own and not a placeholder in the text, so no text can pass for one or hide one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Piece {
    Text(String),
    Hidden {
        kind: String,
        characters: usize,
        /// It has spaces or characters that mean something to a shell, so it could be a command.
        has_syntax: bool,
        /// It is hidden only because the same text is a secret elsewhere. Anything can be hidden in that way.
        is_repeat: bool,
    },
}

impl Call {
    pub fn rules(&self) -> BTreeSet<&str> {
        self.objections.iter().map(|objection| objection.rule.as_str()).collect()
    }

    /// Each of these groups has to approve.
    pub fn groups(&self) -> BTreeSet<&str> {
        self.objections.iter().map(|objection| objection.approvers.as_str()).collect()
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.input.iter().chain(&self.scripts).flat_map(|excerpt| &excerpt.text)
    }
}

impl Piece {
    /// Whether it could hide a command, or what a command acts on.
    pub fn is_risky(&self) -> bool {
        matches!(self, Self::Hidden { has_syntax: true, .. } | Self::Hidden { is_repeat: true, .. })
    }

    pub fn hiding(kind: &str, secret: &str, is_repeat: bool) -> Self {
        let is_inert = |c: char| c.is_alphanumeric() || "_-+/=.:@%,".contains(c);
        Self::Hidden {
            kind: kind.to_owned(),
            characters: secret.chars().count(),
            has_syntax: !secret.chars().all(is_inert),
            is_repeat,
        }
    }
}
