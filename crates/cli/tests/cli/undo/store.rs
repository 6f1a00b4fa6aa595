//! The store's limits and secrecy, and the care that a restore takes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use hookgate_ledger::RecordId;
use hookgate_model::{Certainty, Loss, Segment, Target};
use hookgate_undo::{Call, Plan, Scope, Store};

use super::Project;

fn stored(project: &Project) -> Vec<(String, Vec<u8>)> {
    let files = fs::read_dir(project.0.path("state/undo")).unwrap().map(|entry| entry.unwrap());
    files.map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())).collect()
}

fn count(project: &Project, ending: &str) -> usize {
    stored(project).iter().filter(|(name, _)| name.ends_with(ending)).count()
}

#[test]
fn what_is_too_large_asks_and_says_what_would_go() {
    let project = Project::with_history();
    project.sh("mkdir data; for n in 1 2 3 4; do truncate -s 20000000000 data/$n.bin; done");
    for command in ["rm -rf data", "git clean -fd", "rm data/*"] {
        let reply = project.hook(command);
        assert_eq!(reply.verdict, "ask");
        assert!(reply.text.lines().next().unwrap().contains("4 files, 80 GB, not committed"), "{}", reply.text);
    }
}

#[test]
fn a_save_that_fails_asks_and_a_replay_agrees() {
    let project = Project::with_history();
    project.sh("echo edited > b.txt");
    project.0.write("state/undo", "not a folder");
    for command in ["git reset --hard", "rm b.txt"] {
        let reply = project.hook(command);
        assert!(reply.verdict == "ask" && reply.text.contains("cannot save"), "{}", reply.text);
    }
    fs::remove_file(project.0.path("state/undo")).unwrap();
    project.run("git reset --hard");
    let policy = project.0.write("policy.toml", "include = ['standard']");
    let mut replay = project.0.hookgate();
    let output = replay
        .args(["policy", "replay", "--json", "--state-dir"])
        .arg(project.0.path("state"))
        .arg("--policy")
        .arg(policy)
        .assert()
        .success();
    let report: serde_json::Value = serde_json::from_slice(&output.get_output().stdout).unwrap();
    assert!(report["evaluated"] == 3 && report["changed"] == 0, "{report}");
}

#[test]
fn check_and_a_denied_call_save_nothing() {
    let project = Project::with_history();
    project.sh("echo edited > b.txt");
    project.0.hookgate().args(["check", "git reset --hard"]).assert().success();
    assert_eq!(project.hook("rm b.txt; git push -f origin main").verdict, "deny");
    assert!(!project.0.path("state/undo").exists());
}

#[test]
fn copies_are_sealed_shared_and_out_of_the_agents_reach() {
    let project = Project::with_history();
    let token = hookgate_corpus::token();
    project.sh(&format!("echo {token} > small; (echo {token}; head -c 1048576 /dev/zero) > large"));
    project.run(&format!("rm small large # {token}"));
    project.undo(&[]);
    project.run("rm large small b.txt");
    assert_eq!((count(&project, ".age"), count(&project, ".pack")), (1, 1));
    for (name, bytes) in stored(&project) {
        assert!(!String::from_utf8_lossy(&bytes).contains(&token), "{name}");
        assert_eq!(project.0.path("state/undo").join(name).metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    project.undo(&[]);
    assert_eq!(project.read("small").trim(), token);

    let store = project.0.path("state/undo").display().to_string();
    for command in [
        format!("cat {store}/*"),
        format!("rm -r {store}"),
        "hookgate undo".to_owned(),
        "hookgate undo --file --list".to_owned(),
    ] {
        assert_eq!(project.hook(&command).verdict, "deny", "{command}");
    }
    assert_eq!(project.hook("hookgate undo --list").verdict, "allow");
}

#[test]
fn an_undo_is_recorded_and_can_itself_be_undone() {
    let project = Project::with_history();
    project.sh("echo edited > b.txt");
    let reply = project.run("git reset --hard HEAD~1");
    project.sh("echo since > b.txt; git commit -qam since; mkdir c.txt; echo inside > c.txt/file");
    let before = project.state();
    let id = reply.text.split("hookgate undo ").nth(1).unwrap().get(..6).unwrap();
    project.undo(&[id]);
    assert_eq!((project.read("b.txt"), project.read("c.txt")), ("edited\n".into(), "two\n".into()));
    project.prune_git();
    project.undo(&[]);
    project.assert_state(&before, "after two undos");
    assert_eq!(project.sh("cat ../../state/ledger/*.jsonl").matches("hookgate undo restores").count(), 2);
}

#[test]
fn the_list_shows_the_files_and_one_can_be_restored_alone() {
    let project = Project::new();
    project.sh("mkdir -p data; echo 1 > data/one; echo 2 > data/two; echo 3 > three");
    project.run("rm -r data");
    project.run("rm three");
    let list = project.undo(&["--list"]);
    assert!(
        ["rm -r data", "  data/one\n", "  data/two\n", "  three\n"].iter().all(|text| list.contains(text)),
        "{list}"
    );
    project.undo(&["--file", "data/two"]);
    assert_eq!(project.sh("find . -type f"), "./data/two\n");
    assert!(project.try_undo(&["--file", "never"]).1.contains("no such file is saved"));
}

#[test]
fn nothing_is_written_through_a_link_that_has_appeared() {
    let project = Project::new();
    project.sh("mkdir data ../outside; echo mine | tee data/one two; echo theirs > ../outside/two");
    project.run("rm data/one two");
    project.sh("rmdir data; ln -s ../outside data; ln -s ../outside/two two");
    let (succeeded, text) = project.try_undo(&[]);
    assert!(!succeeded && text.contains("has become a link"), "{text}");
    assert_eq!(project.sh("ls ../outside; cat ../outside/two two"), "two\ntheirs\nmine\n");
}

#[test]
fn a_damaged_copy_replaces_nothing() {
    let project = Project::new();
    project.sh("echo old > notes");
    project.run("echo new > notes");
    project.sh("truncate -s -1 ../../state/undo/*.pack");
    assert!(!project.try_undo(&[]).0);
    assert_eq!(project.sh("cat notes; ls -A"), "new\nnotes\n");
}

#[test]
fn an_older_copy_is_not_taken_in_silence_for_a_damaged_one() {
    let project = Project::new();
    project.sh("echo first > notes");
    project.run("echo second > notes");
    project.run("echo third > notes");
    let id = project.undo(&["--list"]).get(..16).unwrap().to_owned();
    project.sh(&format!("truncate -s -1 ../../state/undo/{id}.manifest"));
    let (succeeded, text) = project.try_undo(&[]);
    assert!(!succeeded && text.contains("damaged") && project.read("notes") == "third\n", "{text}");
    assert!(project.undo(&["--list"]).contains("damaged"));
    assert!(project.undo(&["--file", "notes"]).contains("damaged"));
    assert_eq!(project.read("notes"), "first\n");
}

#[test]
fn a_write_that_is_cut_short_loses_nothing() {
    let project = Project::new();
    project.sh("head -c 300000 /dev/urandom > big; cp big ../big");
    project.run("echo new > big");
    let undo = format!("{} undo --state-dir ../../state", env!("CARGO_BIN_EXE_hookgate"));
    let id = project.undo(&["--list"]).get(..16).unwrap().to_owned();
    assert!(!project.try_sh(&format!("ulimit -f 100; {undo} {id}")).status.success());
    assert_eq!(project.read("big"), "new\n");
    project.undo(&[&id]);
    assert_eq!(project.sh("cmp big ../big; ls -A"), "big\n");
}

#[test]
fn old_calls_make_room_and_recent_ones_do_not() {
    let project = Project::new();
    project.0.write("home/.config/hookgate/policy.toml", "include = ['standard']\n[undo]\nbudget = '1 MB'");
    project.sh("for name in one two; do head -c 600000 /dev/urandom > $name; done");
    project.run("rm one");
    assert!(project.hook("rm two").text.contains("fill the budget"));

    // The same store, with a call that is two hours old.
    project.sh("rm -r ../../state/undo; head -c 600000 /dev/urandom > one");
    let segments =
        project.path("one").iter().skip(1).map(|name| Segment::Name(name.to_str().unwrap().into())).collect();
    let loss = Loss::Overwrite(Target { segments, follows_link: false, certainty: Certainty::Exact });
    let scope = Scope {
        kept: vec![project.path("").canonicalize().unwrap()],
        disposable: vec![],
        deadline: Instant::now() + Duration::from_secs(600),
    };
    let mut call = Call::new(RecordId::random(), None, "> one");
    call.time -= Duration::from_secs(7200);
    Store::new(&project.0.path("state")).save(Plan::of(&[loss], &scope), &call, None).unwrap();
    project.run("rm two");
    assert_eq!((count(&project, ".manifest"), count(&project, ".pack")), (1, 1));
}
