//! This machine, as the gate needs to see it.

use std::env;
use std::path::{self, Path, PathBuf};
use std::time::Instant;

use hookgate_actions::{Environment, HostMachine, RealFileSystem};
use hookgate_fleet::approval::wire::ACCESS_FILE;
use hookgate_ledger::{DEFAULT_RETENTION, Entry, Ledger, Prune, Pruned, RecordId};
use hookgate_model::ClientVersion;
use hookgate_platform::{Account, host_name, managed_policy_path, temp_dirs, user_policy_path};
use hookgate_policy::{LayerKind, Locations, Policy, PolicyError, compiled_path};

pub struct Machine {
    pub account: Account,
    pub state_dir: PathBuf,
    /// The policy that `--policy` names.
    named_policy: Option<PathBuf>,
}

impl Machine {
    pub fn new(named_policy: Option<PathBuf>, state_dir: Option<PathBuf>) -> Self {
        let account = Account::current();
        Self { state_dir: state_dir.unwrap_or_else(|| account.state_dir()), account, named_policy }
    }

    /// All the layers that hold in `project`.
    pub fn policy(&self, project: Option<&Path>) -> Result<Policy, PolicyError> {
        Policy::load(&self.locations(project))
    }

    /// The same for `decide`, which lets through the repair of a user's or a project's layer that does not load.
    pub fn policy_for_gate(&self, project: Option<&Path>) -> Result<Policy, PolicyError> {
        Policy::load_for_gate(&self.locations(project))
    }

    /// The file that tells any account how to ask for an approval. It is as protected as the policy beside it.
    pub fn approval_access_file(&self) -> PathBuf {
        let policy = self.named_policy.as_deref().unwrap_or(managed_policy_path());
        path::absolute(policy).unwrap_or_else(|_| policy.to_owned()).with_file_name(ACCESS_FILE)
    }

    /// Without the policy that sets the retention, nothing is removed.
    pub fn ledger(&self, policy: Option<&Policy>) -> Ledger {
        let policy = policy.filter(|policy| policy.broken().is_none_or(|broken| broken.kind == LayerKind::Project));
        let retention = policy.map_or(u64::MAX, |policy| policy.retention().unwrap_or(DEFAULT_RETENTION));
        Ledger::new(&self.state_dir).with_retention(retention)
    }

    /// Appends the entry under this machine's and this account's names. It waits for the lock until `deadline`.
    pub fn record(
        &self,
        ledger: &Ledger,
        id: RecordId,
        entry: &mut Entry,
        deadline: Instant,
    ) -> Result<(), hookgate_ledger::Error> {
        self.add_names(entry);
        ledger.append(id, entry, deadline).map(drop)
    }

    /// Prunes the ledger, and records that under the same names as [`Self::record`].
    pub fn prune(&self, ledger: &Ledger, prune: &Prune, deadline: Instant) -> Result<Pruned, hookgate_ledger::Error> {
        let mut author = Entry::default();
        self.add_names(&mut author);
        ledger.prune(prune, &author, deadline)
    }

    fn add_names(&self, entry: &mut Entry) {
        entry.host = host_name();
        entry.user.clone_from(&self.account.name);
    }

    fn locations(&self, project: Option<&Path>) -> Locations {
        // The account's own home first, so that `HOME` cannot put another policy in place of the user's.
        let mut homes = self.account.homes();
        homes.sort_by_key(|home| Some(home) != self.account.home.as_ref());
        // If `--policy` names the user's policy of one home, as `verify` does, the other home is ignored.
        if let Some(meant) = homes.iter().find(|home| self.named_policy == Some(user_policy_path(home))) {
            homes = vec![meant.clone()];
        }
        Locations { named: self.named_policy.clone(), homes, project: project.map(Path::to_owned) }
    }

    pub fn host(&self, project: Option<&Path>, policy: Option<&Policy>) -> HostMachine {
        let files = policy.into_iter().flat_map(Policy::sources).filter_map(|source| source.path.clone());
        let binary = env::current_exe().ok();
        let account = binary.as_deref().and_then(|binary| self.account.copy_beside(binary));
        let own = files.flat_map(|file| [compiled_path(&file), file]).chain(binary).chain(account);
        let given = self.named_policy.iter().chain([&self.state_dir]).filter_map(|given| path::absolute(given).ok());
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let project = project.map(Path::to_string_lossy).unwrap_or_default();
        HostMachine::new(self.account.homes().into_iter().map(text), &project, RealFileSystem)
            .with_environment(Environment::Process)
            .with_user(&self.account.name)
            .with_temp_dirs(temp_dirs())
            .with_own_paths(own.chain(given).chain(moved_settings()).chain(plugin_files()).map(text))
    }
}

/// The clients' settings, where a variable has moved them from the folders that the packs know.
fn moved_settings() -> impl Iterator<Item = PathBuf> {
    let places = [
        ("CODEX_HOME", "config.toml hooks.json"),
        ("COPILOT_HOME", "settings.json config.json hooks"),
        ("GEMINI_CLI_HOME", ".gemini/settings.json .gemini/trustedFolders.json"),
    ];
    let absolute = |variable| env::var_os(variable).and_then(|value| path::absolute(value).ok());
    let folders = places.into_iter().filter_map(move |(variable, files)| Some((absolute(variable)?, files)));
    let files = ["GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_TRUSTED_FOLDERS_PATH"].into_iter().filter_map(absolute);
    folders.flat_map(|(folder, files)| files.split(' ').map(move |file| folder.join(file))).chain(files)
}

/// If the gate runs as a plugin: its folder, and the lists without which the client would not find it.
fn plugin_files() -> Vec<PathBuf> {
    let Some(plugin) = env::var_os("CLAUDE_PLUGIN_ROOT").and_then(|folder| path::absolute(folder).ok()) else {
        return Vec::new();
    };
    let lists = hookgate_platform::client_config_dir().into_iter().flat_map(|folder| {
        ["installed_plugins.json", "known_marketplaces.json"].map(|list| folder.join("plugins").join(list))
    });
    lists.chain([plugin.with_file_name(".claude-plugin"), plugin]).collect()
}

/// The project that the client names, else the nearest folder above `cwd` that has a policy or a repository, else `cwd`.
pub fn project_of(cwd: Option<&Path>) -> Option<PathBuf> {
    let named = env::var_os("CLAUDE_PROJECT_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    named.or_else(|| {
        let is_root = |folder: &&Path| folder.join(".git").exists() || folder.join(".hookgate").exists();
        // A home that is kept in git is not the project of everything in it.
        let homes = Account::current().homes();
        let mut above =
            cwd?.ancestors().take_while(|folder| folder.is_absolute() && !homes.iter().any(|home| home == folder));
        above.find(is_root).or(cwd).map(Path::to_owned)
    })
}

/// The project of the folder that a person runs a command in.
pub fn current_project() -> Option<PathBuf> {
    project_of(env::current_dir().ok().as_deref())
}

/// The version of the client that started this process.
pub fn client_version() -> Option<ClientVersion> {
    hookgate_agents::claude::version_in_variable(&env::var("AI_AGENT").ok()?)
}

/// Whether the client that started this process says that no person is at its session. One that is too old to say so
/// names its entry point, which starts with `sdk` for `claude -p` and for the SDKs.
pub fn is_unattended() -> bool {
    match env::var_os("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(attended) => attended == "0",
        None => env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry_point| entry_point.starts_with("sdk")),
    }
}
