//! Names that the C library looks up through modules, which the static Linux binary cannot load. `getent` can.

use std::io;
use std::net::{IpAddr, SocketAddr};

/// The addresses of a host name or a literal address, in the system's order of preference.
pub fn resolve(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => Ok(vec![(address, port).into()]),
        Err(_) => resolve_name(host, port),
    }
}

#[cfg(target_os = "linux")]
fn resolve_name(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let answer = ask("ahosts", &[host.to_owned()])?;
    let addresses = answer.lines().filter_map(|line| line.split_whitespace().next()?.parse::<IpAddr>().ok());
    let mut addresses: Vec<SocketAddr> = addresses.map(|address| (address, port).into()).collect();
    // Each stands once for each type of socket.
    addresses.dedup();
    if addresses.is_empty() { Err(io::Error::other(format!("the name {host} is not known"))) } else { Ok(addresses) }
}

#[cfg(not(target_os = "linux"))]
fn resolve_name(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    Ok(std::net::ToSocketAddrs::to_socket_addrs(&(host, port))?.collect())
}

/// Has no line for a key that is not known. The environment has no say in which program answers, or how.
#[cfg(target_os = "linux")]
pub(crate) fn ask(database: &str, keys: &[String]) -> io::Result<String> {
    use std::path::Path;
    use std::process::Command;

    let places = ["/usr/bin/getent", "/bin/getent", "/run/current-system/sw/bin/getent"];
    let getent = places.into_iter().find(|place| Path::new(place).exists());
    let getent = getent.ok_or_else(|| io::Error::other("names are looked up with `getent`, which is not installed"))?;
    if keys.iter().any(|key| key.starts_with('-')) {
        return Ok(String::new());
    }
    let answer = Command::new(getent).env_clear().arg(database).args(keys).output()?;
    Ok(String::from_utf8_lossy(&answer.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::resolve;

    #[test]
    fn an_address_stands_for_itself_and_a_name_is_looked_up() {
        assert_eq!(resolve("[::1]", 80).unwrap(), ["[::1]:80".parse().unwrap()]);
        let local = resolve("localhost", 8443).unwrap();
        assert!(!local.is_empty() && local.iter().all(|found| found.ip().is_loopback() && found.port() == 8443));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_name_is_never_an_option() {
        assert_eq!(resolve("--help", 80).unwrap_err().to_string(), "the name --help is not known");
    }
}
