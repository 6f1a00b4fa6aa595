//! Requests for approval. No route here answers one: a token is a file that an agent could come by, so that takes a
//! person in the console.

use hookgate_fleet::approval::Call;
use hookgate_fleet::approval::wire::{self, NewRequest, Progress, SignIn, Terminal, Wait};
use serde::Serialize;
use utoipa::ToSchema;

use super::Reply;
use crate::db::Conn;
use crate::failure::Failure;
use crate::http::{Context, Json, Path, Query};
use crate::page::{Page, Paging};
use crate::requests::{self, Filter, Request, terminals};

/// Who is signed in for an account, or else the code for signing in. It waits for that if asked to.
#[utoipa::path(post, path = wire::TERMINAL, request_body = Object, responses((status = OK, body = Object)))]
pub async fn terminal(cx: Context, Json(terminal): Json<Terminal>) -> Reply<SignIn> {
    if cx.app.provider.is_none() {
        return Err(Failure::conflict("an approval needs people, and this server has no single sign-on"));
    }
    let (host_id, roles) = (cx.caller.host()?, cx.app.options.sign_on.roles());
    let has_code =
        |conn: &mut Conn| Ok(matches!(terminals::state(conn, roles, host_id, &terminal)?, Some(SignIn::Code(_))));
    cx.app.waiters.wait(&cx, host_id, terminal.seconds, has_code).await?;
    cx.write(|conn| terminals::register(conn, roles, host_id, &terminal)).await.map(Json)
}

/// Takes a request for approval. Repeating it changes nothing.
#[utoipa::path(post, path = wire::REQUESTS, request_body = Object, responses((status = OK, body = Object)))]
pub async fn create(cx: Context, Json(new): Json<NewRequest>) -> Reply<Progress> {
    let (key, roles) = (cx.app.grant_key.public(), cx.app.options.sign_on.roles());
    cx.write(|conn| requests::create(conn, roles, &cx.caller, key, &new).and_then(|id| requests::progress(conn, id)))
        .await
        .map(Json)
}

/// Waits until a request has been answered, for at most 10 seconds.
#[utoipa::path(post, path = wire::ANSWER, request_body = Object, responses((status = OK, body = Object)))]
pub async fn wait(cx: Context, Json(wait): Json<Wait>) -> Reply<Progress> {
    let host_id = cx.caller.host()?;
    let id = cx.read(|conn| requests::awaited(conn, host_id, &wait)).await?;
    cx.app.waiters.wait(&cx, host_id, wait.seconds, |conn| requests::is_pending(conn, id)).await?;
    cx.read(|conn| requests::progress(conn, id)).await.map(Json)
}

/// Requests for approval, each with its steps but without its call.
#[utoipa::path(get, path = "/api/v1/requests", params(Filter, Paging), responses((status = OK, body = Page<Request>)))]
pub async fn list(cx: Context, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply<Page<Request>> {
    cx.read(|conn| requests::list(conn, &cx.caller, &filter, paging)).await.map(Json)
}

#[derive(Serialize, ToSchema)]
pub struct RequestDetail {
    #[serde(flatten)]
    request: Request,
    #[schema(value_type = Object)]
    call: Call,
    digest: String,
}

/// One request, with the call as its approver is shown it.
#[utoipa::path(get, path = "/api/v1/requests/{id}", responses((status = OK, body = RequestDetail)))]
pub async fn show(cx: Context, Path(id): Path<i64>) -> Reply<RequestDetail> {
    let request = cx.read(|conn| requests::get(conn, id)).await?;
    let (call, digest) = cx.read(|conn| requests::call(conn, id)).await?;
    Ok(Json(RequestDetail { request, call, digest: digest.to_string() }))
}

#[derive(Serialize, ToSchema)]
pub struct GrantKey {
    key: String,
}

/// The public key that signs grants, for `keys` under `[approval]` in the policy.
#[utoipa::path(get, path = "/api/v1/grant-key", responses((status = OK, body = GrantKey)))]
pub async fn grant_key(cx: Context) -> Reply<GrantKey> {
    Ok(Json(GrantKey { key: cx.app.grant_key.public().to_string() }))
}
