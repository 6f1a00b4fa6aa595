//! What both ends of a fleet agree on: signed bundles, and the messages between a host and the server.
//!
//! - [`Manifest`] is a policy with its managed settings, a version and an expiry. A [`SecretKey`] signs it.
//! - [`Bundle`] is a manifest whose signature has been checked. A host accepts one only from a [`PublicKey`] that it pinned.
//! - [`Standing`] says which bundle may replace the one that a host has.
//! - [`approval`] has a call as its approver sees it, and the signed grant that lets it through.
//! - [`wire`] has the paths and the bodies of a host's requests.
//!
//! ```
//! use hookgate_fleet::{Bundle, BundleError, Manifest, SecretKey};
//!
//! let (key, now) = (SecretKey::generate()?, jiff::Timestamp::now());
//! let expires = now + jiff::SignedDuration::from_hours(24);
//! let (policy, settings) = ("default = 'deny'".into(), [].into());
//! let manifest = Manifest { version: 7, signed: now, expires, policy, settings, audience: Default::default() };
//! let text = manifest.sign(&key)?;
//!
//! assert_eq!(Bundle::open_trusted(&text, &[key.public()])?.manifest, manifest);
//! assert_eq!(Bundle::open_trusted(&text.replace("deny", "allow"), &[key.public()]), Err(BundleError::Altered));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod approval;
mod bundle;
mod identity;
mod keys;
mod succession;
pub mod wire;

pub use bundle::{Bundle, BundleError, MAX_BUNDLE_BYTES, Manifest};
pub use identity::IdentityProof;
pub use keys::{KeyError, PublicKey, SecretKey};
pub use succession::{Audience, Standing};

/// Shown wherever a policy that uploads content is signed, published or applied.
pub const CONTENT_ADVISORY: &str = "`upload_content` is on: commands, file paths and other tool arguments leave each \
    machine for the server. Secrets are removed first, but one in an unknown format can pass";

/// The cryptography of every TLS connection.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but unlike aws-lc it runs no code at each start")]
pub fn tls_provider() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
