//! Whether the client's sandbox can start on this machine.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::bail;
use hookgate_model::text::decode;
use hookgate_probe::find_on_path;
use hookgate_settings::{Os, Settings};
use serde_json::Value;

/// What the client needs on Linux: each program, its package, and the key that can give its path.
const PROGRAMS: [(&str, &str, &str); 2] = [("bwrap", "bubblewrap", "bwrapPath"), ("socat", "socat", "socatPath")];

pub struct Problem {
    pub cause: String,
    pub fix: String,
}

fn setting<'a>(settings: &'a Settings, key: &str) -> Option<&'a Value> {
    settings.get("sandbox")?.get(key)
}

/// Whether this key under `sandbox` is true.
pub fn is_on(settings: &Settings, key: &str) -> bool {
    setting(settings, key).is_some_and(|value| *value == true)
}

/// Settings that require a sandbox which cannot start would stop all work, so `install` does not write them.
pub fn ensure_it_starts(managed: &Settings, in_force: &Settings) -> anyhow::Result<()> {
    match problem(managed, in_force) {
        Some(Problem { cause, fix }) => bail!("nothing was installed, since the sandbox cannot start: {cause}; {fix}"),
        None => Ok(()),
    }
}

/// A bundle that requires the sandbox would keep the client from starting on a host without its programs.
pub fn ensure_programs(settings: &Settings) -> anyhow::Result<()> {
    match is_on(settings, "failIfUnavailable").then(|| find_bubblewrap(settings)) {
        Some(Err(Problem { cause, fix })) => bail!("it requires the client's sandbox, but {cause}; {fix}"),
        _ => Ok(()),
    }
}

/// `None` on a system that needs no programs. Only `managed` settings can name them, as for the client.
fn find_bubblewrap(managed: &Settings) -> Result<Option<PathBuf>, Problem> {
    if Os::current() != Os::Linux {
        return Ok(None);
    }
    let found = PROGRAMS.map(|(program, _, key)| match setting(managed, key).and_then(Value::as_str) {
        Some(path) => Some(PathBuf::from(path)).filter(|path| path.is_absolute() && path.is_file()),
        None => find_on_path(program),
    });
    if let [bubblewrap @ Some(_), Some(_)] = found {
        return Ok(bubblewrap);
    }
    let missing = PROGRAMS.iter().zip(&found).filter(|(_, path)| path.is_none()).map(|((_, package, _), _)| *package);
    let packages = missing.collect::<Vec<_>>().join(" and ");
    Err(Problem { cause: format!("this machine lacks {packages}"), fix: format!("install {packages}") })
}

pub fn problem(managed: &Settings, in_force: &Settings) -> Option<Problem> {
    let bwrap = match find_bubblewrap(managed) {
        Ok(found) => found?,
        Err(problem) => return Some(problem),
    };
    // An empty sandbox with the namespaces that the client asks for.
    let is_weaker = is_on(in_force, "enableWeakerNestedSandbox");
    let mut trial = Command::new(bwrap);
    trial.args(["--ro-bind", "/", "/", "--unshare-user", "--unshare-net", "--unshare-pid", "--die-with-parent"]);
    trial
        .args(if is_weaker { &[][..] } else { &["--proc", "/proc"] })
        .args(["/bin/sh", "-c", ":"])
        .stdin(Stdio::null());
    let cause = match trial.output() {
        Ok(output) if output.status.success() => return None,
        Ok(output) => decode(&output.stderr).text.trim().to_owned(),
        Err(error) => error.to_string(),
    };
    let fix = if cause.contains("mount proc") {
        r#"in a container, set "sandbox": {"enableWeakerNestedSandbox": true} in the client's settings"#
    } else {
        "allow bubblewrap to create user namespaces; on Ubuntu that takes an AppArmor profile"
    };
    Some(Problem { cause: format!("bubblewrap fails ({cause})"), fix: fix.to_owned() })
}
