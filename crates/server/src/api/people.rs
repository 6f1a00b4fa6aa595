//! The people whose agents are recorded, and their sessions.

use super::Reply;
use crate::http::{Context, Json, Path, Query};
use crate::page::{Page, Paging};
use crate::people::{self, Person};
use crate::sessions::{self, Session, Timeline, TimelinePaging};

/// People, each with the accounts that are theirs.
#[utoipa::path(get, path = "/api/v1/people", params(people::Filter, Paging), responses((status = OK, body = Page<Person>)))]
pub async fn list(
    cx: Context,
    Query(filter): Query<people::Filter>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Person>> {
    cx.read(|conn| people::list(conn, &filter, paging)).await.map(Json)
}

/// One person.
#[utoipa::path(get, path = "/api/v1/people/{id}", responses((status = OK, body = Person)))]
pub async fn show(cx: Context, Path(id): Path<i64>) -> Reply<Person> {
    cx.read(|conn| people::get(conn, id)).await.map(Json)
}

/// The agents' sessions, with their counts and cost.
#[utoipa::path(get, path = "/api/v1/sessions", params(sessions::Filter, Paging), responses((status = OK, body = Page<Session>)))]
pub async fn list_sessions(
    cx: Context,
    Query(filter): Query<sessions::Filter>,
    Query(paging): Query<Paging>,
) -> Reply<Page<Session>> {
    cx.read(|conn| sessions::list(conn, &filter, paging)).await.map(Json)
}

/// One session, with its records and the calls that telemetry saw, oldest first.
#[utoipa::path(get, path = "/api/v1/sessions/{id}", params(TimelinePaging), responses((status = OK, body = Timeline)))]
pub async fn timeline(cx: Context, Path(id): Path<i64>, Query(paging): Query<TimelinePaging>) -> Reply<Timeline> {
    cx.read(|conn| sessions::timeline(conn, id, paging)).await.map(Json)
}
