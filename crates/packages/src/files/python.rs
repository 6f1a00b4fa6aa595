//! The files of pip, uv, Poetry, PDM and Pipenv.

use std::collections::{BTreeMap, BTreeSet};

use toml::Value;

use super::{at, items, items_at, pairs, shortened, text_at, uncommented, unquoted};
use crate::{Dependency, Ecosystem, Entry, Source};

const REQUIREMENT_LISTS: [&str; 3] = ["project.dependencies", "build-system.requires", "tool.uv.dev-dependencies"];
const REQUIREMENT_GROUPS: [&str; 3] =
    ["project.optional-dependencies", "dependency-groups", "tool.pdm.dev-dependencies"];
const PIPFILE_SETTINGS: [&str; 4] = ["source", "requires", "scripts", "pipenv"];

pub fn requirements(text: &str) -> Vec<Entry> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let joined: String = text
        .lines()
        .flat_map(|line| match line.strip_suffix('\\').filter(|_| !line.trim_start().starts_with('#')) {
            Some(start) => [start, ""],
            None => [line, "\n"],
        })
        .collect();
    let mut entries: Vec<Entry> = joined.lines().flat_map(|line| requirement_line(uncommented(line, "#"))).collect();
    // The last index wins.
    entries.reverse();
    entries
}

fn requirement_line(line: &str) -> Vec<Entry> {
    if !line.starts_with('-') {
        return Vec::from_iter(requirement(line));
    }
    let (mut entries, mut words) = (Vec::new(), line.split_whitespace());
    while let Some(word) = words.next() {
        let split = if word.starts_with("--") { word.split_once('=') } else { word.split_at_checked(2) };
        let (name, attached) = split.unwrap_or((word, ""));
        // pip takes any unique start of a long option.
        let is = |short: &str, long: &str| name == short || (name.len() > 2 && long.starts_with(name));
        let mut value = || Some(attached).filter(|value| !value.is_empty()).or_else(|| words.next()).map(unquoted);
        entries.extend(match () {
            () if is("-r", "--requirement") => value().map(|path| Entry::Include(without_password(path))),
            () if is("-e", "--editable") => value().and_then(requirement),
            () if is("-i", "--index-url") => value().map(|url| Entry::Registry(Source::registry(url))),
            () if is("-f", "--find-links") || is("", "--extra-index-url") => {
                value().map(|url| Entry::Extra(Source::registry(url)))
            }
            () => None,
        });
    }
    entries
}

fn without_password(path: &str) -> String {
    if path.contains("://") { format!("https://{}", crate::location(path)) } else { path.to_owned() }
}

pub(super) fn requirement(text: &str) -> Option<Entry> {
    Ecosystem::Pypi.dependency(text.trim_start_matches("-e ")).map(Entry::from)
}

pub fn pyproject(toml: &Value) -> Vec<Entry> {
    let groups = REQUIREMENT_GROUPS.iter().flat_map(|path| pairs(toml, path)).flat_map(|(_, group)| items(group));
    let listed = REQUIREMENT_LISTS.iter().flat_map(|path| items_at(toml, path)).chain(groups);
    let normalized = |name: &str| Ecosystem::Pypi.normalized(name);
    let mut sources: BTreeMap<_, _> =
        pairs(toml, "tool.uv.sources").map(|(name, source)| (normalized(name), source)).collect();
    // One of the project's extras may name the project itself.
    let mut placed = BTreeSet::from_iter(text_at(toml, "project.name").map(normalized));
    let mut entries = Vec::new();
    for dependency in listed.filter_map(|text| Ecosystem::Pypi.dependency(text.as_str()?.trim_start_matches("-e "))) {
        let name = normalized(&dependency.name);
        match sources.remove(&name) {
            Some(source) => {
                entries.extend(tabled(&dependency.name, source));
                placed.insert(name);
            }
            None if placed.contains(&name) => {}
            None => entries.push(dependency.into()),
        }
    }
    let groups = pairs(toml, "tool.poetry.group").flat_map(|(_, group)| pairs(group, "dependencies"));
    let poetry =
        pairs(toml, "tool.poetry.dependencies").chain(pairs(toml, "tool.poetry.dev-dependencies")).chain(groups);
    entries.extend(poetry.filter(|(name, _)| *name != "python").flat_map(|(name, value)| tabled(name, value)));
    entries.extend(at(toml, "tool.uv").into_iter().flat_map(uv_settings));
    for source in items_at(toml, "tool.poetry.source") {
        match text_at(source, "priority").unwrap_or("primary") {
            "explicit" => entries.extend(index(source, &[])),
            "supplemental" | "secondary" => entries.extend(index(source, &[Entry::Extra])),
            // Every primary source is searched, and PyPI no longer is.
            _ => entries.extend(index(source, &[Entry::Registry, Entry::Extra])),
        }
    }
    for source in items_at(toml, "tool.pdm.source") {
        let replaces_pypi = text_at(source, "name") == Some("pypi");
        entries.extend(index(source, &[if replaces_pypi { Entry::Registry } else { Entry::Extra }]));
    }
    entries
}

/// A dependency that is a key with a version, a table or a list of tables, as Poetry, uv and Pipenv write it.
pub(super) fn tabled(name: &str, value: &Value) -> Vec<Entry> {
    let name = &shortened(name);
    let one = |choice: &Value| {
        let first = |keys: &[&str]| keys.iter().find_map(|key| text_at(choice, key));
        let source = match first(&["path"]) {
            Some(path) => Ecosystem::Pypi.dependency(&format!("./{path}"))?.source,
            None if choice.get("workspace").is_some() => return None,
            None => first(&["git", "url", "file"])
                .map(Source::direct)
                .or_else(|| first(&["source", "index"]).map(Source::url_or_name)),
        };
        Some(Dependency::new(name, source).into())
    };
    // Poetry lists one package again for each version of Python.
    let mut seen = BTreeSet::<Entry>::new();
    items(value).iter().filter_map(one).filter(|entry: &Entry| seen.insert(entry.clone())).collect()
}

/// A table with a registry's `name` and `url`, in each of its uses.
fn index(table: &Value, uses: &[fn(Source) -> Entry]) -> Vec<Entry> {
    let (name, url) = (text_at(table, "name"), text_at(table, "url").map(Source::registry));
    let source = url.clone().or_else(|| name.map(Source::url_or_name));
    let named = name.zip(url).map(|(name, url)| Entry::Named(name.to_owned(), url));
    uses.iter().filter_map(|entry| source.clone().map(entry)).chain(named).collect()
}

pub fn uv_settings(uv: &Value) -> Vec<Entry> {
    let mut entries = Vec::new();
    for table in items_at(uv, "index") {
        let is = |key| table.get(key).and_then(Value::as_bool) == Some(true);
        entries.extend(match (is("default"), is("explicit")) {
            (true, _) => index(table, &[Entry::Registry]),
            (false, true) => index(table, &[]),
            (false, false) => index(table, &[Entry::Extra]),
        });
    }
    for table in at(uv, "pip").into_iter().chain([uv]) {
        let urls = |key| items_at(table, key).iter().filter_map(Value::as_str).map(Source::registry);
        entries.extend(urls("index-url").map(Entry::Registry));
        entries.extend(urls("extra-index-url").chain(urls("find-links")).map(Entry::Extra));
    }
    entries
}

pub fn pdm_settings(toml: &Value) -> Vec<Entry> {
    let main = text_at(toml, "pypi.url").map(Source::registry).map(Entry::Registry);
    main.into_iter().chain(pairs(toml, "pypi").flat_map(|(_, table)| index(table, &[Entry::Extra]))).collect()
}

/// Every table but a few is a category of packages.
pub fn pipfile(toml: &Value) -> Vec<Entry> {
    let tables = toml.as_table().into_iter().flatten().filter(|(key, _)| !PIPFILE_SETTINGS.contains(&key.as_str()));
    let packages = tables.filter_map(|(_, table)| table.as_table()).flatten();
    let sources = items_at(toml, "source").iter().flat_map(|source| index(source, &[Entry::Registry]));
    packages.flat_map(|(name, value)| tabled(name, value)).chain(sources).collect()
}

/// An INI file, in which an indented line goes on with the value above. `[install]` outranks `[global]`.
pub fn pip_conf(text: &str) -> Vec<Entry> {
    let (mut global, mut install, mut section, mut key) = (Vec::new(), Vec::new(), "", String::new());
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        let setting = line.split_once(['=', ':']).filter(|(_, value)| !value.starts_with("//"));
        let value = match (line.trim().strip_prefix('['), setting) {
            (Some(name), _) => {
                section = name.trim_end_matches(']');
                continue;
            }
            (None, Some((name, value))) => {
                key = name.trim().to_ascii_lowercase().replace('_', "-");
                value
            }
            (None, None) => line,
        };
        let entry = match key.as_str() {
            "index-url" => Entry::Registry,
            "extra-index-url" | "find-links" => Entry::Extra,
            _ => continue,
        };
        let entries = value.split_whitespace().map(Source::registry).map(entry);
        match section {
            "global" => global.extend(entries),
            "install" => install.extend(entries),
            _ => {}
        }
    }
    [install, global].concat()
}
