//! How often a caller may ask.

use std::hash::Hash;
use std::net::IpAddr;
use std::num::NonZeroU32;

use axum::http::StatusCode;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::caller::{Caller, CallerId};
use crate::failure::Failure;

/// Requests a second from one address that may go without a valid credential.
const STRANGER_RATE: NonZeroU32 = NonZeroU32::new(10).unwrap();
/// This many seconds' worth of requests may come at once.
const BURST_SECONDS: NonZeroU32 = NonZeroU32::new(10).unwrap();

pub struct RateLimits {
    by_credential: DefaultKeyedRateLimiter<CallerId>,
    by_address: DefaultKeyedRateLimiter<Option<IpAddr>>,
}

impl RateLimits {
    pub fn new(per_second: NonZeroU32) -> Self {
        let quota = |rate| Quota::per_second(rate).allow_burst(rate.saturating_mul(BURST_SECONDS));
        Self {
            by_credential: RateLimiter::keyed(quota(per_second)),
            by_address: RateLimiter::keyed(quota(STRANGER_RATE)),
        }
    }

    pub(super) fn admit(&self, caller: &Caller) -> Result<(), Failure> {
        check(&self.by_credential, &caller.id)
    }

    pub(super) fn admit_stranger(&self, address: Option<IpAddr>) -> Result<(), Failure> {
        check(&self.by_address, &address)
    }

    /// Frees the memory of callers whose allowance is whole again.
    pub fn forget_idle(&self) {
        self.by_credential.retain_recent();
        self.by_address.retain_recent();
    }
}

fn check<K: Clone + Eq + Hash>(limiter: &DefaultKeyedRateLimiter<K>, key: &K) -> Result<(), Failure> {
    limiter
        .check_key(key)
        .map_err(|_| Failure::new(StatusCode::TOO_MANY_REQUESTS, "too many requests; try again shortly"))
}
