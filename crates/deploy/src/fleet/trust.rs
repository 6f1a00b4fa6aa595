//! The certificate authorities that this machine trusts for the server, in `sync` and in the client's telemetry.

use std::env;
use std::path::Path;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use hookgate_settings::Os;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use ureq::tls::{Certificate, PemItem, RootCerts, parse_pem};

use super::membership::Membership;
use crate::support_file::SupportFile;

/// On Linux, Claude Code adds the certificates in this folder to those that it trusts, and Linux's own programs do not
/// read it. `NODE_EXTRA_CA_CERTS` is no choice: it holds one file, so ours would displace an organisation's own.
pub const CLIENT_AUTHORITIES: &str = "/etc/openssl/certs/hookgate.pem";
const SYSTEM_AUTHORITIES: &str = "/etc/ssl/certs";
const PEM_LINE_BYTES: usize = 48;

pub fn roots(membership: &Membership) -> anyhow::Result<RootCerts> {
    if let Some(pinned) = &membership.authorities {
        return Ok(RootCerts::new_with_certs(&certificates(pinned)?));
    }
    let mut all = membership.extra_authorities.as_deref().map(certificates).transpose()?.unwrap_or_default();
    all.extend(load_native_certs().certs.iter().map(|der| Certificate::from_der(der).to_owned()));
    // A minimal container has no store of its own.
    Ok(if all.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(&all) })
}

/// What `SSL_CERT_FILE` and `SSL_CERT_DIR` add to the system's store, as PEM. The timer runs without those variables.
pub fn added_by_environment() -> anyhow::Result<Option<String>> {
    let is_set = |name: &&str| env::var_os(name).is_some_and(|value| !value.is_empty());
    let Some(variable) = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().find(is_set) else { return Ok(None) };
    let named = load_native_certs().certs;
    ensure!(!named.is_empty(), "{variable} names no PEM certificate that can be read");
    let system = load_certs_from_paths(None, Some(Path::new(SYSTEM_AUTHORITIES))).certs;
    let added: String = named.iter().filter(|der| !system.contains(der)).map(|der| pem(der)).collect();
    Ok((!added.is_empty()).then_some(added))
}

/// The file that makes the client trust the server, if that takes more than the system's store.
pub fn client_file(membership: &Membership) -> anyhow::Result<Option<SupportFile>> {
    let text = for_everyone(membership)?.filter(|_| Os::current() == Os::Linux);
    Ok(text.map(|text| SupportFile { path: CLIENT_AUTHORITIES.into(), bytes: text.into(), is_program: false }))
}

/// The private authorities as PEM. It is written anew, since the file that was given may hold a private key too.
pub fn for_everyone(membership: &Membership) -> anyhow::Result<Option<String>> {
    let private = membership.private_authorities().map(certificates).transpose()?;
    Ok(private.map(|all| all.iter().map(|certificate| pem(certificate.der())).collect()))
}

fn certificates(pem: &str) -> anyhow::Result<Vec<Certificate<'static>>> {
    let mut certificates = Vec::new();
    for item in parse_pem(pem.as_bytes()) {
        if let PemItem::Certificate(certificate) = item.context("the CA certificate is not PEM")? {
            certificates.push(certificate);
        }
    }
    ensure!(!certificates.is_empty(), "the CA file holds no PEM certificate");
    Ok(certificates)
}

fn pem(der: &[u8]) -> String {
    let lines: String = der.chunks(PEM_LINE_BYTES).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}
