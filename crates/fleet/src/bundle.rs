//! A policy and its managed settings, under one signature.

use std::collections::BTreeMap;

use hookgate_model::text::decode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Audience, PublicKey, SecretKey};

pub const MAX_BUNDLE_BYTES: usize = 4 << 20;
const FORMAT: u32 = 1;
/// Signed with the manifest, so that no signature made for another purpose or format passes for a bundle's.
const DOMAIN: &str = "hookgate bundle 1\n";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BundleError {
    #[error("the bundle is larger than the limit of 4 MiB")]
    TooLarge,
    #[error("not a bundle from `hookgate policy sign`: {0}")]
    Malformed(String),
    #[error("the bundle has format {0}, which needs a newer hookgate")]
    NewerFormat(u32),
    #[error("the bundle is not signed")]
    Unsigned,
    #[error("the bundle was altered after it was signed")]
    Altered,
    #[error("the bundle is signed by {0}, which is not a pinned key")]
    UnknownKey(PublicKey),
    #[error("bundle {offered} is not newer than bundle {held}; to roll back, sign the old policy as a newer version")]
    NotNewer { offered: u32, held: u32 },
    #[error("bundle {version} is signed for {offered}, and the one in force for {held}")]
    OtherGroup { version: u32, offered: String, held: String },
    #[error("bundle {version} expired at {expires}")]
    Expired { version: u32, expires: Timestamp },
}

/// What is signed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub signed: Timestamp,
    pub expires: Timestamp,
    /// Policy text that includes no other file.
    pub policy: String,
    /// Managed settings by operating system: `linux`, `macos`, `windows`.
    pub settings: BTreeMap<String, Value>,
    #[serde(default, skip_serializing_if = "Audience::is_unlimited")]
    pub audience: Audience,
}

/// A bundle whose signature holds. Whether its key is to be trusted is a further question.
#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub key: PublicKey,
    pub manifest: Manifest,
}

/// The manifest travels as a string, so that the signed bytes survive any reformatting of the file.
#[derive(Serialize, Deserialize)]
struct File {
    format: u32,
    key: Option<PublicKey>,
    #[serde(default)]
    signature: String,
    #[serde(default)]
    manifest: String,
}

fn malformed(error: impl ToString) -> BundleError {
    BundleError::Malformed(error.to_string())
}

impl Manifest {
    /// The text of the bundle's file.
    pub fn sign(&self, key: &SecretKey) -> Result<String, BundleError> {
        let manifest = serde_json::to_string(self).map_err(malformed)?;
        let signature = hex::encode(key.sign(format!("{DOMAIN}{manifest}").as_bytes()));
        let file = File { format: FORMAT, key: Some(key.public()), signature, manifest };
        let text = serde_json::to_string_pretty(&file).map_err(malformed)? + "\n";
        if text.len() > MAX_BUNDLE_BYTES { Err(BundleError::TooLarge) } else { Ok(text) }
    }
}

impl Bundle {
    /// Checks the signature against the key that the file itself names.
    pub fn open(text: &str) -> Result<Self, BundleError> {
        if text.len() > MAX_BUNDLE_BYTES {
            return Err(BundleError::TooLarge);
        }
        let file: File = serde_json::from_str(&decode(text.as_bytes()).text).map_err(malformed)?;
        if file.format != FORMAT {
            return Err(BundleError::NewerFormat(file.format));
        }
        let key = file.key.filter(|_| !file.signature.is_empty()).ok_or(BundleError::Unsigned)?;
        let signature = hex::decode(&file.signature).map_err(|_| BundleError::Altered)?;
        if !key.verifies(format!("{DOMAIN}{}", file.manifest).as_bytes(), &signature) {
            return Err(BundleError::Altered);
        }
        Ok(Self { key, manifest: serde_json::from_str(&file.manifest).map_err(malformed)? })
    }

    /// Checks the signature, and that its key is one of `pinned`.
    pub fn open_trusted(text: &str, pinned: &[PublicKey]) -> Result<Self, BundleError> {
        let bundle = Self::open(text)?;
        if pinned.contains(&bundle.key) { Ok(bundle) } else { Err(BundleError::UnknownKey(bundle.key)) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::KeyError;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn manifest() -> Manifest {
        let settings = BTreeMap::from([("linux".to_owned(), json!({ "allowManagedHooksOnly": true }))]);
        Manifest {
            version: 7,
            signed: at(100),
            expires: at(200),
            policy: "default = \"deny\"\n".to_owned(),
            settings,
            audience: Audience::default(),
        }
    }

    #[test]
    fn a_bundle_opens_under_its_pinned_key_only() {
        let (key, other) = (SecretKey::generate().unwrap(), SecretKey::generate().unwrap().public());
        let text = manifest().sign(&key).unwrap();
        let expected = Bundle { key: key.public(), manifest: manifest() };
        assert_eq!(Bundle::open_trusted(&text, &[other, key.public()]), Ok(expected));
        assert_eq!(Bundle::open_trusted(&text, &[other]), Err(BundleError::UnknownKey(key.public())));
    }

    #[test]
    fn keys_and_bundles_survive_a_windows_editor() {
        let resaved = |text: String| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
        let key: SecretKey = resaved(SecretKey::generate().unwrap().expose()).parse().unwrap();
        let public = resaved(key.public().to_string()).parse().unwrap();
        let opened = Bundle::open_trusted(&resaved(manifest().sign(&key).unwrap()), &[public]);
        assert_eq!(opened.unwrap().manifest, manifest());
    }

    #[test]
    fn each_kind_of_tampering_is_named() {
        let text = manifest().sign(&SecretKey::generate().unwrap()).unwrap();
        let with = |field: &str, value: Value| {
            let mut file: Value = serde_json::from_str(&text).unwrap();
            file[field] = value;
            Bundle::open(&file.to_string()).unwrap_err()
        };
        assert_eq!(Bundle::open(&text.replace("deny", "allow")), Err(BundleError::Altered));
        assert_eq!(with("key", json!(SecretKey::generate().unwrap().public())), BundleError::Altered);
        assert_eq!(with("signature", json!("")), BundleError::Unsigned);
        assert_eq!(with("key", Value::Null), BundleError::Unsigned);
        assert_eq!(with("format", json!(2)), BundleError::NewerFormat(2));
    }

    #[test]
    fn a_secret_key_is_never_taken_for_a_public_one() {
        assert_eq!(SecretKey::generate().unwrap().expose().parse::<PublicKey>(), Err(KeyError::SecretForPublic));
    }
}
