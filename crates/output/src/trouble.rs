//! The transforms' own caution: lines that sound like trouble are neither folded nor reworded.
//!
//! The evidence guard has its own, narrower, idea of evidence. Whatever it would miss must be trouble here, or it
//! drops good results.

/// Whether a line has a word of failure or judgement standing alone, or a `file:line`.
/// Within a name (`http-errors`, `test_error`) such a word means nothing, unless it ends a type's (`KeyError`).
pub(crate) fn sounds_like_trouble(line: &str) -> bool {
    let mut rest = line.as_bytes();
    let (mut in_url, mut awaits_status) = (false, false);
    while let Some(start) = rest.iter().position(|&byte| in_name(byte)) {
        let from = rest.get(start..).unwrap_or_default();
        let (word, after) = from.split_at(from.iter().position(|&byte| !in_name(byte)).unwrap_or(from.len()));
        let names_a_fault = || word.ends_with(b"Error") || word.ends_with(b"Exception") || word.ends_with(b"Warning");
        if is_bad_word(word) || names_a_fault() || (!in_url && is_place(word, after)) {
            return true;
        }
        match word {
            b"GET" | b"POST" | b"PUT" | b"PATCH" | b"DELETE" | b"status" | b"statusCode" => awaits_status = true,
            [b'4' | b'5', b'0'..=b'9', b'0'..=b'9'] if awaits_status => return true,
            [b'1'..=b'3', b'0'..=b'9', b'0'..=b'9'] => awaits_status = false,
            _ => {}
        }
        in_url = after.starts_with(b"://") && word != b"file";
        rest = after;
    }
    false
}

/// Whether the line says that something began. If that never ended, this is its only trace.
pub(crate) fn announces_a_start(line: &str) -> bool {
    line.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).any(|word| {
        matches!(word, [b's' | b'S' | b'r' | b'R' | b'b' | b'B', _, _, ..])
            && ["start", "started", "starting", "run", "running", "begin"]
                .iter()
                .any(|start| start.as_bytes().eq_ignore_ascii_case(word))
    })
}

/// More lenient than compaction's reading of a trace, since a doubt here only keeps text.
pub(crate) fn is_stack_frame(text: &str) -> bool {
    let line = text.trim_ascii_start();
    let is_numbered = line.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(": ");
    line.len() < text.len() && (line.starts_with("at ") || line.starts_with("File \"") || is_numbered)
}

fn in_name(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut rest = table.as_mut_slice();
        let mut byte = 0u8;
        while let [slot, after @ ..] = rest {
            *slot = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'\\' | b'@' | 0x80..);
            byte = byte.wrapping_add(1);
            rest = after;
        }
        table
    };
    TABLE.get(usize::from(byte)) == Some(&true)
}

/// `cart.py:12`, `Cart.cs(12,3)` and `"cart.py", line 12`.
fn is_place(word: &[u8], after: &[u8]) -> bool {
    (matches!(after, [b':' | b'(', b'0'..=b'9', ..]) || after.starts_with(b"\", line "))
        && word.iter().rposition(|&b| b == b'.').and_then(|dot| word.get(dot + 1)).is_some_and(u8::is_ascii_alphabetic)
}

fn is_bad_word(mut word: &[u8]) -> bool {
    while let [rest @ .., b'.'] = word {
        word = rest;
    }
    match word {
        [b'C', b'V', b'E', b'-', ..] | [b'G', b'H', b'S', b'A', b'-', ..] | [b'_', b'_', b'_', ..] => return true,
        [0x80..=0xff, ..] => {
            return str::from_utf8(word).is_ok_and(|mark| mark.starts_with(['✗', '✘', '✕', '✖', '×', '❌', '⚠', '●']));
        }
        // The names of signals and of the commonest system errors.
        [b'S', b'I', b'G', b'A'..=b'Z', b'A'..=b'Z', b'A'..=b'Z', ..] | [b'E', b'C', b'O', b'N', b'N', ..] => {
            return true;
        }
        b"ENOENT" | b"EACCES" | b"EPERM" | b"EPIPE" | b"ENOSPC" | b"ENOMEM" | b"ETIMEDOUT" | b"EADDRINUSE" => {
            return true;
        }
        _ if word.starts_with(b"RUSTSEC-") || word.starts_with(b"ERR_") => return true,
        _ => {}
    }
    if !matches!(word, [b'A'..=b'z', b'A'..=b'z', b'A'..=b'z', ..]) {
        return false;
    }
    let mut buffer = [0; 16];
    let Some(lower) = buffer.get_mut(..word.len()) else { return false };
    lower.iter_mut().zip(word).for_each(|(to, from)| *to = from | 0x20);
    matches!(
        &*lower,
        b"err"
            | b"error"
            | b"errors"
            | b"fail"
            | b"fails"
            | b"failed"
            | b"failing"
            | b"failure"
            | b"failures"
            | b"fatal"
            | b"panic"
            | b"panicked"
            | b"exception"
            | b"traceback"
            | b"abort"
            | b"aborted"
            | b"killed"
            | b"segmentation"
            | b"crashed"
            | b"warn"
            | b"warning"
            | b"warnings"
            | b"deprecated"
            | b"yanked"
            | b"denied"
            | b"refused"
            | b"forbidden"
            | b"unauthorized"
            | b"cannot"
            | b"unable"
            | b"not"
            | b"invalid"
            | b"missing"
            | b"timeout"
            | b"timed"
            | b"conflict"
            | b"mismatch"
            | b"expired"
            | b"assert"
            | b"assertion"
            | b"expected"
            | b"actual"
            | b"received"
            | b"got"
            | b"left"
            | b"right"
            | b"vulnerability"
            | b"vulnerabilities"
            | b"vulnerable"
            | b"insecure"
            | b"critical"
            | b"severity"
            | b"finding"
            | b"findings"
            | b"approve"
            | b"approved"
            | b"reject"
            | b"rejected"
            | b"lgtm"
            | b"verdict"
            | b"exit"
            | b"exited"
            | b"crash"
            | b"crit"
            | b"severe"
            | b"emerg"
            | b"alert"
            | b"segfault"
            | b"oom"
            | b"oomkilled"
            | b"died"
            | b"dumped"
            | b"terminated"
            | b"unhealthy"
            | b"unreachable"
            | b"unavailable"
            | b"unhandled"
            | b"uncaught"
            | b"unexpected"
            | b"corrupt"
            | b"corrupted"
            | b"deadlock"
            | b"race"
            | b"leak"
            | b"leaked"
            | b"flaky"
            | b"lost"
            | b"couldn"
            | b"restarting"
            | b"nan"
    )
}
