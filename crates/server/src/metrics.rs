//! This replica's counters and the fleet's gauges, for Prometheus.

use std::time::Duration;

use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::encoding::text::{encode, encode_registry};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::db::Conn;
use crate::fleet_counters;
use crate::health::{Reason, State};
use crate::overview::{self, Overview, Window};
use crate::telemetry::forward::Outcomes;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const PREFIX: &str = "hookgate";
const BUCKET_SECONDS: [f64; 6] = [0.005, 0.025, 0.1, 0.3, 1.0, 5.0];

pub struct Metrics {
    pub records_stored: Counter,
    pub hook_faults: Counter,
    pub forwarded_exports: Outcomes,
    requests: Family<Answer, Counter>,
    request_seconds: Family<[(&'static str, String); 1], Histogram>,
    registry: Registry,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answer {
    route: String,
    status: u16,
}

impl Default for Metrics {
    fn default() -> Self {
        let (records_stored, hook_faults) = (Counter::default(), Counter::default());
        let requests = Family::default();
        let request_seconds: Family<_, Histogram> = Family::new_with_constructor(|| Histogram::new(BUCKET_SECONDS));
        let mut registry = Registry::with_prefix(PREFIX);
        registry.register("records_stored", "Ledger records stored", records_stored.clone());
        registry.register(
            "hook_faults",
            "Hook requests answered with a fault, whose status is 200",
            hook_faults.clone(),
        );
        registry.register("requests", "Requests answered", requests.clone());
        registry.register("request_seconds", "Time from a request's headers to its answer", request_seconds.clone());
        let forwarded_exports = Outcomes::default();
        registry.register("forwarded_exports", "Telemetry exports for another collector", forwarded_exports.clone());
        Self { records_stored, hook_faults, forwarded_exports, requests, request_seconds, registry }
    }
}

impl Metrics {
    /// `route` is a pattern from the route table, never a caller's text.
    pub fn observe(&self, route: &str, status: u16, took: Duration) {
        self.requests.get_or_create(&Answer { route: route.to_owned(), status }).inc();
        self.request_seconds.get_or_create(&[("route", route.to_owned())]).observe(took.as_secs_f64());
    }

    pub fn render(&self, conn: &mut Conn) -> anyhow::Result<String> {
        let mut fleet = fleet_gauges(&overview::overview(conn, Window::default())?);
        fleet_counters::register(conn, &mut fleet)?;
        let mut text = String::new();
        encode_registry(&mut text, &fleet)?;
        encode(&mut text, &self.registry)?;
        Ok(text)
    }
}

/// These come from the database at each scrape, so every replica gives the same.
fn fleet_gauges(fleet: &Overview) -> Registry {
    let mut registry = Registry::with_prefix(PREFIX);
    registry.register("hosts", "Hosts that are not revoked", ConstGauge::new(fleet.hosts));
    registry.register("ungoverned_calls", "Ungoverned calls of 7 days", ConstGauge::new(fleet.ungoverned_calls));
    let findings = Family::<_, Gauge>::default();
    for kind in &fleet.open_findings {
        findings.get_or_create(&[("kind", kind.name.clone())]).set(kind.count);
    }
    registry.register("open_findings", "Open findings", findings);
    // Every label is always there, so that an alert on one sees it fall to 0.
    let (states, reasons) = (Family::<_, Gauge>::default(), Family::<_, Gauge>::default());
    for state in State::ALL {
        states.get_or_create(&[("state", state.name())]).set(fleet.health.in_state(state));
    }
    for reason in Reason::ALL {
        reasons.get_or_create(&[("reason", reason.name())]).set(fleet.health.with_reason(reason));
    }
    registry.register("host_health", "Hosts in each state of health", states);
    registry.register("host_health_reasons", "Hosts with each reason for not being governed", reasons);
    registry
}
