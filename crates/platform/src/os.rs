//! The fixed paths of each operating system. Settings can be made for another system than this one.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Os {
    Linux,
    Macos,
    Windows,
}

impl Os {
    pub const fn current() -> Self {
        if cfg!(windows) {
            Self::Windows
        } else if cfg!(target_os = "macos") {
            Self::Macos
        } else {
            Self::Linux
        }
    }

    pub const fn managed_settings(self) -> &'static str {
        match self {
            Self::Linux => "/etc/claude-code/managed-settings.json",
            Self::Macos => "/Library/Application Support/ClaudeCode/managed-settings.json",
            Self::Windows => r"C:\Program Files\ClaudeCode\managed-settings.json",
        }
    }

    pub const fn drop_in(self) -> &'static str {
        match self {
            Self::Linux => "/etc/claude-code/managed-settings.d/90-hookgate.json",
            Self::Macos => "/Library/Application Support/ClaudeCode/managed-settings.d/90-hookgate.json",
            Self::Windows => r"C:\Program Files\ClaudeCode\managed-settings.d\90-hookgate.json",
        }
    }

    pub const fn managed_policy(self) -> &'static str {
        match self {
            Self::Linux => "/etc/hookgate/policy.toml",
            Self::Macos => "/Library/Application Support/hookgate/policy.toml",
            Self::Windows => r"C:\Program Files\hookgate\policy.toml",
        }
    }

    /// The program that an enrolled host has for the client's `otelHeadersHelper`.
    pub fn headers_helper(self) -> String {
        let name = if self == Self::Windows { "telemetry-headers.cmd" } else { "telemetry-headers" };
        self.managed_policy().replace("policy.toml", name)
    }

    /// A place for the binary that only an administrator can write.
    pub const fn binary(self) -> &'static str {
        match self {
            Self::Linux => "/usr/local/bin/hookgate",
            // Homebrew hands /usr/local/bin to the user on Intel Macs.
            Self::Macos => "/Library/Application Support/hookgate/hookgate",
            Self::Windows => r"C:\Program Files\hookgate\hookgate.exe",
        }
    }

    /// Like [`Self::binary`], but where no package manager installs programs.
    pub const fn private_binary(self) -> &'static str {
        match self {
            Self::Linux => "/usr/local/lib/hookgate/hookgate",
            Self::Macos | Self::Windows => self.binary(),
        }
    }

    /// Everywhere that an administrator usually has the binary: [`Self::binary`], and where a package puts it.
    pub fn binaries(self) -> Vec<&'static str> {
        [self.binary()].into_iter().chain((self == Self::Linux).then_some("/usr/bin/hookgate")).collect()
    }

    pub fn is_absolute(self, path: &str) -> bool {
        match (self, path.as_bytes()) {
            (Self::Windows, [drive, b':', b'\\' | b'/', ..]) => drive.is_ascii_alphabetic(),
            (Self::Windows, bytes) => bytes.starts_with(br"\\"),
            (_, bytes) => bytes.starts_with(b"/"),
        }
    }
}

const USER_AREAS: &[&str] = &[
    "/home/",
    "/root/",
    "/users/",
    "/var/home/",
    "/tmp/",
    "/var/tmp/",
    "/var/folders/",
    "/dev/shm/",
    "/run/user/",
    "/temp/",
    "/windows/temp/",
    "/mnt/c/users/",
];

/// Whether the text of a path, on any system, names a home, a project or a temp folder.
pub fn is_user_area(path: &str) -> bool {
    let path = path.to_ascii_lowercase().replace('\\', "/");
    if path.starts_with(['~', '$', '%']) {
        return true;
    }
    let mut folders = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(folders.pop()),
            "private" if folders.is_empty() => {}
            drive if folders.is_empty() && drive.ends_with(':') => {}
            name => folders.push(name),
        }
    }
    let plain = format!("/{}", folders.join("/"));
    USER_AREAS.iter().any(|area| plain.starts_with(area))
}
