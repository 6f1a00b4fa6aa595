//! One session of the client, in a home of its own, with this binary as its hook.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use hookgate_ledger::{Entry, Ledger, Record};
use hookgate_local::shell_prefix::registration;
use hookgate_model::{Event, Verdict};
use hookgate_platform::supervised::CAN_SUPERVISE;
use hookgate_platform::{Account, let_everyone_run, user_policy_path};
use hookgate_probe::{Client, Home, Report, Run, mcp};
use hookgate_settings::{Endpoint, Os, Plan, Settings};
use serde_json::{Value, json};

use crate::wrapper;

/// A session takes a few seconds at most; this is for a machine under load.
pub const TIMEOUT: Duration = Duration::from_secs(60);
/// As the new home's own policy, it takes the place of the real account's.
const POLICY: &str = ".config/hookgate/policy.toml";
const WRAPPER: &str = "shell-prefix";

/// A policy that objects to nothing. ConfigChange is the one event that no `default` lets through.
pub const OPEN_POLICY: &str = r#"default = "allow"

[[rule]]
id = "verify.settings-may-change"
verdict = "allow"
events = ["ConfigChange"]
"#;

/// The client under test, and the hook to test it with.
pub struct Harness {
    pub client: Client,
    /// The path of this binary.
    pub hookgate: String,
}

/// A home that is ready for the client.
pub struct Session<'a> {
    harness: &'a Harness,
    home: Home,
    endpoint: Endpoint,
    settings: Settings,
}

/// A session that has ended. Its files last as long as this does.
pub struct FinishedSession {
    pub report: Report,
    records: Vec<Entry>,
    home: Home,
}

impl Harness {
    pub fn new(client: Client) -> anyhow::Result<Self> {
        Ok(Self { client, hookgate: own_path()? })
    }

    /// The hooks are in the user's settings of the new home, as `hookgate install` writes them.
    pub fn session(&self, policy: &str) -> anyhow::Result<Session<'_>> {
        let (home, endpoint) = home_with_policy(&self.hookgate, policy)?;
        let mut settings = Plan::new(endpoint.clone(), Os::current()).hooks()?.settings;
        // The client starts the servers of any `.mcp.json` above the project, and anyone can write one in /tmp.
        settings.insert("allowedMcpServers".to_owned(), mcp::allow_list(&self.hookgate));
        Ok(Session { harness: self, home, endpoint, settings })
    }
}

impl Session<'_> {
    /// Writes a file of the project.
    pub fn write(&self, path: &str, text: &str) -> anyhow::Result<()> {
        Ok(self.home.write(&format!("{}/{path}", Home::PROJECT), text)?)
    }

    /// Sets up the shell-prefix wrapper, as `hookgate install` does for a policy that redacts.
    pub fn wrap_shell(&mut self) -> anyhow::Result<()> {
        let Some(script) = wrapper::script(&self.endpoint, &None).filter(|_| CAN_SUPERVISE) else { return Ok(()) };
        let path = self.home.path().join(WRAPPER);
        self.home.write(WRAPPER, &script)?;
        let_everyone_run(&path)?;
        self.settings.insert("env".to_owned(), json!({ registration::VARIABLE: text(path)? }));
        Ok(())
    }

    /// Points the event's hook at a binary that is not there.
    pub fn name_missing_binary(&mut self, event: &Event) -> anyhow::Result<()> {
        let hooks = self.settings.get_mut("hooks").and_then(|hooks| hooks.get_mut(event.name()));
        let command = hooks.and_then(|groups| groups.pointer_mut("/0/hooks/0/command"));
        *command.context("the event is not registered")? = text(self.home.path().join("missing/hookgate"))?.into();
        Ok(())
    }

    pub fn run(self, run: &Run) -> anyhow::Result<FinishedSession> {
        self.home.write(".claude/settings.json", &Value::Object(self.settings).to_string())?;
        // Some releases start in auto mode, where a model judges each call, and the scripted one cannot.
        let run = run.clone().args(["--permission-mode", "default"]).timeout(TIMEOUT);
        FinishedSession::new(self.harness.client.run(&self.home, &run)?, self.home)
    }
}

impl FinishedSession {
    pub fn new(report: Report, home: Home) -> anyhow::Result<Self> {
        let mut lines = Ledger::new(Account::state_dir_in(home.path())).lines()?;
        let mut records = Vec::new();
        while let Some(line) = lines.next_line()? {
            records.extend(Record::parse(line).ok().map(|record| record.entry));
        }
        Ok(Self { report, records, home })
    }

    /// Whether the hook denied something, with this text in its reason.
    pub fn denied_for(&self, reason: &str) -> bool {
        let mut denies = self.records.iter().filter(|record| record.verdict == Some(Verdict::Deny));
        denies.any(|record| record.reason().is_some_and(|given| given.contains(reason)))
    }

    pub fn project(&self) -> PathBuf {
        self.home.path().join(Home::PROJECT)
    }

    pub fn any_hook_ran(&self) -> bool {
        !self.records.is_empty()
    }

    pub fn hook_ran(&self, event: &Event) -> bool {
        self.records_of(event).next().is_some()
    }

    /// Whether the policy, and not a fault, denied the event.
    pub fn hook_denied(&self, event: &Event) -> bool {
        self.records_of(event).any(|record| record.verdict == Some(Verdict::Deny) && record.fault.is_none())
    }

    /// The first line of the hook's first fault, or else of what the client said as it failed.
    pub fn fault(&self) -> Option<&str> {
        let of_hook = self.records.iter().find(|record| record.fault.is_some()).and_then(Entry::reason);
        let of_client = Some(self.report.stderr.trim()).filter(|_| self.report.exit != Some(0));
        of_hook.or(of_client)?.lines().next()
    }

    fn records_of(&self, event: &Event) -> impl Iterator<Item = &Entry> {
        self.records.iter().filter(move |record| record.event == event.name())
    }
}

pub fn own_path() -> anyhow::Result<String> {
    text(env::current_exe().context("cannot find this binary's own path")?)
}

/// A new home with this policy, and the hook that enforces it.
pub fn home_with_policy(hookgate: &str, policy: &str) -> anyhow::Result<(Home, Endpoint)> {
    let home = Home::new()?;
    home.write(POLICY, policy)?;
    let endpoint = Endpoint::Command {
        binary: hookgate.to_owned(),
        policy: Some(text(user_policy_path(home.path()))?),
        // The default would be the real account's ledger, whatever `HOME` says.
        state_dir: Some(text(Account::state_dir_in(home.path()))?),
    };
    Ok((home, endpoint))
}

/// Settings are JSON, so a path in them must be text.
pub fn text(path: PathBuf) -> anyhow::Result<String> {
    path.to_str().map(str::to_owned).with_context(|| format!("the path {} is not Unicode", path.display()))
}
