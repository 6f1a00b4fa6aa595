//! Shares out the memory for request bodies, so that no caller can take it from the others.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::caller::CallerId;
use crate::failure::Failure;

/// A caller may hold this fraction of what it leaves free. Alone it gets a third of the budget, and each further caller
/// a third of the rest, so some is always left.
const FREE_PER_HELD: usize = 2;

/// Who sent the request, if it has a credential.
pub type Holder = Option<CallerId>;

pub struct Budget(Mutex<Accounts>);

struct Accounts {
    free: usize,
    held: HashMap<Holder, usize>,
}

/// The bytes that one request holds. Dropping it gives them back.
pub struct Reservation<'a> {
    budget: &'a Budget,
    holder: Holder,
    bytes: usize,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self(Mutex::new(Accounts { free: bytes, held: HashMap::new() }))
    }

    pub fn reservation(&self, holder: Holder) -> Reservation<'_> {
        Reservation { budget: self, holder, bytes: 0 }
    }

    fn accounts(&self) -> MutexGuard<'_, Accounts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reservation<'_> {
    pub fn resize(&mut self, bytes: usize) -> Result<(), Failure> {
        let mut accounts = self.budget.accounts();
        let held = accounts.held.get(&self.holder).copied().unwrap_or(0) - self.bytes + bytes;
        let free = (accounts.free + self.bytes).saturating_sub(bytes);
        if bytes > self.bytes && held * FREE_PER_HELD > free {
            return Err(Failure::busy());
        }
        (accounts.free, self.bytes) = (free, bytes);
        match held {
            0 => accounts.held.remove(&self.holder),
            _ => accounts.held.insert(self.holder, held),
        };
        Ok(())
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        // Only growing can fail.
        let _ = self.resize(0);
    }
}
