//! Whole hook processes beside an empty one (`cat` of the same input), interleaved so that noise hits all alike.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a benchmark fails by panicking")]

mod harness;
mod machine;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, thread};

use hookgate_corpus::dialects;
use nix::sys::resource::{UsageWho, getrusage};
use serde_json::{Value, json};

use self::harness::{Bench, Contender, HOOKGATE};

const COMMANDS: [&str; 12] = [
    "git status",
    "cargo test --workspace 2>&1 | tail -40",
    "rg -n 'fn main' src --type rust",
    "cd web && npm run build && ls -la dist",
    "git add -A && git commit -m \"$(cat <<'EOF'\nRetry uploads\n\nThe server may restart.\nEOF\n)\"",
    "for f in a.log b.log; do wc -l \"$f\"; done",
    "python3 -m pytest tests/test_api.py -x -q",
    "rm -rf build/tmp && mkdir -p build/tmp",
    "curl -fsS https://api.example.invalid/status | jq .state",
    "sed -n '10,40p' src/main.rs",
    "docker compose logs --tail 50 web",
    "git push --force origin main",
];

const ALL_ON: &str = "include = ['standard']\n[output]\nredact = true\ncompact = true\nnormalize = true";

impl Bench {
    fn mix(&self) -> Vec<PathBuf> {
        let file_path = self.path("app/src/main.rs");
        let tools = [
            ("Read", json!({ "file_path": file_path })),
            ("Edit", json!({ "file_path": file_path, "old_string": "retries = 2", "new_string": "retries = 3" })),
            ("Write", json!({ "file_path": file_path, "content": "let total = price * count;\n".repeat(80) })),
            ("Grep", json!({ "pattern": "retry", "path": self.path("app/src"), "output_mode": "content" })),
        ];
        let tools = tools.map(|(tool, input)| self.event(tool, json!({ "tool_name": tool, "tool_input": input })));
        COMMANDS.iter().enumerate().map(|(n, command)| self.bash(&n.to_string(), command)).chain(tools).collect()
    }

    /// The same mix as each other client sends it.
    fn dialects(&self, mix: &[PathBuf]) {
        let cwd = self.path("app");
        for agent in dialects::AGENTS {
            let translate = |(n, input): (usize, &PathBuf)| {
                let call: Value = serde_json::from_slice(&fs::read(input).unwrap()).unwrap();
                let sent =
                    dialects::translated(agent, cwd.to_str()?, call["tool_name"].as_str()?, &call["tool_input"])?;
                Some(self.write(&format!("{agent}-{n}.json"), &sent.payload.to_string()))
            };
            let inputs: Vec<_> = mix.iter().enumerate().filter_map(translate).collect();
            let mut hookgate = self.hookgate(&format!("hookgate --agent {agent}"), None);
            hookgate.words.extend(["--agent".into(), agent.into()]);
            self.compare(&format!("The mix of calls from {agent}"), vec![hookgate], &inputs, 100);
        }
    }

    /// Output with nothing to change in it, which is what nearly every call has.
    fn ordinary_output(&self) {
        let sources = [
            include_str!("harness.rs"),
            include_str!("../../../local/src/hook/run.rs"),
            include_str!("../../../local/src/machine.rs"),
        ];
        let numbered = sources.iter().flat_map(|source| source.lines().enumerate()).cycle();
        let mut stdout: String = numbered.take(2000).map(|(n, line)| format!("src/a.rs:{n}:{line}\n")).collect();
        stdout.truncate(stdout.floor_char_boundary(30_000));
        let call = json!({
            "hook_event_name": "PostToolUse", "tool_input": { "command": "make report" },
            "tool_response": { "stdout": stdout, "stderr": "", "interrupted": false },
        });
        let contenders =
            vec![self.hookgate("hookgate", None), self.hookgate("hookgate, [output] all on", Some(ALL_ON))];
        self.compare("30 KB of ordinary output", contenders, &[self.event("output", call.clone())], 500);
        let batch = json!({ "hook_event_name": "PostToolBatch", "tool_calls": [{ "tool_name": "Bash", "tool_response": stdout }] });
        self.compare(
            "The same in a batch, checked for secrets",
            vec![self.hookgate("hookgate", None)],
            &[self.event("batch", batch)],
            500,
        );
        let project = Self::new();
        (0..200).for_each(|n| _ = project.write(&format!("app/src/p{}/m{n}/package.json", n / 20), "{}"));
        let setting = |n: usize| format!("SERVICE_{n}_API_KEY={n}{}\n", "Qw3rTy7UZx81".repeat(3));
        project.write("app/.env", &(0..10).map(setting).collect::<String>());
        let contenders = vec![project.hookgate("hookgate, [output] all on", Some(ALL_ON))];
        project.compare(
            "The same in a project with 200 folders and 10 secrets",
            contenders,
            &[project.event("output", call)],
            500,
        );
    }

    /// A tree of values takes many times the memory of its text, the more the smaller its leaves.
    fn structured_results(&self) {
        let row = |id: usize| json!({ "id": id, "name": format!("user {id}"), "active": true, "tags": ["a", "b"] });
        let mut rows: Vec<_> = (0..260_000).map(row).collect();
        rows.push(json!({ "password": "Qw3rTy7UZx81".repeat(2) }));
        let numbers = json!({ "password": "Qw3rTy7UZx81".repeat(2), "samples": vec![7; 8_500_000] });
        for (shape, result) in [("rows", json!(rows)), ("numbers", numbers)] {
            let megabytes = result.to_string().len() / 1_000_000;
            let call = json!({ "hook_event_name": "PostToolUse", "tool_name": "mcp__db__query", "tool_input": {}, "tool_response": result });
            let contenders = vec![self.hookgate("hookgate, [output] all on", Some(ALL_ON))];
            self.compare(
                &format!("An MCP result of {megabytes} MB of {shape}, with a secret"),
                contenders,
                &[self.event("mcp", call)],
                3,
            );
        }
    }

    fn at_once(&self, hooks: usize, inputs: &[PathBuf]) {
        let contender = &self.hookgate("hookgate", None);
        let timed = |input| {
            let started = Instant::now();
            self.check_no_fault(contender, input);
            started.elapsed()
        };
        let round = |_| {
            thread::scope(|scope| {
                let running: Vec<_> =
                    inputs.iter().cycle().take(hooks).map(|input| scope.spawn(|| timed(input))).collect();
                running.into_iter().map(|hook| hook.join().unwrap()).max()
            })
        };
        let slowest = (0..20).filter_map(round).max().unwrap();
        println!("\n{hooks} hooks at once, 20 rounds: all answered with no fault, the slowest in {slowest:.1?}");
    }
}

fn organisation_policy(rules: usize) -> String {
    let condition = |n: usize| match n % 10 {
        0 if n.is_multiple_of(20) => {
            format!(r"field = {{ 'tool_input.command' = {{ regex = '(?i)\bledger{n}\s+wipe' }} }}")
        }
        0..=4 => format!("command = {{ program = 'tool{n}', subcommand = 'deploy', option = {{ env = 'prod*' }} }}"),
        5 => format!(
            "command = {{ program = ['git', 'kubectl', 'docker'], subcommand = 'push', operand = 'locked{n}' }}"
        ),
        6..=7 => format!("path = {{ glob = '{{project}}/services/s{n}/private/**', access = 'write' }}"),
        8 => format!("host = '*.internal{n}.example'"),
        _ => format!("mcp = {{ server = 'server{n}', tool = 'delete_*' }}"),
    };
    let rule =
        |n| format!("[[rule]]\nid = 'org.{n}'\nverdict = 'deny'\nreason = 'Use pipeline {n}.'\n{}\n", condition(n));
    "include = ['standard']\n".to_owned() + &(0..rules).map(rule).collect::<String>()
}

/// `HOOKGATE_PEERS` has one `name=command line` on each line.
fn peers() -> Vec<Contender> {
    let lines = env::var("HOOKGATE_PEERS").unwrap_or_default();
    lines
        .lines()
        .filter_map(|line| line.split_once('='))
        .map(|(name, line)| Contender::new(name, line.split(' ')))
        .collect()
}

/// Linux may cache a file that was just written in large pages, which are far cheaper to map than those that a program is read
/// into after a restart. The slower state is the usual one.
fn page_in_afresh(program: &str) {
    let file = File::open(program).unwrap();
    file.sync_all().unwrap();
    #[cfg(target_os = "linux")]
    nix::fcntl::posix_fadvise(&file, 0, 0, nix::fcntl::PosixFadviseAdvice::POSIX_FADV_DONTNEED).unwrap();
}

fn main() {
    let words: Vec<OsString> = env::args_os().skip(1).collect();
    if words.first().is_some_and(|word| word == "--peak") {
        Command::new(&words[1]).args(&words[2..]).stdout(Stdio::null()).status().unwrap();
        return println!("{}", getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss());
    }
    page_in_afresh(HOOKGATE);
    let bench = Bench::new();
    let standard = || bench.hookgate("hookgate", None);
    let mix = bench.mix();
    // The caller has taken the account out of `/etc/passwd`.
    if words.first().is_some_and(|word| word == "--directory-account") {
        return bench.compare("The mix from a directory's account", vec![standard()], &mix, 100);
    }
    let large = bench.hookgate("hookgate, 1,000 more rules", Some(&organisation_policy(1000)));
    let localised = Contender { locale: "C.UTF-8", ..Contender::new("empty process, with a locale", ["/bin/cat"]) };
    let mut installed = bench.hookgate("hookgate, just installed", None);
    fs::write(bench.path("hookgate"), fs::read(HOOKGATE).unwrap()).unwrap();
    fs::set_permissions(bench.path("hookgate"), fs::metadata(HOOKGATE).unwrap().permissions()).unwrap();
    installed.words[0] = bench.path("hookgate").into();
    // Copying has read the whole file, which can leave it in large pages too.
    page_in_afresh(HOOKGATE);
    bench.compare("A mix of calls", vec![localised, standard(), installed, large], &mix, 100);
    bench.dialects(&mix);
    if !peers().is_empty() {
        let contenders = [standard()].into_iter().chain(peers()).collect();
        bench.compare("Its Bash calls, beside peers", contenders, &mix[..COMMANDS.len()], 10);
    }
    bench.ordinary_output();
    bench.structured_results();
    let text = |bytes: usize| "let total = price * count; // fine\n".repeat(bytes / 35);
    for megabytes in [1, 2] {
        let input = bench.bash("heredoc", &format!("cat > notes.txt <<'EOF'\n{}EOF", text(megabytes * 1_000_000)));
        bench.compare(&format!("A heredoc of {megabytes} MB"), vec![standard()], &[input], 30);
    }
    for megabytes in [1, 8, 64] {
        let write = json!({ "file_path": bench.path("app/notes.txt"), "content": text(megabytes * 1_000_000) });
        let input = bench.event("write", json!({ "tool_name": "Write", "tool_input": write }));
        bench.compare(&format!("A Write of {megabytes} MB"), vec![standard()], &[input], 5 + 25 / megabytes);
    }
    bench.at_once(32, &mix);
    machine::run();
}
