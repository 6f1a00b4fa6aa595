//! A point in time, as the database holds it and as people and the API read it.

use std::fmt;
use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use crate::db::Param;

pub const HOUR: Duration = Duration::from_secs(3600);
pub const DAY: Duration = Duration::from_secs(86_400);

/// Milliseconds since 1970. The API writes it in RFC 3339.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Moment(pub i64);

fn millis(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

impl Moment {
    pub fn now() -> Self {
        Timestamp::now().into()
    }

    pub fn has_passed(self) -> bool {
        self <= Self::now()
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis(duration)))
    }

    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis(duration)))
    }

    /// The start of the hour or day, in UTC.
    pub fn floor(self, unit: Duration) -> Self {
        Self(self.0 - self.0.rem_euclid(millis(unit)))
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::MAX)
    }

    pub fn format(self, pattern: &str) -> String {
        self.timestamp().strftime(pattern).to_string()
    }

    pub fn ago(self) -> String {
        match (Self::now().0 - self.0) / 60_000 {
            ..1 => "just now".to_owned(),
            minutes @ ..120 => format!("{minutes} min ago"),
            minutes @ ..2880 => format!("{} h ago", minutes / 60),
            minutes => format!("{} days ago", minutes / 1440),
        }
    }
}

/// Reads a length of time such as `90s`, `12h` or `30d`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let span = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let positive = span.ok().filter(SignedDuration::is_positive).map(SignedDuration::unsigned_abs);
    positive.ok_or_else(|| format!("{text:?} is not a length of time such as 15m, 12h or 30d"))
}

impl From<Timestamp> for Moment {
    fn from(time: Timestamp) -> Self {
        Self(time.as_millisecond())
    }
}

impl From<Moment> for Param<'_> {
    fn from(moment: Moment) -> Self {
        moment.0.into()
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.timestamp().serialize(serializer)
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format("%Y-%m-%d %H:%M:%S"))
    }
}
