//! Runs programs on events, in turn, and prints their times beside an empty process's.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const HOOKGATE: &str = env!("CARGO_BIN_EXE_hookgate");

pub struct Bench {
    root: TempDir,
}

/// A program that answers an event on stdin.
pub struct Contender {
    pub name: String,
    pub words: Vec<OsString>,
    /// `LANG`. With a locale to load, `cat` takes longer; hookgate never reads it.
    pub locale: &'static str,
}

impl Contender {
    pub fn new(name: &str, words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { name: name.to_owned(), words: words.into_iter().map(Into::into).collect(), locale: "C" }
    }
}

impl Bench {
    pub fn new() -> Self {
        let bench = Self { root: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap() };
        fs::create_dir_all(bench.path("app/src")).unwrap();
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    pub fn event(&self, name: &str, mut fields: Value) -> PathBuf {
        let usual = json!({
            "session_id": "0b9c1d52-6a3e-4f0e-9c55-2f6f1f0a7d11", "transcript_path": self.path("transcript.jsonl"),
            "cwd": self.path("app"), "permission_mode": "default", "hook_event_name": "PreToolUse",
            "tool_use_id": "toolu_01", "tool_name": "Bash",
        });
        for (key, value) in usual.as_object().unwrap() {
            fields.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
        self.write(&format!("{name}.json"), &fields.to_string())
    }

    pub fn bash(&self, name: &str, command: &str) -> PathBuf {
        self.event(name, json!({ "tool_input": { "command": command } }))
    }

    pub fn hookgate(&self, name: &str, policy: Option<&str>) -> Contender {
        let mut contender = Contender::new(name, [HOOKGATE, "hook", "--state-dir"]);
        contender.words.push(self.path("state").into());
        let file = policy.map(|text| self.write(&format!("{name}.toml"), text));
        contender.words.extend(file.into_iter().flat_map(|file| ["--policy".into(), file.into()]));
        contender
    }

    pub fn command(&self, words: &[OsString], input: &Path) -> Command {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().env("HOME", self.path("")).env("PATH", env::var_os("PATH").unwrap());
        command.env("CLAUDE_PROJECT_DIR", self.path("app")).current_dir(self.path("app"));
        command.stdin(File::open(input).unwrap()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// A fault is quick too, so the figures count only if there was none.
    pub fn check_no_fault(&self, contender: &Contender, input: &Path) {
        let output = self.command(&contender.words, input).stderr(Stdio::piped()).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(0 | 2)) && !said.contains("hookgate fault"),
            "{}: {said}",
            contender.name
        );
    }

    /// Measured by a fresh copy of this program, because a child's peak starts from its parent's.
    fn peak_megabytes(&self, contender: &Contender, input: &Path) -> f64 {
        let words = [&[env::current_exe().unwrap().into(), "--peak".into()], contender.words.as_slice()].concat();
        let output = self.command(&words, input).stdout(Stdio::piped()).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().parse::<f64>().unwrap() / 1024.0
    }

    pub fn compare(&self, title: &str, contenders: Vec<Contender>, inputs: &[PathBuf], rounds: usize) {
        self.compare_after(|| (), title, contenders, inputs, rounds);
    }

    /// `prepare` runs before each process, and is not timed.
    pub fn compare_after(
        &self,
        prepare: impl Fn(),
        title: &str,
        contenders: Vec<Contender>,
        inputs: &[PathBuf],
        rounds: usize,
    ) {
        let all: Vec<_> = [Contender::new("empty process", ["/bin/cat"])].into_iter().chain(contenders).collect();
        all.iter().for_each(|contender| inputs.iter().for_each(|input| self.check_no_fault(contender, input)));
        let mut times = vec![Vec::new(); all.len()];
        for (turn, input) in inputs.iter().cycle().take(rounds * inputs.len()).enumerate() {
            // The order rotates, since a process runs faster after one that has warmed the same caches.
            for index in (0..all.len()).map(|offset| (turn + turn / inputs.len() + offset) % all.len()) {
                let mut command = self.command(&all[index].words, input);
                command.env("LANG", all[index].locale);
                prepare();
                let started = Instant::now();
                command.status().unwrap();
                times[index].push(started.elapsed());
            }
        }
        times.iter_mut().for_each(|times| times.sort());
        let at = |times: &[Duration], percent: usize| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1e3;
        println!("\n{title}, {} runs each", times[0].len());
        for (contender, own) in all.iter().zip(&times) {
            let (median, p99) = (at(own, 50), at(own, 99));
            let (median_ratio, p99_ratio) = (median / at(&times[0], 50), p99 / at(&times[0], 99));
            prepare();
            let peak = inputs.iter().map(|input| self.peak_megabytes(contender, input)).fold(0.0, f64::max);
            println!(
                "  {:28} median {median:7.2} ms {median_ratio:6.2}x   p99 {p99:7.2} ms {p99_ratio:6.2}x   {peak:6.1} MB",
                contender.name
            );
        }
    }
}
