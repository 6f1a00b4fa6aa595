//! Errors that point into the user's file.

use std::fmt;
use std::ops::Range;

use crate::SourceText;

/// Git repeats a conflict marker's sign at least this often.
const MARKER_LENGTH: usize = 7;

/// What is wrong with a policy, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyError {
    pub file: String,
    pub message: String,
    pub help: Option<String>,
    /// The file's text and the bytes at fault.
    pub place: Option<Box<(SourceText, Range<usize>)>>,
}

impl PolicyError {
    pub fn new(file: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self { file: file.to_string(), message: message.to_string(), help: None, place: None }
    }

    #[must_use]
    pub fn at(self, text: impl Into<SourceText>, span: Range<usize>) -> Self {
        Self { place: Some(Box::new((text.into(), span))), ..self }
    }

    #[must_use]
    pub fn help(self, help: impl fmt::Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    pub fn line(&self) -> Option<usize> {
        let (text, span) = self.place.as_deref()?;
        Some(text.line_of(span.start))
    }

    pub(crate) fn from_toml(file: &str, text: &str, error: &toml::de::Error) -> Self {
        let message = error.message().split_whitespace().collect::<Vec<_>>().join(" ");
        let found = match message.split_once(", expected ") {
            Some((unknown, expected)) if unknown.starts_with("unknown ") => {
                let quoted = |text| str::split(text, '`').skip(1).step_by(2);
                let name = quoted(unknown).next().unwrap_or_default();
                let help = match (name, closest(name, quoted(expected))) {
                    ("include" | "default", _) => "move it to the top, above the first [table]".to_owned(),
                    ("redact" | "compact" | "normalize", _) => "put it below a line [output]".to_owned(),
                    (_, Some(name)) => format!("did you mean `{name}`?"),
                    (_, None) => format!("expected {expected}"),
                };
                Self::new(file, unknown.replacen("field", "key", 1).replacen("variant", "value", 1)).help(help)
            }
            Some((_, "a sequence")) => {
                let is_table =
                    error.span().and_then(|span| line_at(text, span.start)).is_some_and(|line| line.starts_with('['));
                let help = if is_table { "double the brackets, as in [[rule]]" } else { "put the value in [brackets]" };
                Self::new(file, "this must be a list").help(help)
            }
            Some((found, "u32")) if found.starts_with("invalid type") => {
                Self::new(file, "this must be a whole number").help("write it without quotes, as in `version = 1`")
            }
            _ if error
                .span()
                .and_then(|span| line_at(text, span.start))
                .is_some_and(|line| line.starts_with("```")) =>
            {
                Self::new(file, "this line is a Markdown code fence").help("delete it, and the one at the other end")
            }
            _ if message.contains("escape") || message.contains("unicode value") => {
                Self::new(file, message).help("write paths and patterns with backslashes in 'single quotes'")
            }
            _ if error
                .span()
                .and_then(|span| line_at(text, span.start))
                .is_some_and(|line| line.contains('\u{a0}')) =>
            {
                Self::new(file, message).help("this line has a no-break space; replace it with a plain one")
            }
            _ if text.get(error.span().unwrap_or_default()).is_some_and(|at| at.contains(['“', '”', '‘', '’'])) => {
                Self::new(file, message).help("replace the curly quotes with straight ones")
            }
            _ => Self::new(file, message.replacen("missing field", "missing key", 1)),
        };
        match error.span() {
            Some(span) => found.at(text, span),
            None => found,
        }
    }
}

/// The first line that Git wrote into the file to mark a conflict.
pub fn conflict_marker(file: &str, text: &str) -> Option<PolicyError> {
    let is_run_of = |line: &str, sign: char| {
        let rest = line.trim_start_matches(sign);
        line.len() - rest.len() >= MARKER_LENGTH && (rest.trim().is_empty() || rest.starts_with(' '))
    };
    let find = |signs: &[char]| {
        let mut starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        starts.find(|&at| {
            let line = text.get(at..).and_then(|rest| rest.lines().next()).unwrap_or_default();
            signs.iter().any(|&sign| is_run_of(line, sign))
        })
    };
    // A row of `=` can also underline a heading in a text, so alone it counts only where it breaks the TOML.
    let breaks_at = |at: &usize| {
        text.parse::<toml::Table>()
            .is_err_and(|error| error.span().is_some_and(|span| (*at..*at + MARKER_LENGTH).contains(&span.start)))
    };
    let at = find(&['<', '|', '>']).or_else(|| find(&['=']).filter(breaks_at))?;
    let error = PolicyError::new(file, "this line is a marker of an unresolved merge conflict");
    Some(
        error
            .at(text, at..at + MARKER_LENGTH)
            .help("keep one side and delete the marker lines, or run `git merge --abort`"),
    )
}

fn line_at(text: &str, at: usize) -> Option<&str> {
    let start = text.get(..at)?.rfind('\n').map_or(0, |newline| newline + 1);
    text.get(start..)?.lines().next()
}

/// One line, without the file's text: it reaches the model, and the file may not be what it claims to be.
impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line() {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.message)?;
        self.help.as_ref().map_or(Ok(()), |help| write!(f, "; {help}"))
    }
}

impl std::error::Error for PolicyError {}

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let scored = candidates.into_iter().map(|candidate| (strsim::jaro(&name, &candidate.to_lowercase()), candidate));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}
