//! What Git's commands take, and when that cannot be known.

use hookgate_model::{GitStep, Loss, Recovery};

use crate::Scratch;

const HISTORY: &str =
    "git init -qb main; mkdir src; echo 1 | tee a src/b src/c.rs srcs; ln -s a link; echo '*.db' >.gitignore
    git add .; git commit -qm one; git branch one; echo 2 >a; git commit -qam two";

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

impl Scratch {
    fn git(&self, steps: &[&GitStep]) -> Vec<Loss> {
        steps
            .iter()
            .map(|&step| Loss::Git { folder: self.path("").display().to_string(), step: step.clone() })
            .collect()
    }

    fn refs(&self, steps: &[&GitStep]) -> String {
        let (_, manifest) = self.store().manifest(self.save(&self.git(steps))).unwrap();
        Vec::from_iter(manifest.refs()).join(" ")
    }
}

fn reset(revision: &str) -> GitStep {
    GitStep::Reset { revision: revision.to_owned() }
}

fn restore(paths: &str) -> GitStep {
    GitStep::Restore { source: None, paths: words(paths) }
}

fn checkout(before: &str, paths: &str, force: bool) -> GitStep {
    GitStep::Checkout { words: words(before), paths: words(paths), force, new_branch: None }
}

fn clean(options: &str, paths: &str) -> GitStep {
    let [ignored, folders, repositories, is_narrowed] = ['x', 'd', 'f', 'e'].map(|letter| options.contains(letter));
    GitStep::Clean { paths: words(paths), ignored, folders, repositories, is_narrowed }
}

fn delete_ref(name: &str) -> GitStep {
    GitStep::DeleteRefs(words(name))
}

#[test]
fn a_discard_saves_the_selected_files_that_differ() {
    let s = Scratch::with(HISTORY);
    s.expect([(s.git(&[&reset("HEAD")]), "none:"), (s.git(&[&reset("one")]), "saved: a")]);
    s.sh("echo 3 | tee src/b src/c.rs srcs new; touch -d yesterday a; touch -hd yesterday link");
    let (all, whole) = ("saved: src/b src/c.rs srcs", "saved: .gitignore a link new src src/b src/c.rs srcs");
    let (change, back) = (GitStep::Change { words: vec![] }, GitStep::Change { words: words("-") });
    s.expect([
        (s.git(&[&restore(".")]), all),
        (s.git(&[&restore("src")]), "saved: src/b src/c.rs"),
        (s.git(&[&restore("*.rs")]), "saved: src/c.rs"),
        (s.git(&[&restore("s*c")]), "saved: src/b src/c.rs"),
        (s.git(&[&restore("src/../srcs")]), "saved: srcs"),
        (s.git(&[&restore(":/srcs")]), "saved: srcs"),
        (s.git(&[&restore(s.path("srcs").to_str().unwrap())]), "saved: srcs"),
        (s.git(&[&restore(":/!srcs")]), "unknown:"),
        (s.git(&[&restore("../other")]), "unknown:"),
        (s.git(&[&checkout("srcs", "", false)]), "saved: srcs"),
        (s.git(&[&checkout("one", "a", false)]), "saved: a"),
        (s.git(&[&checkout("one", "", false)]), "none:"),
        (s.git(&[&checkout("", "", true)]), all),
        (s.git(&[&checkout("elsewhere", "", true)]), whole),
        (s.git(&[&GitStep::Fetch, &reset("HEAD")]), all),
        (s.git(&[&GitStep::Fetch, &reset("main")]), whole),
        (s.git(&[&reset("unknown")]), whole),
        (s.git(&[&change, &restore("a")]), whole),
        (s.git(&[&change, &clean("", "")]), whole),
        (s.git(&[&reset("one"), &restore("a")]), whole),
        (s.git(&[&reset("HEAD"), &restore("a")]), all),
        (s.git(&[&restore("srcs"), &back]), "saved: srcs"),
        (s.git(&[&back, &restore("srcs")]), "unknown: srcs"),
        (s.git(&[&back, &checkout("", "", true)]), "unknown: src/b src/c.rs srcs"),
    ]);
    let plan = s.plan(&s.git(&[&reset("unknown")]));
    assert_eq!(
        (plan.paths(false).count(), plan.summary().as_str()),
        (3, "7 files and 1 Git ref, 373 B, 2 unchanged in Git")
    );
    s.sh("git checkout -q .; chmod 600 a; chmod +x srcs; ln -sf srcs link; rm src/b; mkdir src/b");
    s.expect([(s.git(&[&restore(".")]), "saved: a link src/b srcs")]);
    s.sh("echo damaged >.git/index");
    s.expect([(s.git(&[&restore(".")]), "unknown:")]);
}

#[test]
fn a_repository_with_no_commit_and_a_whole_tree_that_is_too_large_are_judged_by_their_changes() {
    let s = Scratch::with("git init -q; echo 1 | tee a other; git add a");
    s.expect([(s.git(&[&reset("HEAD")]), "saved: a")]);
    s.sh("truncate -s 600000000 large");
    s.expect([(s.git(&[&reset("unknown")]), "unknown: a")]);
}

#[test]
fn a_clean_saves_what_git_would_remove() {
    let s = Scratch::with(&format!(
        "{HISTORY}; mkdir -p new/deep __pycache__ half/.git; touch top top.db src/new new/deep/f new/f.db __pycache__/f
        git init -q --template= whole; rm -r whole/.git/{{config,objects/*,refs/*}}"
    ));
    let with_folders = "half half/.git new new/deep new/deep/f src/new top";
    let in_new = Loss::Git { folder: s.path("new/deep").display().to_string(), step: clean("", "") };
    s.expect([
        (s.git(&[&clean("", "")]), "saved: src/new top"),
        (s.git(&[&clean("x", "")]), "saved: src/new top top.db"),
        (s.git(&[&clean("d", "")]), &format!("saved: {with_folders}")),
        (s.git(&[&clean("e", "")]), &format!("saved: {with_folders}")),
        (s.git(&[&clean("", "src")]), "saved: src/new"),
        (s.git(&[&clean("", "src/none")]), "none:"),
        (s.git(&[&clean("", "new/d*/f")]), "saved: new new/deep new/deep/f"),
        (s.git(&[&clean("x", "*.db")]), "saved: half half/.git new new/deep new/f.db top.db"),
        (s.git(&[&clean("", "../other")]), "unknown:"),
        (s.git(&[&clean("f", "whole")]), "saved: whole whole/.git whole/.git/HEAD whole/.git/objects whole/.git/refs"),
        (vec![in_new], "saved: new new/deep new/deep/f"),
        ([vec![s.delete(".gitignore")], s.git(&[&clean("", "")])].concat(), "saved: .gitignore src/new top top.db"),
    ]);
    // A file that the clean may have spared, and that has since been replaced, is not the call's doing.
    for (options, expected) in [("", "1\n"), ("e", "2\n")] {
        s.sh("echo 1 >top");
        let id = s.save(&s.git(&[&clean(options, "top")]));
        s.sh("echo 2 >later; mv later top");
        s.undo(id);
        assert_eq!(s.sh("cat top"), expected);
    }
}

#[test]
fn the_refs_that_a_call_moves_or_deletes_are_saved() {
    let s = Scratch::with(&format!("{HISTORY}; echo 3 >a; git stash -q"));
    let (change, one) = (GitStep::Change { words: words("one") }, delete_ref("refs/heads/one"));
    assert_eq!(s.refs(&[&one]), "refs/heads/one");
    assert_eq!(s.refs(&[&reset("HEAD")]), "");
    assert_eq!(s.refs(&[&checkout("", "", true)]), "");
    assert_eq!(s.refs(&[&checkout("main", "", true)]), "refs/heads/main HEAD");
    assert_eq!(s.refs(&[&change, &restore("a")]), "refs/heads/main HEAD refs/heads/one");
    assert_eq!(s.refs(&[&GitStep::PopStash, &restore("a")]), "refs/heads/main HEAD refs/stash");
    assert_eq!(s.plan(&s.git(&[&one, &GitStep::DropStash])).totals().refs, 2);

    let recovery = |steps: &[&GitStep]| s.plan(&s.git(steps)).recovery();
    assert_eq!(recovery(&[&delete_ref("refs/heads/none")]), Recovery::NothingLost);
    assert_eq!(recovery(&[&change, &delete_ref("refs/heads/none")]), Recovery::Unknown);
    assert_eq!(recovery(&[&GitStep::Record, &delete_ref("refs/heads/none")]), Recovery::Unknown);
    assert_eq!(recovery(&[&GitStep::RemoveWorkTree("none".into())]), Recovery::Unknown);
    for name in ["refs/heads/@{-1}", "refs/heads/../x", "refs/heads//x", "refs/heads/-"] {
        assert_eq!(recovery(&[&delete_ref(name)]), Recovery::Unknown, "{name}");
    }

    // The branch is first saved as one that moves, with no log.
    let (log, id) = (s.sh("git reflog one"), s.save(&s.git(&[&checkout("one", "", true), &one])));
    s.sh("git branch -qD one");
    s.undo(id);
    assert_eq!(s.sh("git reflog one"), log);
}

#[test]
fn later_work_in_git_outlasts_an_undo() {
    let s = Scratch::with(&format!("{HISTORY}; echo 3 >a; git stash -qm first; echo 4 >a; git stash -qm second"));
    let id = s.save(&s.git(&[&GitStep::DropStash]));
    s.sh("git stash drop -q 'stash@{1}'; echo 5 >a; git stash -qm third");
    assert_eq!(s.undo(id).refs, ["refs/stash"]);
    assert_eq!(s.sh("git stash list --format=%s"), "On main: third\nOn main: second\nOn main: first\n");
    assert!(s.undo(id).refs.is_empty());

    let id = s.save(&s.git(&[&reset("unknown")]));
    s.sh("mkdir -p brought/deep; echo 1 | tee brought/deep/f src/brought; echo 6 >a; git add .; git commit -qm three
        echo 1 >mine; git add mine; echo mine >srcs");
    let done = s.undo(id);
    assert_eq!((done.staged, done.left), (3, vec![s.path("srcs")]));
    assert_eq!(
        s.sh("git status --short; ls . src; cat a"),
        "A  mine\n M srcs\n.:\na\nlink\nmine\nsrc\nsrcs\n\nsrc:\nb\nc.rs\n2\n"
    );
    s.undo(done.saved_as.unwrap());
    assert_eq!(s.sh("git status --short; git log -1 --format=%s"), "A  mine\n M srcs\nthree\n");
}

#[test]
fn a_branch_is_not_restored_onto_a_commit_that_is_gone() {
    let s = Scratch::with(&format!(
        "{HISTORY}; git checkout -qb top; echo 3 >a; git commit -qam three; git checkout -q one"
    ));
    let id = s.save(&s.git(&[&delete_ref("refs/heads/top")]));
    s.sh("git branch -qD top main; git reflog expire --expire=now --all; git prune --expire=now");
    let failures = s.try_undo(id).unwrap().failures;
    assert!(failures[0].to_string().contains("Git no longer has the commit"), "{failures:?}");
    assert_eq!(s.sh("git branch"), "* one\n");
}

#[test]
fn a_discard_reaches_into_a_submodule() {
    let s = Scratch::with(
        "git init -q; git init -q sub; cd sub; echo 1 | tee a b; git add .; git commit -qm 1
        cd ..; git add sub 2>&1; git commit -qm 1; echo 2 >sub/a",
    );
    s.expect([
        (s.git(&[&reset("HEAD")]), "saved: sub/a"),
        (s.git(&[&restore("other")]), "none:"),
        (s.git(&[&clean("df", "")]), "none:"),
    ]);
    s.sh("git -C sub commit -qam 2; git add sub");
    s.expect([(s.git(&[&reset("HEAD")]), "saved:")]);
    assert!(s.planned(&s.git(&[&GitStep::Remove { paths: words("sub") }])).ends_with("sub/a sub/b"));
}

#[test]
fn an_undo_that_only_moves_a_branch_can_be_undone() {
    let s = Scratch::with(HISTORY);
    let id = s.save(&s.git(&[&delete_ref("refs/heads/one")]));
    s.sh("git branch -f one main");
    let log = s.sh("git reflog one --format=%gs");
    let done = s.undo(id);
    assert_eq!(s.sh("git log -1 --format=%s one"), "one\n");
    assert!(s.sh("git reflog one --format=%gs").ends_with(&log));
    s.undo(done.saved_as.unwrap());
    assert_eq!(s.sh("git log -1 --format=%s one"), "two\n");
    s.sh("git branch -qD one");
    assert_eq!(s.undo(id).refs, ["refs/heads/one"]);
}

#[test]
fn a_git_object_past_the_limit_is_not_saved() {
    let s = Scratch::with(&format!("{HISTORY}; truncate -s 25165825 large; git add large; rm large"));
    assert_eq!(s.plan(&s.git(&[&reset("HEAD")])).obstacle(), Some("the limit for one Git object is 25 MB"));
}
