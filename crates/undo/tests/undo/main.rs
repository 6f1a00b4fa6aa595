//! Plans, saves and restores in a scratch folder, with no hook in between.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test fails by panicking")]

mod damage;
mod git;
mod paths;
mod restores;
mod store;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use hookgate_ledger::RecordId;
use hookgate_model::{Certainty, Loss, Segment, Target};
use hookgate_undo::{Call, Plan, Restored, Scope, Store};
use tempfile::TempDir;

/// Has a project in `app`, a temp folder in `tmp`, and the state folder in `state`.
struct Scratch {
    _folder: TempDir,
    root: PathBuf,
}

impl Scratch {
    fn with(script: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let scratch = Self { root: folder.path().canonicalize().unwrap(), _folder: folder };
        fs::create_dir(scratch.root.join("app")).unwrap();
        scratch.sh(script);
        scratch
    }

    /// From the project's folder.
    fn path(&self, relative: &str) -> PathBuf {
        relative.strip_prefix("../").map_or_else(|| self.root.join("app").join(relative), |rest| self.root.join(rest))
    }

    fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("bash");
        shell.args(["-ec", &format!("umask 022; {script}")]).current_dir(self.path("")).env_clear();
        shell.env("PATH", std::env::var_os("PATH").unwrap()).env("LC_ALL", "C");
        shell.env("GIT_CEILING_DIRECTORIES", &self.root).env("HOME", &self.root).env("GIT_CONFIG_NOSYSTEM", "1");
        for who in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{who}_NAME"), "dev").env(format!("GIT_{who}_EMAIL"), "dev@example.invalid");
        }
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn target(&self, pattern: &str) -> Target {
        let segment = |name: &str| match name {
            "**" => Segment::AnyDepth,
            _ if name.contains('*') => Segment::Wildcard(name.split('*').map(str::to_owned).collect()),
            _ => Segment::Name(name.to_owned()),
        };
        let segments = self.path(pattern).iter().skip(1).map(|name| segment(name.to_str().unwrap())).collect();
        Target { segments, follows_link: false, certainty: Certainty::Exact }
    }

    /// `rm -r`
    fn delete(&self, pattern: &str) -> Loss {
        Loss::Delete { target: self.target(pattern), recursive: true, working_folder: self.root.display().to_string() }
    }

    fn scope(&self) -> Scope {
        let deadline = Instant::now() + Duration::from_secs(600);
        Scope { kept: vec![self.root.join("app")], disposable: vec![self.root.join("tmp")], deadline }
    }

    fn plan(&self, losses: &[Loss]) -> Plan {
        Plan::of(losses, &self.scope())
    }

    /// What becomes of the losses, and the paths that would be saved.
    fn planned(&self, losses: &[Loss]) -> String {
        let (plan, app) = (self.plan(losses), self.root.join("app"));
        let shown =
            |path: &Path| path.strip_prefix(&app).or(path.strip_prefix(&self.root)).unwrap().display().to_string();
        plan.paths(true).map(shown).fold(format!("{}:", plan.recovery().name()), |all, path| all + " " + &path)
    }

    fn expect<const N: usize>(&self, cases: [(Vec<Loss>, &str); N]) {
        let found =
            cases.iter().enumerate().map(|(number, (losses, expected))| (number, self.planned(losses), expected));
        let wrong: Vec<_> = found.filter(|(_, found, expected)| found != *expected).collect();
        assert!(wrong.is_empty(), "case, found, expected: {wrong:#?}");
    }

    fn store(&self) -> Store {
        Store::new(&self.root.join("state"))
    }

    fn save(&self, losses: &[Loss]) -> RecordId {
        self.store().save(self.plan(losses), &call(), None).unwrap()
    }

    /// Saves what the pattern selects, and deletes it.
    fn remove(&self, pattern: &str) -> RecordId {
        let id = self.save(&[self.delete(pattern)]);
        self.sh(&format!("rm -r {pattern}"));
        id
    }

    fn try_undo(&self, id: RecordId) -> std::io::Result<Restored> {
        self.store().restore(id, &[], &call())
    }

    fn undo(&self, id: RecordId) -> Restored {
        let done = self.try_undo(id).unwrap();
        assert!(done.failures.is_empty(), "{:?}", done.failures);
        done
    }

    /// The store's files whose names end so.
    fn stored(&self, ending: &str) -> Vec<PathBuf> {
        let files = fs::read_dir(self.path("../state/undo")).unwrap().map(|entry| entry.unwrap().path());
        files.filter(|path| path.to_str().unwrap().ends_with(ending)).collect()
    }
}

fn call() -> Call {
    Call::new(RecordId::random(), None, "a command")
}
