//! What the filters of decisions, sessions and findings have in common: a range of time, and hosts.

use std::collections::BTreeSet;

use hookgate_reports::Period;
use jiff::civil::Time;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::db::{Conn, id_list, params};
use crate::failure::Failure;
use crate::moment::Moment;

#[derive(Clone, Copy)]
pub struct TimeRange {
    pub since: Option<Moment>,
    /// Exclusive.
    pub until: Option<Moment>,
}

/// The hosts that a filter can match, or `None` for any.
pub struct Hosts(Option<BTreeSet<i64>>);

impl TimeRange {
    pub fn parse(since: Option<&str>, until: Option<&str>, zone: Option<&str>) -> Result<Self, Failure> {
        let since = period("since", since, zone)?.map(|period| Moment::from(period.start));
        let until = period("until", until, zone)?.map(|period| Moment::from(period.end));
        if let Some((since, until)) = since.zip(until).filter(|(since, until)| since >= until) {
            let problem = format!("until ({until} UTC) must be later than since ({since} UTC)");
            return Err(Failure::bad_request(problem).at("until"));
        }
        Ok(Self { since, until })
    }
}

/// Reads a time as `hookgate audit log` does, and also a day with a time of day, such as `yesterday 14:00`.
pub fn period(field: &str, text: Option<&str>, zone: Option<&str>) -> Result<Option<Period>, Failure> {
    let now = Timestamp::now().to_zoned_datetime(time_zone(zone)?);
    let Some(text) = text else { return Ok(None) };
    let lower_case = text.trim().to_ascii_lowercase();
    let read = Period::parse(text, &now).or_else(|| Period::parse(&lower_case, &now));
    read.or_else(|| time_of_day(&lower_case, &now)).map(Some).ok_or_else(|| {
        let examples = "2h, 7d, yesterday, yesterday 14:00, 2026-03-01 or 2026-03-01 14:30";
        Failure::bad_request(format!("{text:?} is not a time such as {examples}")).at(field)
    })
}

fn time_of_day(text: &str, now: &ZonedDateTime) -> Option<Period> {
    let (day, time) = text.split_once(' ')?;
    let day = Period::parse(day, now).filter(|day| day.start != day.end)?;
    let (date, time) = (now.time_zone().to_datetime(day.start).date(), Time::strptime("%H:%M", time.trim()).ok()?);
    Period::parse(&format!("{date}T{time}"), now)
}

fn time_zone(name: Option<&str>) -> Result<TimeZone, Failure> {
    let Some(name) = name.map(str::trim).filter(|name| !name.eq_ignore_ascii_case("UTC")) else {
        return Ok(TimeZone::UTC);
    };
    DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        let problem = format!("{name:?} is not a time zone that this server knows, such as Europe/Berlin or -05:00");
        Failure::bad_request(problem).at("tz")
    })
}

impl Hosts {
    /// By id, or by name in any case. Several hosts can have one name.
    pub fn named(conn: &mut Conn, text: Option<&str>) -> Result<Self, Failure> {
        let Some(text) = text.map(str::trim) else { return Ok(Self(None)) };
        let id = text.parse::<i64>().ok();
        let mut ids: Vec<i64> = conn.all("SELECT id FROM hosts WHERE id = $1", &params![id])?;
        if ids.is_empty() {
            ids = conn.all("SELECT id FROM hosts WHERE LOWER(name) = LOWER($1)", &params![text])?;
        }
        if ids.is_empty() && id.is_none() {
            return Err(Failure::bad_request(format!("no host is named {text:?}")).at("host"));
        }
        Ok(Self(Some(ids.into_iter().collect())))
    }

    pub fn narrow(&mut self, to: Vec<i64>) {
        self.0 = Some(to.into_iter().filter(|id| self.0.as_ref().is_none_or(|ids| ids.contains(id))).collect());
    }

    pub fn are_at_most(&self, count: usize) -> bool {
        self.0.as_ref().is_some_and(|ids| ids.len() <= count)
    }

    pub fn only(&self) -> Option<i64> {
        self.0.as_ref().filter(|ids| ids.len() == 1)?.first().copied()
    }

    pub fn condition(&self) -> String {
        self.0.as_ref().map_or_else(|| "1 = 1".to_owned(), |ids| format!("host_id IN {}", id_list(ids.iter().copied())))
    }
}
