//! An installed Codex, Copilot or Gemini, always run with a throw-away home and a scrubbed environment.

use std::path::{Path, PathBuf};

use hookgate_model::ClientVersion;

use super::Driver;
use crate::client::{QUERY_TIMEOUT, run_against_model, version_in};
use crate::{ClientError, Home, Report, Run};

pub struct AgentClient {
    pub driver: &'static dyn Driver,
    pub path: PathBuf,
    pub version: ClientVersion,
    /// Copilot unpacks itself into the cache when it first starts, so all runs share one.
    cache: Home,
}

impl AgentClient {
    /// Asks the program at `path` for its version. `title` is the client's name for people.
    pub fn at(driver: &'static dyn Driver, title: &'static str, path: &Path) -> Result<Self, ClientError> {
        let path = std::path::absolute(path).map_err(|cause| ClientError::Start { path: path.to_owned(), cause })?;
        let cache = Home::new()?;
        let report = run_against_model(&path, &cache, &Run::new("").timeout(QUERY_TIMEOUT), |command, url| {
            command.arg("--version").envs(driver.launch("", url, "").env).env("XDG_CACHE_HOME", cache.path());
            Ok(())
        })?;
        Ok(Self { driver, version: version_in(&report, &path, title)?, path, cache })
    }

    /// One headless run in the home's project. Managed settings still apply. `hookgate` is the path of the binary.
    pub fn run(&self, home: &Home, run: &Run, hookgate: &str) -> Result<Report, ClientError> {
        run_against_model(&self.path, home, run, |command, url| {
            let launch = self.driver.launch(&run.prompt, url, hookgate);
            command.args(launch.args).args(&run.args).envs(launch.env).env("XDG_CACHE_HOME", self.cache.path());
            launch.files.iter().try_for_each(|(path, text)| home.write(&format!("{}/{path}", Home::PROJECT), text))
        })
    }
}
