//! What a box holds when it starts.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::files::{WRITABLE, on_host, write};
use crate::pinned::{agent_folder, client_binary, fetched_node};
use crate::{CLIENT, HOME, HOOKGATE, MANAGED_SETTINGS, PROJECT, Sandbox};

const PATH: &str = "/opt/bin:/opt/client:/usr/bin:/bin";

#[must_use]
pub struct Builder {
    root: TempDir,
    mounts: Vec<(PathBuf, String)>,
    env: Vec<(String, String)>,
    user_id: u32,
}

impl Builder {
    pub(crate) fn new() -> Self {
        let root = TempDir::with_prefix("hookgate-sandbox-").unwrap();
        for folder in WRITABLE.into_iter().chain([PROJECT, "/var/tmp", "/etc/claude-code"]) {
            fs::create_dir_all(on_host(root.path(), &Path::new("/").join(folder))).unwrap();
        }
        // Copilot and Gemini skip a managed file below a folder that its group can write.
        fs::set_permissions(root.path().join("etc"), fs::Permissions::from_mode(0o755)).unwrap();
        Self { root, mounts: Vec::new(), env: Vec::new(), user_id: 0 }
            .user_id(1000)
            .file("/etc/hosts", "127.0.0.1 localhost\n")
            .env("HOME", HOME)
            .env("USER", "dev")
            .env("SHELL", "/bin/bash")
            .env("LANG", "C.UTF-8")
            .env("PATH", PATH)
    }

    /// A file, relative to the project or under `/etc`, `/home`, `/opt`, `/tmp` or `/var`. With `#!` it is executable.
    pub fn file(self, path: &str, text: &str) -> Self {
        write(self.root.path(), path, text);
        self
    }

    pub fn managed_settings(self, settings: &Value) -> Self {
        self.file(MANAGED_SETTINGS, &settings.to_string())
    }

    /// Puts this binary at [`HOOKGATE`]; in the binary's own tests, `env!("CARGO_BIN_EXE_hookgate")`.
    pub fn hookgate(self, binary: impl AsRef<Path>) -> Self {
        self.mount(binary, HOOKGATE)
    }

    /// The id of the account `dev`, which owns all of the box's own files. With 0, it still has no capability.
    pub fn user_id(self, user_id: u32) -> Self {
        Self { user_id, ..self }
            .file("/etc/passwd", &format!("dev:x:{user_id}:{user_id}::{HOME}:/bin/bash\n"))
            .file("/etc/group", &format!("dev:x:{user_id}:\n"))
    }

    /// Puts the pinned Codex, Copilot or Gemini on the `PATH`.
    pub fn agent(mut self, name: &str) -> Self {
        self.mounts.extend(fetched_node().map(|node| (node, "/opt/node".to_owned())));
        self.mount(agent_folder(name), "/opt/agent")
            // Copilot does not start without root certificates, even if it needs none.
            .mount("/etc/ssl/certs", "/etc/ssl/certs")
            .env("PATH", &format!("/opt/agent/bin:/opt/node/bin:{PATH}"))
    }

    /// Shows a file or folder of the host inside, read-only.
    pub fn mount(mut self, host: impl AsRef<Path>, inside: &str) -> Self {
        self.mounts.push((host.as_ref().to_owned(), inside.to_owned()));
        self
    }

    /// A variable for everything that runs in the box.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn start(self) -> Sandbox {
        let mut bwrap = Command::new("bwrap");
        let id = self.user_id.to_string();
        bwrap.args(["--unshare-all", "--uid", &id, "--gid", &id, "--cap-drop", "ALL", "--hostname", "sandbox"]);
        bwrap.args(["--die-with-parent", "--new-session", "--clearenv", "--proc", "/proc", "--dev", "/dev"]);
        bwrap.args(["--ro-bind", "/usr", "/usr"]);
        for folder in ["bin", "sbin", "lib", "lib64"] {
            bwrap.args(["--symlink", &format!("usr/{folder}"), &format!("/{folder}")]);
        }
        for folder in WRITABLE {
            bwrap.arg("--bind").arg(self.root.path().join(folder)).arg(format!("/{folder}"));
        }
        // Debian reaches programs such as awk through here.
        bwrap.args(["--ro-bind-try", "/etc/alternatives", "/etc/alternatives"]);
        bwrap.arg("--ro-bind").arg(client_binary()).arg(CLIENT);
        for (host, inside) in &self.mounts {
            bwrap.arg("--ro-bind").arg(host).arg(inside);
        }
        for (name, value) in &self.env {
            bwrap.args(["--setenv", name, value]);
        }
        bwrap.args(["--chdir", PROJECT]);
        Sandbox::launch(bwrap, self.root)
    }
}

impl Sandbox {
    pub fn builder() -> Builder {
        Builder::new()
    }
}
