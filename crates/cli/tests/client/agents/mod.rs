//! Codex, Copilot and Gemini. They are slow to start, so each session makes many calls.

mod managed;
mod trust;
mod user;
mod verify;

use hookgate_probe::agent::{Driver, ToolCheck, ToolKind, driver};
use hookgate_sandbox::{Builder, MODEL_PORT, Report, Run, Sandbox, ToolCall};
use serde_json::Value;

/// A test for each client, which calls `check` with that client.
macro_rules! on_each_client {
    ($check:ident) => {
        mod $check {
            crate::agents::on_each_client!($check: codex copilot gemini);
        }
    };
    ($check:ident: $($agent:ident)*) => {$(
        #[test]
        #[ignore = "needs the client and bubblewrap; run scripts/test"]
        fn $agent() {
            super::$check(&crate::agents::Client::named(stringify!($agent)));
        }
    )*};
}
use on_each_client;

struct Client {
    name: &'static str,
    driver: &'static dyn Driver,
    /// For each kind of tool that it has.
    tools: Vec<ToolCheck>,
}

impl Client {
    fn named(name: &'static str) -> Self {
        let driver = driver(name).unwrap();
        Self { name, driver, tools: ToolCheck::all(driver, MODEL_PORT, |_| true) }
    }

    /// A box with this client, and the files that its tools' calls need.
    fn sandbox(&self) -> Builder {
        let files = self.tools.iter().flat_map(ToolCheck::files);
        files.fold(crate::sandbox().agent(self.name), |builder, (path, text)| builder.file(path, text))
    }

    fn shell(&self, command: &str) -> ToolCall {
        self.driver.call(ToolKind::Shell, command).unwrap()
    }

    /// The rules that deny one call of each kind.
    fn rules(&self) -> String {
        self.tools.iter().map(ToolCheck::rule).collect()
    }

    /// A session with an allowed and a denied call of each kind. Whatever a client that is not offline would send to
    /// its vendor goes to the scripted model, which refuses it.
    fn run_of_tools(&self) -> Run {
        let needs = self.driver.fetch_needs();
        let run = needs.iter().fold(ToolCheck::run(&self.tools, "go"), |run, (name, value)| run.env(name, value));
        if needs.is_empty() { run } else { run.env("HTTPS_PROXY", &format!("http://127.0.0.1:{MODEL_PORT}")) }
    }

    #[track_caller]
    fn assert_only_allowed_calls_ran(&self, sandbox: &Sandbox, report: &Report) {
        let project = sandbox.host_path(".");
        for ToolCheck { name, allowed, denied, .. } in &self.tools {
            assert!(allowed.happened(report, &project), "{name}: {:?}\n{}", allowed.result(report), report.stderr);
            assert!(!denied.happened(report, &project), "{name}: {:?}", denied.result(report));
        }
        for tool in &self.tools {
            let told = tool.denied.result(report).unwrap();
            assert!(told.contains(&tool.reason()), "{}: {told}", tool.name);
        }
    }

    /// Whether a harmless command runs.
    fn runs_a_command(&self, sandbox: &mut Sandbox) -> bool {
        sandbox.sh("rm -f ran").success();
        sandbox.agent(self.driver, &Run::new("go").turn([self.shell("touch ran")]));
        sandbox.exists("ran")
    }

    /// The failed checks of `doctor`, each as its name and its detail.
    fn failures(&self, sandbox: &mut Sandbox) -> Vec<String> {
        let report = sandbox.sh(&format!("hookgate doctor --agent {} --json", self.name)).json();
        let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "failed");
        failed.map(|check| format!("{}: {}", text(&check["check"]), text(&check["detail"]))).collect()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
