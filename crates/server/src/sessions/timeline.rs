//! One session from its start: its records, and the calls that telemetry saw run.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Session, get};
use crate::db::{Conn, params};
use crate::decisions::{self, DecisionRow, Found};
use crate::failure::Failure;
use crate::moment::Moment;
use crate::people::{self, Person};
use crate::reconcile::{self, ReportedCall};

#[derive(Serialize, ToSchema)]
pub struct Timeline {
    #[serde(flatten)]
    pub session: Session,
    pub person: Option<Person>,
    /// Oldest first.
    pub items: Vec<Item>,
    /// The `after` of the next page.
    pub next: Option<u32>,
}

/// Has either a record or a call.
#[derive(Serialize, ToSchema)]
#[schema(as = TimelineItem)]
pub struct Item {
    pub time: Moment,
    pub record: Option<DecisionRow>,
    pub call: Option<ReportedCall>,
}

#[derive(Clone, Copy, Deserialize, IntoParams)]
pub struct TimelinePaging {
    /// The `next` of the page before.
    after: Option<u32>,
    /// 200 unless given, and at most 1,000.
    limit: Option<u32>,
}

#[derive(Deserialize)]
struct Place {
    is_call: bool,
    id: i64,
    time: Moment,
    bytes: i64,
}

pub fn timeline(conn: &mut Conn, id: i64, paging: TimelinePaging) -> Result<Timeline, Failure> {
    let session = get(conn, id)?;
    let Session { host_id, first_record, last_record, .. } = session;
    let (after, limit) = (paging.after.unwrap_or(0), paging.limit.unwrap_or(200).clamp(1, 1000));
    let sql = "SELECT 0 AS is_call, id, time, bytes FROM records
            WHERE host_id = $1 AND id >= $3 AND id <= $4 AND session = $2
        UNION ALL SELECT 1, id, time, 0 FROM calls WHERE host_id = $1 AND session = $2
        ORDER BY time, is_call, id LIMIT $5 OFFSET $6";
    let mut places: Vec<Place> =
        conn.all(sql, &params![host_id, &session.session, first_record, last_record, limit + 1, after])?;
    let next = (places.len() > limit as usize).then(|| after.saturating_add(limit));
    places.truncate(limit as usize);

    let (calls, records): (Vec<_>, Vec<_>) = places.iter().partition(|place| place.is_call);
    let found: Vec<_> = records.iter().map(|place| Found { id: place.id, bytes: place.bytes }).collect();
    let mut records = HashMap::new();
    decisions::visit_all(conn, &found, |stored| stored.decision().map(|row| drop(records.insert(row.id, row))))?;
    let calls = reconcile::with_ids(conn, calls.iter().map(|place| place.id))?;
    let mut calls: HashMap<_, _> = calls.into_iter().map(|call| (call.id, call)).collect();
    let item = |Place { is_call, id, time, .. }| {
        let (record, call) = if is_call { (None, calls.remove(&id)) } else { (records.remove(&id), None) };
        Item { time, record, call }
    };
    let items = places.into_iter().map(item).collect();
    let person = people::of_session(conn, &session)?;
    Ok(Timeline { session, person, items, next })
}
