//! The policies that the HTTP hook decides with.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use hookgate_policy::Policy;

use crate::db::Conn;
use crate::failure::Failure;
use crate::{bundles, candidate};

const MAX_CACHED: usize = 32;

/// Loaded policies by bundle version, where none is `standard`. A published version never changes.
#[derive(Default)]
pub struct Policies(Mutex<BTreeMap<Option<u32>, Arc<Policy>>>);

impl Policies {
    pub fn of_host(&self, conn: &mut Conn, host_id: i64) -> Result<Arc<Policy>, Failure> {
        let version = bundles::assigned_to(conn, Some(host_id))?;
        let cache = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(policy) = cache().get(&version) {
            return Ok(Arc::clone(policy));
        }
        let policy = Arc::new(match version {
            None => Policy::built_in("standard").map_err(anyhow::Error::from)?,
            Some(version) => candidate::load(&bundles::open(conn, version)?.manifest.policy)?,
        });
        let mut cache = cache();
        if cache.len() >= MAX_CACHED {
            cache.pop_first();
        }
        Ok(Arc::clone(cache.entry(version).or_insert(policy)))
    }
}
