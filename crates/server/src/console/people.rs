//! The people whose agents are recorded, and their sessions.

use askama::Template;

use super::figures::Figure;
use super::{Reply, Ui, redirect};
use crate::db::Conn;
use crate::failure::Failure;
use crate::http::{Context, Path, Query};
use crate::page::{Page, Paging};
use crate::people::{self, Person};
use crate::sessions::{self, Session, Timeline, TimelinePaging, Totals};

/// How many of a person's accounts are shown. A build bot can have one on every host.
const ACCOUNTS_SHOWN: usize = 8;

/// A misspelt name would look like a person who did nothing.
pub(super) fn check_user(conn: &mut Conn, user: Option<&str>) -> Result<(), Failure> {
    match user {
        Some(user) if people::hosts_of(conn, user)?.is_empty() => {
            Err(Failure::bad_request(format!("no account or e-mail address here is {user:?}; see People")).at("user"))
        }
        _ => Ok(()),
    }
}

#[derive(Template)]
#[template(path = "people.html")]
struct PeoplePage<'a> {
    ui: &'a Ui,
    people: Page<Person>,
}

pub async fn list(cx: Context, ui: Ui, Query(filter): Query<people::Filter>, Query(paging): Query<Paging>) -> Reply {
    let people = cx.read(|conn| people::list(conn, &filter, paging)).await?;
    match people.items.as_slice() {
        [only] if filter.user.is_some() && paging.before.is_none() => redirect(&format!("/people/{}", only.id)),
        _ => ui.page("People", &PeoplePage { ui: &ui, people }),
    }
}

#[derive(Template)]
#[template(path = "person.html")]
struct PersonPage<'a> {
    ui: &'a Ui,
    person: &'a Person,
    /// The query that finds this person in this period.
    query: String,
    totals: Totals,
    sessions: Page<Session>,
}

pub async fn show(
    cx: Context,
    ui: Ui,
    Path(id): Path<i64>,
    Query(sessions::Filter { since, until, tz, .. }): Query<sessions::Filter>,
    Query(paging): Query<Paging>,
) -> Reply {
    let person = &cx.read(|conn| people::get(conn, id)).await?;
    let filter = &sessions::Filter { since, until, tz, ..person.sessions() };
    let sessions = cx.read(|conn| sessions::list(conn, filter, paging)).await?;
    let totals = cx.read(|conn| sessions::totals(conn, filter)).await?;
    let query = serde_urlencoded::to_string(filter).map_err(anyhow::Error::from)?;
    ui.page(&person.name, &PersonPage { ui: &ui, person, query, totals, sessions })
}

#[derive(Template)]
#[template(path = "sessions.html")]
struct SessionsPage<'a> {
    ui: &'a Ui,
    sessions: Page<Session>,
}

pub async fn list_sessions(
    cx: Context,
    ui: Ui,
    Query(filter): Query<sessions::Filter>,
    Query(paging): Query<Paging>,
) -> Reply {
    cx.read(|conn| check_user(conn, filter.user.as_deref())).await?;
    let sessions = cx.read(|conn| sessions::list(conn, &filter, paging)).await?;
    ui.page("Sessions", &SessionsPage { ui: &ui, sessions })
}

#[derive(Template)]
#[template(path = "timeline.html")]
struct TimelinePage<'a> {
    ui: &'a Ui,
    timeline: &'a Timeline,
    session: &'a Session,
}

pub async fn timeline(cx: Context, ui: Ui, Path(id): Path<i64>, Query(paging): Query<TimelinePaging>) -> Reply {
    let timeline = &cx.read(|conn| sessions::timeline(conn, id, paging)).await?;
    let title = format!("Session of {} UTC", timeline.session.first_time.format("%Y-%m-%d %H:%M"));
    ui.page(&title, &TimelinePage { ui: &ui, timeline, session: &timeline.session })
}
