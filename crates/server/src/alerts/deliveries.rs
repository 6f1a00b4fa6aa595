//! One message or batch on its way to a destination, and what has become of it.

use std::time::Duration;

use anyhow::Result;
use axum::http::StatusCode;
use hookgate_ledger::RecordId;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::destinations::Format;
use crate::db::{Conditions, Conn, Db, params};
use crate::failure::Failure;
use crate::moment::{DAY, HOUR, Moment};
use crate::page::{Page, Paging};
use crate::{admin_ledger, decisions};

/// How long a destination has to answer.
pub(super) const REQUEST_TIME: Duration = Duration::from_secs(10);
/// If a replica has not said how its attempt went by then, it has died, and the delivery is anyone's again.
const CLAIM_TIME: Duration = Duration::from_secs(15);
const FIRST_WAIT: Duration = Duration::from_secs(1);
const WAIT_GROWTH: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(10 * 60);
/// A message is given up after this. Records never are.
const GIVE_UP_AFTER: Duration = DAY.saturating_mul(3);
/// A message whose content is refused this often is given up, so that it holds back no later alerts.
const MAX_REFUSALS: u32 = 3;
/// How many deliveries that have ended are kept for each destination.
const HISTORY: i64 = 500;

pub(super) struct NewDelivery {
    pub destination_id: i64,
    pub summary: String,
    pub is_urgent: bool,
    pub body: Option<String>,
    /// The id before the first record, and that of the last.
    pub records: Option<(i64, i64)>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Delivery {
    pub id: i64,
    pub destination_id: i64,
    pub destination: String,
    /// The `webhook-id`, which is the same in every attempt.
    pub message_id: String,
    pub summary: String,
    pub created: Moment,
    /// `pending`, `delivered` or `failed`.
    pub state: String,
    pub attempts: i64,
    pub next_attempt: Option<Moment>,
    /// How the last attempt went.
    pub result: Option<String>,
}

#[derive(Deserialize, IntoParams)]
pub struct Filter {
    pub destination: Option<i64>,
}

/// A delivery that this replica is to try now.
#[derive(Deserialize)]
pub(super) struct Claimed {
    id: i64,
    pub destination_id: i64,
    pub message_id: String,
    pub body: Option<String>,
    pub after_record: Option<i64>,
    pub last_record: Option<i64>,
    created: Moment,
    attempts: u32,
    pub format: Format,
    pub url: String,
    pub secret: Option<String>,
    pub header: Option<String>,
}

pub(super) struct Attempt {
    /// `None` if there was no answer.
    pub status: Option<StatusCode>,
    /// For the admin. It has nothing of the answer's body, nor of the URL.
    pub result: String,
    pub retry_after: Option<Duration>,
}

impl Attempt {
    pub fn has_arrived(&self) -> bool {
        self.status.is_some_and(|status| status.is_success())
    }

    fn is_too_large(&self) -> bool {
        self.status == Some(StatusCode::PAYLOAD_TOO_LARGE)
    }

    fn refuses_content(&self) -> bool {
        self.is_too_large() || matches!(self.status, Some(StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY))
    }
}

impl NewDelivery {
    pub fn store(self, conn: &mut Conn) -> Result<i64> {
        let Self { destination_id, summary, is_urgent, body, records } = self;
        let sql = "INSERT INTO deliveries
                (destination_id, message_id, summary, is_urgent, body, after_record, last_record, created, next_attempt, state)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, 'pending') RETURNING id";
        let (message_id, (after, last)) = (format!("msg_{}", RecordId::random()), records.unzip());
        conn.number(sql, &params![destination_id, message_id, summary, is_urgent, body, after, last, Moment::now()])
    }
}

pub(super) fn counted_records(count: usize) -> String {
    format!("{count} record{}", if count == 1 { "" } else { "s" })
}

/// Takes deliveries that are due, for this replica alone. A destination has one attempt at a time here, so `busy` are
/// left out, and one that hangs holds up no other.
pub(super) fn claim(db: &Db, busy: &[i64]) -> Result<Vec<Claimed>> {
    let sql =
        "SELECT v.id, destination_id, message_id, body, after_record, v.last_record, v.created, attempts, format, url,
            secret, header
        FROM deliveries v JOIN destinations d ON d.id = destination_id WHERE v.id IN
            (SELECT MIN(id) FROM deliveries WHERE state = 'pending' AND next_attempt <= $1 GROUP BY destination_id)";
    let mut claimed = Vec::new();
    for due in db.read(|conn| conn.all::<Claimed>(sql, &params![Moment::now()]))? {
        let sql = "UPDATE deliveries SET attempts = attempts + 1, next_attempt = $3
            WHERE id = $1 AND attempts = $2 AND state = 'pending'";
        let take = |conn: &mut Conn| conn.execute(sql, &params![due.id, due.attempts, Moment::now().plus(CLAIM_TIME)]);
        if !busy.contains(&due.destination_id) && db.write(take)? == 1 {
            claimed.push(due);
        }
    }
    Ok(claimed)
}

impl Claimed {
    pub fn finish(&self, conn: &mut Conn, attempt: &Attempt) -> Result<()> {
        let now = Moment::now();
        let back_off = FIRST_WAIT.saturating_mul(WAIT_GROWTH.saturating_pow(self.attempts)).min(LONGEST_WAIT);
        let wait = back_off.max(attempt.retry_after.unwrap_or_default().min(HOUR));
        let is_hopeless = match self.after_record.zip(self.last_record) {
            Some(records) => attempt.is_too_large() && !self.halve(conn, records)?,
            None => {
                self.created.plus(GIVE_UP_AFTER) < now
                    || (attempt.refuses_content() && self.attempts + 1 >= MAX_REFUSALS)
            }
        };
        let (state, next) = match (attempt.has_arrived(), is_hopeless) {
            (true, _) => ("delivered", None),
            (false, true) => ("failed", None),
            (false, false) if attempt.is_too_large() => ("pending", Some(now)),
            (false, false) => ("pending", Some(now.plus(wait))),
        };
        let sql = "UPDATE deliveries SET state = $2, next_attempt = $3, result = $4
            WHERE id = $1 AND state = 'pending'";
        conn.execute(sql, &params![self.id, state, next, &attempt.result])?;
        let sql = "DELETE FROM deliveries WHERE destination_id = $1 AND state <> 'pending'
            AND id <= (SELECT id FROM deliveries WHERE destination_id = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)";
        conn.execute(sql, &params![self.destination_id, HISTORY]).map(drop)
    }

    /// Leaves the second half of a batch to the next one. False if it has only one record.
    fn halve(&self, conn: &mut Conn, (after, last): (i64, i64)) -> Result<bool> {
        let records = decisions::between(conn, after, last, u32::MAX)?;
        let Some(middle) = (records.len() / 2).checked_sub(1).and_then(|at| records.get(at)) else { return Ok(false) };
        let sql = "UPDATE destinations SET last_record = $2 WHERE id = $1 AND last_record = $3";
        if conn.execute(sql, &params![self.destination_id, middle.id, last])? == 1 {
            let sql = "UPDATE deliveries SET last_record = $2, summary = $3 WHERE id = $1";
            conn.execute(sql, &params![self.id, middle.id, counted_records(records.len() / 2)])?;
        }
        Ok(true)
    }
}

/// Tries a delivery now that has failed or waits for its next attempt.
pub fn retry(conn: &mut Conn, actor: &str, id: i64) -> Result<(), Failure> {
    // An attempt that is under way has claimed a time no further off than this.
    let sql = "UPDATE deliveries SET state = 'pending',
            next_attempt = CASE WHEN state = 'pending' AND next_attempt <= $3 THEN next_attempt ELSE $2 END
        WHERE id = $1 AND state <> 'delivered'";
    if conn.execute(sql, &params![id, Moment::now(), Moment::now().plus(CLAIM_TIME)])? == 0 {
        return Err(Failure::not_found("delivery that has yet to arrive"));
    }
    Ok(admin_ledger::record(conn, actor, "delivery.retry", &format!("delivery {id}"))?)
}

pub fn list(conn: &mut Conn, filter: &Filter, paging: Paging) -> Result<Page<Delivery>> {
    let mut conditions = Conditions::default();
    conditions.and_given("v.id < ?", paging.before).and_given("destination_id = ?", filter.destination);
    let sql = format!(
        "SELECT v.id, destination_id, d.name AS destination, message_id, summary, v.created, state, attempts, next_attempt, result
         FROM deliveries v JOIN destinations d ON d.id = destination_id WHERE {} ORDER BY v.id DESC LIMIT {}",
        conditions.sql(),
        paging.limit()
    );
    Ok(paging.page(conn.all(&sql, &conditions.params)?, |delivery: &Delivery| delivery.id))
}
