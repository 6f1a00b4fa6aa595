//! What a scan finds, and the placeholders that stand in for it.

use std::borrow::Cow;
use std::ops::Range;

/// What sort of value was found. It chooses the placeholder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    ApiKey,
    Token,
    Password,
    PrivateKey,
    PersonalData,
}

impl Kind {
    const ALL: [Self; 5] = [Self::ApiKey, Self::Token, Self::Password, Self::PrivateKey, Self::PersonalData];

    pub const fn name(self) -> &'static str {
        match self {
            Self::ApiKey => "api-key",
            Self::Token => "token",
            Self::Password => "password",
            Self::PrivateKey => "private-key",
            Self::PersonalData => "personal-data",
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub const fn placeholder(self) -> &'static str {
        match self {
            Self::ApiKey => "<REDACTED:api-key>",
            Self::Token => "<REDACTED:token>",
            Self::Password => "<REDACTED:password>",
            Self::PrivateKey => "<REDACTED:private-key>",
            Self::PersonalData => "<REDACTED:personal-data>",
        }
    }
}

/// One secret in a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// The value alone, in bytes, on character boundaries.
    pub range: Range<usize>,
    pub kind: Kind,
    /// What found it, such as `github-token`.
    pub rule: Cow<'static, str>,
    /// The value itself shows that it is a secret, so it is fit to refuse a prompt or a request on. False where only
    /// its surroundings suggest it, as in `password = "..."`.
    pub certain: bool,
}

/// Whether the text holds one of the placeholders that redaction writes.
pub fn contains_placeholder(text: &str) -> bool {
    placeholders(text).next().is_some()
}

/// Where the text holds placeholders.
pub fn placeholders(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("<REDACTED:").filter_map(|(at, _)| {
        let found =
            Kind::ALL.into_iter().find(|kind| text.get(at..).is_some_and(|rest| rest.starts_with(kind.placeholder())));
        found.map(|kind| at..at + kind.placeholder().len())
    })
}
