//! Requests queue by kind, each kind with its own share of threads and memory, so that a flood of uploads delays
//! neither a decision nor a page.

use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::memory::Budget;
use crate::db::CONNECTIONS;
use crate::failure::Failure;

const QUEUE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum Lane {
    Bulk,
    Pages,
    Urgent,
}

pub struct Lanes {
    bulk: Queue,
    pages: Queue,
    urgent: Queue,
    /// Memory for the bodies of refused requests. Anyone can send those, so they must not use up a lane's.
    pub(super) refused: Budget,
}

pub struct Queue {
    permits: Semaphore,
    pub bodies: Budget,
}

impl Default for Lanes {
    fn default() -> Self {
        let queue = |permits, mebibytes: usize| Queue {
            permits: Semaphore::new(permits),
            bodies: Budget::new(mebibytes << 20),
        };
        // The permits, plus one for upkeep, equal the database's connections, so that no lane waits on another.
        Self {
            bulk: queue(4, 64),
            pages: queue(3, 48),
            urgent: queue(CONNECTIONS - 8, 64),
            refused: Budget::new(24 << 20),
        }
    }
}

impl Lanes {
    pub(super) fn queue(&self, lane: Lane) -> &Queue {
        match lane {
            Lane::Bulk => &self.bulk,
            Lane::Pages => &self.pages,
            Lane::Urgent => &self.urgent,
        }
    }
}

impl Queue {
    /// Waits for a permit, and does `work` while another thread takes over this one's other requests.
    pub async fn run<T>(&self, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let Ok(Ok(_permit)) = timeout(QUEUE_TIMEOUT, self.permits.acquire()).await else {
            return Err(Failure::busy());
        };
        block_in_place(work)
    }
}
