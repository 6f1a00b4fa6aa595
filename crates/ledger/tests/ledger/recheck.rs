//! Checking uploaded records again, at a cost that follows what has changed.

use std::fs;
use std::time::{Duration, Instant};

use hookgate_ledger::{Checkpoint, Content, Damage, Entry, Ledger, Recheck, RecordId};
use serde_json::json;
use tempfile::TempDir;

fn append(ledger: &Ledger, count: usize) -> Checkpoint {
    let content = Some(Content { payload: json!({ "command": "ls" }).into(), ..Content::default() });
    let entry = Entry { event: "PreToolUse".into(), content, ..Entry::default() };
    let add = |_| ledger.append(RecordId::random(), &entry, Instant::now() + Duration::from_secs(60)).unwrap();
    (0..count).map(add).collect::<Vec<_>>().pop().unwrap()
}

#[test]
fn only_the_segments_that_changed_are_read_again() {
    let folder = TempDir::new().unwrap();
    let ledger = Ledger::new(folder.path()).with_retention(100_000);
    let head = append(&ledger, 100);
    // A false note in each summary lasts as long as that segment is not read.
    let mut marked = json!(ledger.recheck(head.chain, &Recheck::default(), false).unwrap());
    let summaries = marked["segments"].as_object_mut().unwrap();
    let segments = summaries.len();
    summaries
        .values_mut()
        .for_each(|summary| summary["damage"] = json!([Damage::Missing { from: 1, to: 1, after: None }]));
    let marked: Recheck = serde_json::from_value(marked).unwrap();
    let unread = || ledger.recheck(head.chain, &marked, false).unwrap().damage(head.seq).unwrap().len();

    assert!(segments > 3 && unread() == segments);
    append(&ledger, 1);
    assert_eq!(unread(), segments - 1);
    // Putting the modification time back hides nothing.
    let oldest = ledger.dir().join("000000000001.jsonl");
    let modified = oldest.metadata().unwrap().modified().unwrap();
    fs::write(&oldest, fs::read(&oldest).unwrap()).unwrap();
    fs::File::options().write(true).open(&oldest).unwrap().set_modified(modified).unwrap();
    assert_eq!(unread(), segments - if cfg!(unix) { 2 } else { 1 });
}

#[test]
fn retention_is_never_damage() {
    let folder = TempDir::new().unwrap();
    let (ledger, mut recheck) = (Ledger::new(folder.path()).with_retention(20_000), Recheck::default());
    for count in [1, 7, 30, 3, 90, 1, 1, 45] {
        let head = append(&ledger, count);
        recheck = ledger.recheck(head.chain, &recheck, false).unwrap();
        assert_eq!(recheck.damage(head.seq).unwrap(), []);
    }
    assert!(!ledger.dir().join("000000000001.jsonl").exists());
}

#[test]
fn an_edit_is_not_hidden_by_more_of_them_than_are_listed() {
    let folder = TempDir::new().unwrap();
    let ledger = Ledger::new(folder.path());
    let (head, segment) = (append(&ledger, 60), ledger.dir().join("000000000001.jsonl"));
    let after_editing = |count| {
        fs::write(&segment, fs::read_to_string(&segment).unwrap().replacen("PreToolUse", "Stop", count)).unwrap();
        ledger.recheck(head.chain, &Recheck::default(), false).unwrap().damage(head.seq).unwrap()
    };
    let (first, second) = (after_editing(50), after_editing(1));
    assert!(first.len() == 20 && matches!(first[19], Damage::More { seq: 20, .. }));
    assert!(first[..19] == second[..19] && first[19] != second[19]);
}
