//! Rules on facts about the machine, on real scratch files.

mod git;
mod rules;
mod targets;
mod variables;

use std::collections::BTreeMap;
use std::fs;

use hookgate_actions::{Environment, HostMachine, RealFileSystem};
use hookgate_gate::{Context, Outcome, Replayed, replay};
use hookgate_model::{Stance, Verdict};
use hookgate_policy::Policy;
use jiff::Timestamp;
use serde_json::Value;
use tempfile::TempDir;

use crate::{allowing, bash, decided, rule, with, with_request};

/// A home with the project `app`, and a session's variables.
struct Machine {
    home: TempDir,
    variables: BTreeMap<String, String>,
    is_elsewhere: bool,
}

impl Machine {
    fn new(files: &[(&str, &str)]) -> Self {
        let machine = Self { home: TempDir::new().unwrap(), variables: BTreeMap::new(), is_elsewhere: false };
        machine.write("app/README.md", "");
        files.iter().for_each(|(name, text)| machine.write(name, text));
        machine
    }

    fn home(&self) -> String {
        self.home.path().canonicalize().unwrap().to_str().unwrap().to_owned()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// `~` in the value stands for the home.
    fn set(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.to_owned(), value.replace('~', &self.home()));
        self
    }

    fn elsewhere(self) -> Self {
        Self { is_elsewhere: true, ..self }
    }

    /// Also checks that a replay, which has neither the files nor the variables, gives the same verdict.
    fn decide(&self, policy: &Policy, payload: Value) -> Outcome<'static> {
        let app = format!("{}/app", self.home());
        let host = &if self.is_elsewhere {
            HostMachine::new([self.home()], &app, hookgate_actions::EmptyFileSystem).elsewhere()
        } else {
            let environment = Environment::Listed(self.variables.clone());
            HostMachine::new([self.home()], &app, RealFileSystem).with_user("kim").with_environment(environment)
        };
        let outcome = with_request(with(payload.clone(), "cwd", app), None, |request, context| {
            decided(request, policy, &Context { host, ..context })
        });
        let verdict = outcome.entry.verdict.unwrap_or(Verdict::Allow);
        let replayed = replay(hookgate_agents::ALL, &outcome.entry, policy, Timestamp::UNIX_EPOCH);
        let possible = [Replayed::Same(verdict), Replayed::Impossible("it ran a script whose text was not kept")];
        assert!(possible.contains(&replayed), "{payload}: {replayed:?}");
        outcome
    }

    /// The commands whose verdict is not the one that stands beside them.
    #[track_caller]
    fn assert_verdicts(&self, policy: &Policy, cases: &[(&str, Verdict)]) {
        let verdict = |command| self.decide(policy, bash(command)).entry.verdict.unwrap();
        let wrong: Vec<_> = cases.iter().filter(|(command, wanted)| verdict(command) != *wanted).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    /// What a refusal says that the fact is, for the action that meets the condition.
    fn fact_for(&self, fact: &str, condition: &str, payload: Value) -> String {
        let policy = allowing(&rule("probe", "deny", &format!("{condition}\nwhen = {{ {fact} = '*' }}")));
        let Stance::Deny(reason) = self.decide(&policy, payload).answer.stance else { return "not set".to_owned() };
        let said = reason.lines().rev().find_map(|line| line.strip_prefix(&format!("When: {fact} is "))).unwrap();
        said.replace(&self.home(), "~")
    }

    /// Each command has one program with the word `probe`, for which the fact should be as stated.
    #[track_caller]
    fn assert_facts(&self, fact: &str, cases: &[(&str, &str)]) {
        let found = |command| {
            self.fact_for(fact, "command = { operand = 'probe' }\nunless = [{ command = ['env', 'sudo', 'ssh', 'aws-vault', 'dotenv'] }]", bash(command))
        };
        let wrong = cases.iter().map(|&(command, wanted)| (command, wanted, found(command)));
        let wrong: Vec<_> = wrong.filter(|(_, wanted, found)| wanted != found).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
