//! Checks a database's certificate. rustls checks it as a browser would; libpq also takes a certificate that is its own
//! authority, and one that has its host in the Common Name alone. PostgreSQL's manual makes both.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::CertificateError::{Expired, NotValidForName, NotValidForNameContext};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::ext::pkix::SubjectAltName;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Issuer,
    IssuerAndName,
}

#[derive(Debug)]
pub struct Verifier {
    trust: Option<Trust>,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
struct Trust {
    roots: Vec<CertificateDer<'static>>,
    web: Arc<WebPkiServerVerifier>,
    check: Check,
}

impl Verifier {
    pub fn of_nothing() -> Self {
        Self { trust: None, algorithms: hookgate_fleet::tls_provider().signature_verification_algorithms }
    }

    pub fn new(
        roots: Vec<CertificateDer<'static>>,
        revoked: Vec<CertificateRevocationListDer<'static>>,
        check: Check,
    ) -> Result<Self> {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.iter().cloned());
        let builder = WebPkiServerVerifier::builder_with_provider(store.into(), hookgate_fleet::tls_provider());
        let web =
            builder.with_crls(revoked).build().context("cannot use the authorities; see sslrootcert and sslcrl")?;
        Ok(Self { trust: Some(Trust { roots, web, check }), ..Self::of_nothing() })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(Trust { roots, web, check }) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let fields = Certificate::from_der(certificate).ok();
        // Both ways look at the name last, so a wrong name means that all else is right.
        let verified = match fields.as_ref().filter(|_| roots.contains(certificate)) {
            Some(own_authority) if !is_current(own_authority, now) => Err(Expired.into()),
            Some(_) => verify_server_name(&ParsedCertificate::try_from(certificate)?, host),
            None => web.verify_server_cert(certificate, intermediates, host, ocsp, now).map(drop),
        };
        match verified {
            Err(Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }))
                if *check == Check::Issuer
                    || fields.as_ref().is_some_and(|fields| has_only_common_name(fields, host)) => {}
            other => other?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn is_current(certificate: &Certificate, now: UnixTime) -> bool {
    let validity = certificate.tbs_certificate.validity;
    let [from, to] = [validity.not_before, validity.not_after].map(|time| time.to_unix_duration().as_secs());
    (from..=to).contains(&now.as_secs())
}

fn has_only_common_name(certificate: &Certificate, host: &ServerName) -> bool {
    let (fields, host) = (&certificate.tbs_certificate, host.to_str());
    let mut subject = fields.subject.0.iter().flat_map(|part| part.0.iter());
    let name = subject.find(|attribute| attribute.oid == COMMON_NAME);
    matches!(fields.get::<SubjectAltName>(), Ok(None))
        && name.is_some_and(|name| name.value.value().eq_ignore_ascii_case(host.as_bytes()))
}
