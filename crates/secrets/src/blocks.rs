//! Secrets that the enclosing block gives away: a list or map under a secret name, and a Kubernetes Secret's data.

use std::ops::Range;

use crate::Kind;
use crate::alphabet::{before, byte, ends_line, is_quote, is_url_safe, part, rest, run_end, run_start, skip_blanks};
use crate::lines::Line;
use crate::literals::quoted;
use crate::names::{Meaning, is_attribute, is_secret_parent};
use crate::search::Search;
use crate::stand_ins::is_stand_in;
use crate::values::Style;
use crate::words::is_among;

/// How far back the name of the enclosing block is looked for.
const FARTHEST_PARENT: usize = 400;
/// How far from `kind` the data of a Secret written on one line is looked for.
const LONGEST_METADATA: usize = 4096;

struct Entry {
    /// Empty in a list.
    key: Range<usize>,
    value: Range<usize>,
    style: Style,
}

/// Visits the string entries of the `{...}` or `[...]` that opens at `open`, up to the first block inside it.
fn each_bracketed(text: &[u8], open: usize, mut visit: impl FnMut(Entry)) -> usize {
    let (mut at, mut key) = (open + 1, 0..0);
    loop {
        let (token, end, is_literal) = match byte(text, at) {
            0 | b'{' | b'}' | b']' | b';' => return at,
            // A log's prefix, as in `[INFO] `, opens its line.
            b'[' if before(text, at) == b'\n' => (at..at, run_end(text, at, 64, |b| b != b']') + 1, false),
            b'[' => return at,
            _ => match quoted(text, at) {
                Some(inside) => (inside.clone(), run_end(text, inside.end, 3, |b| b == b'\\') + 1, true),
                None => (at..run_end(text, at, usize::MAX, is_url_safe), at + 1, false),
            },
        };
        at = end.max(token.end);
        if token.is_empty() || (!is_literal && byte(text, token.start).is_ascii_digit()) {
            continue;
        }
        if matches!(byte(text, skip_blanks(text, at)), b':' | b'=') {
            key = token;
        } else if is_literal {
            visit(Entry { key: std::mem::take(&mut key), value: token, style: Style::Quoted });
        } else {
            key = 0..0;
        }
    }
}

/// The entry that a line of YAML holds.
fn entry_on(text: &[u8], line: Line) -> Entry {
    let body = line.body(text);
    let key_end = run_end(text, body.start, body.len(), |b| b > b' ' && b != b':');
    let has_key = byte(text, key_end) == b':' && byte(text, key_end + 1) <= b' ';
    let (key, from) =
        if has_key { (body.start..key_end, skip_blanks(text, key_end + 1).min(body.end)) } else { (0..0, body.start) };
    match quoted(text, from) {
        Some(value) => Entry { key, value, style: Style::Quoted },
        None => {
            let comment = part(text, from..body.end).array_windows().position(|pair| pair == b" #");
            Entry { key, value: from..comment.map_or(body.end, |offset| from + offset), style: Style::Line }
        }
    }
}

fn lines_inside(text: &[u8], parent: Line) -> impl Iterator<Item = Line> {
    let depth = parent.indentation(text);
    let filled = parent.below(text).filter(|line| !line.body(text).is_empty());
    filled.take_while(move |line| line.indentation(text) > depth && !rest(text, line.content).starts_with(b"---"))
}

/// Examines the block that opens at `from`, under a secret name.
pub(crate) fn detect(search: &mut Search, name: &[u8], meaning: Meaning, from: usize) {
    let text = search.text;
    if from < search.blocks_from {
        return;
    }
    let is_plural = name.last().is_some_and(|last| last.eq_ignore_ascii_case(&b's'));
    let mut visit = |Entry { key, value, style }| {
        let key = part(text, key);
        if is_among!(key, "value default defaultvalue plaintext") {
            search.report_if_secret(name, meaning, value, style, "secret-assignment");
        } else if key.is_empty() || (is_plural && !is_attribute(key)) {
            search.report_if_secret(name, meaning.vague(), value, style, "secret-assignment");
        }
    };
    let mut examined = from;
    if matches!(byte(text, from), b'{' | b'[') {
        examined = each_bracketed(text, from, visit);
    } else if let Some(parent) = ends_line(text, from).then(|| Line::around(text, from)).flatten() {
        let mut depth = None;
        // Names among the entries may have blocks of their own, so reading stops at the first of those.
        for line in lines_inside(text, parent)
            .take_while(|line| *depth.get_or_insert(line.indentation(text)) == line.indentation(text))
        {
            let entry = entry_on(text, line);
            if !entry.key.is_empty() || line.is_list_item(text) {
                visit(entry);
            }
        }
    }
    search.blocks_from = examined;
}

/// Whether the block around `at` has a name such as `Jwt` or `encryption`, which makes a bare `key` in it a secret.
pub(crate) fn has_secret_parent(text: &[u8], at: usize) -> bool {
    let Some(line) = Line::around(text, at) else { return false };
    let name_before = |end: usize| {
        let end = run_start(text, end, 8, |b| !b.is_ascii_alphanumeric());
        is_secret_parent(part(text, run_start(text, end, 32, |b| b.is_ascii_alphanumeric())..end))
    };
    let floor = at.saturating_sub(FARTHEST_PARENT);
    let on_line = line.content.max(floor).min(at);
    if let Some(brace) = memchr::memrchr(b'{', part(text, on_line..at)) {
        return name_before(on_line + brace);
    }
    let is_section = |above: &Line| byte(text, above.body(text).start) == b'[';
    let is_outer = |above: &Line| !above.body(text).is_empty() && above.indentation(text) < line.indentation(text);
    line.above(text, floor)
        .find(|above| is_section(above) || is_outer(above))
        .is_some_and(|parent| name_before(parent.end))
}

/// Examines the manifest, if `at` is the `Secret` of `kind: Secret`.
pub(crate) fn detect_kubernetes(search: &mut Search, at: usize) {
    let text = search.text;
    let end = at + "Secret".len();
    if !rest(text, at).starts_with(b"Secret") || is_url_safe(byte(text, end)) {
        return;
    }
    let label_end = run_start(text, at, 12, |b| is_quote(b) || matches!(b, b'\\' | b':' | b' '));
    if !part(text, 0..label_end).ends_with(b"kind") || !part(text, label_end..at).contains(&b':') {
        return;
    }
    search.names_from = search.names_from.max(end);
    let label = run_start(text, label_end - "kind".len(), 4, |b| is_quote(b) || b == b'\\');
    if matches!(before(text, run_start(text, label, 1, |b| b == b' ')), b',' | b'{') {
        read_json_line(search, label, end);
    } else if let Some(line) = (at >= search.manifests_from).then(|| Line::around(text, at)).flatten() {
        read_indented(search, line);
    }
}

fn report_data(search: &mut Search, value: Range<usize>) {
    let written = part(search.text, value.clone());
    if written.len() >= 4 && !is_stand_in(written) && !written.starts_with(b"# ") {
        search.report(value, Kind::Password, "kubernetes-secret", false);
    }
}

fn is_data_field(name: &[u8]) -> bool {
    matches!(name, b"data" | b"stringData")
}

/// A manifest in YAML or indented JSON. `kubectl` sorts the fields, which puts the data before the kind.
fn read_indented(search: &mut Search, kind: Line) {
    let (text, depth) = (search.text, kind.indentation(search.text));
    let key_of = |line: Line| {
        let start = run_end(text, line.body(text).start, 1, is_quote);
        part(text, start..run_end(text, start, 16, is_url_safe))
    };
    let is_item = |line: Line| line.indentation(text) == depth && line.is_list_item(text);
    let is_inside = |line: &Line| {
        let is_separator = part(text, line.content..line.end).ends_with(b"---") && line.end - line.content <= 4;
        let is_other = line.indentation(text) == depth && key_of(*line) == b"kind";
        line.body(text).is_empty() || (line.indentation(text) >= depth && !is_separator && !is_other)
    };
    let mut is_past_first = is_item(kind);
    let above = kind.above(text, search.manifests_from).take_while(is_inside);
    let above = above.take_while(|&line| !std::mem::replace(&mut is_past_first, is_item(line)));
    let mut examined = kind.next;
    let below =
        kind.below(text).take_while(|line| is_inside(line) && !is_item(*line)).inspect(|line| examined = line.next);
    let fields = above.chain(below).filter(|&line| line.indentation(text) == depth && is_data_field(key_of(line)));
    for field in fields.collect::<Vec<_>>() {
        let value = entry_on(text, field).value;
        if byte(text, value.start) == b'{' && value.len() > 1 {
            each_bracketed(text, value.start, |entry| report_data(search, entry.value));
        }
        lines_inside(text, field).for_each(|line| report_data(search, entry_on(text, line).value));
    }
    search.manifests_from = examined;
}

/// A manifest as JSON on one line, as in the annotation that `kubectl apply` leaves.
fn read_json_line(search: &mut Search, kind_start: usize, kind_end: usize) {
    let text = search.text;
    let is_data_at = |open: usize| {
        let end = run_start(text, open, 8, |b| is_quote(b) || matches!(b, b'\\' | b':' | b' '));
        byte(text, open) == b'{' && is_data_field(part(text, run_start(text, end, 16, is_url_safe)..end))
    };
    let floor = search.json_manifests_from;
    if kind_start < floor {
        return;
    }
    let follows_block = part(text, floor..kind_start).trim_ascii_end().ends_with(b"},");
    let earlier = follows_block
        .then(|| memchr::memrchr(b'{', part(text, floor..kind_start)))
        .flatten()
        .map(|offset| floor + offset);
    let (mut opens, mut depth, mut at) = (Vec::from_iter(earlier), 0, kind_end);
    while at < text.len().min(kind_end + LONGEST_METADATA) {
        match rest(text, at) {
            [b'{', ..] => {
                opens.extend((depth == 0).then_some(at));
                depth += 1;
            }
            [b'}', ..] if depth > 0 => depth -= 1,
            [b'}' | b'\n', ..] => break,
            _ => {}
        }
        at += 1;
    }
    search.json_manifests_from = at;
    for open in opens.into_iter().filter(|&open| is_data_at(open)) {
        each_bracketed(text, open, |entry| report_data(search, entry.value));
    }
}
