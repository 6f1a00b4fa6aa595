//! The ledger's access map, drawn over the fleet's newest decisions.

use std::time::Duration;

use hookgate_reports::{AccessMap, AccessMapBuilder, Grouping, PolicyRule};
use serde::Serialize;
use utoipa::ToSchema;

use crate::db::Conn;
use crate::decisions::{self, Filter};
use crate::failure::Failure;
use crate::{bundles, candidate};

const MAX_DECISIONS: usize = 4000;
const READING_TIME: Duration = Duration::from_millis(120);

#[derive(Serialize, ToSchema)]
pub struct FleetMap {
    pub decisions: usize,
    /// Where older decisions begin, if the map does not reach them all.
    pub next: Option<i64>,
    #[schema(value_type = Object)]
    pub map: AccessMap,
}

pub fn draw(conn: &mut Conn, filter: &Filter, before: i64) -> Result<FleetMap, Failure> {
    let grouping = if filter.host.is_some() || filter.user.is_some() { Grouping::Agent } else { Grouping::User };
    let (mut builder, mut decisions) = (AccessMapBuilder::new(grouping), 0);
    let search = Filter { only_counted: true, ..filter.clone() }.prepare(conn)?;
    let next = decisions::scan(conn, &search, (before, MAX_DECISIONS, READING_TIME), |stored| {
        decisions += 1;
        stored.record().map(|record| builder.add(&record))
    })?;
    let rules = match bundles::assigned_to(conn, search.hosts.only())? {
        None => None,
        Some(version) => grants(&bundles::open(conn, version)?.manifest.policy),
    };
    Ok(FleetMap { decisions, next, map: builder.finish(rules.as_deref()) })
}

fn grants(policy: &str) -> Option<Vec<PolicyRule>> {
    let policy = candidate::load(policy).ok()?;
    let rules = policy.rules().ok()?.into_iter();
    Some(rules.filter_map(|rule| Some(PolicyRule { id: rule.id.clone(), verdict: rule.verdict? })).collect())
}
