//! Passwords given to programs through short options, whose letters mean nothing without the program.

use std::ops::Range;

use crate::alphabet::{before, begins_word, byte, is_blank, is_quote, is_url_safe, part, rest, run_end, run_start};
use crate::literals::quoted;
use crate::randomness::is_generated;
use crate::search::Search;
use crate::stand_ins::is_stand_in;
use crate::urls::report_password;

const RULE: &str = "command-line-password";

#[derive(Clone, Copy)]
enum Takes {
    /// `-pPASSWORD` only: after a space comes something else.
    Attached(u8),
    /// `-p PASSWORD` or `-pPASSWORD`.
    Either(u8),
    /// `-u USER:PASSWORD`.
    UserAndPassword,
}

/// Examines the command whose program may be named at `at`.
pub(crate) fn detect(search: &mut Search, at: usize) {
    let text = search.text;
    if at < search.commands_from || !begins_word(text, at) {
        return;
    }
    let mut from = run_end(text, at, 16, is_url_safe);
    let program = part(text, at..from);
    let takes = match program {
        b"curl" => Takes::UserAndPassword,
        b"mysql" | b"mysqldump" | b"mysqladmin" | b"mysqlimport" | b"mariadb" | b"mariadb-dump" => {
            Takes::Attached(b'p')
        }
        b"sshpass" | b"login" | b"mongo" | b"mongosh" | b"mongodump" | b"mongorestore" => Takes::Either(b'p'),
        b"psexec" | b"PsExec" | b"PSEXEC" => Takes::Either(b'p'),
        b"ldapsearch" | b"ldapadd" | b"ldapmodify" => Takes::Either(b'w'),
        b"redis-cli" => Takes::Either(b'a'),
        b"sqlcmd" => Takes::Either(b'P'),
        _ => return,
    };
    from += if rest(text, from).starts_with(b".exe") { ".exe".len() } else { 0 };
    // Programs print a command's words as a list, too: `["curl", "-u", ...]`.
    let is_list = is_quote(byte(text, from)) && byte(text, from + 1) == b',';
    from += usize::from(is_list);
    while let Some(word) = next_word(text, from, is_list) {
        from = word.end;
        let word = unquoted(text, word);
        // `docker exec mysql mysql -p...` and `kubectl exec mongo -- curl -u ...` name a program twice.
        if matches!(part(text, word.clone()), b"curl" | b"mysql" | b"redis-cli" | b"sshpass") {
            from = word.start;
            break;
        }
        let value = match value_of(part(text, word.clone()), takes) {
            Some(Place::After(option)) => word.start + option..word.end,
            Some(Place::NextWord) => match next_word(text, from, is_list) {
                Some(next) if byte(text, next.start) != b'-' && !is_port_mapping(text, next.start) => {
                    from = next.end;
                    next
                }
                _ => continue,
            },
            None => continue,
        };
        report(search, value, takes);
        // What follows is another command, with options of its own.
        if program == b"sshpass" {
            break;
        }
    }
    search.commands_from = from;
}

fn report(search: &mut Search, word: Range<usize>, takes: Takes) {
    let text = search.text;
    let mut value = unquoted(text, word);
    if let Takes::UserAndPassword = takes {
        let Some(colon) = memchr::memchr(b':', part(text, value.clone())).map(|offset| value.start + offset) else {
            return;
        };
        let (user, password) = (unquoted(text, value.start..colon), unquoted(text, colon + 1..value.end));
        // Some services take their key as the user.
        let is_key = password.len() <= 1 && is_generated(part(text, user.clone()));
        let is_reference = byte(text, value.start) == b'<' || part(text, value).starts_with(b"${");
        if is_reference
            && is_stand_in(part(text, user.start..password.end))
            && !is_generated(part(text, password.clone()))
        {
            return;
        }
        value = if is_key { user } else { password };
    }
    report_password(search, value, RULE);
}

/// The word without the quotes around it, or the one that closes the string which the whole command is in.
fn unquoted(text: &[u8], word: Range<usize>) -> Range<usize> {
    let is_quoting = |b: u8| is_quote(b) || b == b'\\';
    let start = run_end(text, word.start, word.len(), is_quoting);
    start..run_start(text, word.end, word.end - start, is_quoting)
}

fn next_word(text: &[u8], from: usize, is_list: bool) -> Option<Range<usize>> {
    if is_list {
        let start = run_end(text, from + 1, 64, |b| b.is_ascii_whitespace());
        return quoted(text, start).filter(|_| byte(text, from) == b',').map(|inside| start..inside.end + 1);
    }
    let mut start = run_end(text, from, usize::MAX, is_blank);
    // The next word of a continued line need not be indented.
    while let Some(after) = rest(text, start).strip_prefix(b"\\\n").or(rest(text, start).strip_prefix(b"\\\r\n")) {
        start = run_end(text, text.len() - after.len(), usize::MAX, is_blank);
    }
    (start > from).then(|| start..word_end(text, start).min(text.len()))
}

enum Place {
    /// In the same word, after this many bytes.
    After(usize),
    NextWord,
}

/// Where the password is, if the word is an option that carries one.
fn value_of(word: &[u8], takes: Takes) -> Option<Place> {
    match (takes, word.strip_prefix(b"-")?) {
        (Takes::Attached(letter) | Takes::Either(letter), [given, _, ..]) if *given == letter => Some(Place::After(2)),
        (Takes::Either(letter), [given]) if *given == letter => Some(Place::NextWord),
        (Takes::UserAndPassword, b"-user" | b"-proxy-user") => Some(Place::NextWord),
        (Takes::UserAndPassword, option) if option.starts_with(b"-user=") => Some(Place::After("--user=".len())),
        (Takes::UserAndPassword, [b'u' | b'U', _, ..]) => Some(Place::After(2)),
        (Takes::UserAndPassword, [flags @ .., b'u' | b'U']) if flags.iter().all(u8::is_ascii_alphabetic) => {
            Some(Place::NextWord)
        }
        _ => None,
    }
}

/// `echo PASSWORD | docker login --password-stdin`, where the option is at `at`.
pub(crate) fn detect_piped(search: &mut Search, at: usize) {
    let text = search.text;
    let pipe = run_start(text, at, 128, |b| b != b'|' && b != b'\n' && b != b';');
    let end = run_start(text, pipe.saturating_sub(1), 2, is_blank);
    let start = run_start(text, end, 256, |b| b > b' ');
    let earlier = part(text, 0..start);
    if before(text, pipe) == b'|' && (earlier.ends_with(b"echo ") || earlier.ends_with(b"echo -n ")) {
        report_password(search, unquoted(text, start..end), RULE);
    }
}

/// `docker run --name mongo -p 27017:27017`.
fn is_port_mapping(text: &[u8], at: usize) -> bool {
    let value = part(text, at..run_end(text, at, 32, |b| b.is_ascii_graphic()));
    value.contains(&b':') && value.iter().all(|b| b.is_ascii_digit() || b":.".contains(b))
}

/// The end of a shell word. A continued line's backslash and line break count as one.
fn word_end(text: &[u8], start: usize) -> usize {
    let mut end = start;
    loop {
        let opens_quote = end == start || matches!(before(text, end), b':' | b'=') || end == start + 2;
        match rest(text, end) {
            [b'\\', b'\r', b'\n', ..] => end += 3,
            [b'\\', b'n', ..] => return end,
            [b'\\', b'"', ..] | [b'"' | b'\'' | b'`', ..] => match quoted(text, end).filter(|_| opens_quote) {
                Some(inside) => end = run_end(text, inside.end.max(end + 1), 3, |b| b == b'\\') + 1,
                // It closes the string that the command is in.
                None => return end,
            },
            [b'\\', _, ..] => end += 2,
            [] | [0..=b' ' | b';' | b'|' | b'&' | b')', ..] => return end,
            _ => end += 1,
        }
    }
}
