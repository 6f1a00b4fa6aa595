//! Which calls the store keeps, and what it stores only once.

use std::fs::File;
use std::time::{Duration, Instant};

use hookgate_ledger::RecordId;
use hookgate_undo::{Call, Store};

use crate::{Scratch, call};

const HOUR: Duration = Duration::from_secs(3_600);

impl Scratch {
    /// Saves a new file of this size, for a call that is named after it.
    fn save_new(&self, store: &Store, name: &str, bytes: u64, age: Duration) -> std::io::Result<RecordId> {
        self.sh(&format!("head -c {bytes} /dev/urandom >{name}"));
        let call = Call { time: call().time - age, text: name.to_owned(), ..call() };
        store.save(self.plan(&[self.delete(name)]), &call, None)
    }

    fn calls(&self) -> String {
        Vec::from_iter(self.store().calls().unwrap().0.into_iter().map(|header| header.call.text)).join(" ")
    }
}

#[test]
fn the_oldest_calls_make_room_and_those_of_the_last_hour_stay() {
    let s = Scratch::with("");
    let store = s.store().with_limits(100_000, 7);
    for (name, bytes, hours) in [("tiny", 10, 5), ("a", 30_000, 4), ("b", 30_000, 3), ("c", 30_000, 2)] {
        s.save_new(&store, name, bytes, HOUR * hours).unwrap();
    }
    assert_eq!(s.calls(), "c b a tiny");
    s.save_new(&store, "d", 30_000, HOUR / 2).unwrap();
    assert_eq!((s.calls().as_str(), s.stored(".pack").len()), ("d c b", 3));
    s.save_new(&store, "e", 30_000, HOUR / 4).unwrap();
    assert_eq!(s.calls(), "e d c");
    let full = s.save_new(&store, "f", 45_000, Duration::ZERO).unwrap_err();
    assert_eq!(full.to_string(), "the last hour's copies fill the budget of 100 kB");
    assert!(s.calls().starts_with("e d"));
    assert_eq!([100_000, 100_001].map(|bytes| store.refuses(bytes).is_some()), [false, true]);
}

#[test]
fn large_files_and_manifests_count_against_the_budget() {
    let s = Scratch::with("mkdir empty; touch empty/{1..100}");
    let store = s.store().with_limits(2_000_000, 7);
    s.save_new(&store, "a", 1 << 20, Duration::ZERO).unwrap();
    assert!(s.save_new(&store, "b", 1 << 20, Duration::ZERO).is_err());
    s.sh("rm -r ../state/undo");
    s.save(&[s.delete("empty")]);
    assert!(s.save_new(&s.store().with_limits(10_000, 7), "c", 10, Duration::ZERO).is_err());
}

#[test]
fn a_call_expires_and_a_copy_stays_while_a_later_call_uses_it() {
    let s = Scratch::with("");
    s.store().expire().unwrap();
    assert!(!s.path("../state").exists());
    for (name, hours) in [("older", 50), ("old", 49), ("new", 47)] {
        s.save_new(&s.store(), name, 100, HOUR * hours).unwrap();
    }
    let again = s.remove("old");
    let store = s.store().with_limits(1 << 30, 2);
    store.expire().unwrap();
    assert_eq!(s.calls(), "a command new old older", "the store was counted a moment ago");
    s.sh("rm ../state/undo/usage");
    store.expire().unwrap();
    assert_eq!((s.calls().as_str(), s.stored(".pack").len(), s.stored("usage").len()), ("a command new", 2, 1));
    s.undo(again);
}

#[test]
fn only_the_same_call_within_a_minute_is_a_repeat() {
    let s = Scratch::with("echo 1 >a");
    let first = call();
    let save = |seconds, text: &str| {
        let call = Call { time: first.time + Duration::from_secs(seconds), text: text.to_owned(), ..call() };
        s.store().save(s.plan(&[s.delete("a")]), &call, None).unwrap()
    };
    let id = save(0, "rm a");
    assert_eq!(save(59, "rm a"), id);
    let later = save(60, "rm a");
    assert!(later != id && save(61, "rm -f a") != later);
    assert_eq!(s.stored(".pack").len(), 1);
}

#[test]
fn a_save_waits_for_the_lock_until_its_deadline() {
    let s = Scratch::with("echo 1 >a; mkdir -p ../state/undo");
    let lock = File::create(s.path("../state/undo/lock")).unwrap();
    lock.lock().unwrap();
    let late = s.store().save(s.plan(&[s.delete("a")]), &call(), Some(Instant::now())).unwrap_err();
    assert_eq!(late.to_string(), "another save or an undo is still running");
    std::thread::scope(|threads| {
        let waiting = threads.spawn(|| s.save(&[s.delete("a")]));
        std::thread::sleep(Duration::from_millis(50));
        lock.unlock().unwrap();
        waiting.join().unwrap();
    });
    s.sh("echo 2 >a");
    let late = s.store().save(s.plan(&[s.delete("a")]), &call(), Some(Instant::now())).unwrap_err();
    assert!(late.to_string().ends_with("it would take too long"), "{late}");
    assert_eq!(s.stored(".manifest").len(), 1);
}
