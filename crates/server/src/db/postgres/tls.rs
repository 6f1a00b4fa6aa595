//! What `sslmode` and its fellow parameters mean for one host.
//!
//! On loopback they mean what they do to libpq. Elsewhere libpq's defaults let anyone on the path pose as the
//! database, so there TLS is never given up, and a certificate is always checked, unless the mode is `disable` or `allow`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::parameters::Parameters;
use super::verifier::{Check, Verifier};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    pub fn of(parameters: &Parameters) -> Result<Self> {
        let modes = [
            ("disable", Self::Disable),
            ("allow", Self::Allow),
            ("prefer", Self::Prefer),
            ("require", Self::Require),
            ("verify-ca", Self::VerifyCa),
            ("verify-full", Self::VerifyFull),
        ];
        let default = match (parameters.get("sslrootcert"), parameters.get("requiressl")) {
            (Some("system"), _) => Self::VerifyFull,
            (_, Some("1")) => Self::Require,
            _ => Self::Prefer,
        };
        Ok(parameters.choice("sslmode", &modes)?.unwrap_or(default))
    }

    /// The ways to connect, in the order in which they are tried.
    pub fn attempts(self, is_loopback: bool) -> &'static [SslMode] {
        match self {
            Self::Disable => &[SslMode::Disable],
            Self::Allow => &[SslMode::Disable, SslMode::Require],
            Self::Prefer if is_loopback => &[SslMode::Prefer, SslMode::Disable],
            _ => &[SslMode::Require],
        }
    }
}

/// Reads the certificates anew, so that a renewed one needs no restart.
pub fn connector(parameters: &Parameters, mode: Mode, is_loopback: bool) -> Result<MakeRustlsConnect> {
    let provider = hookgate_fleet::tls_provider();
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
        .with_protocol_versions(&versions(parameters)?)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier(parameters, mode, is_loopback)?));
    let mut config = match parameters.file("sslcert", ".postgresql/postgresql.crt").filter(|_| mode != Mode::Disable) {
        None => builder.with_no_client_auth(),
        Some(chain) => {
            let path = parameters.file("sslkey", ".postgresql/postgresql.key").context("sslcert needs sslkey")?;
            let key = PrivateKeyDer::from_pem_file(&path)
                .with_context(|| format!("cannot read an unencrypted PEM key in {}", path.display()))?;
            // Not `with_client_auth_cert`, which refuses the version 1 certificates that PostgreSQL takes.
            let identity = CertifiedKey::new(read_pem(&chain)?, provider.key_provider.load_private_key(key)?);
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
    };
    config.enable_sni = parameters.get("sslsni") != Some("0");
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok(MakeRustlsConnect::new(config))
}

fn verifier(parameters: &Parameters, mode: Mode, is_loopback: bool) -> Result<Verifier> {
    let own_roots = parameters.file("sslrootcert", ".postgresql/root.crt");
    let may_skip = mode == Mode::Allow || (is_loopback && mode <= Mode::Require);
    if mode == Mode::Disable || (may_skip && own_roots.is_none()) {
        return Ok(Verifier::of_nothing());
    }
    let revoked = parameters.file("sslcrl", ".postgresql/root.crl").map_or(Ok(Vec::new()), |path| read_pem(&path))?;
    match own_roots.filter(|path| path != Path::new("system")) {
        Some(path) if mode == Mode::VerifyFull => Verifier::new(read_pem(&path)?, revoked, Check::IssuerAndName),
        Some(path) => Verifier::new(read_pem(&path)?, revoked, Check::Issuer),
        // Anyone can get a certificate from a public authority, so only its name says anything.
        None => Verifier::new(system_roots(), revoked, Check::IssuerAndName),
    }
}

fn system_roots() -> Vec<CertificateDer<'static>> {
    rustls_native_certs::load_native_certs().certs
}

fn read_pem<T: PemObject>(path: &Path) -> Result<Vec<T>> {
    let items = T::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let items = items.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(!items.is_empty(), "{} does not hold what it should in PEM", path.display());
    Ok(items)
}

fn versions(parameters: &Parameters) -> Result<Vec<&'static SupportedProtocolVersion>> {
    let minors = [("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];
    let lowest = parameters.choice("ssl_min_protocol_version", &minors)?.unwrap_or(0);
    let highest = parameters.choice("ssl_max_protocol_version", &minors)?.unwrap_or(3);
    let supported = [(2, &TLS12), (3, &TLS13)].into_iter();
    let versions: Vec<_> =
        supported.filter(|(minor, _)| (lowest..=highest).contains(minor)).map(|(_, version)| version).collect();
    ensure!(!versions.is_empty(), "the limits on the TLS version leave neither 1.2 nor 1.3");
    Ok(versions)
}
