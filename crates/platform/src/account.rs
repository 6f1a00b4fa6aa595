//! Who is running the hook, and where.

use std::env;
use std::path::{Path, PathBuf};

use crate::locations::own_account_path;

/// The account that runs this process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    /// The login name, or the numeric id where the system knows no name.
    pub name: String,
    /// The home that the system has on record, which no environment variable can move.
    pub home: Option<PathBuf>,
    /// Whether it is one of the machine's own, as opposed to a directory's.
    is_local: bool,
}

impl Account {
    #[cfg(unix)]
    pub fn current() -> Self {
        static FIRST: std::sync::OnceLock<(u32, Account)> = std::sync::OnceLock::new();
        let uid = nix::unistd::geteuid().as_raw();
        let (first_uid, first) = FIRST.get_or_init(|| (uid, Self::look_up(uid)));
        // A process that reads a user's ledger gives up root after it has started.
        if *first_uid == uid { first.clone() } else { Self::look_up(uid) }
    }

    #[cfg(unix)]
    fn look_up(uid: u32) -> Self {
        #[cfg(target_os = "linux")]
        use crate::directory::current as from_directory;
        #[cfg(not(target_os = "linux"))]
        use crate::passwd::from_name_service as from_directory;

        let local = crate::passwd::find_local(uid);
        let is_local = local.is_some();
        match local.or_else(|| from_directory(uid)) {
            Some(entry) => Self { name: entry.name, home: entry.home, is_local },
            None => Self { name: uid.to_string(), home: None, is_local },
        }
    }

    #[cfg(windows)]
    pub fn current() -> Self {
        // `env::home_dir` would take the word of `USERPROFILE`.
        let home = known_folders::get_known_folder_path(known_folders::KnownFolder::Profile);
        Self { name: env::var("USERNAME").unwrap_or_default(), home, is_local: true }
    }

    /// The file beside `binary` that can say who this account is, and so needs the same protection as the binary.
    pub fn copy_beside(&self, binary: &Path) -> Option<PathBuf> {
        (!self.is_local).then(|| own_account_path(binary))
    }

    /// Every folder that `~` may mean: the environment's, as a shell would expand it, and then the account's own.
    pub fn homes(&self) -> Vec<PathBuf> {
        let from_environment = ["HOME", "USERPROFILE"].into_iter().filter_map(env::var_os).map(PathBuf::from);
        let mut homes = Vec::new();
        for home in from_environment.chain(self.home.clone()) {
            if !home.as_os_str().is_empty() && !homes.contains(&home) {
                homes.push(home);
            }
        }
        homes
    }

    /// Where the ledger lives when `--state-dir` is not given.
    pub fn state_dir(&self) -> PathBuf {
        // Containers often run under an id with no home on record; only then does the environment have a say.
        let recorded = self.home.clone().filter(|home| home.is_dir());
        match recorded.or_else(|| self.homes().into_iter().find(|home| is_own_dir(home))) {
            Some(home) => Self::state_dir_in(&home),
            None => lasting_temp_dir().join(format!("hookgate-{}", self.name)),
        }
    }

    /// The state folder of the account whose home is `home`.
    pub fn state_dir_in(home: &Path) -> PathBuf {
        home.join(".local").join("state").join("hookgate")
    }
}

#[cfg(unix)]
fn is_own_dir(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.is_absolute() && path.metadata().is_ok_and(|dir| dir.is_dir() && dir.uid() == nix::unistd::geteuid().as_raw())
}

#[cfg(windows)]
fn is_own_dir(path: &Path) -> bool {
    path.is_absolute() && path.is_dir()
}

fn lasting_temp_dir() -> PathBuf {
    ["/var/tmp", "/tmp"].into_iter().map(PathBuf::from).find(|dir| dir.is_dir()).unwrap_or_else(env::temp_dir)
}

#[cfg(unix)]
pub fn host_name() -> String {
    nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(windows)]
pub fn host_name() -> String {
    env::var("COMPUTERNAME").unwrap_or_default()
}
