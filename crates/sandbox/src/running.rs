//! A box that is running. One shell lives in it, and starts each command that the test sends.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use hookgate_probe::agent::Driver;
use hookgate_probe::{Report, Run, ScriptedModel, model_environment};
use serde_json::Value;
use tempfile::TempDir;

use crate::files::{on_host, write};
use crate::{CLIENT, HOOKGATE};

/// Where the scripted model listens, on the loopback of the box.
pub const MODEL_PORT: u16 = 4100;
/// The model runs in the test's process; `socat` joins this socket to a port on the box's loopback.
const MODEL_SOCKET: &str = "/sandbox/model.sock";
const CLIENT_INPUT: &str = "/sandbox/input";
const COMMAND_TIMEOUT: Duration = Duration::from_secs(300);

/// What a shell command printed and returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Its stdout. Panics unless it exited with 0.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.exit == 0, "exit {}\n{}\n{}", self.exit, self.stdout, self.stderr);
        self.stdout
    }

    /// Its stdout as JSON, whatever the exit code.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

pub struct Sandbox {
    shell: Child,
    exit_codes: BufReader<ChildStdout>,
    commands: u32,
    model: ScriptedModel,
    closed: Arc<AtomicBool>,
    root: TempDir,
}

impl Sandbox {
    pub(crate) fn launch(mut bwrap: Command, root: TempDir) -> Self {
        let (model, closed) = (ScriptedModel::default(), Arc::<AtomicBool>::default());
        let listener = UnixListener::bind(on_host(root.path(), MODEL_SOCKET.as_ref())).unwrap();
        let (served, stop) = (model.clone(), Arc::clone(&closed));
        thread::spawn(move || {
            let connections = listener.incoming().take_while(|_| !stop.load(Ordering::SeqCst));
            connections.flatten().for_each(|connection| served.serve(connection));
        });
        bwrap.arg("/bin/bash").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut shell = bwrap.spawn().expect("cannot start bubblewrap; run scripts/test");
        let exit_codes = BufReader::new(shell.stdout.take().unwrap());
        let mut sandbox = Self { shell, exit_codes, commands: 0, model, closed, root };
        let relay = format!("socat -t 60 TCP4-LISTEN:{MODEL_PORT},bind=127.0.0.1,fork UNIX-CONNECT:{MODEL_SOCKET}");
        sandbox.serve(&relay, MODEL_PORT);
        sandbox
    }

    /// Runs a bash script in the project, and waits for it.
    pub fn sh(&mut self, script: &str) -> Output {
        self.execute(script, COMMAND_TIMEOUT)
    }

    /// Starts a script that runs until the box ends. Returns the path, inside, of the file that takes its output.
    pub fn spawn(&mut self, script: &str) -> String {
        let stem = self.save(script);
        self.send(&format!("bash {stem}.sh </dev/null >{stem}.log 2>&1 & echo 0"));
        format!("{stem}.log")
    }

    /// Like [`Self::spawn`], and waits until the port on the box's loopback accepts connections.
    pub fn serve(&mut self, script: &str, port: u16) -> String {
        let log = self.spawn(script);
        let wait = format!("until : <>/dev/tcp/127.0.0.1/{port}; do sleep 0.02; done 2>/dev/null");
        let listens = self.execute(&wait, Duration::from_secs(60)).exit == 0;
        assert!(listens, "`{script}` does not listen on {port}: {}", self.read(&log));
        log
    }

    /// Runs the client headless against the scripted model. Add `--continue` to go on with the last session.
    pub fn client(&mut self, run: &Run) -> Report {
        self.against_model(run, &model_environment(&model_url()), &[&[CLIENT], &run.command_line()[..]].concat())
    }

    /// Runs the client that [`Builder::agent`](crate::Builder::agent) added, headless against the scripted model.
    pub fn agent(&mut self, driver: &dyn Driver, run: &Run) -> Report {
        let launch = driver.launch(&run.prompt, &model_url(), HOOKGATE);
        launch.files.iter().for_each(|(path, text)| self.write(path, text));
        let variables: Vec<_> = launch.env.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let args = launch.args.iter().chain(&run.args).map(String::as_str);
        self.against_model(run, &variables, &[driver.name()].into_iter().chain(args).collect::<Vec<_>>())
    }

    fn against_model(&mut self, run: &Run, variables: &[(&str, &str)], command: &[&str]) -> Report {
        self.model.play(&run.turns);
        let own = run.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let variables = variables.iter().copied().chain(own);
        let mut words: Vec<_> = variables.map(|(name, value)| quoted(&format!("{name}={value}"))).collect();
        words.extend(command.iter().copied().map(quoted));
        self.write(CLIENT_INPUT, &run.input());
        let script = format!("cat {CLIENT_INPUT} | env {}", words.join(" "));
        let Output { exit, stdout, stderr } = self.execute(&script, run.timeout);
        // Otherwise a client that hung would pass for one that refused.
        assert!(![124, 137].contains(&exit), "the client did not finish:\n{stdout}\n{stderr}");
        Report { exit: Some(exit), stdout, stderr, requests: self.model.take_requests() }
    }

    /// Where a path of the box, absolute or relative to the project, is on the host.
    pub fn host_path(&self, inside: &str) -> PathBuf {
        on_host(self.root.path(), inside.as_ref())
    }

    pub fn exists(&self, path: &str) -> bool {
        self.host_path(path).exists()
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        let bytes = fs::read(self.host_path(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// As [`Builder::file`](crate::Builder::file).
    pub fn write(&self, path: &str, text: &str) {
        write(self.root.path(), path, text);
    }

    fn execute(&mut self, script: &str, timeout: Duration) -> Output {
        let (stem, seconds) = (self.save(script), timeout.as_secs());
        let exit =
            self.send(&format!("timeout -k 2 {seconds} bash {stem}.sh </dev/null >{stem}.1 2>{stem}.2; echo $?"));
        Output { exit, stdout: self.read(&format!("{stem}.1")), stderr: self.read(&format!("{stem}.2")) }
    }

    fn save(&mut self, script: &str) -> String {
        self.commands += 1;
        let stem = format!("/sandbox/{}", self.commands);
        self.write(&format!("{stem}.sh"), script);
        stem
    }

    /// Gives the box's shell a line that prints one number.
    fn send(&mut self, line: &str) -> i32 {
        let mut answer = String::new();
        let sent = writeln!(self.shell.stdin.as_mut().unwrap(), "{line}");
        sent.and_then(|()| self.exit_codes.read_line(&mut answer)).ok();
        answer.trim().parse().expect("the box has ended; bubblewrap's message, if any, is above")
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Waiting closes the shell's input; it ends, and takes the box's processes with it.
        let _ = self.shell.wait();
        self.closed.store(true, Ordering::SeqCst);
        let _ = UnixStream::connect(self.host_path(MODEL_SOCKET));
    }
}

fn model_url() -> String {
    format!("http://127.0.0.1:{MODEL_PORT}")
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
