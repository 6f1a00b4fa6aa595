//! Signed policy, and the groups that it is given to.

use askama::Template;
use hookgate_fleet::{Bundle, BundleError};

use super::figures::Figure;
use super::{Pasted, Reply, Ui, redirect};
use crate::api::bundles::DiffBase;
use crate::bundles::{self, Publication};
use crate::failure::Failure;
use crate::groups;
use crate::hosts::ToGroup;
use crate::http::{Context, Form, Path, Query};

const NEW_KEY: &str = "the last bundle was signed with another key; tick the box if the hosts have this one pinned";

#[derive(Template)]
#[template(path = "bundles.html")]
struct BundlesPage<'a> {
    ui: &'a Ui,
    catalogue: bundles::Catalogue,
}

pub async fn list(cx: Context, ui: Ui) -> Reply {
    let catalogue = cx.read(bundles::catalogue).await?;
    ui.page("Policy", &BundlesPage { ui: &ui, catalogue })
}

#[derive(Template)]
#[template(path = "bundle.html")]
struct BundlePage<'a> {
    ui: &'a Ui,
    bundle: bundles::Detail,
}

pub async fn show(cx: Context, ui: Ui, Path(version): Path<u32>, Query(base): Query<DiffBase>) -> Reply {
    let bundle = cx.read(|conn| bundles::detail(conn, version, base.against)).await?;
    ui.page(&format!("Policy version {}", bundle.version), &BundlePage { ui: &ui, bundle })
}

fn diff_class(line: &str) -> &'static str {
    let marks = [("+++ ", "place"), ("--- ", "place"), ("@@", "place"), ("+", "added"), ("-", "removed")];
    marks.into_iter().find(|(mark, _)| line.starts_with(mark)).map_or("same", |(_, class)| class)
}

pub async fn publish(cx: Context, Form(bundle): Form<Pasted>, Form(to): Form<Publication>) -> Reply {
    if let Err(BundleError::Malformed(_)) = cx.run(|| Ok(Bundle::open(&bundle.text))).await? {
        return Err(Failure::bad_request("pick or paste the whole file that `hookgate policy sign` wrote").at("pasted"));
    }
    let published = cx.act(|conn, actor| bundles::publish(conn, actor, &bundle.text, &to)).await;
    let published = published.map_err(|failure| match failure.field.as_deref() {
        Some("new_key") => Failure { message: NEW_KEY.to_owned(), ..failure },
        _ => failure.or_at("pasted"),
    })?;
    redirect(&format!("/policy/{}", published.version))
}

pub async fn assign(cx: Context, Path(version): Path<u32>, Form(to): Form<ToGroup>) -> Reply {
    cx.act(|conn, actor| groups::assign(conn, actor, version, &to.group))
        .await
        .map_err(|failure| failure.at("group"))?;
    redirect("/policy")
}
