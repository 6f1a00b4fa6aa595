//! Requests for approval, and signing in for a terminal.

use askama::Template;
use hookgate_fleet::approval::wire::State;
use hookgate_fleet::approval::{Call, Excerpt, Piece};
use hookgate_ledger::Digest;
use serde::Deserialize;

use super::literal::Literal;
use super::{Reply, Ui, redirect};
use crate::failure::Failure;
use crate::http::{Context, Form, Path, Query};
use crate::page::{Page, Paging};
use crate::requests::terminals::{self, Listed, SIGN_IN_DAYS};
use crate::requests::{self, Answer, Filter, Request};

/// The class of a state's label.
pub(super) fn tone(state: &State) -> &'static str {
    match state {
        State::Pending => "ask",
        State::Approved | State::Used => "approve",
        State::Refused => "deny",
        State::Withdrawn | State::Expired => "",
    }
}

#[derive(Template)]
#[template(path = "requests.html")]
struct RequestsPage<'a> {
    ui: &'a Ui,
    requests: Page<Request>,
    terminals: Vec<Listed>,
    key: String,
}

pub async fn list(cx: Context, ui: Ui, Query(filter): Query<Filter>, Query(paging): Query<Paging>) -> Reply {
    let requests = cx.read(|conn| requests::list(conn, &cx.caller, &filter, paging)).await?;
    let terminals =
        cx.read(|conn| cx.caller.person().map_or(Ok(Vec::new()), |person| terminals::of_person(conn, person))).await?;
    ui.page("Requests", &RequestsPage { ui: &ui, requests, terminals, key: cx.app.grant_key.public().to_string() })
}

/// A field of the input, or a script.
struct Block {
    name: Literal,
    text: Literal,
    lines: usize,
}

impl Block {
    fn all(excerpts: &[Excerpt]) -> Vec<Self> {
        let breaks =
            |piece: &Piece| if let Piece::Text(text) = piece { text.trim_end().matches('\n').count() } else { 0 };
        let block = |Excerpt { name, text }: &Excerpt| Self {
            name: Literal::line(name),
            text: Literal::block(text),
            lines: 1 + text.iter().map(breaks).sum::<usize>(),
        };
        excerpts.iter().map(block).collect()
    }
}

/// The call, for those who may see it.
struct Shown {
    call: Call,
    digest: Digest,
    input: Vec<Block>,
    scripts: Vec<Block>,
}

impl Shown {
    /// How many parts are hidden, and how many of those could be commands or their targets.
    fn hidden(&self) -> (usize, usize) {
        let hidden = || self.call.pieces().filter(|piece| matches!(piece, Piece::Hidden { .. }));
        (hidden().count(), hidden().filter(|piece| piece.is_risky()).count())
    }

    /// Whether a part of a fact, of the folder or of a name was taken out as a secret.
    fn hides_a_place(&self) -> bool {
        let Call { folder, tool, facts, input, scripts, .. } = &self.call;
        let names = input.iter().chain(scripts).map(|excerpt| &excerpt.name);
        let facts = facts.iter().flat_map(|fact| [&fact.name, &fact.value]);
        facts.chain(names).chain([folder, tool]).any(|text| hookgate_secrets::contains_placeholder(text))
    }

    fn is_unusual(&self) -> bool {
        self.input.iter().chain(&self.scripts).any(|block| block.text.is_unusual())
    }
}

#[derive(Template)]
#[template(path = "request.html")]
struct RequestPage<'a> {
    ui: &'a Ui,
    request: Request,
    shown: Option<Shown>,
    is_own: bool,
    /// Why the reader cannot approve it.
    obstacle: Option<String>,
}

pub async fn show(cx: Context, ui: Ui, Path(id): Path<i64>) -> Reply {
    let person = cx.caller.person().ok();
    let page = cx.read(|conn| {
        let request = requests::visible(conn, &cx.caller, id)?;
        // Commands and scripts are content, which a viewer sees only where the policy uploads it.
        let may_see_call = ui.is_admin || person.is_some_and(|person| request.concerns(person));
        let shown = may_see_call.then(|| requests::call(conn, id)).transpose()?;
        let shown = shown.map(|(call, digest)| Shown {
            input: Block::all(&call.input),
            scripts: Block::all(&call.scripts),
            call,
            digest,
        });
        let obstacle = match person {
            Some(person) => requests::why_not_approve(conn, &request, person)?,
            None => Some("Only a person who has signed in with single sign-on can answer.".to_owned()),
        };
        let is_own = person.is_some_and(|person| person.id == request.person_id);
        Ok::<_, Failure>(RequestPage { ui: &ui, request, shown, is_own, obstacle })
    });
    ui.page(&format!("Request {id}"), &page.await?)
}

#[derive(Deserialize)]
pub struct Answered {
    answer: Answer,
    note: Option<String>,
}

pub async fn answer(cx: Context, Path(id): Path<i64>, Form(Answered { answer, note }): Form<Answered>) -> Reply {
    let person = cx.caller.person()?;
    cx.write(|conn| requests::answer(conn, &cx.app, id, person, answer, note.as_deref())).await?;
    redirect(&format!("/requests/{id}"))
}

#[derive(Template)]
#[template(path = "terminal.html")]
struct TerminalPage<'a> {
    ui: &'a Ui,
    terminal: Listed,
}

pub async fn terminal(cx: Context, ui: Ui, Path(code): Path<String>) -> Reply {
    let person = cx.caller.person()?;
    let terminal = cx.read(|conn| terminals::with_code(conn, &code, person)).await?;
    ui.page("Is this your terminal?", &TerminalPage { ui: &ui, terminal })
}

pub async fn confirm_terminal(cx: Context, Path(code): Path<String>) -> Reply {
    let person = cx.caller.person()?;
    cx.write(|conn| terminals::confirm(conn, &code, person)).await?;
    redirect(&format!("/terminals/{code}"))
}

pub async fn sign_out_terminal(cx: Context, Path(id): Path<i64>) -> Reply {
    let person = cx.caller.person()?;
    cx.write(|conn| terminals::sign_out(conn, id, person)).await?;
    redirect("/requests")
}
