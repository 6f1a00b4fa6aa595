//! An installed client, always run with a throw-away home and a scrubbed environment.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use hookgate_model::ClientVersion;
use hookgate_model::text::decode;
use serde_json::json;
use tempfile::TempDir;

use crate::{Report, Run, ScriptedModel, model_environment};

pub(crate) const QUERY_TIMEOUT: Duration = Duration::from_secs(20);
/// An older client's `doctor` may wait for a terminal. It has no event that the table lacks.
const LISTS_EVENTS_SINCE: ClientVersion = ClientVersion(2, 1, 240);
/// What a program needs to start and to find a shell, on any system.
const INHERITED: &[&str] = &[
    "PATH",
    "LANG",
    "USER",
    "PATHEXT",
    "SystemRoot",
    "SystemDrive",
    "ComSpec",
    "ProgramFiles",
    "CLAUDE_CODE_GIT_BASH_PATH",
];

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("cannot run {}: {cause}", path.display())]
    Start { path: PathBuf, cause: io::Error },
    #[error("{} did not finish within {} s", path.display(), timeout.as_secs())]
    Timeout { path: PathBuf, timeout: Duration },
    #[error("{} is not {title}: `--version` printed {printed:?}", path.display())]
    NoVersion { path: PathBuf, title: &'static str, printed: String },
    #[error("cannot set up a throw-away home for the client: {0}")]
    Scratch(io::Error),
}

/// A throw-away home with a project in it, removed when dropped.
pub struct Home {
    path: PathBuf,
    _guard: TempDir,
}

impl Home {
    /// The project, relative to the home.
    pub const PROJECT: &str = "app";

    pub fn new() -> Result<Self, ClientError> {
        let create = || {
            let guard = TempDir::with_prefix("hookgate-probe-")?;
            // The client takes settings from the root of the repository around it, which anyone could start in /tmp.
            let git = guard.path().join(Self::PROJECT).join(".git");
            for folder in
                [git.join("objects"), git.join("refs"), guard.path().join(".claude"), guard.path().join("tmp")]
            {
                fs::create_dir_all(folder)?;
            }
            fs::write(git.join("HEAD"), "ref: refs/heads/main\n")?;
            Ok(Self { path: std::path::absolute(guard.path())?, _guard: guard })
        };
        create().map_err(ClientError::Scratch)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, relative: &str, text: &str) -> Result<(), ClientError> {
        let path = self.path.join(relative);
        let folder = path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, text)).map_err(ClientError::Scratch)
    }
}

/// A Claude Code binary that has told its version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Client {
    path: PathBuf,
    version: ClientVersion,
}

impl Client {
    /// Where `claude` is on `PATH`, if anywhere. Runs nothing.
    pub fn find_on_path() -> Option<PathBuf> {
        find_on_path("claude")
    }

    /// Asks the program at `path` for its version.
    pub fn at(path: &Path) -> Result<Self, ClientError> {
        let path = std::path::absolute(path).map_err(|cause| ClientError::Start { path: path.to_owned(), cause })?;
        let report = launch(&path, &Home::new()?, &["--version"], &Run::new("").timeout(QUERY_TIMEOUT))?;
        Ok(Self { version: version_in(&report, &path, "Claude Code")?, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn version(&self) -> ClientVersion {
        self.version
    }

    /// The names of all its hook events, or `None` if it does not tell. No session starts, so no hook runs.
    pub fn events(&self) -> Result<Option<Vec<String>>, ClientError> {
        if self.version < LISTS_EVENTS_SINCE {
            return Ok(None);
        }
        // The list is only ever printed in the warning about a name that is not on it.
        let hooks = json!([{ "hooks": [{ "type": "command", "command": "true" }] }]);
        let home = Home::new()?;
        home.write(".claude/settings.json", &json!({ "hooks": { "HookgateAsksForEvents": hooks } }).to_string())?;
        let report = launch(&self.path, &home, &["doctor"], &Run::new("").timeout(QUERY_TIMEOUT))?;
        Ok(valid_events(&report.stdout).or_else(|| valid_events(&report.stderr)))
    }

    /// One headless run in the home's project. Managed settings still apply: nothing turns them off.
    pub fn run(&self, home: &Home, run: &Run) -> Result<Report, ClientError> {
        launch(&self.path, home, &run.command_line(), run)
    }
}

/// Where a program is on `PATH`, if anywhere. Runs nothing.
pub fn find_on_path(program: &str) -> Option<PathBuf> {
    let name = format!("{program}{}", env::consts::EXE_SUFFIX);
    // A relative entry would run whatever the current project has under that name.
    let path = env::var_os("PATH")?;
    env::split_paths(&path).filter(|dir| dir.is_absolute()).map(|dir| dir.join(&name)).find(|file| file.is_file())
}

/// The version that the program at `path` printed for `--version`.
pub(crate) fn version_in(report: &Report, path: &Path, title: &'static str) -> Result<ClientVersion, ClientError> {
    // Copilot ends the line with a full stop.
    report.stdout.lines().find_map(|line| ClientVersion::find_in(line.trim_end_matches('.'))).ok_or_else(|| {
        let printed = report.stdout.lines().chain(report.stderr.lines()).next().unwrap_or_default().to_owned();
        ClientError::NoVersion { path: path.to_owned(), title, printed }
    })
}

fn launch(path: &Path, home: &Home, args: &[&str], run: &Run) -> Result<Report, ClientError> {
    run_against_model(path, home, run, |command, url| {
        command.args(args).env("CLAUDE_CONFIG_DIR", home.path.join(".claude"));
        command.env("CLAUDE_CODE_TMPDIR", home.path.join("tmp")).env("CLAUDE_CODE_MAX_RETRIES", "1");
        // Without this, a gateway or provider in the managed settings would get the requests, and charge for them.
        command.env("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1").envs(model_environment(url));
        Ok(())
    })
}

/// Runs any client in the home's project. `prepare` gets the model's URL, and adds what the one client needs.
pub(crate) fn run_against_model(
    path: &Path,
    home: &Home,
    run: &Run,
    prepare: impl FnOnce(&mut Command, &str) -> Result<(), ClientError>,
) -> Result<Report, ClientError> {
    let model = ScriptedModel::default();
    model.play(&run.turns);
    let listening = model.listen().map_err(ClientError::Scratch)?;
    let mut command = Command::new(path);
    command.current_dir(home.path.join(Home::PROJECT)).env_clear();
    command.envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))));
    command.envs(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"].map(|name| (name, &home.path)));
    command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, home.path.join("tmp"))));
    // Managed settings can name a proxy.
    command.env("NO_PROXY", "127.0.0.1");
    prepare(&mut command, &listening.url())?;
    command.envs(run.env.iter().cloned());
    match finish(&mut command, run.input(), run.timeout) {
        Ok(Some(report)) => Ok(Report { requests: model.take_requests(), ..report }),
        Ok(None) => Err(ClientError::Timeout { path: path.to_owned(), timeout: run.timeout }),
        Err(cause) => Err(ClientError::Start { path: path.to_owned(), cause }),
    }
}

/// Runs a command to its end, or kills it and gives `None`.
fn finish(command: &mut Command, input: String, timeout: Duration) -> io::Result<Option<Report>> {
    // Files, since a pipe would stay open for as long as any grandchild lives.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    // The input is a pipe: older clients read no prompts from a file.
    let mut child = command.stdin(Stdio::piped()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // A client that has already ended says why in its report.
        thread::spawn(move || stdin.write_all(input.as_bytes()));
    }
    let started = Instant::now();
    while started.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            let (stdout, stderr) = (read_back(stdout)?, read_back(stderr)?);
            return Ok(Some(Report { exit: status.code(), stdout, stderr, requests: Vec::new() }));
        }
        thread::sleep(Duration::from_millis(10));
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}

fn read_back(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(decode(&bytes).text.into_owned())
}

fn valid_events(printed: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for word in printed.split_once("Valid events:")?.1.split_whitespace() {
        let name: String = word.chars().take_while(char::is_ascii_alphanumeric).collect();
        if name.is_empty() {
            break;
        }
        names.push(name);
        if !word.ends_with(',') {
            break;
        }
    }
    Some(names).filter(|names| !names.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_of_events_ends_with_its_last_comma_even_when_wrapped() {
        let printed = "- \"X\" was ignored. Valid events: PreToolUse, Stop,\r\n   Setup.\nRemote Control, and more";
        assert_eq!(valid_events(printed), Some(["PreToolUse", "Stop", "Setup"].map(String::from).to_vec()));
        assert_eq!(valid_events("No installation issues found."), None);
    }
}
