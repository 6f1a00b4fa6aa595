//! What counts as evidence. It goes by vocabulary and knows no tool's grammar, unlike the transforms.

pub(super) const FINDING: &str = "a failure, a finding or a verdict";
pub(super) const LOCATION: &str = "a source location";

/// What the line is evidence of, if its words alone show that.
pub(super) fn in_words(line: &[u8]) -> Option<&'static str> {
    let mut found = None;
    let (mut start, mut words) = (0, 0);
    for word in line.split(|&byte| is_separator(byte)) {
        let end = start + word.len();
        if !word.is_empty() {
            let after = line.get(end..).unwrap_or_default();
            if is_alarm(word) || (words == 0 || after.starts_with(b": ")) && is_fault_type(word) {
                return Some(FINDING);
            }
            if matches!(after, [b':' | b'(', b'0'..=b'9', ..]) && !word.starts_with(b"//") && has_extension(word) {
                found = Some(LOCATION);
            }
            words += 1;
        }
        start = end + 1;
    }
    found
}

fn is_separator(byte: u8) -> bool {
    const NAME: u128 = (((1 << 26) - 1) << b'a')
        | (((1 << 26) - 1) << b'@' << 1)
        | (((1 << 13) - 1) << b'-')
        | 1 << b'@'
        | 1 << b'\\'
        | 1 << b'_';
    byte < 0x80 && NAME >> byte & 1 == 0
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
    let among = |list: &[u8]| {
        (3..=15).contains(&word.len()) && list.split(|&byte| byte == b' ').any(|alarm| alarm.eq_ignore_ascii_case(word))
    };
    match word.first().map(u8::to_ascii_lowercase) {
        Some(b'a') => among(b"assert assertion actual abort aborted approve approved"),
        Some(b'c') => among(b"cannot critical crashed conflict") || word.starts_with(b"CVE-"),
        Some(b'd') => among(b"denied deprecated"),
        Some(b'e') => among(b"err error errors exception expected exit exited") || word.starts_with(b"ERR_"),
        Some(b'f') => among(b"fail failed failing failure failures fatal finding findings forbidden"),
        Some(b'g') => among(b"got") || word.starts_with(b"GHSA-"),
        Some(b'i') => among(b"invalid insecure"),
        Some(b'k') => among(b"killed"),
        Some(b'l') => among(b"left lgtm"),
        Some(b'm') => among(b"missing mismatch"),
        Some(b'n') => among(b"not"),
        Some(b'p') => among(b"panic panicked"),
        Some(b'r') => among(b"received refused reject rejected right") || word.starts_with(b"RUSTSEC-"),
        Some(b's') => among(b"segmentation severity"),
        Some(b't') => among(b"traceback timeout timed"),
        Some(b'u') => among(b"unable unauthorized"),
        Some(b'v') => among(b"vulnerability vulnerabilities vulnerable verdict"),
        Some(b'w') => among(b"warn warning warnings"),
        Some(0x80..) => among("✗ ✘ ✕ ✖ ❌ ⚠ ●".as_bytes()) || word == "×".as_bytes(),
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
        ) || !word.iter().any(u8::is_ascii_alphabetic) && word.is_ascii()
    };
    let mut message = words().skip_while(|word| is_prefix(word) && *word != b"[ERROR]" && !is_dots(word));
    let Some(first) = message.next() else { return false };
    match first {
        b"ok" | b"PASS" | b"PASS:" | b"PASSED" | b"RUN" | b"PAUSE" | b"CONT" | b"NAME" | b"START" | b"Subtest:" => true,
        [0xe2, 0x9c, 0x93 | 0x94] | [0xe2, 0x88, 0x9a] => true,
        b"Running" => message.count() == 1,
        b"Tests" => contains("Failures: 0, Errors: 0,") && contains("Time elapsed"),
        _ if is_dots(first) || line.ends_with(b"]") && message.next().is_some_and(is_dots) => true,
        _ => match words().rfind(|word| word.iter().any(u8::is_ascii_alphabetic) && !word.starts_with(b"<")) {
            Some(b"ok") => contains(" ... ok"),
            Some(b"PASSED" | b"STARTED") => contains("::") || contains(" > "),
            Some(b"sec") => contains(" Passed "),
            Some(last) => {
                contains(".py::")
                    && (last == first && line.ends_with(first) || first.contains(&b'[') && !contains("] "))
            }
            None => false,
        },
    }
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
