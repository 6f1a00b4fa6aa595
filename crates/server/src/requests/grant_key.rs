//! The key that signs grants. It is not the key that signs bundles, which the server never has.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use hookgate_fleet::SecretKey;
use hookgate_model::text::decode;

use crate::db::{Db, params};

/// The key in the file, or else the database's, which the first replica to start makes.
pub fn load(db: &Db, file: Option<&Path>) -> Result<SecretKey> {
    if let Some(file) = file {
        let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        return decode(&bytes).text.parse().with_context(|| file.display().to_string());
    }
    let stored: String = db.write(|conn| {
        conn.insert(
            "grant_key (id, secret)",
            &[params![1_i64, SecretKey::generate()?.expose()]],
            "ON CONFLICT DO NOTHING",
        )?;
        conn.one("SELECT secret FROM grant_key", &[])
    })?;
    stored.parse().context("the stored key for grants is damaged")
}
