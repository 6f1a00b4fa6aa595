//! Tells a line of a running program's log from a row of data.

/// A level comes early, after a thread's or a logger's name at most.
const WORDS_BEFORE_LEVEL: usize = 4;

/// A level below a warning, in any case.
pub(crate) fn is_level(word: &[u8]) -> bool {
    matches!(word.len(), 3..=7)
        && ["info", "debug", "trace", "notice", "verbose", "log", "inf", "dbg"]
            .iter()
            .any(|level| level.as_bytes().eq_ignore_ascii_case(word))
}

/// `INFO`, `[debug]`, `info:` or `level=info`, near the start.
pub(crate) fn has_level(line: &str) -> bool {
    line.as_bytes().trim_ascii_start().split(|&byte| byte == b' ' || byte == b'\t').filter(|word| !word.is_empty()).take(WORDS_BEFORE_LEVEL).any(|word| {
        let marked = word.strip_prefix(b"[").or_else(|| word.strip_prefix(b"level="));
        let name = marked.unwrap_or(word);
        // Two letters rule out nearly every word.
        if !matches!(name, [first, second, ..] if matches!(&[first | 0x20, second | 0x20], b"in" | b"de" | b"db" | b"tr" | b"no" | b"ve" | b"lo")) {
            return false;
        }
        let (level, rest) = name.split_at(name.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        let stands_out = marked.is_some() || !rest.is_empty() || level.iter().all(u8::is_ascii_uppercase);
        matches!(rest, [] | [b']' | b':', ..]) && stands_out && is_level(level)
    })
}

/// Whether the line has columns.
pub(crate) fn is_row(line: &str) -> bool {
    let line = line.trim_ascii();
    line.contains(['\t', '|', '│']) || line.contains("  ") || (line.contains([',', ';']) && !line.contains(' '))
}

/// A report of work under way, such as `Processing batch 7`, `[7/90] ...` or `GET /cart`.
pub(crate) fn is_progress(line: &str) -> bool {
    let line = line.trim_ascii_start();
    let Some((first, rest)) = line.bytes().position(|byte| byte == b' ').and_then(|end| line.split_at_checked(end))
    else {
        return false;
    };
    let is_counter = first.starts_with('[') && first.ends_with(']') && first.contains(['/', '%']);
    let is_request = matches!(first, "GET" | "POST" | "PUT" | "PATCH" | "DELETE" | "HEAD") && rest.starts_with(" /");
    (is_counter || is_request || is_verb_of_work(first)) && !is_row(line)
}

fn is_verb_of_work(word: &str) -> bool {
    const STEMS: &str = "process download upload fetch load copy copi migrat insert compil index sync build wait retry \
        poll connect send writ read seed import export generat render transform convert scann check pars extract \
        install resolv handl apply appli";
    let stem = word.strip_suffix("ing").or_else(|| word.strip_suffix("ed"));
    stem.is_some_and(|stem| {
        STEMS.as_bytes().split(|&byte| byte == b' ').any(|known| known.eq_ignore_ascii_case(stem.as_bytes()))
    })
}

/// Whether what follows a time makes it a log's stamp, and not the first column of a table.
pub(crate) fn is_message(stamp: &str, rest: &str) -> bool {
    let has_any = |marks: &[u8]| stamp.bytes().any(|byte| marks.contains(&byte));
    // Tables seldom have fractions of a second, Go's slashes, or a time with no date.
    let is_logs_form = || has_any(b".,/[<") || !has_any(b" T");
    let is_syslog = || rest.split(' ').take(2).any(|word| word.ends_with(':'));
    has_level(rest) || is_progress(rest) || ((is_logs_form() || is_syslog()) && !is_row(rest) && has_words(rest))
}

/// It opens with a word, and not with a number or a file's name.
fn has_words(text: &str) -> bool {
    let first = text.split_ascii_whitespace().next().unwrap_or_default();
    !first.is_empty() && !first.starts_with(|c: char| c.is_ascii_digit()) && !first.trim_end_matches('.').contains('.')
}
