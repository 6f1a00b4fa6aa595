//! The layers around a handler. `router` has their order.

mod authentication;
mod body;
mod checks;
mod failures;
mod forms;
mod observation;
mod rate_limits;

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request};

pub use self::authentication::authenticate;
pub use self::body::receive_body;
pub use self::checks::{check_form, check_parameters};
pub use self::failures::{after_panic, enforce_deadline, render_failure};
pub use self::forms::{act_once, keep_form};
pub use self::observation::observe;
pub use self::rate_limits::RateLimits;
use super::route::Rules;
use crate::app::App;

/// The state of every layer.
pub struct Endpoint {
    pub app: Arc<App>,
    pub rules: Rules,
}

impl Endpoint {
    /// Only the last entry of `X-Forwarded-For` was written by the proxy; a caller can forge the others.
    fn address(&self, request: &Request) -> Option<IpAddr> {
        let lists = request.headers().get_all("x-forwarded-for");
        let forwarded = lists.iter().next_back().filter(|_| self.app.options.behind_proxy);
        let peer = || request.extensions().get().map(|ConnectInfo::<IpAddr>(peer)| *peer);
        forwarded.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()).or_else(peer)
    }
}
