//! Real ledgers, through `hookgate sync`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::time::{Duration, Instant};

use hookgate_ledger::{Ledger, Line, RecordId, Timestamp, seal};
use hookgate_model::Verdict;
use serde_json::json;

use crate::machine::{Machine, STATE_DIR};
use crate::support::{Database, Server, columns, decision};

pub const SEGMENT: &str = "home/dev/.local/state/hookgate/ledger/000000000001.jsonl";
const OPEN: &str = "default = \"allow\"\n";

on_both!(
    commands_leave_the_machine_only_when_the_policy_says_so,
    each_way_of_tampering_with_an_uploaded_ledger_is_found
);

pub fn append(ledger: &Ledger, count: usize) {
    for _ in 0..count {
        ledger
            .append(RecordId::random(), &decision("toolu_1", Verdict::Allow), Instant::now() + Duration::from_secs(60))
            .unwrap();
    }
}

fn commands_leave_the_machine_only_when_the_policy_says_so(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = Machine::enrolled(&server, "default");
    assert_eq!(server.publish(&machine.sign(1, OPEN, &[]), "default").json()["advisories"], json!([]));
    machine.sync();
    machine.write("home/dev/.config/hookgate/policy.toml", "[fleet]\nupload_content = true\n");
    machine.hook("kubectl delete ns private");
    assert_eq!([machine.sync().1["uploaded"].clone(), machine.sync().1["uploaded"].clone()], [1, 0]);
    assert_eq!(server.export(), [Line::parse(machine.read(SEGMENT).as_bytes()).unwrap().without_content()]);

    let published =
        server.publish(&machine.sign(2, &format!("{OPEN}[fleet]\nupload_content = true\n"), &[]), "default");
    assert_eq!(published.json()["advisories"], json!([hookgate_fleet::CONTENT_ADVISORY]));
    machine.hook("kubectl delete ns shop");
    machine.hook("ls");
    assert_eq!(machine.sync().1["uploads_content"], true);
    assert_eq!(
        server.list("decisions", &["user", "subject"]),
        json!([["dev", "ls"], ["dev", "kubectl delete ns shop"], ["dev", "kubectl delete ns private"]])
    );

    let candidate = format!(
        "{OPEN}[[rule]]\nid = \"no-kubectl\"\nverdict = \"deny\"\nreason = \"No.\"\ncommand = {{ program = \"kubectl\" }}\n"
    );
    let replay = server.admin().post("/api/v1/replay", candidate).json();
    assert_eq!(replay["evaluated"], 3);
    assert_eq!(
        columns(&replay["changes"], &["before", "after", "rule", "calls"]),
        json!([["allow", "deny", "no-kubectl", 2]])
    );
    let map = server.admin().get("/api/v1/map").json();
    assert_eq!(
        columns(&map["map"]["accesses"], &["kind", "target"])
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| **row == json!(["run", "kubectl"]))
            .count(),
        1
    );
}

fn each_way_of_tampering_with_an_uploaded_ledger_is_found(database: &Database) {
    fn rewind(machine: &Machine, keep: usize) {
        let kept: String = machine.read(SEGMENT).split_inclusive('\n').take(keep).collect();
        machine.write(SEGMENT, &kept);
        fs::remove_file(machine.path(STATE_DIR).join("ledger/head")).unwrap();
    }
    fn change_last_but_one(machine: &Machine, ledger: &Ledger, change: fn(&str) -> String) {
        append(ledger, 2);
        let mut lines: Vec<_> = machine.read(SEGMENT).split_inclusive('\n').map(str::to_owned).collect();
        lines[4] = change(&lines[4]);
        machine.write(SEGMENT, &lines.concat());
    }
    type Tamper = fn(&Machine, &Ledger);
    let cases: [(Tamper, &str, &str); 6] = [
        (
            |machine, _| rewind(machine, 2),
            "rewrite",
            "record 4, which was uploaded, is no longer on the host; it ends at 2",
        ),
        (
            |machine, ledger| (rewind(machine, 2), append(ledger, 5)).0,
            "rewrite",
            "record 3 differs from the one uploaded before",
        ),
        (|machine, _| fs::remove_dir_all(machine.path(STATE_DIR)).unwrap(), "gap", "gone from the host after record 4"),
        (
            |machine, ledger| change_last_but_one(machine, ledger, |_| String::new()),
            "gap",
            "records 5 to 5 never arrived",
        ),
        (
            |machine, ledger| change_last_but_one(machine, ledger, |line| line.replace("Bash", "Read")),
            "rewrite",
            "record 5: it was edited: its envelope does not match its hash",
        ),
        (
            |machine, ledger| {
                let uploaded = machine.read(SEGMENT);
                append(ledger, 2);
                machine.write(SEGMENT, &uploaded);
            },
            "gap",
            "records 5 to 6 were written, and are gone from the host",
        ),
    ];
    let server = Server::start(database, &[]);
    for (host, (tamper, kind, what)) in (1..).zip(cases) {
        let machine = Machine::enrolled(&server, "default");
        let ledger = Ledger::new(machine.path(STATE_DIR));
        append(&ledger, 4);
        assert_eq!(machine.sync().1["uploaded"], 4);
        let chain = ledger.uploaded().unwrap().unwrap().chain;
        tamper(&machine, &ledger);
        assert!(machine.sync().0 && machine.sync().0);
        let findings = server.list(&format!("findings?host={host}"), &["kind", "detail"]);
        assert_eq!((findings.as_array().unwrap().len(), &findings[0][0]), (1, &json!(kind)));
        assert!(findings[0][1].as_str().unwrap().starts_with(&format!("dev's chain {chain}: {what}")), "{findings}");

        // The audit trail goes on.
        append(&ledger, 1);
        machine.sync();
        assert_eq!(&unmarked(server.export().last().unwrap()), machine.read(SEGMENT).lines().last().unwrap(), "{what}");
    }
}

#[test]
fn a_long_ledger_goes_up_in_batches_and_pruning_it_is_no_finding() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let ledger = Ledger::new(machine.path(STATE_DIR)).with_retention(800_000);
    for _ in 0..2 {
        append(&ledger, 1300);
        assert!(machine.sync().0);
    }
    let head = ledger.head().unwrap().unwrap();
    assert!(!machine.path(SEGMENT).exists());
    assert_eq!((server.export().len() as u64, ledger.uploaded().unwrap()), (head.seq, Some(head)));
    assert_eq!(server.list("findings", &["kind"]), json!([]));
}

/// A line of the export, without the mark of a later version.
fn unmarked(line: &str) -> String {
    line.split_once(",\"rewrites\":").map_or(line.to_owned(), |(envelope, rest)| {
        envelope.to_owned() + rest.trim_start_matches(|letter: char| letter.is_ascii_digit())
    })
}

fn numbers_on(server: &Server) -> Vec<u64> {
    server.export().iter().map(|line| Line::parse(unmarked(line).as_bytes()).unwrap().seq).collect()
}

#[test]
fn a_record_after_zeros_reaches_the_server_even_if_an_earlier_sync_passed_over_it() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    append(&Ledger::new(machine.path(STATE_DIR)), 4);
    let lines: Vec<_> = machine.read(SEGMENT).split_inclusive('\n').map(str::to_owned).collect();
    // What the first release sent of the ledger below.
    machine.write(SEGMENT, &[lines[0].as_str(), &lines[3]].concat());
    machine.sync();
    fs::remove_file(machine.path(STATE_DIR).join("ledger/breaks-uploaded")).unwrap();
    machine.write(SEGMENT, &[lines[0].as_str(), &"\0".repeat(lines[1].len()), &lines[2], &lines[3]].concat());
    assert_eq!([machine.sync().1["uploaded"].clone(), machine.sync().1["uploaded"].clone()], [1, 0]);
    assert_eq!((numbers_on(&server), server.list("findings", &["kind"])), (vec![1, 4, 3], json!([["gap"]])));
}

#[test]
fn a_backup_restored_on_the_host_costs_the_server_no_record() {
    for has_newer_segments in [true, false] {
        let database = Database::sqlite();
        let server = Server::start(&database, &[]);
        let machine = Machine::enrolled(&server, "default");
        let ledger = Ledger::new(machine.path(STATE_DIR));
        let ledger = if has_newer_segments { ledger.with_retention(32 << 10) } else { ledger };
        append(&ledger, 2);
        let backup = [SEGMENT.to_owned(), format!("{STATE_DIR}/ledger/head")].map(|file| (machine.read(&file), file));
        append(&ledger, 20);
        machine.sync();
        backup.iter().for_each(|(text, file)| machine.write(file, text));
        append(&ledger, 3);
        assert!(machine.sync().0);
        let (mut lines, on_server) =
            (ledger.lines().unwrap(), Vec::from_iter(server.export().iter().map(|line| unmarked(line))));
        while let Some(line) = lines.next_line().unwrap() {
            assert!(on_server.contains(&Line::parse(line).unwrap().without_content().into_owned()));
        }
        assert_eq!(numbers_on(&server)[..22], Vec::from_iter(1..=22));
        assert_eq!(server.list("findings", &["kind"]), json!([["rewrite"]]));
    }
}

#[test]
fn records_that_the_first_release_wrote_on_top_of_a_backup_reach_the_server() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let ledger = Ledger::new(machine.path(STATE_DIR)).with_retention(32 << 10);
    append(&ledger, 2);
    let (backup, backups_end) = (machine.read(SEGMENT), ledger.head().unwrap().unwrap());
    append(&ledger, 20);
    machine.sync();
    fs::remove_file(machine.path(STATE_DIR).join("ledger/breaks-uploaded")).unwrap();
    let (forked, _) = seal(&backups_end, RecordId::random(), Timestamp::now(), &Default::default()).unwrap();
    machine.write(SEGMENT, &format!("{backup}{forked}\n"));
    assert_eq!(machine.sync().1["uploaded"], 1);
    append(&ledger, 1);
    assert_eq!(machine.sync().1["uploaded"], 1);
    // One finding is for the record that differs, and one for those that the backup replaced.
    assert_eq!(
        (unmarked(&server.export()[22]), server.list("findings", &["kind"])),
        (forked, json!([["rewrite"], ["rewrite"]]))
    );
}

#[test]
fn records_wait_for_their_upload_however_small_the_retention() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let ledger = Ledger::new(machine.path(STATE_DIR)).with_retention(8 << 10);
    for count in [1, 100, 100] {
        append(&ledger, count);
        assert!(machine.sync().0);
    }
    assert!(!machine.path(SEGMENT).exists());
    assert_eq!(numbers_on(&server), Vec::from_iter(1..=ledger.head().unwrap().unwrap().seq));
    assert_eq!(server.list("findings", &["kind"]), json!([]));
}

/// As root this shows that the reader gives up its privileges; otherwise, that an unreadable ledger is reported.
#[test]
fn a_ledger_is_read_with_its_owners_privileges() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    append(&Ledger::new(machine.path("private")), 2);
    fs::create_dir_all(machine.path(STATE_DIR)).unwrap();
    symlink(machine.path("private/ledger"), machine.path(STATE_DIR).join("ledger")).unwrap();
    fs::set_permissions(machine.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    let close = |mode| fs::set_permissions(machine.path("private"), fs::Permissions::from_mode(mode)).unwrap();
    close(0o070);
    let hand_to_dev = |path: &std::path::Path| {
        if nix::unistd::geteuid().is_root() {
            machine.write("etc/passwd", "dev:x:54321:54321::/home/dev:/bin/sh\n");
            chown(path, Some(54321), Some(54321)).unwrap();
        }
    };
    hand_to_dev(&machine.path(STATE_DIR));
    let (succeeded, outcome) = machine.sync();
    assert!(!succeeded && outcome["unread"][0]["problem"].as_str().unwrap().contains("Permission denied"), "{outcome}");
    assert_eq!((server.export().len(), server.list("findings", &["kind"])), (0, json!([["ledger-unreadable"]])));

    close(0o700);
    for name in ["", "/ledger", "/ledger/head", "/ledger/000000000001.jsonl"] {
        hand_to_dev(&machine.path(&format!("private{name}")));
    }
    assert_eq!((machine.sync().0, server.export().len(), server.list("findings", &["kind"])), (true, 2, json!([])));
}

#[test]
fn after_leaving_the_fleet_no_envelope_waits_for_an_upload() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = Machine::enrolled(&server, "default");
    let ledgers = [STATE_DIR, "srv/elsewhere"].map(|folder| Ledger::new(machine.path(folder)));
    ledgers.iter().for_each(|ledger| append(ledger, 1));
    assert!(machine.run(&["sync", "--root", ".", "--state-dir", "srv/elsewhere"]).status.success());
    ledgers.iter().for_each(|ledger| append(ledger, 1));
    let waits = |ledger: &Ledger| {
        let prune = hookgate_ledger::Prune { keep_bytes: Some(0), dry_run: true, ..Default::default() };
        ledger.prune(&prune, &Default::default(), Instant::now()).unwrap().awaits_upload
    };
    assert_eq!(ledgers.each_ref().map(waits), [true; 2]);

    let left = machine.run(&["uninstall", "--scope", "managed", "--root", "."]);
    assert!(left.status.success() && left.stderr.is_empty(), "{left:?}");
    assert_eq!(ledgers.each_ref().map(waits), [false; 2]);
}
