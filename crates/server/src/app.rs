//! What all handlers share.

use crate::config::Options;
use crate::db::Db;
use crate::hook::{Policies, Reminders};
use crate::http::{Lanes, RateLimits};
use crate::metrics::Metrics;

pub struct App {
    pub db: Db,
    pub options: Options,
    pub lanes: Lanes,
    pub rate_limits: RateLimits,
    pub metrics: Metrics,
    pub policies: Policies,
    pub reminders: Reminders,
}

impl App {
    pub fn new(db: Db, options: Options) -> Self {
        Self {
            db,
            lanes: Lanes::default(),
            rate_limits: RateLimits::new(options.rate_limit),
            options,
            metrics: Metrics::default(),
            policies: Policies::default(),
            reminders: Reminders::default(),
        }
    }
}
