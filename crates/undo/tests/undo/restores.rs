//! Which of the saved files an undo puts back.

use std::path::PathBuf;

use crate::{Scratch, call};

fn names(paths: &[PathBuf]) -> Vec<&str> {
    paths.iter().map(|path| path.file_name().unwrap().to_str().unwrap()).collect()
}

#[test]
fn a_later_edit_of_a_file_that_the_call_spared_stays() {
    let s = Scratch::with("echo 1 | tee a spared .hidden .named");
    let id = s.save(&[s.delete("*"), s.delete(".n*")]);
    s.sh("echo 2 >>spared; echo 2 >new; cp new new2; cp new new3; mv new .hidden; mv new2 .named; mv new3 a");
    // Without a time of birth, a changed file counts as replaced.
    let has_birth = s.path("spared").metadata().unwrap().created().is_ok();
    let done = s.undo(id);
    assert_eq!(names(&done.left), if has_birth { &[".hidden", "spared"][..] } else { &[".hidden"] });
    assert_eq!(s.sh("cat a .named .hidden"), "1\n1\n2\n");
    s.store().restore(id, &[s.path(".hidden")], &call()).unwrap();
    assert_eq!(s.sh("cat .hidden"), "1\n");
    assert!(s.store().restore(id, &[s.path("never")], &call()).is_err());
}

#[test]
fn what_is_as_it_was_saved_is_not_touched() {
    let s = Scratch::with(
        "git init -q; mkdir d; echo 1 | tee d/a d/tracked; ln -s a d/l; git add d/tracked; git commit -qm 1",
    );
    let id = s.save(&[s.delete("d"), s.overwrite("d/a"), s.overwrite("d/tracked"), s.overwrite("new")]);
    let done = s.undo(id);
    assert!(done.restored.is_empty() && done.removed.is_empty() && done.left.is_empty() && done.saved_as.is_none());
    s.sh("echo 2 | tee d/a d/tracked");
    assert_eq!(names(&s.undo(id).restored), ["a", "tracked"]);
    s.sh("chmod 600 d/a");
    assert_eq!(names(&s.undo(id).restored), ["a"]);
}

#[test]
fn a_new_path_is_removed_unless_it_has_become_a_folder_with_files() {
    let s = Scratch::with("echo 1 >a; mkdir d ../outside; touch ../outside/new");
    let id = s.save(&["a", "file", "folder", "d/new"].map(|path| s.overwrite(path)));
    s.sh("touch file; mkdir folder; touch folder/mine; rmdir d; ln -s ../outside d");
    let done = s.undo(id);
    assert_eq!((names(&done.removed), names(&done.left)), (vec!["file"], vec!["folder"]));
    s.sh("test -e ../outside/new");
}

#[test]
fn a_saved_folder_takes_the_place_of_a_link_and_one_file_brings_its_folders() {
    let s = Scratch::with("mkdir -p d/e ../outside; chmod 700 d; echo 1 | tee d/e/a d/b");
    let id = s.remove("d");
    s.store().restore(id, &[s.path("d/e/a")], &call()).unwrap();
    assert_eq!(s.sh("find d -perm 700; find d -type f; chmod 750 d"), "d\nd/e/a\n");
    s.store().restore(id, &[s.path("d/b")], &call()).unwrap();
    assert_eq!(s.sh("find d -perm 750; rm -r d; ln -s ../outside d"), "d\n");
    s.undo(id);
    assert_eq!(s.sh("ls ../outside; find d -type f | sort"), "d/b\nd/e/a\n");
}

#[test]
fn an_undo_saves_nothing_from_behind_a_link_that_it_replaces() {
    let s = Scratch::with("mkdir d ../outside; echo 1 >d/a; echo theirs >../outside/a");
    let id = s.remove("d");
    s.sh("ln -s ../outside d");
    let (header, _) = s.store().manifest(s.undo(id).saved_as.unwrap()).unwrap();
    assert_eq!((header.totals.files, header.totals.bytes), (1, 0));
    assert_eq!(s.sh("cat d/a ../outside/a"), "1\ntheirs\n");
}

#[test]
fn a_folder_gets_its_mode_back() {
    let s = Scratch::with("mkdir -m 700 d");
    let id = s.remove("d");
    s.sh("mkdir d");
    s.undo(id);
    assert_eq!(s.sh("find d -perm 700"), "d\n");
}

#[test]
fn a_call_is_restored_from_the_copies_of_several_earlier_calls() {
    let s = Scratch::with("echo first >a; echo second >b; echo third >c");
    for name in ["b", "a"] {
        s.save(&[s.delete(name)]);
    }
    s.undo(s.remove("*"));
    assert_eq!(s.sh("cat a b c"), "first\nsecond\nthird\n");
}
