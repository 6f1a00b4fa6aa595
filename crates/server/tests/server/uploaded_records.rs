//! What later syncs do about records that the server already has: find edits to them, and fill in their content.

use std::fs;

use hookgate_fleet::wire;
use hookgate_ledger::{Ledger, Line, Prune};
use serde_json::{Value, json};

use crate::machine::{Machine, STATE_DIR};
use crate::rewrites::{allow, rebuilt};
use crate::storage::upgraded;
use crate::support::{Database, Server, columns};
use crate::uploads::{SEGMENT, append};

const OPEN: &str = "default = 'deny'\n";
const WITH_CONTENT: &str = "default = 'deny'\n[fleet]\nupload_content = true\n";

on_both!(
    a_plain_edit_or_removal_is_raised_once_and_again_when_it_is_repeated,
    turning_on_content_fills_in_what_the_host_still_holds,
    a_released_database_asks_for_the_content_that_it_lacks,
);

fn governed(server: &Server) -> Machine {
    let machine = Machine::enrolled(server, "default");
    server.publish(&machine.sign(1, OPEN, &[]), "default").ok();
    assert!(machine.sync().0);
    machine
}

fn lines(machine: &Machine) -> Vec<String> {
    machine.read(SEGMENT).lines().map(str::to_owned).collect()
}

fn save(machine: &Machine, lines: &[String]) {
    machine.write(SEGMENT, &lines.iter().map(|line| format!("{line}\n")).collect::<String>());
}

/// Syncs twice, acknowledges what is open, and returns that.
fn newly_found(server: &Server, machine: &Machine) -> Vec<Value> {
    assert!(machine.sync().0 && machine.sync().0);
    let open = server.admin().get("/api/v1/findings").json()["items"].take();
    server.admin().post_json("/api/v1/findings/acknowledge", &json!({ "through": i64::MAX })).ok();
    open.as_array().unwrap().clone()
}

fn a_plain_edit_or_removal_is_raised_once_and_again_when_it_is_repeated(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = governed(&server);
    (1..=5).for_each(|number| drop(machine.hook(&format!("cat private{number}"))));
    let sound = lines(&machine);
    assert_eq!((newly_found(&server, &machine).len(), sound.len()), (0, 5));

    type Change = fn(&mut Vec<String>);
    let to_allow: Change = |lines| lines[1] = lines[1].replacen("\"deny\"", "\"allow\"", 1);
    let cases: [(Change, &str); 11] = [
        (to_allow, "record 2: it was edited: its envelope"),
        (to_allow, "record 2: it was edited: its envelope"),
        (|lines| lines[4] = lines[4].replace("Bash", "Read"), "record 5: it was edited: its envelope"),
        (|lines| lines[2] = lines[2].replace("private", "public_"), "record 3: it was edited: its content"),
        (|lines| drop(lines.remove(2)), "record 3, which was uploaded, was removed"),
        (|lines| drop(lines.remove(0)), "record 1, which was uploaded, was removed"),
        (|lines| drop(lines.pop()), "record 5, which was uploaded, was removed"),
        (Vec::clear, "records 1 to 5 were removed"),
        (|lines| lines[3].truncate(40), "record 4, which was uploaded, was removed"),
        (|lines| lines.swap(1, 2), "record 3, which was uploaded, was removed or moved"),
        (
            |lines| *lines = [&rebuilt(lines, |records| allow(&mut records[1]))[..3], &lines[3..]].concat(),
            "record 2 differs from the one uploaded before",
        ),
    ];
    for (change, what) in cases {
        let mut changed = sound.clone();
        change(&mut changed);
        save(&machine, &changed);
        let found = newly_found(&server, &machine);
        assert!(found[0]["detail"].as_str().unwrap().contains(what) && found[0]["record_id"].is_i64(), "{found:?}");
        assert_eq!(found.len(), if what.ends_with("or moved") { 2 } else { 1 }, "{found:?}");
        assert_eq!(newly_found(&server, &machine), [""; 0], "{what}");
        save(&machine, &sound);
        assert_eq!(newly_found(&server, &machine), [""; 0], "{what}");
    }

    let versions = server.admin().get("/api/v1/decisions/5/versions").json();
    let tool = versions["fields"].as_array().unwrap().iter().find(|field| field["name"] == "tool").unwrap();
    assert_eq!((&tool["values"], &tool["differs"]), (&json!(["Bash", "Read"]), &json!(true)));
    let leaked = "SELECT COUNT(*) FROM findings WHERE edited_line LIKE '%private%' OR edited_line LIKE '%public%'";
    assert_eq!(database.number(leaked), 0);
}

#[test]
fn a_rewrite_cannot_hide_before_damage_that_was_acknowledged() {
    let damages: [fn(&mut Vec<String>); 2] =
        [|lines| drop(lines.remove(2)), |lines| lines[2] = lines[2].replace("Bash", "Read")];
    for damage in damages {
        let database = Database::sqlite();
        let server = Server::start(&database, &[]);
        let machine = governed(&server);
        (0..4).for_each(|_| drop(machine.hook("ls")));
        assert!(machine.sync().0);
        let mut held = lines(&machine);
        damage(&mut held);
        save(&machine, &held);
        assert_eq!(newly_found(&server, &machine).len(), 1);
        save(&machine, &[&rebuilt(&held[..2], |records| allow(&mut records[0])), &held[2..]].concat());
        assert_eq!(columns(&json!(newly_found(&server, &machine)), &["kind", "record_id"]), json!([["rewrite", 1]]));
    }
}

#[test]
fn an_old_segment_is_watched_and_pruning_it_raises_nothing() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let machine = governed(&server);
    let ledger = Ledger::new(machine.path(STATE_DIR)).with_retention(80_000);
    append(&ledger, 100);
    assert_eq!(newly_found(&server, &machine), [""; 0]);
    let oldest = lines(&machine);
    save(&machine, &Vec::from_iter(oldest.iter().map(|line| line.replace("Bash", "Read"))));
    assert!(!newly_found(&server, &machine).is_empty());
    fs::remove_file(machine.path(SEGMENT)).unwrap();
    let found = newly_found(&server, &machine);
    assert!(found[0]["detail"].as_str().unwrap().contains(&format!("records 1 to {} were", oldest.len())), "{found:?}");

    for keep_bytes in [Some(30_000), Some(0)] {
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
        let pruned = ledger.prune(&Prune { keep_bytes, ..Prune::default() }, &Default::default(), deadline).unwrap();
        assert_eq!((pruned.segments > 0, newly_found(&server, &machine)), (true, vec![]));
    }
}

fn turning_on_content_fills_in_what_the_host_still_holds(database: &Database) {
    let server = Server::start(database, &[]);
    let machine = governed(&server);
    ["ls one", "ls two", "ls three"].iter().for_each(|command| drop(machine.hook(command)));
    append(&Ledger::new(machine.path(STATE_DIR)), 1);
    assert!(machine.sync().0);
    let rows = || server.list("decisions", &["subject", "missing_content"]);
    assert_eq!(rows(), json!([["", "never-had"], ["", "not-uploaded"], ["", "not-uploaded"], ["", "not-uploaded"]]));

    // As retention would leave them: the host has pruned one's content, and the server has removed another.
    let mut held = lines(&machine);
    held[1] = Line::parse(held[1].as_bytes()).unwrap().without_content().into_owned();
    save(&machine, &held);
    database.execute("DELETE FROM records WHERE seq = 1");
    server.publish(&machine.sign(2, WITH_CONTENT, &[]), "default").ok();
    assert_eq!(newly_found(&server, &machine), [""; 0]);
    assert_eq!(rows(), json!([["", "never-had"], ["ls three", null], ["", "gone-from-host"]]));
    assert_eq!(server.export(), held[1..]);
    assert_eq!(database.number("SELECT COUNT(without_content_to) FROM chains"), 0);

    // Content that the envelope does not name is not taken.
    let membership =
        machine.read(&hookgate_settings::Os::current().managed_policy().replace("policy.toml", "fleet/host.json"));
    let host = server.bearing(membership.parse::<Value>().unwrap()["token"].as_str().unwrap());
    let forged = format!("{},\"content\":{{\"payload\":{{}}}}}}", held[1].strip_suffix('}').unwrap());
    assert_eq!(host.post(&format!("{}?account=dev", wire::CONTENT), forged).json()["stored"], 0);
}

fn a_released_database_asks_for_the_content_that_it_lacks(database: &Database) {
    let server = upgraded(database, "UPDATE records SET has_content = 0 WHERE seq = 2");
    let rows = server.admin().get("/api/v1/decisions").json();
    assert_eq!(columns(&rows["items"], &["missing_content"]), json!([["not-uploaded"], [null]]));
}
