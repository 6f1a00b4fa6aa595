use hookgate_ledger::{Batch, Error, Line, Lines, RecordId};
use hookgate_model::Verdict;

use crate::scratch::{Scratch, call, soon};

fn numbers(lines: &mut Lines) -> Vec<u64> {
    std::iter::from_fn(|| lines.next_line().unwrap().map(|line| Line::parse(line).unwrap().seq)).collect()
}

#[test]
fn a_cursor_skips_earlier_segments_and_no_later_record() {
    let scratch = Scratch::segmented(20);
    for record in scratch.records() {
        let near = numbers(&mut scratch.ledger.lines_near(Some(&record.checkpoint())).unwrap());
        assert_eq!(near, Vec::from_iter(near[0]..=20));
        assert!(near[0] <= record.seq + 1 && near[0] + 8 > record.seq, "{near:?}");
    }
}

#[test]
fn a_cursor_of_another_chain_reads_from_the_start() {
    let (foreign, scratch) = (Scratch::new().fill(15), Scratch::segmented(20));
    assert_eq!(numbers(&mut scratch.ledger.lines_near(Some(&foreign)).unwrap()), Vec::from_iter(1..=20));
}

#[test]
fn following_gives_only_what_is_new() {
    let mut scratch = Scratch::new();
    scratch.ledger = scratch.ledger.clone().with_retention(32 << 10);
    let (mut lines, mut written) = (scratch.ledger.lines().unwrap(), 0);
    for count in [2, 0, 12, 1, 0] {
        (0..count).for_each(|_| _ = scratch.fill(1));
        lines = scratch.ledger.lines_since(&lines).unwrap();
        assert_eq!(numbers(&mut lines), Vec::from_iter(written + 1..=written + count));
        written += count;
    }
}

/// Each record fills a good part of a batch, and a segment has a few.
fn many_batches() -> Scratch {
    let scratch = Scratch::new();
    let ledger = scratch.ledger.clone().with_retention(u64::MAX);
    for _ in 0..150 {
        ledger.append(RecordId::random(), &call(&"echo many ".repeat(8000), Verdict::Allow), soon()).unwrap();
    }
    assert!(scratch.segments().len() > 1);
    scratch
}

fn numbers_in(batch: &Batch) -> Vec<u64> {
    batch.lines().map(|line| Line::parse(line).unwrap().seq).collect()
}

#[test]
fn batches_give_the_lines_in_order_and_say_where_each_is() {
    let scratch = many_batches();
    let (mut lines, mut expected) = (scratch.ledger.lines().unwrap(), Vec::new());
    while let Some(line) = lines.next_line().unwrap() {
        expected.push((Line::parse(line).unwrap().seq, lines.place().clone()));
    }
    let (mut taken, mut batches) = (Vec::new(), 0);
    let take = |batch: &Batch, numbers: &mut Vec<u64>| {
        taken.extend(numbers.iter().enumerate().map(|(position, seq)| (*seq, batch.place(position).unwrap())));
        batches += 1;
        Ok::<_, Error>(())
    };
    scratch.ledger.lines().unwrap().in_batches(numbers_in, take).unwrap();
    assert_eq!((taken, batches > 30), (expected, true));
}

#[test]
fn a_failure_to_take_a_batch_ends_the_reading() {
    let scratch = many_batches();
    let mut last = 0;
    let take = |_: &Batch, numbers: &mut Vec<u64>| {
        last = numbers[0];
        if last > 20 { Err(Error::Absent("here".into())) } else { Ok(()) }
    };
    assert!(matches!(scratch.ledger.lines().unwrap().in_batches(numbers_in, take), Err(Error::Absent(_))));
    assert!((21..30).contains(&last), "{last}");
}
