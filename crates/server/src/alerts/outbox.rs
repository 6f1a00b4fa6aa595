//! Puts alerts into the outbox of each destination that wants them.

use anyhow::Result;

use super::{Alert, destinations};
use crate::db::{Conn, params};
use crate::moment::Moment;

/// Call it in the transaction that stores what the alerts tell of, so that there is never one without the other.
pub fn raise(conn: &mut Conn, host_id: i64, alerts: impl IntoIterator<Item = Alert>) -> Result<()> {
    let mut alerts = alerts.into_iter().peekable();
    if alerts.peek().is_none() {
        return Ok(());
    }
    let subscriptions = destinations::subscriptions(conn)?;
    if subscriptions.is_empty() {
        return Ok(());
    }
    let host: String = conn.one("SELECT name FROM hosts WHERE id = $1", &params![host_id])?;
    let (now, mut rows) = (Moment::now(), Vec::new());
    for alert in alerts {
        let alert = Alert { host_id: Some(host_id), host: Some(host.clone()), ..alert };
        for subscription in subscriptions.iter().filter(|subscription| subscription.wants(&alert)) {
            let (topic, text) = (alert.topic, serde_json::to_string(&alert)?);
            rows.push(params![subscription.destination_id, topic.name(), topic.is_urgent(), now, text]);
        }
    }
    conn.insert("outbox (destination_id, topic, is_urgent, created, alert)", &rows, "")
}
