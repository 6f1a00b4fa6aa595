//! The whole fleet's counts of verdicts, exposures and grants, for Prometheus. Every replica gives the same.

use anyhow::Result;
use hookgate_model::Verdict;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::alerts::destinations;
use crate::db::Conn;
use crate::moment::Moment;
use crate::tallies::{self, Count, Kind};

/// Any user of a host can make up names, and each one is a series.
const MAX_NAMES: u32 = 500;

type Labels = Vec<(&'static str, String)>;

pub fn register(conn: &mut Conn, registry: &mut Registry) -> Result<()> {
    let mut count = |family: &Family<Labels, Counter>, kind, label, others: &[(&'static str, String)]| -> Result<()> {
        for Count { name, count } in tallies::totals(conn, kind, Moment(0), MAX_NAMES)? {
            family.get_or_create(&[others, &[(label, name)]].concat()).inc_by(count.unsigned_abs());
        }
        Ok(())
    };
    let [verdicts, exposures, grants] = [(); 3].map(|()| Family::default());
    for verdict in [Verdict::Allow, Verdict::Approve, Verdict::Ask, Verdict::Deny] {
        count(&verdicts, Kind::RuleWith(verdict), "rule", &[("verdict", verdict.name().to_owned())])?;
    }
    count(&exposures, Kind::Exposure, "rule", &[])?;
    count(&grants, Kind::Grant, "event", &[])?;
    registry.register("verdicts", "Calls that a rule had a part in deciding", verdicts);
    registry.register("exposures", "Secrets seen in prompts and results, by what found them", exposures);
    registry.register("grants", "Grants made, revoked and used", grants);

    let failing = Family::<Labels, Gauge>::default();
    for destination in destinations::list(conn)? {
        failing.get_or_create(&vec![("destination", destination.name)]).set(destination.failing);
    }
    registry.register("failing_deliveries", "Alerts and batches that were tried and have not arrived", failing);
    Ok(())
}
