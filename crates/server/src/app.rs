//! What all handlers share.

use hookgate_fleet::SecretKey;

use crate::config::Options;
use crate::db::Db;
use crate::hook::{Policies, Reminders};
use crate::http::{Lanes, RateLimits};
use crate::metrics::Metrics;
use crate::requests::Waiters;
use crate::sign_on::Provider;
use crate::telemetry::forward::Forwarder;

pub struct App {
    pub db: Db,
    pub options: Options,
    pub lanes: Lanes,
    pub rate_limits: RateLimits,
    pub metrics: Metrics,
    pub forwarder: Forwarder,
    pub policies: Policies,
    pub reminders: Reminders,
    pub provider: Option<Provider>,
    pub grant_key: SecretKey,
    pub waiters: Waiters,
}

impl App {
    pub fn new(
        db: Db,
        options: Options,
        provider: Option<Provider>,
        metrics: Metrics,
        forwarder: Forwarder,
        grant_key: SecretKey,
    ) -> Self {
        Self {
            db,
            provider,
            lanes: Lanes::default(),
            rate_limits: RateLimits::new(options.rate_limit),
            options,
            metrics,
            forwarder,
            policies: Policies::default(),
            reminders: Reminders::default(),
            grant_key,
            waiters: Waiters::default(),
        }
    }
}
