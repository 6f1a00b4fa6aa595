//! The proxy that the usual variables name for a server.

use std::net::IpAddr;

use anyhow::{Context, ensure};
use ureq::{Proxy, ProxyProtocol};

/// The first that is set counts.
const PROXY_VARIABLES: [&str; 6] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy", "HTTP_PROXY"];
const NO_PROXY_VARIABLES: [&str; 2] = ["no_proxy", "NO_PROXY"];

/// The proxy's URL for a server. `kept` is the one from enrolment, which counts where no variable names one.
pub fn choose(host: &str, port: u16, kept: Option<&str>, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let first = |names: &[&str]| names.iter().filter_map(|name| variable(name)).find(|value| !value.trim().is_empty());
    let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    let exempt = first(&NO_PROXY_VARIABLES).unwrap_or_default().to_ascii_lowercase();
    if hookgate_platform::is_loopback_host(&host) || exempt.split([',', ' ']).any(|entry| covers(entry, &host, port)) {
        return None;
    }
    first(&PROXY_VARIABLES).as_deref().or(kept).map(|url| url.trim().to_owned())
}

/// No error repeats the URL, which may hold a password.
pub fn parse(url: &str) -> anyhow::Result<Proxy> {
    let proxy = Proxy::new(url).ok().context("the proxy must be a URL such as http://proxy.example.com:3128")?;
    ensure!(
        matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https),
        "a SOCKS proxy is not supported; name an HTTP proxy in HTTPS_PROXY, or the server in NO_PROXY"
    );
    Ok(proxy)
}

/// Whether an entry of `NO_PROXY` covers the server: `*`, an address, a network, or a domain with all below it.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    let entry = entry.strip_suffix(&format!(":{port}")).unwrap_or(entry).trim_matches(['[', ']']);
    if let Ok(address) = host.parse() {
        return entry == "*" || is_in_network(address, entry) == Some(true);
    }
    let domain = entry.trim_start_matches('*').trim_matches('.');
    entry == "*" || (!domain.is_empty() && (host == domain || host.ends_with(&format!(".{domain}"))))
}

fn is_in_network(address: IpAddr, network: &str) -> Option<bool> {
    let Some((base, length)) = network.split_once('/') else { return Some(network.parse() == Ok(address)) };
    let shared_bits = match (address, base.parse().ok()?) {
        (IpAddr::V4(one), IpAddr::V4(other)) => (one.to_bits() ^ other.to_bits()).leading_zeros(),
        (IpAddr::V6(one), IpAddr::V6(other)) => (one.to_bits() ^ other.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(shared_bits >= length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::{choose, parse};

    fn chosen(host: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| (*value).into());
        choose(host, 443, Some("kept"), variable)
    }

    #[test]
    fn the_variable_for_https_outranks_the_others_and_the_kept_proxy() {
        assert_eq!(chosen("a.example", &[("ALL_PROXY", "all"), ("HTTPS_PROXY", "https")]).unwrap(), "https");
        assert_eq!(chosen("a.example", &[("https_proxy", ""), ("http_proxy", "http")]).unwrap(), "http");
        assert_eq!(chosen("a.example", &[]).unwrap(), "kept");
        assert_eq!(chosen("[::1]", &[("HTTPS_PROXY", "https")]), None);
    }

    #[test]
    fn no_proxy_takes_domains_ports_addresses_and_networks() {
        let is_direct = |host, list| chosen(host, &[("NO_PROXY", list)]).is_none();
        for list in ["*", "corp.example", ".corp.example", "*.corp.example", "x, Gate.Corp.Example", "example:443"] {
            assert!(is_direct("gate.corp.example", list), "{list}");
        }
        for list in ["", ",", "orp.example", "corp.example:8443", "10.0.0.0/8"] {
            assert!(!is_direct("gate.corp.example", list), "{list}");
        }
        let lists = ["10.0.0.0/8", "10.1.2.3", "10.1.2.3:443", "10.2.0.0/16", "2.3", "fd00::/8"];
        assert_eq!(lists.map(|list| is_direct("10.1.2.3", list)), [true, true, true, false, false, false]);
        assert!(is_direct("[fd00::1]", "fd00::/8") && is_direct("[fd00::1]", "[fd00::1]"));
    }

    #[test]
    fn a_proxy_that_cannot_be_used_is_refused_without_its_password() {
        for url in ["socks5://me:hunter@proxy.example", "http://me:hunter@a b"] {
            assert!(!format!("{:#}", parse(url).unwrap_err()).contains("hunter"));
        }
    }
}
