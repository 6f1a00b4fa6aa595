//! The clients' OpenTelemetry logs and metrics: which calls ran, and what was used.

mod calls;
pub mod captures;
pub mod forward;
mod messages;
pub mod otlp;
pub mod usage;

use anyhow::Result;
use hookgate_ledger::Digest;

use self::otlp::{Attributes, Event, Export, Point};
use self::usage::{Figure, Usage};
use crate::clock::Timeline;
use crate::credentials::Caller;
use crate::db::{Conn, clip_cell, optional_cell, params};
use crate::failure::Failure;
use crate::health::activity;
use crate::hosts::{self, HostKind};
use crate::moment::{DAY, Moment};
use crate::reconcile;
use crate::sessions::Activity;
use crate::tallies::{self, Tallies};

/// Counters that the console shows as they are: each one's name in telemetry, and here.
const USE_COUNTERS: [(&str, &str); 5] = [
    ("claude_code.session.count", "sessions"),
    ("claude_code.lines_of_code.count", "lines changed"),
    ("claude_code.commit.count", "commits"),
    ("claude_code.pull_request.count", "pull requests"),
    ("claude_code.active_time.total", "active seconds"),
];

/// How long an export, and each thing counted from it, is known again if it is sent again.
const REPEAT_DAYS: u32 = 2;

#[derive(Clone, Copy)]
enum Signal {
    Logs = 1,
    Metrics,
}

/// Takes in one export. `body` identifies it, since an exporter sends the same bytes again after a failure. A
/// collector on the way may put the same items into other batches, so each item is known by itself too.
pub fn take(conn: &mut Conn, sender: &Caller, export: &Export, body: &[u8], keep_content: bool) -> Result<(), Failure> {
    let host_id = sender.host()?;
    let kind = hosts::heard_from(conn, host_id)?;
    let timeline = Timeline::of_telemetry(conn, host_id)?;
    let mut intake = Intake {
        conn,
        sender,
        host_id,
        timeline,
        usage: Usage::default(),
        sessions: Activity::default(),
        tallies: Tallies::default(),
        counted: None,
    };
    if !intake.is_new("export", Some(Digest::of(body)))? {
        return Ok(());
    }
    hosts::note_client_version(intake.conn, host_id, export.client_version.as_deref())?;
    if intake.calls(&export.events)? && kind == HostKind::Http {
        // The HTTP hook commits a record before it answers, so there is no upload to wait for.
        reconcile::settle(intake.conn, host_id, Some(Moment(i64::MAX)))?;
    }
    if !export.events.is_empty() {
        activity::note_telemetry(intake.conn, host_id)?;
    }
    let (is_request, mut new_events) = (|event: &Event| event.name == "api_request", Vec::new());
    for event in &export.events {
        let is_used = is_request(event) || (keep_content && captures::has_content(event));
        if is_used && intake.is_new("event", event.identity())? {
            new_events.push(event);
        }
    }
    if keep_content {
        captures::store(intake.conn, host_id, &new_events)?;
    }
    new_events.into_iter().filter(|event| is_request(event)).try_for_each(|event| intake.request(event))?;
    export.points.iter().try_for_each(|point| intake.point(point))?;
    intake.timeline.report(intake.conn, host_id, "telemetry")?;
    intake.sessions.store_for_telemetry(intake.conn, host_id)?;
    intake.usage.store(intake.conn, host_id)?;
    Ok(intake.tallies.store(intake.conn, host_id)?)
}

struct Intake<'a> {
    conn: &'a mut Conn,
    sender: &'a Caller,
    host_id: i64,
    timeline: Timeline,
    usage: Usage<'a>,
    sessions: Activity<'a>,
    tallies: Tallies<'a>,
    /// The last session asked about, and whether this export's signal counts for it.
    counted: Option<(&'a str, bool)>,
}

impl<'a> Intake<'a> {
    /// Stores the calls that ran, and says whether there were any.
    fn calls(&mut self, events: &'a [Event]) -> Result<bool> {
        let (now, mut rows) = (Moment::now(), Vec::new());
        for event @ Event { time, attributes, .. } in events {
            let Some([call, session]) = calls::id_keys(event) else { continue };
            let [call, session, tool] = [call, session, "tool_name"].map(|key| optional_cell(attributes.text(key)));
            if call.is_some() {
                let (who, time) = (attributes.user(&self.sender.name), self.timeline.place(*time));
                self.sessions.at(attributes.session(), attributes.user(""), time);
                rows.push(params![self.host_id, call, session, tool, who, time, now, "pending"]);
            }
        }
        let target = "calls (host_id, tool_use_id, session, tool, who, time, received, state)";
        self.conn.insert(target, &rows, "ON CONFLICT DO NOTHING")?;
        Ok(!rows.is_empty())
    }

    fn request(&mut self, Event { time, attributes, .. }: &'a Event) -> Result<()> {
        if !self.counts(attributes.text("session.id"), Signal::Logs)? {
            return Ok(());
        }
        let figures = [
            (Figure::Requests, 1.0),
            (Figure::Input, attributes.number("input_tokens")),
            (Figure::Output, attributes.number("output_tokens")),
            (Figure::CacheRead, attributes.number("cache_read_tokens")),
            (Figure::CacheWrite, attributes.number("cache_creation_tokens")),
            (Figure::CostMicros, attributes.number("cost_usd") * 1e6),
        ];
        let time = self.timeline.place(*time);
        for (figure, amount) in figures {
            self.add_usage(time, attributes, figure, whole(amount));
        }
        Ok(())
    }

    fn point(&mut self, point: &'a Point) -> Result<()> {
        let Point { metric, time, attributes, .. } = point;
        let time = self.timeline.place(*time);
        if let Some((_, name)) = USE_COUNTERS.iter().find(|(counter, _)| counter == metric) {
            let amount = self.increase(point, 1.0)?;
            self.tallies.add(tallies::Kind::Use, time, name, amount);
            return Ok(());
        }
        let (figure, scale) = match (metric.as_str(), attributes.text("type")) {
            ("claude_code.cost.usage", _) => (Figure::CostMicros, 1e6),
            ("claude_code.token.usage", "input") => (Figure::Input, 1.0),
            ("claude_code.token.usage", "output") => (Figure::Output, 1.0),
            ("claude_code.token.usage", "cacheRead") => (Figure::CacheRead, 1.0),
            ("claude_code.token.usage", "cacheCreation") => (Figure::CacheWrite, 1.0),
            _ => return Ok(()),
        };
        // Metrics can be set to leave the session out; they then count only for a host that sends no such logs.
        if self.counts(attributes.text("session.id"), Signal::Metrics)? {
            let amount = self.increase(point, scale)?;
            self.add_usage(time, attributes, figure, amount);
        }
        Ok(())
    }

    fn add_usage(&mut self, time: Moment, attributes: &'a Attributes, figure: Figure, amount: i64) {
        self.usage.add(time, attributes.user(&self.sender.name), attributes.text("model"), figure, amount);
        let session = self.sessions.at(attributes.session(), attributes.user(""), time);
        match figure {
            Figure::Requests => {}
            Figure::CostMicros => session.cost_micros += amount,
            Figure::Input | Figure::Output | Figure::CacheRead | Figure::CacheWrite => session.tokens += amount,
        }
    }

    /// How much a point adds: its value, or for a cumulative series the rise since its highest value so far.
    fn increase(&mut self, point: &Point, scale: f64) -> Result<i64> {
        let value = whole(point.value * scale);
        let Some(start) = point.cumulative_since else {
            return Ok(if self.is_new("point", point.identity())? { value } else { 0 });
        };
        let series = format!("{} {start} {:?}", point.metric, point.attributes);
        let mark = format!("series {}", Digest::of(series.as_bytes()));
        let last = self.mark(&mark)?.unwrap_or(0);
        self.set_mark(&mark, last.max(value), 30)?;
        Ok((value - last).max(0))
    }

    /// Both signals carry tokens and cost. A session is counted from whichever reports it first.
    fn counts(&mut self, session: &'a str, signal: Signal) -> Result<bool> {
        if let Some((_, counts)) = self.counted.filter(|(last, _)| *last == session) {
            return Ok(counts);
        }
        let mark = format!("session {}", clip_cell(session));
        let counts = self.mark(&mark)?.is_none_or(|first| first == signal as i64);
        if counts {
            self.set_mark(&mark, signal as i64, 30)?;
            if matches!(signal, Signal::Logs) && self.mark("session ")?.is_none_or(|first| first == signal as i64) {
                self.set_mark("session ", signal as i64, 30)?;
            }
        }
        self.counted = Some((session, counts));
        Ok(counts)
    }

    /// Whether this is the first time that the host sends the thing. One with no identity always counts as new.
    fn is_new(&mut self, kind: &str, identity: Option<Digest>) -> Result<bool> {
        let Some(identity) = identity else { return Ok(true) };
        let sql =
            "INSERT INTO telemetry_marks (host_id, mark, value, expires) VALUES ($1, $2, 0, $3) ON CONFLICT DO NOTHING";
        let row = params![self.host_id, format!("{kind} {identity}"), Moment::now().plus(DAY * REPEAT_DAYS)];
        Ok(self.conn.execute(sql, &row)? == 1)
    }

    fn mark(&mut self, mark: &str) -> Result<Option<i64>> {
        let sql = "SELECT value FROM telemetry_marks WHERE host_id = $1 AND mark = $2";
        self.conn.first(sql, &params![self.host_id, mark])
    }

    fn set_mark(&mut self, mark: &str, value: i64, days: u32) -> Result<()> {
        self.conn.insert(
            "telemetry_marks (host_id, mark, value, expires)",
            &[params![self.host_id, mark, value, Moment::now().plus(DAY * days)]],
            "ON CONFLICT (host_id, mark) DO UPDATE SET value = excluded.value, expires = excluded.expires",
        )
    }
}

/// Bounded, so that the amounts of one export add up without overflow.
fn whole(amount: f64) -> i64 {
    amount.round().clamp(0.0, 1e11) as i64
}
