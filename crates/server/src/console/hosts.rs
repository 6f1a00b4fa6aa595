//! The fleet's hosts.

use askama::Template;

use super::admin::IssuedPage;
use super::{Reply, Ui, redirect};
use crate::credentials::Role;
use crate::findings::{self, Finding};
use crate::health::{Reason, State};
use crate::hosts::{self, Filter, Host, HostKind, NewHookHost, ToGroup};
use crate::http::{Context, Form, Path, Query};
use crate::page::{Page, Paging};

#[derive(Template)]
#[template(path = "hosts.html")]
struct HostsPage<'a> {
    ui: &'a Ui,
    hosts: Page<Host>,
}

pub async fn list(cx: Context, ui: Ui, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply {
    let hosts = cx.read(|conn| hosts::list(conn, &filter, paging)).await?;
    ui.page("Hosts", &HostsPage { ui: &ui, hosts })
}

#[derive(Template)]
#[template(path = "host.html")]
struct HostPage<'a> {
    ui: &'a Ui,
    host: &'a Host,
    chains: &'a [crate::witness::Chain],
    findings: Page<Finding>,
}

pub async fn show(cx: Context, ui: Ui, Path(id): Path<i64>, Query(paging): Query<Paging>) -> Reply {
    let hosts::Detail { host, chains } = &cx.read(|conn| hosts::detail(conn, id)).await?;
    let filter = findings::Filter { host: Some(id.to_string()), ..findings::Filter::default() };
    let findings = cx.read(|conn| findings::list(conn, &filter, paging)).await?;
    ui.page(&host.name, &HostPage { ui: &ui, host, chains, findings })
}

pub async fn add(cx: Context, ui: Ui, Form(new): Form<NewHookHost>) -> Reply {
    let host = cx.act(|conn, actor| hosts::add_for_hook(conn, actor, &new)).await?;
    let tokens = &[(Role::Hook.name(), host.hook_token), (Role::Telemetry.name(), host.telemetry_token)];
    ui.page("New HTTP-hook host", &IssuedPage { tokens, enrol: None, back: "/hosts" })
}

pub async fn move_to_group(cx: Context, Path(id): Path<i64>, Form(to): Form<ToGroup>) -> Reply {
    cx.act(|conn, actor| hosts::move_to_group(conn, actor, id, &to.group)).await?;
    redirect(&format!("/hosts/{id}"))
}

pub async fn revoke(cx: Context, Path(id): Path<i64>) -> Reply {
    cx.act(|conn, actor| hosts::revoke(conn, actor, id)).await?;
    redirect(&format!("/hosts/{id}"))
}
