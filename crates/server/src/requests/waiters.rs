//! Long polls. They ask the database, so an answer that is given on one replica ends a wait on another.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::http::StatusCode;
use hookgate_fleet::approval::wire::MAX_WAIT_SECONDS;
use tokio::sync::Semaphore;

use crate::db::Conn;
use crate::failure::Failure;
use crate::http::Backend;

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// Every account of a host can start a wait, and each costs queries.
const MAX_WAITS_OF_A_HOST: usize = 32;

#[derive(Default)]
pub struct Waiters(Mutex<HashMap<i64, Weak<Semaphore>>>);

impl Waiters {
    /// Returns once `goes_on` is false, or after `seconds`.
    pub async fn wait(
        &self,
        backend: &Backend,
        host_id: i64,
        seconds: u64,
        goes_on: impl Fn(&mut Conn) -> Result<bool>,
    ) -> Result<(), Failure> {
        let too_many = |_| Failure::new(StatusCode::TOO_MANY_REQUESTS, "too many commands of this host are waiting");
        let _place = self.places_of(host_id).try_acquire_owned().map_err(too_many)?;
        let end = Instant::now() + Duration::from_secs(seconds.min(MAX_WAIT_SECONDS));
        while Instant::now() < end && backend.read(&goes_on).await? {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }

    fn places_of(&self, host_id: i64) -> Arc<Semaphore> {
        let mut hosts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        hosts.retain(|_, places| places.strong_count() > 0);
        let places =
            hosts.get(&host_id).and_then(Weak::upgrade).unwrap_or_else(|| Semaphore::new(MAX_WAITS_OF_A_HOST).into());
        hosts.insert(host_id, Arc::downgrade(&places));
        places
    }
}
