//! Looking for secrets by their values, where no name or marker stands beside them.

use crate::words::is_among;
use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError};

use crate::alphabet::is_base64;
use crate::private_keys::FULL_LINE;
use crate::randomness::{is_mixed_case, is_random, is_wordy};

/// A shorter value turns up in ordinary text by chance.
const SHORTEST_VALUE: usize = 8;
/// A shorter value that is only words, or only digits, is as likely the name of a database or a user.
const SHORTEST_PHRASE: usize = 16;
const SHORTEST_GENERATED: usize = 12;
const SHORTEST_WORD: usize = 3;
/// A password that a person chose has no more runs of digits.
const MOST_NUMBERS: usize = 3;
const COMMIT_ID_LENGTH: usize = 40;
/// Passwords of sample configurations, without the digits and signs that are added to them.
const DEFAULT_PASSWORDS: &str = "password passw0rd p@ssw0rd p@ssword secret postgres mysql admin root test testing dev \
    development localhost qwerty letmein minioadmin supersecret";

/// What to search for to find this secret again: itself or, of a private key, each full line, since tools number,
/// indent and escape the lines.
pub fn needles_of(value: &str) -> Vec<String> {
    let text = value.replace("\\n", "\n");
    if !text.contains('\n') {
        return vec![value.to_owned()];
    }
    let runs = text.split(|c: char| !u8::try_from(c).is_ok_and(is_base64));
    // In a diff, `+` marks an added line.
    let lines = runs.map(|run| run.trim_start_matches('+')).filter(|run| run.len() >= FULL_LINE);
    let lines: Vec<_> = lines.map(str::to_owned).collect();
    if lines.is_empty() { vec![value.to_owned()] } else { lines }
}

/// Whether a secret's value is too short or too ordinary to be recognised without its name.
pub fn is_trivial(value: &str) -> bool {
    let bytes = value.as_bytes();
    let is_one_word = [u8::is_ascii_lowercase, u8::is_ascii_uppercase].iter().any(|class| bytes.iter().all(class));
    let has_digit = bytes.iter().any(u8::is_ascii_digit);
    let is_plain = is_one_word || bytes.iter().all(u8::is_ascii_digit) || (is_wordy(bytes) && !has_digit);
    bytes.len() < SHORTEST_VALUE
        || (is_plain && bytes.len() < SHORTEST_PHRASE)
        || is_among!(value.trim_end_matches(|c: char| !c.is_alphabetic()).as_bytes(), DEFAULT_PASSWORDS)
}

/// Whether a value reads as words, with a few digits or signs at most, and so was not generated.
pub fn is_chosen_by_a_person(value: &str) -> bool {
    let is_word = |run: &&str| run.len() >= SHORTEST_WORD && run.contains(['a', 'e', 'i', 'o', 'u', 'y']);
    let in_words: usize = value.split(|c: char| !c.is_ascii_lowercase()).filter(is_word).map(str::len).sum();
    let numbers = value.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).count();
    let letters = value.bytes().filter(u8::is_ascii_alphabetic).count();
    is_trivial(value) || (in_words > 0 && in_words * 3 >= letters * 2 && numbers <= MOST_NUMBERS)
}

/// Whether the text has a word that looks generated, other than a commit's id.
pub fn has_generated_word(text: &str) -> bool {
    let words = text.as_bytes().split(|&b| b <= b' ' || matches!(b, b'"' | b'\'' | b'/' | b'=' | b':' | b','));
    words.filter(|word| word.len() >= SHORTEST_GENERATED).any(|word| {
        let is_commit = word.len() == COMMIT_ID_LENGTH && word.iter().all(u8::is_ascii_hexdigit);
        !is_commit && (is_mixed_case(word) || word.iter().any(u8::is_ascii_digit)) && is_random(word)
    })
}

/// The library would choose a DFA, and building that for a value that repeats itself takes time quadratic in its length.
const LONGEST_FOR_A_DFA: usize = 256;

/// Values to look for in many texts. Each text is read once, however many values there are.
pub struct Needles {
    values: Vec<String>,
    searcher: AhoCorasick,
    missing: BTreeSet<usize>,
}

impl Needles {
    pub fn new<'v>(values: impl IntoIterator<Item = &'v String>) -> Result<Self, BuildError> {
        let values: Vec<_> = BTreeSet::from_iter(values).into_iter().cloned().collect();
        let kind = values.iter().any(|value| value.len() > LONGEST_FOR_A_DFA).then_some(AhoCorasickKind::ContiguousNFA);
        let searcher = AhoCorasick::builder().kind(kind).build(&values)?;
        Ok(Self { searcher, missing: (0..values.len()).collect(), values })
    }

    /// Whether the text holds any of the values. Nothing is marked as found.
    pub fn occur_in(&self, text: &[u8]) -> bool {
        self.searcher.is_match(text)
    }

    /// Marks the values that the text holds as found.
    pub fn search(&mut self, text: &[u8]) {
        for found in self.searcher.find_overlapping_iter(text) {
            self.missing.remove(&found.pattern().as_usize());
        }
    }

    pub fn is_found(&self, value: &String) -> bool {
        self.values.binary_search(value).is_ok_and(|at| !self.missing.contains(&at))
    }

    pub fn are_all_found(&self) -> bool {
        self.missing.is_empty()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_value_of_many_parts_on_one_line_is_one_needle() {
        let value = "27a3608bfce6595.".repeat(500_000);
        assert_eq!(super::needles_of(&value), [value]);
    }

    #[test]
    fn a_long_value_that_repeats_itself_is_found() {
        let (value, other) = ("27a3608bfce6595de3".repeat(50_000), "absent".to_owned());
        let mut needles = super::Needles::new([&value, &other]).unwrap();
        needles.search(format!("password={value}").as_bytes());
        assert_eq!([needles.is_found(&value), needles.is_found(&other)], [true, false]);
    }
}
