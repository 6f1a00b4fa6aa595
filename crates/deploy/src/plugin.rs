//! hookgate as a Claude Code plugin, whose hooks are in the plugin's own folder and not in the settings.

use std::path::{Path, PathBuf};

use hookgate_settings::{Document, Settings, replace_texts};
use serde_json::Value;

use crate::places::{Root, Scope, client_config_dir, read_if_there};
use crate::sources::{Source, Sources};

/// The plugin's name and that of its marketplace, as `scripts/build-plugin` makes them.
const ID: &str = "hookgate@hookgate";
const KIND: &str = "the plugin";

/// The plugin's hooks, if `personal` settings leave it switched on.
pub fn source(root: &Root, personal: &[Source]) -> Option<Source> {
    let switch = personal.iter().rev().find_map(|source| source.settings.get("enabledPlugins")?.get(ID));
    let folder = switch.filter(|switch| **switch == true).and_then(|_| folder(root))?;
    let file = folder.join("hooks").join("hooks.json");
    let (mut settings, folder) = (read(root, &file)?, folder.to_str()?);
    replace_texts(&mut settings, |text| Some(format!("{folder}{}", text.strip_prefix("${CLAUDE_PLUGIN_ROOT}")?)));
    let name = format!("{KIND} ({})", file.display());
    Some(Source { name, files: vec![root.locate(&file).ok()?], settings, scope: Some(Scope::User) })
}

/// If settings have the gate as well as the plugin: that fact, and what to do.
pub fn runs_twice(sources: &Sources) -> Option<(&'static str, String)> {
    let gates = || sources.personal.iter().filter(|source| source.gate().is_some());
    (gates().count() > 1 && gates().any(|source| source.name.starts_with(KIND))).then(|| {
        ("hookgate's plugin is on too, so each call is judged twice", format!("run `claude plugin uninstall {ID}`"))
    })
}

/// The client reads a plugin from a marketplace on this disk where it lies, and any other from its cache.
fn folder(root: &Root) -> Option<PathBuf> {
    let plugins = client_config_dir().ok()?.join("plugins");
    let text = |file: &str, pointer: &str| {
        Some(PathBuf::from(Value::from(read(root, &plugins.join(file))?).pointer(pointer)?.as_str()?))
    };
    let marketplace = text("known_marketplaces.json", "/hookgate/source/path").filter(|folder| folder.is_absolute());
    let on_disk = marketplace.map(|folder| folder.join("plugin"));
    on_disk.or_else(|| text("installed_plugins.json", &format!("/plugins/{ID}/0/installPath")))
}

fn read(root: &Root, path: &Path) -> Option<Settings> {
    Some(Document::parse(&read_if_there(&root.locate(path).ok()?).ok()??).ok()?.settings().clone())
}
