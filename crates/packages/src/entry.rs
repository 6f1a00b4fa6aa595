//! What a manifest, a configuration file or a command says. No entry holds a password, so entries may be recorded.

use serde::{Deserialize, Serialize};

use crate::{LOCAL_FILE, location};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    Dependency(Dependency),
    /// The registry that replaces the ecosystem's own. The first one counts.
    Registry(Source),
    /// A further registry, which may serve any package.
    Extra(Source),
    /// What a registry's name, or an npm scope, stands for. The first one counts.
    Named(String, Source),
    /// Go modules that are fetched from their own hosts, as a list of path prefixes.
    Private(String),
    /// Another requirements file, by its path from this one's folder or its URL.
    Include(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Dependency {
    pub name: String,
    /// None leaves the choice to the tool's settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// A registry, by its [`location`].
    Registry(String),
    /// A registry, by the name that the settings give it.
    Name(String),
    /// A repository or an archive, by its [`location`]. No registry vouches for the name of what is there.
    Direct(String),
}

impl Source {
    pub fn registry(url: &str) -> Self {
        Self::Registry(location(url))
    }

    pub fn direct(url: &str) -> Self {
        Self::Direct(location(url))
    }

    /// For a setting that takes either.
    pub fn url_or_name(text: &str) -> Self {
        if text.contains('/') { Self::registry(text) } else { Self::Name(text.to_owned()) }
    }
}

impl Dependency {
    pub fn new(name: &str, source: Option<Source>) -> Self {
        Self { name: name.to_owned(), source }
    }

    /// What is at a URL, under the name of its last segment.
    pub fn at(url: &str) -> Self {
        let location = location(url);
        // In a URL with no path, the password would be taken for the name.
        let path = if location == LOCAL_FILE { url } else { &location };
        let last = path.split(['#', '?']).next().unwrap_or(path).trim_end_matches('/').rsplit(['/', ':', '\\']).next();
        let last = last.unwrap_or_default().split('@').next().unwrap_or_default();
        let stem = crate::specs::without_archive_suffix(last).unwrap_or(last.trim_end_matches(".git"));
        let is_version = |part: &&str| part.starts_with(|c: char| c.is_ascii_digit());
        let mut parts = stem.split('-');
        let name: Vec<&str> = parts.next().into_iter().chain(parts.take_while(|part| !is_version(part))).collect();
        let name = Some(name.join("-")).filter(|name| !name.is_empty()).unwrap_or_else(|| location.clone());
        Self { name, source: Some(Source::Direct(location)) }
    }
}

impl From<Dependency> for Entry {
    fn from(dependency: Dependency) -> Self {
        Self::Dependency(dependency)
    }
}

impl Entry {
    pub const fn dependency(&self) -> Option<&Dependency> {
        if let Self::Dependency(dependency) = self { Some(dependency) } else { None }
    }

    /// The entries for a value of `GOPROXY`. A final `direct` is left out: it is only tried when the proxies fail.
    pub fn go_proxies(list: &str) -> Vec<Self> {
        let proxies = list.split([',', '|']).map(str::trim).take_while(|proxy| !matches!(*proxy, "direct" | "off"));
        let mut sources = proxies.filter(|proxy| !proxy.is_empty()).map(|proxy| {
            Source::registry(&if proxy.contains("://") { proxy.to_owned() } else { format!("https://{proxy}") })
        });
        match sources.next() {
            Some(first) => [Self::Registry(first)].into_iter().chain(sources.map(Self::Extra)).collect(),
            None if list.trim().starts_with("direct") => vec![Self::Private("*".to_owned())],
            None => Vec::new(),
        }
    }
}
