//! One `sync` over the ledgers of several accounts.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use hookgate_ledger::Ledger;
use nix::unistd::{getegid, geteuid};
use serde_json::json;

use crate::machine::Machine;
use crate::support::{Database, Server};
use crate::uploads::append;

on_both!(each_account_is_uploaded_as_itself_and_one_cannot_hold_up_another);

fn hand_over(path: &Path, uid: u32) {
    chown(path, Some(uid), None).unwrap();
    fs::read_dir(path).into_iter().flatten().for_each(|entry| hand_over(&entry.unwrap().path(), uid));
}

/// As root each account has an id of its own. Otherwise they share the test's.
fn each_account_is_uploaded_as_itself_and_one_cannot_hold_up_another(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = Machine::enrolled(&server, "default");
    fs::set_permissions(machine.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    let uid = |number: u32| if geteuid().is_root() { 54320 + number } else { geteuid().as_raw() };
    let accounts = [("ann", "home/ann", uid(1)), ("bob", "home/bob", uid(2)), ("ci", "srv/ci", uid(3))];
    let passwd = accounts.map(|(name, home, uid)| format!("{name}:x:{uid}:{}::/{home}:/bin/sh\n", getegid()));
    machine.write("etc/passwd", &passwd.concat());
    let ledgers = accounts.map(|(_, home, _)| Ledger::new(machine.path(home).join(".local/state/hookgate")));
    let work = |counts: [usize; 3]| {
        for (((_, home, uid), ledger), count) in accounts.iter().zip(&ledgers).zip(counts) {
            fs::create_dir_all(machine.path(home)).unwrap();
            append(ledger, count);
            hand_over(&machine.path(home), *uid);
        }
    };
    let held =
        || accounts.map(|(name, ..)| server.list(&format!("decisions?user={name}"), &[]).as_array().unwrap().len());

    work([1, 2, 3]);
    let (succeeded, outcome) = machine.sync();
    assert_eq!((succeeded, &outcome["uploaded"], held()), (true, &json!(6), [1, 2, 3]), "{outcome}");
    let owners = ledgers.each_ref().map(|ledger| ledger.upload_mark_path().metadata().unwrap().uid());
    assert_eq!((owners, server.list("findings", &["kind"])), (accounts.map(|(.., uid)| uid), json!([])));

    // Ann's ledger cannot be read, and Bob edits a record that was uploaded.
    work([1, 1, 1]);
    let [anns, bobs, _] = ledgers.each_ref().map(|ledger| ledger.dir().join("000000000001.jsonl"));
    fs::set_permissions(&anns, fs::Permissions::from_mode(0o000)).unwrap();
    fs::write(&bobs, fs::read_to_string(&bobs).unwrap().replacen("Bash", "Read", 1)).unwrap();
    let (succeeded, outcome) = machine.sync();
    assert_eq!((succeeded, &outcome["unread"][0]["account"], held()), (false, &json!("ann"), [1, 3, 4]));
    let findings = server.list("findings", &["kind", "detail"]);
    assert_eq!(json!([findings[0][0], findings[1][0], findings[2]]), json!(["rewrite", "ledger-unreadable", null]));
    assert!(findings[0][1].as_str().unwrap().starts_with("bob's chain"));

    fs::set_permissions(&anns, fs::Permissions::from_mode(0o600)).unwrap();
    assert_eq!((machine.sync().0, held(), server.list("findings", &["kind"])), (true, [2, 3, 4], json!([["rewrite"]])));
}
