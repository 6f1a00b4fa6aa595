//! The form that acknowledges findings or ungoverned calls. Sending it twice changes nothing more.

use super::session::Return;
use super::{Reply, Submission, Ui, redirect};
use crate::acknowledgements::Acknowledgement;
use crate::failure::Failure;
use crate::http::{Context, Form};

type Fields = Vec<(String, String)>;

/// The ticked boxes each give an `id`. A button that names its own items outranks them.
fn chosen(fields: &Fields) -> Result<Acknowledgement, Failure> {
    let values = |name: &'static str| fields.iter().filter(move |(key, _)| key == name).map(|(_, value)| value);
    let numbers = |name| -> Result<Vec<i64>, Failure> {
        let parsed = values(name).flat_map(|list| list.split_whitespace()).map(str::parse).collect::<Result<_, _>>();
        parsed.map_err(|_| Failure::bad_request("the form is not this page's; load the page again"))
    };
    let (through, only) = (numbers("through")?.pop(), numbers("only")?);
    let ids = if only.is_empty() && through.is_none() { numbers("id")? } else { only };
    if ids.is_empty() && through.is_none() {
        return Err(Failure::bad_request("tick what you want to acknowledge"));
    }
    Ok(Acknowledgement { ids, through, host: numbers("host")?.pop(), note: values("note").next().cloned() })
}

/// The page that the form was on, with its filters.
fn back_to(list: &str, ui: &Ui) -> Reply {
    let page = ui.submission.as_ref().and_then(Submission::page);
    redirect(Return::to(page.unwrap_or_else(|| list.to_owned())).link())
}

pub async fn findings(cx: Context, ui: Ui, Form(fields): Form<Fields>) -> Reply {
    let which = chosen(&fields)?;
    cx.act(|conn, actor| which.of_findings(conn, actor)).await?;
    back_to("/findings", &ui)
}

pub async fn calls(cx: Context, ui: Ui, Form(fields): Form<Fields>) -> Reply {
    let which = chosen(&fields)?;
    cx.act(|conn, actor| which.of_calls(conn, actor)).await?;
    back_to("/ungoverned", &ui)
}
