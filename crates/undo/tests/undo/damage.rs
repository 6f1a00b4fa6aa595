//! A store whose files are no longer as they were written.

use std::fs;
use std::path::Path;

use hookgate_model::Loss;

use crate::Scratch;

fn replace(file: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "{text}");
    fs::write(file, text.replacen(old, new, 1)).unwrap();
}

/// Changes a byte of a sealed file's first block.
fn spoil(file: &Path) {
    let mut bytes = fs::read(file).unwrap();
    bytes[2_000] ^= 1;
    fs::write(file, bytes).unwrap();
}

#[test]
fn a_changed_line_touches_no_other_file_and_the_rest_is_restored() {
    for (old, new) in [("app/b\"", "app/c\""), ("app/new\"", "app/c\""), ("\"mode\":384", "\"mode\":511")] {
        let scratch = Scratch::with("echo 1 >a; echo 2 >b; echo 3 >c; chmod 600 b");
        let id = scratch.save(&["a", "b", "new"].map(|path| Loss::Overwrite(scratch.target(path))));
        scratch.sh("rm a b");
        replace(&scratch.stored(".manifest")[0], old, new);
        let failures = scratch.try_undo(id).unwrap().failures;
        assert!(failures.len() == 1 && failures[0].to_string().starts_with("1 of the lines of"), "{failures:?}");
        assert_eq!(scratch.sh("cat a c; find . -type f -perm -2"), "1\n3\n", "{new}");
    }
}

#[test]
fn a_line_that_is_lost_or_comes_from_another_call_is_noticed() {
    for damage in ["sed -i 2d $1", "sed -i 3d $1", "sed -i '3d;4p' $1", "sed -i 3d $1; sed -n 3p $2 >>$1"] {
        let scratch = Scratch::with("echo 1 | tee a1 a2 other");
        let (id, other) = (scratch.remove("a*"), scratch.remove("other"));
        scratch.sh(&format!("cd ../state/undo; set {id}.manifest {other}.manifest; {damage}"));
        assert_eq!(scratch.try_undo(id).unwrap().failures.len(), 1, "{damage}");
        assert_eq!(scratch.sh("cat a2; ls other || true"), "1\n");
    }
}

#[test]
fn a_damaged_header_costs_no_copy_and_no_other_call() {
    let later = ("\"version\":2", "\"version\":3", "a later release wrote it");
    let damaged = [("\"time\":\"2", "\"time\":\"1"), (".pack", ".puck"), ("\"version\":2", "\"version\":1")];
    for (old, new, why) in damaged.map(|(old, new)| (old, new, "its first line is damaged")).into_iter().chain([later])
    {
        let scratch = Scratch::with("echo 1 >a; echo 2 >b");
        let (id, other) = (scratch.remove("a"), scratch.remove("b"));
        let manifest = &scratch.stored(&format!("{id}.manifest"))[0];
        replace(manifest, old, new);
        scratch.sh("cd ../state/undo; echo >usage; touch pack.draft; touch -d '8 days ago' old.age");
        scratch.store().expire().unwrap();
        assert!(scratch.stored(".draft").is_empty() && scratch.stored(".age").is_empty());
        let (calls, errors) = scratch.store().calls().unwrap();
        assert!(calls.len() == 1 && errors[0].to_string().ends_with(why), "{errors:?}");
        scratch.undo(other);
        replace(manifest, new, old);
        scratch.undo(id);
        assert_eq!(scratch.sh("cat a b"), "1\n2\n");
    }
}

#[test]
fn a_new_save_does_not_rest_on_a_damaged_one() {
    // The token keeps a large file from sharing its blocks, so it is sealed on every file system.
    let token = format!("ghp_{}", "Zx81Qw3rTy7U".repeat(3));
    for (bytes, ending) in [(100_000, ".pack"), (1 << 20, ".age"), (100_000, ".manifest")] {
        let scratch = Scratch::with(&format!("(echo {token}; head -c {bytes} /dev/zero) | tee a >../a"));
        scratch.save(&[scratch.delete("a")]);
        match &scratch.stored(ending)[0] {
            manifest if ending == ".manifest" => replace(manifest, "app/a", "app/b"),
            copy => spoil(copy),
        }
        scratch.undo(scratch.remove("a"));
        scratch.sh("cmp a ../a");
    }
}

#[test]
fn a_damaged_count_is_made_again() {
    let scratch = Scratch::with("echo 1 >a; echo 2 >b");
    let id = scratch.remove("a");
    scratch.sh(&format!("sed -i -E 's/\"bytes\":[0-9]+/\"bytes\":{}/' ../state/undo/usage", u64::MAX));
    scratch.undo(id);
    scratch.undo(scratch.remove("b"));
    assert_eq!(scratch.sh("cat a b"), "1\n2\n");
}

#[test]
fn a_manifest_without_checksums_still_opens() {
    let scratch = Scratch::with("mkdir -p ../state/undo");
    let manifest = r#"{"version":1,"id":"0123456789abcdef","time":"2026-01-01T00:00:00Z","project":null,"text":"rm link","totals":{"files":1,"in_git":0,"bytes":0,"refs":0},"uses":[]}
{"entries":[{"path":"LINK","node":{"link":"target"},"when":{"replaced":null}}],"repositories":[]}
"#;
    let manifest = manifest.replace("LINK", scratch.path("link").to_str().unwrap());
    fs::write(scratch.path("../state/undo/0123456789abcdef.manifest"), manifest).unwrap();
    scratch.undo(scratch.store().calls().unwrap().0[0].call.id);
    assert_eq!(scratch.sh("readlink link"), "target\n");
}
