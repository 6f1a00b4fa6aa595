//! Makes one message of the alerts that wait for a destination, so that a storm is not a thousand messages.

use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;

use super::deliveries::NewDelivery;
use super::destinations::Format;
use super::messages::{Message, TopicCount};
use super::{Alert, Topic};
use crate::admin_ledger;
use crate::config::Options;
use crate::db::{Conn, Db, Hold, Lock, params};
use crate::failure::Failure;
use crate::moment::Moment;

/// Alerts that never pause are sent after this many windows.
const LONGEST_WAIT_IN_WINDOWS: u32 = 12;
/// Slack takes one message a second.
const URGENT_SPACING: Duration = Duration::from_secs(1);
/// A message counts all of its alerts, and lists no more than this.
const MAX_LISTED: i64 = 200;

#[derive(Deserialize)]
struct Queue {
    destination_id: i64,
    format: Format,
    is_urgent: bool,
}

pub(super) fn group_waiting(db: &Db, options: &Options) -> Result<()> {
    if db.read(|conn| ready_queues(conn, options))?.is_empty() {
        return Ok(());
    }
    db.write(|conn| {
        conn.lock(Lock::Deliveries, Hold::Exclusive)?;
        ready_queues(conn, options)?.iter().try_for_each(|queue| make_message(conn, options, queue))
    })
}

/// While a message is still being tried, other alerts wait and join up. Urgent ones never wait for more than a second.
fn ready_queues(conn: &mut Conn, options: &Options) -> Result<Vec<Queue>> {
    let sql = "SELECT d.id AS destination_id, format, 1 AS is_urgent FROM destinations d
            WHERE EXISTS (SELECT 1 FROM outbox WHERE destination_id = d.id AND is_urgent = 1)
            AND NOT EXISTS (SELECT 1 FROM deliveries WHERE destination_id = d.id AND is_urgent = 1 AND created > $3)
        UNION ALL SELECT d.id, format, 0 FROM destinations d
            WHERE ((SELECT MAX(created) FROM outbox WHERE destination_id = d.id AND is_urgent = 0) <= $1
                OR (SELECT MIN(created) FROM outbox WHERE destination_id = d.id AND is_urgent = 0) <= $2)
            AND NOT EXISTS (SELECT 1 FROM deliveries WHERE destination_id = d.id AND is_urgent = 0 AND state = 'pending')";
    let (now, window) = (Moment::now(), options.alert_window);
    conn.all(
        sql,
        &params![
            now.minus(window),
            now.minus(window.saturating_mul(LONGEST_WAIT_IN_WINDOWS)),
            now.minus(URGENT_SPACING)
        ],
    )
}

fn make_message(conn: &mut Conn, options: &Options, queue: &Queue) -> Result<()> {
    // More may be committed at any moment, so those of this message are marked first.
    const OF_QUEUE: &str = "destination_id = $1 AND is_urgent = $2";
    let key = params![queue.destination_id, queue.is_urgent];
    conn.execute(&format!("UPDATE outbox SET is_taken = 1 WHERE {OF_QUEUE}"), &key)?;
    let taken = format!("FROM outbox WHERE {OF_QUEUE} AND is_taken = 1");
    let counts = conn.all(&format!("SELECT topic, COUNT(*) AS count {taken} GROUP BY topic ORDER BY topic"), &key)?;
    // The topics take turns, so that a storm of one does not push the others off the list.
    let sql = format!(
        "SELECT alert {taken} ORDER BY ROW_NUMBER() OVER (PARTITION BY topic ORDER BY id), id LIMIT {MAX_LISTED}"
    );
    let alerts =
        conn.all::<String>(&sql, &key)?.iter().map(|alert| serde_json::from_str(alert)).collect::<Result<_, _>>()?;
    conn.execute(&format!("DELETE {taken}"), &key)?;
    deliver(conn, queue, &Message::new(counts, alerts, options.public_url.as_deref())).map(drop)
}

fn deliver(conn: &mut Conn, queue: &Queue, message: &Message) -> Result<i64> {
    let (summary, body) = (message.summary(), Some(message.body(queue.format)));
    NewDelivery { destination_id: queue.destination_id, summary, is_urgent: queue.is_urgent, body, records: None }
        .store(conn)
}

/// Gives the id of the delivery.
pub fn send_test(conn: &mut Conn, options: &Options, actor: &str, destination_id: i64) -> Result<i64, Failure> {
    conn.lock(Lock::Deliveries, Hold::Exclusive)?;
    let sql = "SELECT id AS destination_id, format, 1 AS is_urgent FROM destinations WHERE id = $1";
    let queue: Queue = conn.first(sql, &params![destination_id])?.ok_or_else(|| Failure::not_found("destination"))?;
    let alert = Alert::new(Topic::Test, &format!("{actor} sent this to test the destination."), "/alerts".to_owned());
    let message =
        Message::new(vec![TopicCount { topic: Topic::Test, count: 1 }], vec![alert], options.public_url.as_deref());
    admin_ledger::record(conn, actor, "destination.test", &format!("destination {destination_id}"))?;
    Ok(deliver(conn, &queue, &message)?)
}
