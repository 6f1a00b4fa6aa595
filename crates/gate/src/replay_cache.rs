//! The results of replayed calls. Agents make the same call again and again, and judging it costs far more than reading it.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};

use hookgate_ledger::Entry;

use crate::Replayed;

/// These two bound its memory, to some tens of megabytes.
const MAX_CALLS: usize = 8192;
const MAX_PAYLOAD_BYTES: usize = 2048;

#[derive(Default)]
pub(crate) struct ReplayCache {
    hasher: RandomState,
    /// By the hash of the payload.
    calls: Mutex<HashMap<u64, (Entry, Replayed)>>,
}

impl ReplayCache {
    /// The result of a record that differs from this one only in its ids, or else that of `replay`, which must not depend on
    /// them.
    pub fn get_or(&self, entry: &Entry, replay: impl FnOnce() -> Option<Replayed>) -> Option<Replayed> {
        let payload = entry.content.as_ref().map(|content| content.payload.as_json());
        let Some(payload) = payload.filter(|payload| payload.len() <= MAX_PAYLOAD_BYTES) else { return replay() };
        let key = self.hasher.hash_one((payload, &entry.event));
        let call = Entry { session_id: None, prompt_id: None, tool_use_id: None, ..entry.clone() };
        let calls = || self.calls.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, replayed)) = calls().get(&key).filter(|(known, _)| *known == call) {
            return Some(replayed.clone());
        }
        let replayed = replay()?;
        let mut calls = calls();
        if calls.len() >= MAX_CALLS {
            calls.clear();
        }
        calls.insert(key, (call, replayed.clone()));
        Some(replayed)
    }
}
