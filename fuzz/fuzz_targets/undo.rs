//! Damages a store that holds three calls, and then undoes each. The input is a list of edits, six bytes each.
#![no_main]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use hookgate_ledger::RecordId;
use hookgate_model::{Certainty, GitStep, Loss, Segment, Target};
use hookgate_undo::{Call, Plan, Scope, Store};
use nix::sys::statvfs::{FsFlags, statvfs};

const SCRATCH: &str = "/scratch";
const APP: &str = "/scratch/app";
const STATE: &str = "/scratch/state";
const STORE: &str = "/scratch/state/undo";
/// `long` takes more than one block of a sealed pack. The files in `kept` are one slip away from saved ones.
const SET_UP: &str = "mkdir -p a/empty c kept; echo 1 >a/1; seq 15000 >a/long; ln -s 1 a/link; chmod 700 a/1
    echo old >b; echo kept | tee c/1 c/2 kept/1 d >/dev/null
    git init -q --template= -b main repo; cd repo; echo 1 >tracked; git add .; git commit -qm one
    git checkout -qb side; echo 2 >more; git add .; git commit -qm two; git checkout -q main";
const DESTROY: &str = "rm -r a; echo new >b; cd repo; rm tracked; git branch -qD side; git prune --expire=now";

#[derive(Clone, PartialEq)]
enum Node {
    Folder(u32),
    File(u32, Vec<u8>),
    Link(PathBuf),
}

type Tree = BTreeMap<PathBuf, Node>;

struct Saved {
    id: RecordId,
    /// What an undo of it puts in place of what is there.
    undone: Tree,
    manifest: PathBuf,
    /// The packs that its header names.
    copies: Vec<PathBuf>,
}

struct Fixture {
    app: Tree,
    state: Tree,
    calls: Vec<Saved>,
}

static FIXTURE: LazyLock<Fixture> = LazyLock::new(|| {
    let is_sealed = statvfs("/").unwrap().flags().contains(FsFlags::ST_RDONLY) && read_tree(SCRATCH).is_empty();
    assert!(is_sealed, "a damaged manifest could name any path, so run this through scripts/fuzz");
    fs::create_dir(APP).unwrap();
    shell(SET_UP);
    let branch = Loss::Git { folder: format!("{APP}/repo"), step: GitStep::DeleteRefs(vec!["refs/heads/side".into()]) };
    let losses =
        [vec![delete("a")], ["b", "e"].map(target).map(Loss::Overwrite).into(), vec![delete("repo/tracked"), branch]];
    let ids: Vec<_> = (1..).zip(losses).map(|(number, losses)| save(number, &losses)).collect();
    shell(DESTROY);
    let (app, state) = (read_tree(APP), read_tree(STATE));
    let saved = |id: RecordId| {
        assert!(store().restore(id, &[], &call(9)).unwrap().failures.is_empty());
        let mut undone = read_tree(APP);
        undone.retain(|path, node| app.get(path) != Some(node));
        assert!(!undone.is_empty());
        write_tree(APP, &app);
        write_tree(STATE, &state);
        let manifest = Path::new(STORE).join(format!("{id}.manifest"));
        let text = fs::read_to_string(&manifest).unwrap();
        let is_used = |path: &&PathBuf| path.extension().is_some_and(|end| end == "pack") && text.contains(name(path));
        Saved { id, undone, manifest, copies: state.keys().filter(is_used).cloned().collect() }
    };
    Fixture { calls: ids.into_iter().map(saved).collect(), app, state }
});

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

fn shell(script: &str) {
    let mut shell = Command::new("bash");
    shell.args(["-ec", script]).current_dir(APP).env("GIT_CONFIG_NOSYSTEM", "1");
    for who in ["AUTHOR", "COMMITTER"] {
        let values = [("NAME", "dev"), ("EMAIL", "dev@example.invalid"), ("DATE", "1700000000 +0000")];
        shell.envs(values.map(|(key, value)| (format!("GIT_{who}_{key}"), value)));
    }
    assert!(shell.status().unwrap().success());
}

fn store() -> Store {
    Store::new(Path::new(STATE))
}

fn call(number: u8) -> Call {
    let call = Call::new(RecordId([number; 8]), Some(Path::new(APP)), "a command");
    // A time of fixed length keeps each edit at the same place in every run.
    Call { time: call.time.round(jiff::Unit::Second).unwrap(), ..call }
}

fn target(path: &str) -> Target {
    let segments = format!("{APP}/{path}").split('/').skip(1).map(|name| Segment::Name(name.into())).collect();
    Target { segments, follows_link: false, certainty: Certainty::Exact }
}

fn delete(path: &str) -> Loss {
    Loss::Delete { target: target(path), recursive: true, working_folder: APP.into() }
}

fn save(number: u8, losses: &[Loss]) -> RecordId {
    let scope = Scope { kept: vec![], disposable: vec![], deadline: Instant::now() + Duration::from_secs(600) };
    store().save(Plan::of(losses, &scope), &call(number), None).unwrap()
}

fn read_tree(top: &str) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![PathBuf::from(top)]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let found = path.symlink_metadata().unwrap();
            let node = match found.permissions().mode() {
                _ if found.is_symlink() => Node::Link(path.read_link().unwrap()),
                mode if found.is_file() => Node::File(mode, fs::read(&path).unwrap()),
                mode => Node::Folder(mode),
            };
            folders.extend(found.is_dir().then(|| path.clone()));
            tree.insert(path, node);
        }
    }
    tree
}

fn write_tree(top: &str, tree: &Tree) {
    fs::remove_dir_all(top).and_then(|()| fs::create_dir(top)).unwrap();
    for (path, node) in tree {
        let set_mode = |mode: &u32| fs::set_permissions(path, fs::Permissions::from_mode(*mode));
        match node {
            Node::Folder(mode) => fs::create_dir(path).and_then(|()| set_mode(mode)),
            Node::File(mode, bytes) => fs::write(path, bytes).and_then(|()| set_mode(mode)),
            Node::Link(target) => symlink(target, path),
        }
        .unwrap();
    }
}

fn bytes<'t>(tree: &'t Tree, path: &Path) -> &'t [u8] {
    if let Some(Node::File(_, bytes)) = tree.get(path) { bytes } else { &[] }
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

fn damaged(whole: &Tree, edits: &[u8]) -> Tree {
    let paths: Vec<_> = whole.keys().filter(|path| path.parent() == Some(Path::new(STORE))).collect();
    let pick = |number: u8| paths[usize::from(number) % paths.len()];
    let mut tree = whole.clone();
    for &[file, kind, low, middle, high, value] in edits.as_chunks().0 {
        let Some(Node::File(_, content)) = tree.get_mut(pick(file)) else { continue };
        let at = u32::from_le_bytes([low, middle, high, 0]) as usize % (content.len() + 1);
        let (one, run) = (at..content.len().min(at + 1), at..content.len().min(at + usize::from(value)));
        let other = bytes(whole, pick(value));
        match kind % 16 {
            0..4 => content[one].iter_mut().for_each(|byte| *byte ^= 1 << (value % 8)),
            4..7 => content[one].fill(value),
            7 => content.insert(at, value),
            8 => drop(content.drain(run)),
            9 => content[run].fill(0),
            10 => drop(content.splice(at..at, content[run].to_vec())),
            11 => content.truncate(at),
            12 => *content = other.to_vec(),
            13 | 14 => {
                let (mut all, others) = (lines(content), lines(other));
                let at = usize::from(low) % (all.len() + 1);
                let new = others.get(usize::from(middle) % (others.len() + 1)).copied();
                all.splice(at..all.len().min(at + usize::from(high % 2)), new);
                *content = all.concat();
            }
            _ => drop(tree.remove(pick(file))),
        }
    }
    tree
}

/// Undoes the call, and checks what has changed since `before`. Gives what is there now.
fn undo(saved: &Saved, number: u8, before: &Tree, state: &Tree) -> Tree {
    let done = store().restore(saved.id, &[], &call(number));
    let after = read_tree(APP);
    for path in before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)) {
        // A folder on the way to a file is made even if its own entry is lost.
        let is_right = match (saved.undone.get(path), after.get(path)) {
            (Some(Node::Folder(_)), Some(Node::Folder(_))) => true,
            (wanted, found) => wanted.is_some() && wanted == found,
        };
        assert!(is_right, "{path:?} was changed wrongly");
    }
    let missing: Vec<_> = saved.undone.keys().filter(|path| after.get(*path) != saved.undone.get(*path)).collect();
    let has_succeeded = done.as_ref().is_ok_and(|done| done.failures.is_empty());
    assert!(!has_succeeded || missing.is_empty(), "{missing:?} were left out in silence");

    let is_whole = |path: &PathBuf| state.get(path) == FIXTURE.state.get(path);
    let (written, present) = (lines(bytes(&FIXTURE.state, &saved.manifest)), lines(bytes(state, &saved.manifest)));
    if saved.copies.iter().all(is_whole) && present.first() == written.first() {
        assert!(has_succeeded || !is_whole(&saved.manifest), "another call's damage has spread: {done:?}");
        let readable = written.iter().filter(|line| present.contains(line)).map(|line| String::from_utf8_lossy(line));
        for line in readable.filter(|line| !line.contains(r#""git":"#)) {
            let lost = missing.iter().find(|path| line.contains(&format!("{path:?}")));
            assert_eq!(lost, None, "an entry that can be read was not restored: {done:?}");
        }
    }
    after
}

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let state = damaged(&FIXTURE.state, edits);
    write_tree(APP, &FIXTURE.app);
    write_tree(STATE, &state);
    // The hook does this at the start of a session. It may remove only what no call that can be read needs.
    store().expire().unwrap();

    // What is saved from now on must not rest on a damaged copy of the same bytes.
    let (again, long) = (Path::new(APP).join("again"), bytes(&FIXTURE.calls[0].undone, &Path::new(APP).join("a/long")));
    fs::write(&again, long).unwrap();
    let id = save(4, &[delete("again")]);
    fs::remove_file(&again).unwrap();
    let done = store().restore(id, &[], &call(5));
    assert!(fs::read(&again).is_ok_and(|found| found == long), "a new save is lost: {done:?}");
    fs::remove_file(&again).unwrap();

    let mut app = FIXTURE.app.clone();
    for (number, saved) in (6..).zip(&FIXTURE.calls) {
        app = undo(saved, number, &app, &state);
    }
    assert_eq!(fs::read_dir(SCRATCH).unwrap().count(), 2, "something was made outside the project");
});
