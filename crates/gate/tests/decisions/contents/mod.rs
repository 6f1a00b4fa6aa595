//! Calls that are judged by what is in the files that they touch.

mod credentials;
mod limits;
mod searches;
mod sending;

use std::fs;
use std::process::Command;

use hookgate_actions::{HostMachine, RealFileSystem};
use hookgate_gate::{Context, Replayed, replay};
use hookgate_ledger::Entry;
use hookgate_model::Verdict;
use hookgate_policy::Policy;
use jiff::Timestamp;
use serde_json::Value;
use tempfile::TempDir;

use crate::{bash, decided, policy, with, with_request};

/// Stands in each line of a protected file, and nowhere else.
const PRIVATE: &str = "zq7";
const ENV: &str = "PORT=3000 zq7\nAPI_TOKEN=zq7\nMODE=a+b (x) {y} zq7\n";
const CUSTOMERS: &str = "[[rule]]\nid = 'acme.customers'\nverdict = 'deny'\nreason = 'Customer data.'\n\
    path = { glob = 'data/customers/**', access = 'read' }\n";

/// A home with a project in it.
struct Scratch {
    home: TempDir,
    policy: Policy,
}

impl Scratch {
    fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self { home: TempDir::new().unwrap(), policy: policy("include = ['standard']") };
        scratch.write("src/main.py", "total = API_TOKEN\n");
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    fn under(self, rules: &str) -> Self {
        Self { policy: policy(&format!("include = ['standard']\n{rules}")), ..self }
    }

    fn path(&self, name: &str) -> String {
        self.home.path().join("app").join(name).to_str().unwrap().trim_end_matches('/').to_owned()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.home.path().join("app").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Runs a harmless command in the project, and gives what it prints.
    fn run(&self, command: &str) -> String {
        let mut shell = Command::new("bash");
        shell.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.home.path());
        let output =
            shell.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(self.path("")).args(["-c", command]).output().unwrap();
        assert!(output.status.code() != Some(127), "{command}: {output:?}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn committed(self) -> Self {
        let log =
            self.run("git init -q && git add . && git -c user.name=dev -c user.email=dev@example.com commit -m first");
        assert!(log.contains("first"), "{log}");
        self
    }

    /// Each record must also replay to the same verdict, with no disk, unless it runs a script file.
    fn record(&self, payload: Value) -> Entry {
        let host = &HostMachine::new([self.home.path().to_str().unwrap()], &self.path(""), RealFileSystem);
        let entry = with_request(with(payload, "cwd", self.path("")), None, |request, context| {
            decided(request, &self.policy, &Context { host, ..context }).entry
        });
        let replayed = replay(hookgate_agents::ALL, &entry, &self.policy, Timestamp::UNIX_EPOCH);
        if replayed != Replayed::Impossible("it ran a script whose text was not kept") {
            assert_eq!(replayed, Replayed::Same(entry.verdict.unwrap()), "{entry:?}");
        }
        entry
    }

    fn verdict(&self, payload: Value) -> Verdict {
        self.record(payload).verdict.unwrap()
    }

    #[track_caller]
    fn expect(&self, verdict: Verdict, commands: &[&str]) {
        let judged = commands.iter().map(|command| (command, self.record(bash(command))));
        let wrong = judged.filter(|(_, entry)| entry.verdict != Some(verdict));
        let wrong: Vec<_> =
            wrong.map(|(command, entry)| format!("{command}: {:?} {:?}", entry.verdict, entry.rules)).collect();
        assert!(wrong.is_empty(), "expected {verdict:?}: {wrong:#?}");
    }

    /// What a refusal says to add.
    fn exclusions(&self, payload: Value) -> String {
        let entry = self.record(payload);
        let advice = entry.reason().unwrap().lines().find(|line| line.contains(" such files "));
        assert!(advice.is_some(), "{:?}", entry.reason());
        advice.unwrap().split_once(": ").unwrap().1.to_owned()
    }

    /// Each command is refused exactly if the real programs print a protected line. Where it has a `§`, the refusal's
    /// exclusions go there, and then it passes and prints none.
    #[track_caller]
    fn agrees_with_the_programs(&self, commands: &[&str]) {
        let mut wrong = Vec::new();
        let mut compare = |command: &str| {
            let (leaks, verdict) = (self.run(command).contains(PRIVATE), self.verdict(bash(command)));
            wrong.extend((leaks != verdict.objects()).then(|| format!("{command}: leaks is {leaks}, yet {verdict:?}")));
            verdict.objects()
        };
        let mut still_refused = Vec::new();
        for command in commands {
            let plain = command.replace('§', "");
            if compare(&plain) && command.contains('§') {
                let mended = command.replace('§', &self.exclusions(bash(&plain)));
                still_refused.extend(compare(&mended).then_some(mended));
            }
        }
        assert!(wrong.is_empty() && still_refused.is_empty(), "{wrong:#?}\n{still_refused:#?}");
    }
}
