//! The server's own requests to other services.

use std::sync::LazyLock;
use std::time::Duration;

use hookgate_platform::is_loopback_host;
use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// Trusts the system's authorities, and takes a proxy from the environment unless `host` is loopback. It follows no
/// redirect, which would take the request's secrets to a host that the operator did not name.
pub fn config(host: &str, timeout: Duration) -> ConfigBuilder<AgentScope> {
    static ROOTS: LazyLock<RootCerts> = LazyLock::new(|| {
        RootCerts::from(
            rustls_native_certs::load_native_certs().certs.iter().map(|der| Certificate::from_der(der).to_owned()),
        )
    });
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(hookgate_fleet::tls_provider())
        .root_certs(ROOTS.clone());
    let config = Agent::config_builder().tls_config(tls.build()).max_redirects(0).http_status_as_error(false);
    let config =
        config.timeout_global(Some(timeout)).user_agent(concat!("hookgate-server/", env!("CARGO_PKG_VERSION")));
    if is_loopback_host(host) { config.proxy(None) } else { config }
}
