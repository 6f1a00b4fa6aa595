//! A throw-away home and project for the binary to run in.

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use tempfile::TempDir;

pub struct Scratch {
    root: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        // Not under the system's temp folder, where policies are more lenient.
        let scratch = Self { root: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap() };
        fs::create_dir_all(scratch.path("home/app")).unwrap();
        scratch
    }

    /// A path below the scratch root. The home is `home` and the project is `home/app`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// The binary with an empty environment. The default ledger does not follow `HOME`: pass `--state-dir`.
    pub fn hookgate(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hookgate"));
        command.env_clear().env("HOME", self.path("home")).env("PATH", self.path("bin"));
        command.env("CLAUDE_PROJECT_DIR", self.path("home/app"));
        command.current_dir(self.path("home/app"));
        command
    }
}
