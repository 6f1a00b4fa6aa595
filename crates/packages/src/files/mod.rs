//! Manifests, and the files that say which registry a tool uses.

mod cargo;
mod fragments;
mod go;
mod npm;
mod python;
mod ruby;

use toml::{Table, Value};

use crate::{Ecosystem, Entry};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Also `deno.json`.
    PackageJson,
    Requirements,
    Pyproject,
    Pipfile,
    CargoToml,
    GoMod,
    Gemfile,
    /// Also Yarn 1's `.yarnrc`.
    Npmrc,
    /// `.yarnrc.yml` and `pnpm-workspace.yaml`.
    NpmYaml,
    Bunfig,
    PipConf,
    UvToml,
    PdmToml,
    CargoConfig,
    GoEnv,
    Gemrc,
}

impl Format {
    /// The manifest that a file is, by its path. Some disks ignore letter case, so this does too.
    pub fn of_manifest(path: &str) -> Option<(Self, Ecosystem)> {
        let mut segments = path.rsplit('/');
        let name = segments.next()?.to_ascii_lowercase();
        let is_list = name.ends_with(".txt") || name.ends_with(".in");
        Some(match name.as_str() {
            "package.json" | "deno.json" => (Self::PackageJson, Ecosystem::Npm),
            "pyproject.toml" => (Self::Pyproject, Ecosystem::Pypi),
            "pipfile" => (Self::Pipfile, Ecosystem::Pypi),
            "cargo.toml" => (Self::CargoToml, Ecosystem::Cargo),
            "go.mod" => (Self::GoMod, Ecosystem::Go),
            "gemfile" | "gems.rb" => (Self::Gemfile, Ecosystem::Rubygems),
            _ if name.ends_with(".gemspec") => (Self::Gemfile, Ecosystem::Rubygems),
            _ if is_list && (name.contains("requirements") || segments.next() == Some("requirements")) => {
                (Self::Requirements, Ecosystem::Pypi)
            }
            _ => return None,
        })
    }

    /// None if the text is not of this format.
    pub fn read(self, text: &str) -> Option<Vec<Entry>> {
        let table = || text.parse::<Table>().ok().map(Value::Table);
        Some(match self {
            Self::PackageJson if text.trim().is_empty() => Vec::new(),
            Self::PackageJson => npm::manifest(&serde_json::from_str(text).ok()?),
            Self::Npmrc => npm::npmrc(text),
            Self::NpmYaml => npm::yaml(text),
            Self::Bunfig => npm::bunfig(&table()?),
            Self::Requirements => python::requirements(text),
            Self::Pyproject => python::pyproject(&table()?),
            Self::Pipfile => python::pipfile(&table()?),
            Self::PipConf => python::pip_conf(text),
            Self::UvToml => python::uv_settings(&table()?),
            Self::PdmToml => python::pdm_settings(&table()?),
            Self::CargoToml => cargo::manifest(&table()?),
            Self::CargoConfig => cargo::config(&table()?),
            Self::GoMod => go::manifest(text),
            Self::GoEnv => go::environment(text),
            Self::Gemfile => ruby::gemfile(text),
            Self::Gemrc => ruby::gemrc(text),
        })
    }

    /// What some lines of a manifest seem to say, without the rest of the file.
    pub fn read_fragment(self, text: &str) -> Vec<Entry> {
        match self {
            Self::PackageJson => fragments::json(text),
            Self::Pyproject | Self::Pipfile | Self::CargoToml => fragments::toml(self, text),
            _ => self.read(text).into_iter().flatten().collect(),
        }
    }
}

/// The value under keys that are joined by dots.
fn at<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    path.split('.').try_fold(value, |value, key| value.get(key))
}

fn text_at<'v>(value: &'v Value, path: &str) -> Option<&'v str> {
    at(value, path)?.as_str()
}

fn pairs<'v>(value: &'v Value, path: &str) -> impl Iterator<Item = (&'v String, &'v Value)> + use<'v> {
    at(value, path).and_then(Value::as_table).into_iter().flatten()
}

/// The items of a list, or the one value that stands in its place.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn items_at<'v>(value: &'v Value, path: &str) -> &'v [Value] {
    at(value, path).map_or(&[], items)
}

/// For a name or an address that is written once and goes into many entries. The end of a very long one is unknown, so
/// that the entries take no more memory than in proportion to the file.
fn shortened(text: &str) -> String {
    const MAX_BYTES: usize = 256;
    let (start, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
    if rest.is_empty() { start.to_owned() } else { format!("{start}$") }
}

/// A line without its comment, which starts the line or follows a space.
fn uncommented<'t>(line: &'t str, sign: &str) -> &'t str {
    let starts_comment = |&at: &usize| line.split_at(at).0.chars().next_back().is_none_or(char::is_whitespace);
    line.match_indices(sign).map(|(at, _)| at).find(starts_comment).map_or(line, |at| line.split_at(at).0).trim()
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\'', '`'])
}
