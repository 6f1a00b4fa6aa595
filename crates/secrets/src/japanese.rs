//! Secrets after a Japanese label, as in notes and runbooks: `パスワード：...`.

use crate::Kind;
use crate::alphabet::{byte, is_quote, part, rest, run_end, skip_blanks};
use crate::names::Meaning;
use crate::randomness::JUDGED_BYTES;
use crate::search::Search;
use crate::values::{Style, is_secret};

/// Examines the label that may start at `at`.
pub(crate) fn detect(search: &mut Search, at: usize) {
    let text = search.text;
    let after = |from: usize, word: &str| rest(text, from).starts_with(word.as_bytes()).then_some(from + word.len());
    let label = |word, kind| after(at, word).map(|end| (end, kind));
    let found = label("パスワード", Kind::Password)
        .or_else(|| label("トークン", Kind::Token))
        .or_else(|| label("シークレット", Kind::ApiKey))
        .or_else(|| label("キー", Kind::ApiKey));
    let Some((end, kind)) = found.filter(|_| at >= search.names_from) else { return };
    let sign = skip_blanks(text, end);
    let Some(from) = after(sign, ":").or_else(|| after(sign, "=")).or_else(|| after(sign, "は")) else { return };
    let from = skip_blanks(text, after(from, "\u{3000}").unwrap_or(from));
    let from = after(from, "「").unwrap_or(from + usize::from(is_quote(byte(text, from))));
    let is_value_byte = |b: u8| b.is_ascii_graphic() && !is_quote(b);
    let value = part(text, from..run_end(text, from, JUDGED_BYTES, is_value_byte));
    if is_secret(b"", Meaning { kind, is_vague: kind != Kind::Password }, value, Style::Inline) {
        search.names_from = run_end(text, from, usize::MAX, is_value_byte);
        search.report(from..search.names_from, kind, "secret-assignment", false);
    }
}
