//! The files of npm, pnpm, Yarn, Bun and Deno.

use serde_json::Value as Json;
use toml::Value;

use super::{at, pairs, shortened, text_at, uncommented, unquoted};
use crate::{Entry, Source, specs};

const DEPENDENCIES: [&str; 4] = ["/dependencies", "/devDependencies", "/optionalDependencies", "/peerDependencies"];
/// These only bring a package in where they put another one, or another source, in its place.
const REPLACEMENTS: [&str; 4] = ["/overrides", "/resolutions", "/pnpm/overrides", "/imports"];

pub fn manifest(json: &Json) -> Vec<Entry> {
    let tables = DEPENDENCIES.iter().filter_map(|key| json.pointer(key)?.as_object());
    let listed = tables.flatten().filter_map(|(name, version)| specs::npm_versioned(name, version.as_str()?));
    let mut entries: Vec<Entry> = listed.map(Entry::from).collect();
    let mut pending: Vec<&Json> = REPLACEMENTS.iter().filter_map(|key| json.pointer(key)).collect();
    while let Some(table) = pending.pop() {
        for (name, value) in table.as_object().into_iter().flatten() {
            match value.as_str() {
                Some(version) if version.contains([':', '/']) && !name.starts_with('#') => {
                    entries.extend(specs::npm_versioned(name, version).map(Entry::from));
                }
                _ => pending.push(value),
            }
        }
    }
    entries
}

/// `key = value`, or Yarn's `key "value"`. Within a file the last line wins.
pub fn npmrc(text: &str) -> Vec<Entry> {
    let setting = |line: &str| {
        let line = uncommented(uncommented(line, "#"), ";");
        let (key, value) = line.split_once('=').or_else(|| line.split_once(char::is_whitespace))?;
        registry_setting(unquoted(key).trim_start_matches("--"), unquoted(value))
    };
    text.lines().rev().filter_map(setting).collect()
}

fn registry_setting(key: &str, url: &str) -> Option<Entry> {
    match key.split_once(':') {
        None if matches!(key, "registry" | "npmRegistryServer") => Some(Entry::Registry(Source::registry(url))),
        Some((scope, "registry")) if scope.starts_with('@') => Some(scoped(scope, url)),
        _ => None,
    }
}

fn scoped(scope: &str, url: &str) -> Entry {
    Entry::Named(format!("@{}", scope.trim_start_matches('@')), Source::registry(url))
}

/// Block mappings, as the tools write them.
pub fn yaml(text: &str) -> Vec<Entry> {
    let (mut entries, mut section, mut parent) = (Vec::new(), "", "");
    for line in text.lines() {
        let content = uncommented(line, "#");
        let Some((key, value)) = content.split_once(": ").or_else(|| Some((content.strip_suffix(':')?, ""))) else {
            continue;
        };
        let (key, value) = (unquoted(key), unquoted(value));
        if !line.starts_with(' ') {
            section = key;
            entries.extend(registry_setting(key, value));
            continue;
        }
        match (section, key) {
            _ if value.is_empty() => parent = key,
            ("npmScopes", "npmRegistryServer") => entries.push(scoped(&shortened(parent), value)),
            ("registries", "default") => entries.push(Entry::Registry(Source::registry(value))),
            ("registries", scope) => entries.push(scoped(scope, value)),
            _ => {}
        }
    }
    entries
}

pub fn bunfig(toml: &Value) -> Vec<Entry> {
    fn url(value: &Value) -> Option<&str> {
        value.as_str().or_else(|| text_at(value, "url"))
    }
    let main = at(toml, "install.registry").and_then(url).map(|url| Entry::Registry(Source::registry(url)));
    let scopes = pairs(toml, "install.scopes").filter_map(|(scope, value)| Some(scoped(scope, url(value)?)));
    main.into_iter().chain(scopes).collect()
}
