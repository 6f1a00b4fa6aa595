//! Secrets whose values are known, found with no name beside them and in the encodings that tools print.

mod forms;
mod sources;
mod views;

use std::ops::Range;

use self::forms::{Form, Forms};
pub use self::sources::{values_in_file, values_in_variable};
use crate::alphabet::{is_base64, rest, run_end, run_start};
use crate::{Finding, Kind};

/// Fewer bytes at the end of a stream are not taken for the start of a value.
const SHORTEST_START: usize = 4;
/// How far back an unfinished value is looked for.
const LONGEST_START: usize = 4 << 10;

/// One secret, or one line of a private key.
#[derive(Clone, PartialEq, Eq)]
pub struct KnownValue {
    pub text: String,
    pub kind: Kind,
    pub rule: &'static str,
    /// The file or the variable that it is kept in.
    pub origin: String,
    /// False for a value that only looks generated, under a name that says nothing.
    pub certain: bool,
}

/// Values to look for. They are only ever held in memory, and `Debug` does not show them.
pub struct KnownValues {
    values: Vec<KnownValue>,
    forms: Forms,
}

impl std::fmt::Debug for KnownValues {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} known values", self.values.len())
    }
}

impl KnownValues {
    /// `None` if there are no values.
    pub fn new(mut values: Vec<KnownValue>) -> Option<Self> {
        // Of two equal values, the first is the one that is found.
        values.sort_by_key(|value| !value.certain);
        (!values.is_empty()).then(|| Self { forms: Forms::of(&values), values })
    }

    /// Where the first value in `text` is kept.
    pub fn origin_in(&self, text: &str) -> Option<&str> {
        self.matches(text.as_bytes()).first().map(|(_, value)| value.origin.as_str())
    }

    pub(crate) fn find(&self, text: &[u8], findings: &mut Vec<Finding>) {
        findings.extend(self.matches(text).into_iter().map(|(range, value)| Finding {
            range,
            kind: value.kind,
            rule: value.rule.into(),
            certain: value.certain,
        }));
    }

    /// Where a value starts that the end of `text` may be in the middle of.
    pub fn unfinished_from(&self, text: &[u8]) -> Option<usize> {
        let offset = text.len().saturating_sub(LONGEST_START);
        let recent = rest(text, offset);
        let start_in = |text: &[u8]| {
            (0..(text.len() + 1).saturating_sub(SHORTEST_START)).find(|&at| self.forms.go_on_from(rest(text, at)))
        };
        let in_views =
            views::all(recent).filter_map(|view| Some(view.original(start_in(&view.text)?..view.text.len()).start));
        in_views.chain(start_in(recent)).min().map(|start| offset + start)
    }

    fn matches(&self, text: &[u8]) -> Vec<(Range<usize>, &KnownValue)> {
        if text.len() < forms::PREFIX_BYTES {
            return Vec::new();
        }
        let mut found: Vec<(Range<usize>, &Form)> = self.forms.find_in(text).collect();
        for view in views::all(text) {
            found.extend(self.forms.find_in(&view.text).map(|(range, form)| (view.original(range), form)));
        }
        found.sort_by_key(|(range, _)| range.start);
        let mut widened_to = 0;
        let whole = found.into_iter().filter_map(|(mut range, form)| {
            // The characters next to it hold some of its bits, and what is left of such a word is of no use.
            if form.is_base64 && range.end > widened_to {
                let unwidened = range.start.saturating_sub(widened_to);
                let start = run_start(text, range.start, unwidened, |b| is_base64(b) && b != b'=');
                let is_after_escape = start < range.start && rest(text, start.wrapping_sub(1)).starts_with(b"\\n");
                range = start + usize::from(is_after_escape)..run_end(text, range.end, usize::MAX, is_base64);
                widened_to = range.end;
            }
            Some((range, self.values.get(form.value)?))
        });
        whole.collect()
    }
}
