//! Outputs written from public reports of compactors that lost something.

use hookgate_output::TidyOptions;

use crate::{BOTH, COMPACT, NORMALIZE, shown};

#[test]
fn every_reported_output_keeps_what_it_must() {
    let cases = hookgate_corpus::outputs(1);
    assert!(cases.iter().any(|case| case.class == "hidden-crash"));
    for case in cases {
        for options in [COMPACT, NORMALIZE, BOTH] {
            let text = shown(&case.text, TidyOptions { command: Some(&case.command), ..options });
            // What is not in the original is a marker's count, or redaction's work.
            let is_due = |piece: &&String| case.text.contains(*piece) || (options.compact && piece.ends_with(" lines"));
            let lost: Vec<_> = case.keep.iter().filter(is_due).filter(|piece| !text.contains(*piece)).collect();
            assert!(lost.is_empty(), "{}: {lost:?} is not in\n{text}", case.command);
        }
    }
}
