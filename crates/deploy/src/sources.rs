//! The settings that the client reads on a machine, and which of them count.

use std::fs;
use std::path::{Path, PathBuf};

use hookgate_model::Event;
use hookgate_settings::{Document, Endpoint, Handler, Settings, handlers, merge};
use serde_json::Value;

use crate::places::{Root, Scope, client_config_dir, read_if_there};

/// Keys that say how sources combine. A source with nothing else is passed over.
const CONTROL_KEYS: [&str; 3] = ["$schema", "managedSourcesBehavior", "wslInheritsWindowsSettings"];

pub struct Source {
    pub name: String,
    /// The files that it was read from.
    pub files: Vec<PathBuf>,
    pub settings: Settings,
    /// Where `install` writes to it.
    pub scope: Option<Scope>,
}

#[derive(Default)]
pub struct Sources {
    /// The managed sources in force, the highest first: one, unless it asks for them to be merged.
    pub managed: Vec<Source>,
    pub displaced: Vec<Source>,
    /// The user's, the project's and the project's local settings. A later one overrides an earlier one.
    pub personal: Vec<Source>,
    /// Why a file could not be used, and whether it is a managed one.
    pub unusable: Vec<(String, bool)>,
}

impl Sources {
    pub fn read(root: &Root) -> anyhow::Result<Self> {
        let mut sources = Self::default();
        // An account with no home has no settings of its own.
        let config_dir = client_config_dir().ok();
        if let Some(folder) = &config_dir {
            let cache = root.locate(&folder.join("remote-settings.json"))?;
            let remote = sources.load("server-managed settings", vec![cache], None, false);
            sources.managed.extend(remote);
        }
        sources.load_device(root)?;

        let project = Scope::Project.settings_file()?;
        let user = config_dir.map(|folder| ("user settings", folder.join("settings.json"), Some(Scope::User)));
        let local = ("local project settings", project.with_file_name("settings.local.json"), None);
        for (kind, path, scope) in user.into_iter().chain([("project settings", project, Some(Scope::Project)), local])
        {
            let file = root.locate(&path)?;
            // In the home folder, the project's settings are the user's.
            if !sources.personal.iter().any(|source| source.files.contains(&file)) {
                let source = sources.load(kind, vec![file], scope, false);
                sources.personal.extend(source);
            }
        }
        sources.personal.extend(crate::plugin::source(root, &sources.personal));
        Ok(sources)
    }

    /// What a client with an empty home gets. Reads none of the user's files.
    pub fn of_device(root: &Root) -> anyhow::Result<Self> {
        let mut sources = Self::default();
        sources.load_device(root)?;
        Ok(sources)
    }

    fn load_device(&mut self, root: &Root) -> anyhow::Result<()> {
        if let Some((name, json)) = root.is_this_machine().then(hookgate_platform::device_policy).flatten() {
            match Document::parse(&json) {
                Ok(document) => {
                    let settings = document.settings().clone();
                    self.managed.push(Source { name, files: Vec::new(), settings, scope: None });
                }
                Err(error) => self.unusable.push((format!("{name}: {error}"), true)),
            }
        }
        let files = self.load("managed settings", managed_files(root)?, Some(Scope::Managed), true);
        self.managed.extend(files);
        self.rank();
        Ok(())
    }

    fn load(&mut self, kind: &str, files: Vec<PathBuf>, scope: Option<Scope>, is_managed: bool) -> Option<Source> {
        let mut source = Source { name: String::new(), files: Vec::new(), settings: Settings::new(), scope };
        for file in files {
            let added = read_if_there(&file).and_then(|bytes| {
                let Some(bytes) = bytes else { return Ok(()) };
                merge(&mut source.settings, Document::parse(&bytes)?.settings())?;
                source.files.push(file.clone());
                Ok(())
            });
            self.unusable
                .extend(added.err().map(|error| (format!("{}: {}", file.display(), error.root_cause()), is_managed)));
        }
        let names: Vec<String> = source.files.iter().map(|file| file.display().to_string()).collect();
        source.name = format!("{kind} ({})", names.join(", "));
        (!source.files.is_empty()).then_some(source)
    }

    fn rank(&mut self) {
        let behaviour = |source: &Source| source.settings.get("managedSourcesBehavior").map(|value| value == "merge");
        let has_policy = |source: &Source| {
            source.settings.iter().any(|(key, value)| !CONTROL_KEYS.contains(&key.as_str()) && !value.is_null())
        };
        let first = self.managed.iter().find(|source| has_policy(source) || behaviour(source).is_some());
        let merges = first.and_then(behaviour) == Some(true);
        self.managed.retain(has_policy);
        if !merges && !self.managed.is_empty() {
            self.displaced = self.managed.split_off(1);
        }
    }

    /// The managed settings in force, as one.
    pub fn effective(&self) -> Settings {
        let mut settings = Settings::new();
        for source in self.managed.iter().rev() {
            // Of two values of different kinds, the client drops the invalid one.
            drop(merge(&mut settings, &source.settings));
        }
        if self.lock().is_some() {
            settings.insert("allowManagedHooksOnly".to_owned(), true.into());
        }
        settings
    }

    /// All the settings in force as one: lists are joined, and of two single values the managed one wins.
    pub fn combined(&self) -> Settings {
        let mut settings = Settings::new();
        for source in self.personal.iter().chain(self.managed.iter().rev()) {
            drop(merge(&mut settings, &source.settings));
        }
        settings
    }

    /// The managed source in force that registers hookgate.
    pub fn managed_gate(&self) -> Option<&Source> {
        self.managed.iter().find(|source| source.gate().is_some())
    }

    pub fn disabled_by_managed(&self) -> Option<String> {
        disabled_by(self.managed.iter())
    }

    /// The source that turns off all hooks but the managed ones.
    pub fn lock(&self) -> Option<&Source> {
        self.managed.iter().find(|source| source.flag("allowManagedHooksOnly") == Some(true))
    }

    /// Why the client does not run a hook in this scope's settings.
    pub fn overrules(&self, scope: Scope) -> Option<String> {
        self.disabled_by_managed().or_else(|| match scope {
            Scope::Managed => {
                let winner =
                    self.managed.first().filter(|_| self.displaced.iter().any(|source| source.scope == Some(scope)));
                winner.map(|winner| format!("{} displace the managed settings files", winner.name))
            }
            Scope::User | Scope::Project => {
                let locked = self.lock().map(|source| format!("`allowManagedHooksOnly` is on in {}", source.name));
                locked.or_else(|| disabled_by(self.personal.iter().rev()))
            }
        })
    }
}

impl Source {
    /// hookgate's hook on PreToolUse, or else on any event.
    pub fn gate(&self) -> Option<(Handler<'_>, Endpoint)> {
        let gates = handlers(&self.settings).into_iter().filter_map(|hook| hook.endpoint().map(|to| (hook, to)));
        gates.min_by_key(|(hook, _)| hook.event != Event::PreToolUse.name())
    }

    fn flag(&self, key: &str) -> Option<bool> {
        self.settings.get(key).and_then(Value::as_bool)
    }
}

/// The first source that sets the key decides.
fn disabled_by<'a>(mut sources: impl Iterator<Item = &'a Source>) -> Option<String> {
    let (source, disables) = sources.find_map(|source| Some((source, source.flag("disableAllHooks")?)))?;
    disables.then(|| format!("`disableAllHooks` is on in {}", source.name))
}

/// The main file and its drop-ins, in the order in which the client merges them.
fn managed_files(root: &Root) -> anyhow::Result<Vec<PathBuf>> {
    let main = Scope::Managed.settings_file()?;
    let folder = main.with_extension("d");
    let entries = fs::read_dir(root.locate(&folder)?).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| !name.starts_with('.') && Path::new(name).extension().is_some_and(|ending| ending == "json"));
    names.sort();
    [main].into_iter().chain(names.iter().map(|name| folder.join(name))).map(|path| root.locate(&path)).collect()
}

/// The managed files as one, without those in `ours`.
pub fn managed_settings_except(root: &Root, ours: &[PathBuf]) -> anyhow::Result<Settings> {
    let ours = ours.iter().map(|path| root.locate(path)).collect::<anyhow::Result<Vec<_>>>()?;
    let files = managed_files(root)?.into_iter().filter(|file| !ours.contains(file)).collect();
    Ok(Sources::default().load("", files, None, true).map(|source| source.settings).unwrap_or_default())
}
