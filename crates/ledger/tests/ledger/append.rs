use hookgate_ledger::{Checkpoint, check_line};
use hookgate_protocol::Verdict;

use crate::scratch::{Scratch, call};

#[test]
fn entries_read_back_as_they_were_given() {
    let scratch = Scratch::new();
    let entries = [call("ls", Verdict::Allow), call("echo ',\"hash\":\"' 日本語\n", Verdict::Deny)];
    for entry in &entries {
        scratch.append(entry);
    }
    assert_eq!(scratch.records().into_iter().map(|record| record.entry).collect::<Vec<_>>(), entries);
}

#[test]
fn envelopes_verify_without_their_content() {
    let scratch = Scratch::new();
    scratch.append(&call("cat notes", Verdict::Allow));
    let last = scratch.append(&call("cat notes", Verdict::Allow));
    let mut head = Checkpoint::start(last.chain);
    for line in scratch.ledger.read_after(None, false, usize::MAX).unwrap().lines {
        assert!(!line.contains("notes"), "{line}");
        head = check_line(line.as_bytes(), Some(&head)).unwrap().checkpoint();
    }
    assert_eq!(head, last);
}
