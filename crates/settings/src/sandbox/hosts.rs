//! `host` rules as the sandbox's lists of domains.

use std::collections::BTreeSet;
use std::net::Ipv6Addr;

use hookgate_model::Verdict;

use super::gaps::{Gap, Gaps};
use super::{LayerRule, Lists, written};
use crate::conditions::{alternatives, given_keys};

const ANY_HOST: &str = "*";
/// The hosts that a registry's own tool downloads from. No call names them, so a policy has no reason to.
const DOWNLOAD_HOSTS: [(&str, &str); 3] =
    [("pypi.org", "files.pythonhosted.org"), ("crates.io", "index.crates.io"), ("crates.io", "static.crates.io")];

type Domains = BTreeSet<String>;

#[derive(Default)]
pub(super) struct Hosts {
    denied: Domains,
    /// What the rules allow.
    allowed: Domains,
    /// What is left by the rules that deny all hosts but some. `None` if there is no such rule.
    spared: Option<Domains>,
}

impl Hosts {
    /// A rule's other conditions are ignored: the sandbox must not refuse what the hook lets through.
    pub fn allow(&mut self, rule: &LayerRule<'_>, gaps: &mut Gaps) {
        let globs = rule.conditions.get("host").map(alternatives).unwrap_or_default();
        self.allowed.extend(allowed_domains(globs.iter().filter(|glob| !glob.starts_with('!')), rule, gaps));
    }

    pub fn deny(&mut self, rule: &LayerRule<'_>, gaps: &mut Gaps) {
        let all = rule.conditions.get("host").map(alternatives).unwrap_or_default();
        let mut excluded: Vec<String> = all.iter().filter_map(|glob| glob.strip_prefix('!')).map(Into::into).collect();
        for unless in rule.rule.unless.iter().map(written) {
            let globs = unless.get("host").map(alternatives).unwrap_or_default();
            if given_keys(&unless) != ["host"] || globs.iter().any(|glob| glob.starts_with('!')) {
                return gaps.add(Gap::Conditional, rule, None);
            }
            excluded.extend(globs);
        }
        let globs = all.iter().filter(|glob| !glob.starts_with('!'));
        if globs.clone().any(|glob| domain(glob).as_deref() == Some(ANY_HOST)) {
            let spared = allowed_domains(excluded.iter(), rule, gaps);
            self.spared = Some(self.spared.take().map_or(spared.clone(), |earlier| intersection(&earlier, &spared)));
            return;
        }
        let spared: Option<Domains> = excluded.iter().map(|glob| domain(glob)).collect();
        for glob in globs {
            // A deny beats an allow, so nothing can be cut out of a denied domain.
            let is_whole = |name: &String| {
                let spared = spared.as_ref();
                spared.is_some_and(|spared| intersection(&Domains::from([name.clone()]), spared).is_empty())
            };
            match domain(glob) {
                Some(name) if is_whole(&name) => drop(self.denied.insert(name)),
                Some(_) => gaps.add(Gap::Exclusion, rule, Some(glob)),
                None => gaps.add(Gap::Pattern, rule, Some(glob)),
            }
        }
    }

    /// `allows_all` says that the policy lets through whatever no rule objects to. Otherwise that gets `default`.
    pub fn finish(self, allows_all: bool, default: Verdict, lists: &mut Lists, gaps: &mut Gaps) {
        let is_open = allows_all || self.allowed.contains(ANY_HOST);
        let allowed = if is_open { Domains::from([ANY_HOST.to_owned()]) } else { self.allowed };
        let mut allowed = self.spared.as_ref().map_or(allowed.clone(), |spared| intersection(&allowed, spared));
        if allowed.contains(ANY_HOST) {
            gaps.forget(Gap::AllowedHost);
        } else {
            let downloads = DOWNLOAD_HOSTS.iter().filter(|(registry, _)| covers(&allowed, registry));
            allowed.extend(downloads.map(|(_, host)| (*host).to_owned()).collect::<Vec<_>>());
            // Where the default is to ask, the client asks about other hosts.
            lists.is_allow_list = default == Verdict::Deny || self.spared.is_some();
        }
        (lists.allowed_domains, lists.denied_domains) = (allowed, self.denied);
    }
}

fn allowed_domains<'a>(globs: impl Iterator<Item = &'a String>, rule: &LayerRule<'_>, gaps: &mut Gaps) -> Domains {
    let mut domains = Domains::new();
    for glob in globs {
        match domain(glob) {
            Some(name) => drop(domains.insert(name)),
            None => gaps.add(Gap::AllowedHost, rule, Some(glob)),
        }
    }
    domains
}

/// The client takes a name, an address or `*.NAME`, and ignores any other wildcard without a word.
fn domain(glob: &str) -> Option<String> {
    let name = glob.strip_prefix("*.").unwrap_or(glob);
    if matches!(glob, "*" | "**") {
        Some(ANY_HOST.to_owned())
    } else if glob.parse::<Ipv6Addr>().is_ok() {
        Some(format!("[{glob}]"))
    } else {
        let is_label = |label: &str| {
            !label.is_empty() && label.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
        };
        name.split('.').all(is_label).then(|| glob.to_ascii_lowercase())
    }
}

/// Whether every host that `name` stands for is among `domains`.
fn covers(domains: &Domains, name: &str) -> bool {
    let mut parents = name.match_indices('.').filter_map(|(at, _)| name.get(at..));
    domains.contains(ANY_HOST)
        || domains.contains(name)
        || parents.any(|parent| domains.contains(&format!("*{parent}")))
}

fn intersection(one: &Domains, other: &Domains) -> Domains {
    let from_one = one.iter().filter(|name| covers(other, name));
    from_one.chain(other.iter().filter(|name| covers(one, name))).cloned().collect()
}
