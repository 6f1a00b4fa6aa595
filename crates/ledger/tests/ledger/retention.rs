use std::fs::{self, File};
use std::time::SystemTime;

use hookgate_ledger::{Entry, Error, OutputChange, Prune, Pruned, RecordId, Sealing, Timestamp};
use hookgate_protocol::Verdict;

use crate::scratch::{Scratch, call, soon};

fn prune(scratch: &Scratch, prune: Prune) -> Pruned {
    scratch.ledger.prune(&prune, &Entry::default(), soon()).unwrap()
}

fn keep(bytes: u64) -> Prune {
    Prune { keep_bytes: Some(bytes), ..Prune::default() }
}

fn append_with_output(scratch: &Scratch, bytes: usize) -> RecordId {
    let id = RecordId::random();
    let original = Some(scratch.ledger.store_original(id, &vec![b'x'; bytes], Sealing::Plain).unwrap());
    scratch.ledger.store_full_output(id, b"full").unwrap();
    let entry = Entry { output: Some(OutputChange { original, ..Default::default() }), ..call("make", Verdict::Allow) };
    scratch.ledger.append(id, &entry, soon()).unwrap();
    id
}

fn bytes_on_disk(scratch: &Scratch) -> u64 {
    let folders = fs::read_dir(scratch.ledger.state_dir()).unwrap();
    let files = folders.flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap());
    files.map(|file| file.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn what_is_left_after_a_prune_verifies() {
    let scratch = Scratch::segmented(20);
    let planned = prune(&scratch, Prune { dry_run: true, ..keep(8000) });
    assert_eq!(scratch.records().len(), 20);
    let pruned = prune(&scratch, keep(8000));
    assert_eq!(pruned, planned);
    let report = scratch.verify();
    assert_eq!((report.intact, report.pruned, report.records), (true, pruned.records, 21 - pruned.records));
    assert!(pruned.segments >= 2);
}

#[test]
fn a_prune_does_not_excuse_a_further_cut() {
    let scratch = Scratch::segmented(20);
    let pruned = prune(&scratch, keep(12_000));
    fs::remove_file(&scratch.segments()[0]).unwrap();
    assert_eq!(scratch.first_problem().0, Some(pruned.records + 1));
}

#[test]
fn a_prune_cut_short_still_verifies() {
    let scratch = Scratch::segmented(20);
    let second = scratch.segments().remove(1);
    let bytes = fs::read(&second).unwrap();
    assert_eq!(prune(&scratch, keep(fs::metadata(&second).unwrap().len() * 2)).segments, 2);
    fs::write(second, bytes).unwrap();
    assert!(scratch.verify().intact);
}

#[test]
fn pruning_everything_leaves_the_chain_and_a_record() {
    let scratch = Scratch::new();
    let (old, head) = (scratch.fill(1), scratch.fill(2));
    assert_eq!(prune(&scratch, Prune { before: Some(Timestamp::UNIX_EPOCH), ..Prune::default() }), Pruned::default());
    assert_eq!(prune(&scratch, Prune { before: Some(Timestamp::MAX), ..Prune::default() }).through, Some(head));
    let verify = |checkpoint| scratch.ledger.verify(Some(checkpoint), |_, _| {}).unwrap();
    assert_eq!((verify(head).intact, verify(head).records, verify(head).pruned), (true, 1, 3));
    let too_old = "it was pruned, so the checkpoint vouches for nothing that is left; use a later one";
    assert_eq!(verify(old).problems[0].message, too_old);
}

#[test]
fn retention_bounds_records_and_stored_outputs_together() {
    const RETENTION: u64 = 100_000;
    let mut scratch = Scratch::new();
    scratch.ledger = scratch.ledger.clone().with_retention(RETENTION);
    let ids: Vec<_> = (0..60).map(|_| append_with_output(&scratch, 5000)).collect();
    assert!((RETENTION / 2..RETENTION * 5 / 4).contains(&bytes_on_disk(&scratch)), "{}", bytes_on_disk(&scratch));
    assert!(scratch.verify().intact);
    let kept: Vec<_> = scratch.records().iter().map(|record| record.id).collect();
    for id in ids {
        let stored = (scratch.ledger.restore(id, None).is_ok(), scratch.ledger.full_output_path(id).exists());
        assert_eq!(stored, (kept.contains(&id), kept.contains(&id)));
    }
}

#[test]
fn retention_spares_the_output_that_was_just_stored() {
    let mut scratch = Scratch::new();
    scratch.ledger = scratch.ledger.clone().with_retention(10_000);
    let id = append_with_output(&scratch, 50_000);
    scratch.fill(1);
    assert_eq!(scratch.ledger.restore(id, None).unwrap().len(), 50_000);
}

#[test]
fn a_prune_says_how_much_was_never_uploaded() {
    let scratch = Scratch::new();
    scratch.ledger.mark_uploaded(&scratch.fill(2)).unwrap();
    scratch.fill(3);
    assert_eq!(prune(&scratch, keep(0)).not_uploaded, Some(3));
    assert!(scratch.notes()[0].ends_with("not uploaded: 3"));
}

#[test]
fn a_prune_removes_old_outputs_whose_record_never_came() {
    let scratch = Scratch::new();
    let [recorded, orphan, pending] = [append_with_output(&scratch, 1), RecordId::random(), RecordId::random()];
    for id in [orphan, pending] {
        scratch.ledger.store_full_output(id, b"full").unwrap();
    }
    for id in [recorded, orphan] {
        let file = File::options().write(true).open(scratch.ledger.full_output_path(id)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    prune(&scratch, keep(u64::MAX));
    assert_eq!([recorded, orphan, pending].map(|id| scratch.ledger.full_output_path(id).exists()), [true, false, true]);
}

#[test]
fn pruning_an_absent_ledger_creates_none() {
    let scratch = Scratch::new();
    assert!(matches!(scratch.ledger.prune(&keep(0), &Entry::default(), soon()), Err(Error::Absent(_))));
    assert!(!scratch.ledger.state_dir().exists());
}
