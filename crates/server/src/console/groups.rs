//! The forms for groups, which are on the Policy page.

use super::{Reply, redirect};
use crate::groups::{self, NewGroup};
use crate::http::{Context, Form, Path};

pub async fn create(cx: Context, Form(new): Form<NewGroup>) -> Reply {
    cx.act(|conn, actor| groups::create(conn, actor, &new)).await.map_err(|failure| failure.or_at("name"))?;
    redirect("/policy")
}

pub async fn follow(cx: Context, Path(name): Path<String>) -> Reply {
    cx.act(|conn, actor| groups::follow_default(conn, actor, &name)).await?;
    redirect("/policy")
}

pub async fn remove(cx: Context, Path(name): Path<String>) -> Reply {
    cx.act(|conn, actor| groups::remove(conn, actor, &name)).await?;
    redirect("/policy")
}
