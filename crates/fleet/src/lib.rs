//! What both ends of a fleet agree on: signed bundles, and the messages between a host and the server.

mod bundle;
mod keys;
pub mod wire;

pub use bundle::{Bundle, BundleError, MAX_BUNDLE_BYTES, Manifest};
pub use keys::{KeyError, PublicKey, SecretKey};

/// Shown wherever a policy that uploads content is signed, published or applied.
pub const CONTENT_ADVISORY: &str = "`upload_content` is on: commands, file paths and other tool arguments leave each \
    machine for the server. Secrets are removed first, but one in an unknown format can pass";

/// The cryptography of every TLS connection.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but unlike aws-lc it runs no code at each start")]
pub fn tls_provider() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
