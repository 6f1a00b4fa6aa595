//! Values that look like secrets and need no hiding: what the model wrote itself, and test passwords that Git tracks.

use std::collections::{BTreeMap, BTreeSet};

use hookgate_model::text::clip;
use hookgate_output::{Redactor, Tally, Visit};
use hookgate_secrets::{Finding, Kind, Needles, is_chosen_by_a_person, is_trivial, needles_of};

use super::known_values::is_protected;
use super::scope::Scope;
use crate::Fault;

/// The model may have written a shorter value by chance, so it must have written what stands before it too.
const SHORTEST_OWN_VALUE: usize = 6;
const BYTES_BEFORE: usize = 4;
/// How much of an output is searched for the names of files.
const MAX_HINT_BYTES: usize = 256 << 10;
/// With more different values than this, none is spared.
const MAX_VALUES: usize = 10_000;
/// Words in the path of a file whose passwords are for tests, samples or a developer's own machine.
const TEST_PATH_WORDS: &str = "test tests testing testdata spec specs fixture fixtures example examples sample samples \
    mock mocks seed seeds seeder demo e2e cypress factory factories stories doc docs readme md compose dev development \
    local devcontainer workflows ci conftest";
/// Parts of a password that was made up for a test.
const TEST_VALUE_PARTS: &str = "test pass secret dummy fake mock demo sample wrong invalid hunter2 horse";

/// The different values that were found in one call's outputs.
#[derive(Default)]
pub(super) struct Seen {
    values: BTreeMap<String, Sighting>,
    /// The texts around the plain passwords, which may name their files.
    hints: Vec<String>,
}

struct Sighting {
    needles: Vec<String>,
    is_plain_password: bool,
}

impl Seen {
    pub fn add(&mut self, finding: &Finding, text: &str) {
        let Some(value) = text.get(finding.range.clone()) else { return };
        if self.values.len() > MAX_VALUES || self.values.contains_key(value) {
            return;
        }
        let with_lead =
            text.get(text.floor_char_boundary(finding.range.start.saturating_sub(BYTES_BEFORE))..finding.range.end);
        let needles = needles_of(with_lead.filter(|_| value.len() < SHORTEST_OWN_VALUE).unwrap_or(value));
        let has_no_format = finding.kind == Kind::Password || !finding.certain;
        let is_plain_password = has_no_format && finding.kind != Kind::PersonalData && is_chosen_by_a_person(value);
        if is_plain_password {
            let hint = clip(text, MAX_HINT_BYTES.saturating_sub(self.hints.iter().map(String::len).sum()));
            if !hint.is_empty() && self.hints.last().is_none_or(|last| !last.starts_with(hint)) {
                self.hints.push(hint.to_owned());
            }
        }
        self.values.insert(value.to_owned(), Sighting { needles, is_plain_password });
    }

    /// `inputs` are the texts that the calls were given.
    pub fn spared(&self, scope: Scope<'_>, inputs: &[&str]) -> Result<BTreeSet<String>, Fault> {
        if self.values.is_empty() || self.values.len() > MAX_VALUES {
            return Ok(BTreeSet::new());
        }
        let mut written = needles(self.values.values().flat_map(|sighting| &sighting.needles))?;
        inputs.iter().for_each(|input| written.search(input.as_bytes()));
        if !written.are_all_found() {
            scope.context.secrets.search_model_text(&mut written);
        }
        let (own, others): (Vec<_>, Vec<_>) = self
            .values
            .iter()
            .partition(|(_, sighting)| sighting.needles.iter().all(|needle| written.is_found(needle)));
        let mut spared: BTreeSet<_> = own.into_iter().map(|(value, _)| value.clone()).collect();

        let plain = others.into_iter().filter(|(_, sighting)| sighting.is_plain_password);
        let plain: Vec<_> = plain.map(|(value, _)| value).collect();
        if !plain.is_empty() {
            let hints: Vec<_> = inputs.iter().copied().chain(self.hints.iter().map(String::as_str)).collect();
            spared.extend(tracked_test_passwords(scope, &plain, &hints)?);
        }
        Ok(spared)
    }
}

fn tracked_test_passwords(scope: Scope<'_>, passwords: &[&String], hints: &[&str]) -> Result<Vec<String>, Fault> {
    let sources = scope.context.secrets;
    let mut in_test_files = needles(passwords.iter().copied())?;
    let mut in_other_files = needles(passwords.iter().copied())?;
    for (file, name) in sources.tracked_files_named(hints) {
        let Some(text) = sources.text_of(&file).filter(|text| in_other_files.occur_in(text.as_bytes())) else {
            continue;
        };
        if !is_protected(scope, &file)? {
            if is_test_path(&name) { &mut in_test_files } else { &mut in_other_files }.search(text.as_bytes());
        }
    }
    let is_for_tests = |password: &&&String| {
        in_test_files.is_found(password) || (in_other_files.is_found(password) && is_test_value(password))
    };
    Ok(passwords.iter().filter(is_for_tests).map(|password| (*password).clone()).collect())
}

fn is_test_path(path: &str) -> bool {
    let is_listed = |word: &str| TEST_PATH_WORDS.split(' ').any(|listed| word.eq_ignore_ascii_case(listed));
    let ends_in_test = |word: &str| ["Test", "Tests", "Spec"].iter().any(|ending| word.ends_with(ending));
    path.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| is_listed(word) || ends_in_test(word))
}

fn is_test_value(password: &str) -> bool {
    let lower = password.to_ascii_lowercase();
    is_trivial(password) || TEST_VALUE_PARTS.split(' ').any(|part| lower.contains(part))
}

pub(super) fn needles<'v>(values: impl Iterator<Item = &'v String>) -> Result<Needles, Fault> {
    Needles::new(values).map_err(|error| Fault::Output(error.to_string()))
}

/// Redacts by `attempt`, and does it again if that replaced a value which is to be spared.
pub(super) fn redact<T>(
    scope: Scope<'_>,
    redactor: Redactor,
    inputs: &[&str],
    attempt: impl Fn(&Redactor, &mut Visit<'_>) -> (T, Tally),
) -> Result<(T, Tally), Fault> {
    let mut seen = Seen::default();
    let redacted = attempt(&redactor, &mut |finding, _, text| seen.add(finding, text));
    let spared = seen.spared(scope, inputs)?;
    if spared.is_empty() {
        return Ok(redacted);
    }
    drop(redacted);
    Ok(attempt(&redactor.sparing(spared), &mut |_, _, _| {}))
}
