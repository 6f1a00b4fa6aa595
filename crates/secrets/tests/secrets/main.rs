#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod contexts;
mod everyday;
mod formats;
mod known;
mod layouts;
mod look_alikes;
mod options;
mod personal;
mod private_keys;
mod properties;
mod reported;
mod samples;
mod streams;

fn redact(text: &str) -> String {
    hookgate_secrets::Scanner::default().redact(text).into_owned()
}

/// Checks lines in which each secret stands between `«` and `»`: exactly those stretches must be found.
fn assert_marked(scanner: &hookgate_secrets::Scanner, cases: &[&str]) {
    let found: Vec<String> = cases
        .iter()
        .map(|case| {
            let mut text = case.replace(['«', '»'], "");
            assert_eq!(scanner.scan(&scanner.redact(&text)), [], "redacting {text} left something to redact");
            for finding in scanner.scan(&text).iter().rev() {
                text.insert(finding.range.end, '»');
                text.insert(finding.range.start, '«');
            }
            text
        })
        .collect();
    let wrong: Vec<_> = found.iter().zip(cases).filter(|(found, case)| found != *case).map(|pair| pair.0).collect();
    assert!(wrong.is_empty(), "found instead: {wrong:#?}");
}
