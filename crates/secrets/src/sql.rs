//! Passwords in SQL statements and dumps.

use std::ops::Range;

use crate::alphabet::{byte, is_quote, is_url_safe, part, rest, run_end, skip_blanks, starts_with};
use crate::lines::Line;
use crate::literals::quoted;
use crate::names::{Meaning, meaning};
use crate::search::Search;
use crate::urls::report_password;
use crate::values::Style;

const RULE: &str = "secret-in-table";
const LONGEST_COLUMN_LIST: usize = 2048;

/// `IDENTIFIED BY 'password'`, also with a plugin's name between the words.
pub(crate) fn detect_identified(search: &mut Search, at: usize) {
    let text = search.text;
    let after = |from: usize, word: &str| starts_with(rest(text, from), word).then_some(from + word.len());
    let Some(mut from) = after(at, "identified ") else { return };
    if let Some(plugin) = after(from, "with ") {
        from = skip_blanks(text, run_end(text, plugin, 40, |b| is_url_safe(b) || is_quote(b)));
    }
    if let Some(inside) = after(from, "by ")
        .filter(|&literal| byte(text, literal) == b'\'' || byte(text, at) == b'I')
        .and_then(|literal| quoted(text, literal))
    {
        report_password(search, inside, "command-line-password");
    }
}

/// The values of secret columns in `INSERT INTO t (...) VALUES (...)` and in `COPY t (...) FROM stdin`.
pub(crate) fn detect_rows(search: &mut Search, at: usize) {
    let text = search.text;
    let Some(verb) = ["insert into ", "copy "].into_iter().find(|verb| starts_with(rest(text, at), verb)) else {
        return;
    };
    let open = skip_blanks(text, run_end(text, at + verb.len(), 128, |b| b > b' ' && b != b'('));
    if at < search.statements_from || byte(text, open) != b'(' {
        return;
    }
    let close = run_end(text, open + 1, LONGEST_COLUMN_LIST, |b| b != b')' && b != b'(');
    search.statements_from = close;
    let names = part(text, open + 1..close).split(|&b| b == b',');
    let columns: Vec<_> = names.map(|name| Some((name, meaning(name)?))).collect();
    let after = skip_space(text, close + 1);
    if columns.iter().all(Option::is_none) {
        return;
    }
    if starts_with(rest(text, after), "values") {
        read_tuples(search, &columns, after + "values".len());
    } else if let Some(line) = starts_with(rest(text, after), "from stdin").then(|| Line::around(text, after)).flatten()
    {
        read_copied(search, &columns, line);
    }
}

type Column<'t> = Option<(&'t [u8], Meaning)>;

fn skip_space(text: &[u8], from: usize) -> usize {
    run_end(text, from, 64, |b| b.is_ascii_whitespace())
}

fn report_cell(search: &mut Search, column: Option<&Column>, cell: Range<usize>) {
    if let Some(&Some((name, meaning))) = column {
        search.report_if_secret(name, meaning, cell, Style::Data, RULE);
    }
}

fn read_tuples(search: &mut Search, columns: &[Column], mut at: usize) {
    let text = search.text;
    let (mut depth, mut column) = (0, 0);
    loop {
        match byte(text, at) {
            0 | b';' => break,
            b'(' if depth == 0 => (depth, column) = (1, 0),
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            b',' if depth == 1 => column += 1,
            b'\'' if depth > 0 => {
                let Some(inside) = quoted(text, at).filter(|_| byte(text, at + 1) != b'\'') else {
                    at += 2;
                    continue;
                };
                at = inside.end;
                report_cell(search, columns.get(column).filter(|_| depth == 1), inside);
            }
            // Between tuples there are only commas, spaces and the numbers of lines.
            other if depth == 0 && other.is_ascii_alphabetic() => break,
            _ => {}
        }
        at += 1;
    }
    search.statements_from = at;
}

fn read_copied(search: &mut Search, columns: &[Column], statement: Line) {
    let text = search.text;
    for line in statement.below(text) {
        let mut start = if statement.content > statement.start { line.content } else { line.start };
        let row = part(text, start..line.end);
        if memchr::memchr_iter(b'\t', row).count() + 1 != columns.len() || row == b"\\." {
            break;
        }
        for (column, cell) in row.split(|&b| b == b'\t').enumerate() {
            report_cell(search, columns.get(column), start..start + cell.len());
            start += cell.len() + 1;
        }
        search.statements_from = line.next;
    }
}
