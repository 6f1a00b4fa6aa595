//! Which rules an exception can lift, found without trying every exception on every rule.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use hookgate_policy::{Layer, Rule, Source};

use crate::conditions::expand;

/// The entries of the exceptions' `rules`, each filed under a piece of text that an id must contain to match it.
pub(crate) struct ExceptionIndex<'a> {
    entries: Vec<Entry<'a>>,
    /// For each exception, its entries that start with `!`.
    excluded: Vec<Vec<&'a str>>,
    by_text: HashMap<String, Vec<usize>>,
    text_lengths: BTreeSet<usize>,
}

struct Entry<'a> {
    written: &'a str,
    exception: usize,
}

impl<'a> ExceptionIndex<'a> {
    pub fn new(layer: &'a Layer) -> Self {
        let (mut entries, mut excluded) = (Vec::new(), Vec::new());
        for (exception, ids) in layer.exceptions().map(|exception| exception.rules.entries()).enumerate() {
            entries.extend(ids.iter().map(|written| Entry { written, exception }));
            excluded.push(ids.iter().filter_map(|entry| entry.strip_prefix('!')).collect());
        }
        // An id may itself contain braces, so the entry counts as written too.
        let spellings = |(place, entry): (usize, &Entry<'_>)| {
            let all: BTreeSet<String> = expand(entry.written).into_iter().chain([entry.written.to_owned()]).collect();
            all.into_iter().map(move |glob| (place, glob))
        };
        let globs: Vec<(usize, String)> = entries.iter().enumerate().flat_map(spellings).collect();
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for text in globs.iter().flat_map(|(_, glob)| literal_parts(glob)) {
            *uses.entry(text).or_default() += 1;
        }
        let mut by_text: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, glob) in &globs {
            let rarest = literal_parts(glob).min_by_key(|text| (uses.get(text), Reverse(text.len())));
            by_text.entry(rarest.unwrap_or_default().to_owned()).or_default().push(*place);
        }
        Self { entries, excluded, text_lengths: by_text.keys().map(String::len).collect(), by_text }
    }

    pub fn can_lift(&self, rule: &Rule, source: &Source) -> bool {
        let lifts = |entry: &Entry<'_>| {
            let mut excluded = self.excluded.get(entry.exception).into_iter().flatten();
            rule.is_named_by(entry.written) && !excluded.any(|other| rule.is_named_by(other))
        };
        let id = rule.id.as_str();
        let of_length = |&length: &usize| {
            let last_start = if length == 0 { 0 } else { id.len() - length };
            (0..=last_start).filter_map(move |start| id.get(start..start + length))
        };
        let filed = self.text_lengths.range(..=id.len()).flat_map(of_length).filter_map(|text| self.by_text.get(text));
        // A pack's rule also answers to the id of the rule that it was split from.
        filed.flatten().filter_map(|place| self.entries.get(*place)).any(lifts)
            || (source.is_pack() && self.entries.iter().any(|entry| rule.answers_to(entry.written) && lifts(entry)))
    }
}

/// Pieces of text that every match of the glob contains.
fn literal_parts(glob: &str) -> impl Iterator<Item = &str> {
    let (before, rest) = glob.split_at(glob.find(['[', '{', '\\']).unwrap_or(glob.len()));
    let after = rest.rsplit_once([']', '}']).filter(|_| !rest.contains('\\')).map_or("", |(_, after)| after);
    [before, after].into_iter().flat_map(|part| part.split(['*', '?'])).filter(|text| !text.is_empty())
}
