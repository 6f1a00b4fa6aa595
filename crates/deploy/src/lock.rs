//! Finds the users' own hooks that a managed lock turns off. A file that cannot be read is passed over: it is not
//! hookgate's, and the client would not run its hooks either.

use std::fs;
use std::path::{Path, PathBuf};

use hookgate_model::text::decode;
use hookgate_settings::agent::{AgentSettings, Folders, other_hooks};
use hookgate_settings::lock::{declares_hooks, features, turned_off, unmanaged_plugins};
use hookgate_settings::{ConfigDocument, Document, Os, Settings, Syntax, Tier};

use crate::agent::AgentPlaces;
use crate::places::{Root, Scope, client_config_dir, read_if_there};
use crate::sources::Sources;

pub const REMEDY: &str = "an administrator can bring hooks and status lines back with `--approved`, and a plugin's hooks \
    with `enabledPlugins` in the managed settings";
/// On a shared machine, the notes stop after this many.
const MAX_NOTES: usize = 30;

/// What a managed installation of Claude Code takes from the accounts on the machine, and from the current project.
pub fn notes(root: &Root, sources: &Sources) -> Vec<String> {
    let managed = sources.effective();
    let mut losses = of_this_account(root, sources, &managed);
    for folder in other_accounts(root, ".claude", client_config_dir().ok().as_deref()) {
        let own = json(root, &folder.join("settings.json")).unwrap_or_default();
        losses.extend(loss(folder.join("settings.json").display(), turned_off(&own, &managed)));
        losses.extend(of_plugins(root, &folder, &own, &managed));
        losses.extend(of_front_matter(root, &folder));
    }
    let remedy = (!losses.is_empty()).then(|| REMEDY.to_owned());
    [features(&managed)].into_iter().chain(limited(losses)).chain(remedy).collect()
}

/// The same for the account that runs this, in the current project.
pub fn of_this_account(root: &Root, sources: &Sources, managed: &Settings) -> Vec<String> {
    let in_settings = |source: &crate::sources::Source| loss(&source.name, turned_off(&source.settings, managed));
    let mut losses: Vec<String> = sources.personal.iter().filter_map(in_settings).collect();
    let user = client_config_dir().ok();
    if let Some(folder) = &user {
        losses.extend(of_plugins(root, folder, &sources.combined(), managed));
    }
    let project = Scope::Project.settings_file().ok().and_then(|file| Some(file.parent()?.to_owned()));
    let folders = user.iter().chain(project.iter().filter(|project| user.as_ref() != Some(project)));
    losses.extend(folders.filter_map(|folder| of_front_matter(root, folder)));
    losses
}

fn of_plugins(root: &Root, folder: &Path, own: &Settings, managed: &Settings) -> Vec<String> {
    let installed = json(root, &folder.join("plugins/installed_plugins.json")).unwrap_or_default();
    let of_plugin = |id: &str| {
        let place = installed.get("plugins").and_then(|plugins| plugins.get(id)?.pointer("/0/installPath")?.as_str());
        let Some(place) = place.map(Path::new) else {
            return Some(format!("turned off: any hooks of the plugin {id}"));
        };
        let files = ["hooks/hooks.json", ".claude-plugin/plugin.json"].map(|name| json(root, &place.join(name)));
        let mut hooks: Vec<String> =
            files.iter().flatten().flat_map(|file| turned_off(file, &Settings::new())).collect();
        // A manifest can also name further files of hooks, and a file of hooks can name modules.
        let names_files =
            |file: &Settings| file.contains_key("modules") || file.get("hooks").is_some_and(|hooks| !hooks.is_object());
        hooks
            .extend(files.iter().flatten().any(names_files).then(|| "the hooks in the files that it names".to_owned()));
        loss(format_args!("the plugin {id}"), hooks)
    };
    unmanaged_plugins(own, managed).into_iter().filter_map(of_plugin).collect()
}

/// Skills, commands and agents.
fn of_front_matter(root: &Root, folder: &Path) -> Option<String> {
    let skills = entries(root, &folder.join("skills")).into_iter().map(|skill| skill.join("SKILL.md"));
    let files = skills.chain(["agents", "commands"].into_iter().flat_map(|kind| entries(root, &folder.join(kind))));
    let with_hooks = files.filter(|file| read(root, file).is_some_and(|bytes| declares_hooks(&decode(&bytes).text)));
    let names = with_hooks.map(|file| format!("the hooks of {}", file.strip_prefix(folder).unwrap_or(&file).display()));
    loss(folder.display(), names.collect())
}

/// What a managed installation of Codex, Copilot or Gemini takes from users.
pub fn agent_notes(places: &AgentPlaces<'_>) -> Vec<String> {
    let mut losses = of_agent(places, &places.user_folder, &places.projects);
    for folder in other_accounts(places.root, places.agent.user_folder().name, Some(&places.user_folder)) {
        losses.extend(of_agent(places, &folder, &[]));
    }
    agent_features(places.agent).chain(limited(losses)).collect()
}

pub fn agent_features(agent: &dyn AgentSettings) -> impl Iterator<Item = String> {
    agent.locks(Tier::Managed).iter().map(|lock| format!("`{}` turns off {}", lock.keys.join("."), lock.turns_off))
}

pub fn of_agent(places: &AgentPlaces<'_>, user: &Path, projects: &[PathBuf]) -> Vec<String> {
    let has_ending = |file: &Path, ending: &str| file.extension().is_some_and(|own| own == ending);
    let with_entries = |place: PathBuf| {
        let inside = entries(places.root, &place).into_iter().filter(|file| has_ending(file, "json"));
        inside.chain([place]).collect::<Vec<_>>()
    };
    let in_file = |file: PathBuf| {
        let syntax = if has_ending(&file, "toml") { Syntax::Toml } else { Syntax::JsonWithComments };
        let document = ConfigDocument::parse(&read(places.root, &file)?, syntax).ok()?;
        loss(file.display(), other_hooks(document.settings()))
    };
    let files = places.agent.locked_hook_files(&Folders { os: Os::current(), user, projects });
    files.into_iter().flat_map(with_entries).filter_map(in_file).collect()
}

fn loss(place: impl std::fmt::Display, names: Vec<String>) -> Option<String> {
    (!names.is_empty()).then(|| format!("turned off in {place}: {}", names.join(", ")))
}

fn limited(mut losses: Vec<String>) -> Vec<String> {
    let more = losses.split_off(losses.len().min(MAX_NOTES)).len();
    losses
        .extend((more > 0).then(|| format!("and in {more} more places; `hookgate doctor` shows each user their own")));
    losses
}

/// The client's folder in each home but `own`. Under `sudo`, the administrator's usual account is among these.
fn other_accounts(root: &Root, name: &str, own: Option<&Path>) -> Vec<PathBuf> {
    let homes = ["/home", "/Users"].into_iter().flat_map(|homes| entries(root, homes.as_ref()));
    homes.map(|home| home.join(name)).filter(|folder| Some(folder.as_path()) != own).collect()
}

/// By their paths on the machine, in order.
fn entries(root: &Root, folder: &Path) -> Vec<PathBuf> {
    let listed = root.locate(folder).ok().and_then(|located| fs::read_dir(located).ok());
    let mut paths: Vec<PathBuf> =
        listed.into_iter().flatten().flatten().map(|entry| folder.join(entry.file_name())).collect();
    paths.sort();
    paths
}

/// A user's pipe or device must not hold up an administrator's installation.
fn read(root: &Root, path: &Path) -> Option<Vec<u8>> {
    read_if_there(&root.locate(path).ok().filter(|file| file.is_file())?).ok()?
}

fn json(root: &Root, path: &Path) -> Option<Settings> {
    Some(Document::parse(&read(root, path)?).ok()?.settings().clone())
}
