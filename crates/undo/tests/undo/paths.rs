//! What a delete, an overwrite or a move takes, and what of it is worth saving.

use std::time::Instant;

use hookgate_model::{Certainty, Loss, Recovery, Target};
use hookgate_undo::{Plan, Scope, Totals, makes_new_file};

use crate::Scratch;

impl Scratch {
    fn delete_as(&self, pattern: &str, recursive: bool, certainty: Certainty) -> Loss {
        let target = Target { certainty, ..self.target(pattern) };
        Loss::Delete { target, recursive, working_folder: self.root.display().to_string() }
    }

    pub fn overwrite(&self, pattern: &str) -> Loss {
        Loss::Overwrite(self.target(pattern))
    }

    fn transfer(&self, from: &str, to: &str, merges: bool, moves: bool) -> Loss {
        Loss::Transfer { from: self.target(from), to: self.path(to).display().to_string(), merges, moves }
    }
}

#[test]
fn a_pattern_selects_what_the_shell_or_find_would() {
    let s = Scratch::with("mkdir -p d/e __pycache__; touch ab ac AB d/AB d/e/ab __pycache__/ab; ln -s d l; mkfifo p");
    let through_link = Target { follows_link: true, ..s.target("l") };
    let working_folder = s.path("none").display().to_string();
    s.expect([
        (vec![s.delete("a*")], "saved: ab ac"),
        (vec![s.delete("*b")], "saved: ab"),
        (vec![s.delete("**/ab")], "saved: AB ab d/AB d/e/ab"),
        (vec![s.delete("**/A*C")], "saved: ac"),
        (vec![s.delete("l")], "saved: l"),
        (vec![s.delete("l/A*")], "saved: d/AB"),
        (vec![s.delete_as("d", false, Certainty::Exact)], "saved: d"),
        (vec![s.delete_as("**/e", false, Certainty::Superset)], "saved: d/e d/e/ab"),
        (vec![s.delete("none")], "none:"),
        (vec![s.delete("ab/below")], "none:"),
        (vec![s.delete_as("z*", false, Certainty::Exact)], "none:"),
        (vec![s.delete("z*")], "unknown:"),
        (vec![s.delete("*/none")], "unknown:"),
        (vec![s.delete("p")], "unknown:"),
        (vec![s.delete("ab"), Loss::Unknown], "unknown: ab"),
        (vec![Loss::Delete { target: through_link, recursive: true, working_folder }], "unknown: d d/AB d/e d/e/ab"),
    ]);
    // A name that is too long cannot be looked at, which is not the same as nothing being there.
    assert_eq!(s.plan(&[s.delete(&"x".repeat(300))]).recovery(), Recovery::Unsaved);
    assert_eq!(s.plan(&[s.delete(&format!("{}/*", "x".repeat(300)))]).recovery(), Recovery::Unsaved);
}

#[test]
fn a_copy_or_a_move_saves_what_it_replaces() {
    let s = Scratch::with(
        "mkdir -p d/e f/e g; touch a b d/a d/e/x f/e/x f/only; ln -s b l; ln -s f lf; ln -s a d/only; ln -s ../g d/g",
    );
    let (copy, merge) = (|from, to| s.transfer(from, to, false, false), |from, to| s.transfer(from, to, true, false));
    let mv = |from, to| s.transfer(from, to, false, true);
    s.expect([
        (vec![copy("a", "b")], "saved: b"),
        (vec![copy("a", "d")], "saved: d/a"),
        (vec![copy("a", "l")], "saved: b l"),
        (vec![copy("a", "new")], "none: new"),
        (vec![merge("d", "f")], "saved: f/a f/e/x f/only"),
        (vec![merge("d", "lf")], "saved: f/a f/e/x f/only"),
        (vec![merge("a", "f")], "none:"),
        (vec![mv("a", "b")], "saved: a b"),
        (vec![mv("a", "l")], "saved: a l"),
        (vec![mv("a", "new")], "none:"),
        (vec![s.transfer("f", "d", true, true)], "saved: d/e/x d/only f f/e f/e/x f/only"),
        (vec![s.transfer("g", "lf", true, true)], "saved: g lf"),
        (vec![mv("a", "g"), s.delete("g")], "saved: a g"),
        (vec![mv("g", "new"), s.delete("new/x")], "saved: g"),
        (vec![mv("a", "new"), s.delete("b")], "saved: b"),
        (vec![mv("a", "new"), mv("b", "other")], "none:"),
        (vec![copy("a", "new"), s.delete("new")], "none: new"),
        (vec![s.overwrite("d")], "none:"),
    ]);
    let is_new =
        [s.overwrite("new"), copy("a", "new"), s.overwrite("a"), s.overwrite("z*"), copy("a", "b"), mv("a", "new")];
    assert_eq!(is_new.map(|loss| makes_new_file(&loss)), [true, true, false, false, false, false]);
}

#[test]
fn only_what_a_tool_makes_again_is_left_out() {
    let s = Scratch::with(
        r#"put() { for file; do mkdir -p "$(dirname $file)"; echo 1 >$file; done; }
        put {js,plain}/node_modules/f js/package.json {rs,plain}/target/f rs/Cargo.toml plain/.tox/f {env,plain}/lib/f
        put env/pyvenv.cfg env/own/f tagged/f untagged/{f,CACHEDIR.TAG} js/dist/f nested/.tox/{f,.git/f} js/other/f
        echo 'Signature: 8a477f597d28d172789f06886806bc55' >tagged/CACHEDIR.TAG
        put ../tmp/{a,d/a} repo/{node_modules,.tox,build,out,own,sub/build}/f repo/Makefile
        cd repo; git init -q; printf 'node_modules\nbuild\nown\n' >.gitignore; git add .tox
        truncate -s 20000001 {build,out,own,sub/build}/f"#,
    );
    let is_saved = |path: &&str| !s.plan(&[s.delete(path)]).is_empty();
    let made_again =
        "js/node_modules js/node_modules/f rs/target plain/.tox env/lib tagged ../tmp/a repo/node_modules repo/build";
    assert_eq!(Vec::from_iter(made_again.split(' ').filter(is_saved)), [""; 0]);
    let own = "plain/node_modules plain/target plain/lib env/own untagged js/dist js/other nested/.tox nested/.tox/f \
        repo/.tox repo/out repo/own repo/sub/build";
    assert_eq!(Vec::from_iter(own.split(' ').filter(|path| !is_saved(path))), [""; 0]);
    s.expect([
        (vec![s.delete("rs")], "saved: rs rs/Cargo.toml"),
        (vec![s.delete("*/target/f")], "saved: plain/target/f"),
        (vec![s.overwrite("../tmp/a")], "none:"),
        (vec![s.transfer("plain", "../tmp/d", true, false)], "none:"),
        (vec![s.delete("../tmp/a*")], "none:"),
        (vec![s.delete("../tmp/d/*")], "none:"),
        (vec![s.delete("../tmp/*")], "unknown:"),
        (vec![s.delete("../tmp/*.*")], "unknown:"),
    ]);
    // A project counts wherever it is.
    for kept in ["../tmp/d", "plain/.tox"] {
        let scope = Scope { kept: vec![s.path(kept)], ..s.scope() };
        for path in [kept, &format!("{kept}/*"), kept.rsplit_once('/').unwrap().0] {
            let plan = Plan::of(&[s.delete(path)], &scope);
            assert!(plan.paths(true).any(|saved| saved.parent() == Some(&s.path(kept))), "{path}");
        }
    }
}

#[test]
fn a_guess_is_saved_only_while_it_is_small() {
    let s = Scratch::with("mkdir many big; touch many/{1..999}; truncate -s 10000000 big/{1,2}");
    let saved = |pattern, recursive| s.plan(&[s.delete_as(pattern, recursive, Certainty::Guess)]).paths(true).count();
    assert_eq!([saved("m*", true), saved("b*", true)], [1_000, 3]);
    s.sh("touch many/1000; echo >big/3");
    assert_eq!([saved("m*", true), saved("b*", true), saved("m*", false)], [0, 0, 1]);
    s.sh("touch many/{1001..1005}; truncate -s 5000 big/3");
    assert_eq!([saved("m*", true), saved("b*", true)], [0, 0]);
    assert_eq!(s.plan(&[s.delete_as("m*", false, Certainty::Guess)]).recovery(), Recovery::Unknown);
}

#[test]
fn a_call_past_a_limit_is_not_saved() {
    let s = Scratch::with("truncate -s 500000000 a; echo >b");
    assert_eq!(s.planned(&[s.delete("a")]), "saved: a");
    let too_large = s.plan(&[s.delete("*")]);
    assert_eq!(
        (too_large.recovery(), too_large.obstacle()),
        (Recovery::Unsaved, Some("the limit for a call is 500 MB"))
    );
    assert_eq!(too_large.summary(), "2 files, 500 MB, not committed");
    assert!(s.store().save(too_large, &crate::call(), None).is_err());

    let late = Plan::of(&[s.delete("b")], &Scope { deadline: Instant::now(), ..s.scope() });
    assert_eq!((late.recovery(), late.summary().as_str()), (Recovery::Unknown, "files that could not be counted"));
    let cut_short = s.plan(&[s.delete(&"x".repeat(300)), s.delete("b")]);
    assert_eq!(
        (cut_short.recovery(), cut_short.summary().as_str()),
        (Recovery::Unsaved, "at least 1 file, 1 B, not committed")
    );
}

#[test]
fn totals_are_put_into_words() {
    for ((files, in_git, bytes, refs), words) in [
        ((0, 0, 0, 0), "no file's contents"),
        ((0, 0, 1_999, 0), "staged changes, 1999 B"),
        ((0, 0, 2_500, 2), "2 Git refs, 3 kB"),
        ((3, 2, 2_499_999, 1), "3 files and 1 Git ref, 2 MB, 2 unchanged in Git"),
    ] {
        assert_eq!(Totals { files, in_git, bytes, refs }.to_string(), words);
    }
}
