//! What counts as evidence. It goes by vocabulary and knows no tool's grammar, unlike the transforms.

pub(super) const FINDING: &str = "a failure, a finding or a verdict";
pub(super) const LOCATION: &str = "a source location";

/// What the line is evidence of, if its words alone show that.
pub(super) fn in_words(line: &[u8]) -> Option<&'static str> {
    let mut found = None;
    let (mut start, mut is_first) = (0, true);
    for word in line.split(|&byte| is_separator(byte)) {
        let end = start + word.len();
        if !word.is_empty() {
            let after = line.get(end..).unwrap_or_default();
            if is_alarm(word) || ((is_first || after.starts_with(b": ")) && is_fault_type(word)) {
                return Some(FINDING);
            }
            if matches!(after, [b':' | b'(', b'0'..=b'9', ..]) && !word.starts_with(b"//") && has_extension(word) {
                found = Some(LOCATION);
            }
            is_first = false;
        }
        start = end + 1;
    }
    found
}

fn is_separator(byte: u8) -> bool {
    const SEPARATORS: [bool; 256] = {
        let mut table = [false; 256];
        let (mut rest, mut byte) = (table.as_mut_slice(), 0u8);
        while let [slot, after @ ..] = rest {
            *slot = matches!(byte, 0..=b',' | b':'..=b'?' | b'[' | b']' | b'^' | b'`' | b'{'..=0x7f);
            (rest, byte) = (after, byte.wrapping_add(1));
        }
        table
    };
    SEPARATORS.get(usize::from(byte)) == Some(&true)
}

fn has_extension(word: &[u8]) -> bool {
    let mut parts = word.rsplit(|&byte| byte == b'.');
    parts.next().and_then(|extension| extension.first()).is_some_and(u8::is_ascii_alphabetic) && parts.next().is_some()
}

fn is_fault_type(word: &[u8]) -> bool {
    word.ends_with(b"Error") || word.ends_with(b"Exception") || word.ends_with(b"Warning")
}

fn is_alarm(word: &[u8]) -> bool {
    let word = word.strip_suffix(b".").unwrap_or(word);
    let [first, second, ..] = *word else { return false };
    let among = |list: &[u8]| list.split(|&byte| byte == b' ').any(|alarm| alarm.eq_ignore_ascii_case(word));
    // Two letters rule out nearly every word.
    match &[first | 0x20, second | 0x20] {
        _ if first >= 0x80 => among("✗ ✘ ✕ ✖ × ❌ ⚠ ●".as_bytes()),
        b"cv" | b"gh" | b"ru" => {
            word.starts_with(b"CVE-") || word.starts_with(b"GHSA-") || word.starts_with(b"RUSTSEC-")
        }
        b"er" if word.starts_with(b"ERR_") => true,
        b"ab" => among(b"abort aborted"),
        b"ac" => among(b"actual"),
        b"ap" => among(b"approve approved"),
        b"as" => among(b"assert assertion"),
        b"ca" => among(b"cannot"),
        b"co" => among(b"conflict"),
        b"cr" => among(b"critical crashed"),
        b"de" => among(b"denied deprecated"),
        b"er" => among(b"err error errors"),
        b"ex" => among(b"exception expected exit exited"),
        b"fa" => among(b"fail failed failing failure failures fatal"),
        b"fi" => among(b"finding findings"),
        b"fo" => among(b"forbidden"),
        b"go" => among(b"got"),
        b"in" => among(b"invalid insecure"),
        b"ki" => among(b"killed"),
        b"le" => among(b"left"),
        b"lg" => among(b"lgtm"),
        b"mi" => among(b"missing mismatch"),
        b"no" => among(b"not"),
        b"pa" => among(b"panic panicked"),
        b"re" => among(b"received refused reject rejected"),
        b"ri" => among(b"right"),
        b"se" => among(b"segmentation severity"),
        b"ti" => among(b"timeout timed"),
        b"tr" => among(b"traceback"),
        b"un" => among(b"unable unauthorized"),
        b"ve" => among(b"verdict"),
        b"vu" => among(b"vulnerability vulnerabilities vulnerable"),
        b"wa" => among(b"warn warning warnings"),
        _ => false,
    }
}

/// Whether the line says that a test started or passed, so that its other words are only the test's name.
pub(super) fn names_a_test(line: &[u8]) -> bool {
    let words = || line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let contains = |text: &str| line.windows(text.len()).any(|window| window == text.as_bytes());
    // A timestamp, a worker's name or a rule of dashes may come before the verdict.
    let is_prefix = |word: &[u8]| {
        matches!(
            word,
            [b'[' | b'0'..=b'9', ..]
                | [b'A'..=b'Z', b'a'..=b'z', _]
                | [_, _, _, b',']
                | b"<TIMESTAMP>"
                | b"UTC"
                | b"GMT"
                | b"AM"
                | b"PM"
        ) || (!word.iter().any(u8::is_ascii_alphabetic) && word.is_ascii())
    };
    if line.starts_with(b"[PASS] ")
        || line == "● Console".as_bytes()
        || (matches!(line, [b'[', b'0'..=b'9', ..]) && contains(" › "))
    {
        return true;
    }
    if line.starts_with(b"{") && contains("\"Action\":\"run\"") {
        return true;
    }
    let mut message = words().skip_while(|word| is_prefix(word) && in_words(word) != Some(FINDING) && !is_dots(word));
    let Some(first) = message.next() else { return false };
    match first {
        b"ok" | b"PASS" | b"PASS:" | b"PASSED" | b"RUN" | b"PAUSE" | b"CONT" | b"NAME" | b"START" | b"Subtest:" => true,
        b"(pass)" | b"RUNS" | [0xe2, 0x9c, 0x93 | 0x94] | [0xe2, 0x88, 0x9a] | [0xe2, 0x96, 0xb6] => true,
        b"OK" => line.starts_with(b"["),
        b"Start" => message.count() == 2,
        b"Passed" => line.ends_with(b"s]"),
        b"stdout" | b"stderr" => message.next() == Some(b"|"),
        _ if line.starts_with(b"* ") => contains(" [L#"),
        _ if line.ends_with(b"s)") && contains(" ... ok (") => true,
        b"Running" => message.count() == 1,
        b"Tests" => contains("Failures: 0, Errors: 0,") && contains("Time elapsed"),
        _ if is_dots(first) || (line.ends_with(b"]") && message.next().is_some_and(is_dots)) => {
            !message.any(|word| word.iter().any(u8::is_ascii_alphabetic))
        }
        _ => match words().rfind(|word| word.iter().any(u8::is_ascii_alphabetic) && !word.starts_with(b"<")) {
            Some(b"ok") => contains(" ... ok"),
            Some(b"PASSED" | b"STARTED" | b"STANDARD_OUT" | b"STANDARD_ERROR") => contains("::") || contains(" > "),
            Some(b"sec") => contains(" Passed "),
            Some(last) => {
                contains(".py::")
                    && ((last == first && line.ends_with(first)) || (first.contains(&b'[') && !contains("] ")))
            }
            None => false,
        },
    }
}

/// RSpec can list its examples as an outline, in which those that passed have no mark at all.
pub(super) fn has_outline(text: &str) -> bool {
    ["(files took ", " (FAILED - "].iter().any(|sign| memchr::memmem::find(text.as_bytes(), sign.as_bytes()).is_some())
}

pub(super) fn ends_outline(line: &[u8]) -> bool {
    line == b"Failures:" || line.starts_with(b"Pending: ") || line.starts_with(b"Finished in ")
}

/// An indented sentence that opens with a verb and has no verdict or value in it.
pub(super) fn is_example(line: &[u8]) -> bool {
    let verb = line.trim_ascii_start().split(|&byte| byte == b' ').next().unwrap_or_default();
    line.starts_with(b"  ")
        && matches!(verb, [b'a'..=b'z', .., b's'] | b"should" | b"can" | b"will")
        && !line.iter().any(|byte| b"(:=".contains(byte))
}

/// One mark for each test, and none of them a failure.
fn is_dots(word: &[u8]) -> bool {
    word.contains(&b'.') && word.iter().all(|byte| b".sx".contains(byte))
}

/// Whether the line opens a stack frame: `at ...`, `File "..."` or `12: ...`, indented.
pub(super) fn opens_frame(line: &[u8]) -> bool {
    let body = line.trim_ascii_start();
    let digits = body.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_numbered = digits > 0 && body.get(digits..).is_some_and(|rest| rest.starts_with(b": "));
    body.len() < line.len() && (body.starts_with(b"at ") || body.starts_with(b"File \"") || is_numbered)
}

/// A runner's closing count, such as `12 passed`.
pub(super) fn is_summary(line: &[u8]) -> bool {
    memchr::memchr_iter(b'p', line).any(|at| {
        line.get(at.saturating_sub(2)..)
            .is_some_and(|rest| matches!(rest, [b'0'..=b'9', b' ', b'p', b'a', b's', b's', b'e', b'd', ..]))
    })
}
