//! Where a package comes from.

use crate::{Dependency, Ecosystem, Entry, Source};

/// The location of an archive or a folder of packages on this machine.
pub const LOCAL_FILE: &str = "file";
/// How many names may stand for one another before they count as a loop.
const MAX_ALIASES: usize = 8;
/// Other addresses of the public registries.
const PUBLIC: [(&str, Ecosystem); 4] = [
    ("registry.yarnpkg.com", Ecosystem::Npm),
    ("pypi.python.org/simple", Ecosystem::Pypi),
    ("index.crates.io", Ecosystem::Cargo),
    ("github.com/rust-lang/crates.io-index", Ecosystem::Cargo),
];

/// A URL as `host[:port][/path]`, without its scheme, user, password, query and revision.
pub fn location(url: &str) -> String {
    let url = url.trim();
    let rest = match url.split_once("://") {
        Some((scheme, _)) if scheme.ends_with("file") => return LOCAL_FILE.to_owned(),
        Some((_, rest)) => rest,
        None if url.starts_with("//") || url.starts_with('$') => url,
        None if url.split('/').next().is_some_and(|host| host.contains('@') && host.contains(':')) => url,
        None => return LOCAL_FILE.to_owned(),
    };
    let rest = rest.trim_start_matches('/').split(['?', '#']).next().unwrap_or_default();
    let (authority, path) = rest.split_once(['/', '\\']).unwrap_or((rest, ""));
    let authority = authority.rsplit('@').next().unwrap_or_default().to_ascii_lowercase();
    // In Git's `host:path`, what follows the colon is no port.
    let (host, first) = match authority.rsplit_once(':') {
        Some((host, "443" | "80" | "22" | "")) => (host, ""),
        Some((host, first)) if !first.ends_with(']') && first.parse::<u16>().is_err() => (host, first),
        _ => (authority.as_str(), ""),
    };
    let mut segments = Vec::<&str>::new();
    for segment in [first].into_iter().chain(path.split(['/', '\\'])) {
        let follows_scheme = segments.last().is_some_and(|last| last.ends_with(':'));
        match segment.replace("%2e", ".").replace("%2E", ".").as_str() {
            "" | "." => {}
            ".." => _ = segments.pop(),
            // A proxy's path may be another URL, with a password of its own.
            _ if follows_scheme => segments.push(segment.rsplit('@').next().unwrap_or(segment)),
            _ => segments.push(segment),
        }
    }
    let whole = [&[host.trim_end_matches('.')], segments.as_slice()].concat().join("/");
    let is_repository = url.starts_with("git+") || whole.contains(".git@");
    let whole = whole.split_once('@').filter(|_| is_repository).map_or(whole.as_str(), |(repository, _)| repository);
    let whole = whole.trim_end_matches(".git");
    PUBLIC
        .iter()
        .find(|(other, _)| *other == whole)
        .map_or(whole, |(_, ecosystem)| ecosystem.default_registry())
        .to_owned()
}

/// Each location that may serve the dependency. None stands for a registry whose name the settings do not explain.
///
/// `settings` are in the order of their precedence.
pub fn registries(ecosystem: Ecosystem, dependency: &Dependency, settings: &[Entry]) -> Vec<Option<String>> {
    let resolve = |source: &Source| resolve(ecosystem, source, settings);
    let scope = dependency.name.split_once('/').filter(|_| ecosystem == Ecosystem::Npm).map(|(scope, _)| scope);
    if let Some(source) = dependency.source.as_ref().or_else(|| named(scope?, settings)) {
        return vec![resolve(source)];
    }
    if settings.iter().any(|entry| matches!(entry, Entry::Private(list) if is_private(list, &dependency.name))) {
        return vec![Some(dependency.name.clone())];
    }
    let main = settings.iter().find_map(|entry| if let Entry::Registry(source) = entry { Some(source) } else { None });
    let extras = settings.iter().filter_map(|entry| if let Entry::Extra(source) = entry { Some(source) } else { None });
    let public = Source::Name(public_name(ecosystem).to_owned());
    let mut found: Vec<_> = [main.unwrap_or(&public)].into_iter().chain(extras).map(resolve).collect();
    found.sort();
    found.dedup();
    found
}

/// What the tools' own settings call the public registry.
const fn public_name(ecosystem: Ecosystem) -> &'static str {
    if matches!(ecosystem, Ecosystem::Cargo) { "crates-io" } else { ecosystem.name() }
}

fn named<'s>(wanted: &str, settings: &'s [Entry]) -> Option<&'s Source> {
    settings.iter().find_map(|entry| match entry {
        Entry::Named(name, source) if name.eq_ignore_ascii_case(wanted) => Some(source),
        _ => None,
    })
}

fn resolve<'s>(ecosystem: Ecosystem, mut source: &'s Source, settings: &'s [Entry]) -> Option<String> {
    for _ in 0..MAX_ALIASES {
        match source {
            Source::Registry(location) | Source::Direct(location) => return Some(location.clone()),
            Source::Name(name) => match named(name, settings) {
                Some(next) => source = next,
                None => {
                    let is_public = name.eq_ignore_ascii_case(public_name(ecosystem));
                    return is_public.then(|| ecosystem.default_registry().to_owned());
                }
            },
        }
    }
    None
}

/// Whether a pattern in `GOPRIVATE` fits the first segments of a module's path.
fn is_private(list: &str, module: &str) -> bool {
    let fits = |(pattern, segment): (&str, &str)| match pattern.split_once('*') {
        Some((start, end)) => segment.starts_with(start) && segment.ends_with(end.trim_matches('*')),
        None => pattern == segment,
    };
    list.split(',').map(|prefix| prefix.trim().trim_end_matches('/')).any(|prefix| {
        prefix.split('/').count() <= module.split('/').count() && prefix.split('/').zip(module.split('/')).all(fits)
    })
}
