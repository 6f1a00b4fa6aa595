//! The fields of a form. Each shows what was last typed into it, and what was wrong with that.

use std::fmt::Display;

use askama::Template;
use axum::body::Bytes;
use url::form_urlencoded;

use crate::failure::Failure;
use crate::http::FORM_PAGE;

/// A form as it was sent. The `keep_form` layer leaves this on the request.
#[derive(Clone)]
pub struct Submission {
    /// Where it was sent. A search has none.
    pub action: Option<String>,
    /// URL-encoded.
    pub fields: Bytes,
    pub failure: Option<Failure>,
}

/// One form of a page.
pub struct FormState<'a> {
    pub action: String,
    /// `None` unless this form is the one that was sent.
    sent: Option<&'a Submission>,
}

#[derive(Template)]
#[template(path = "field.html")]
pub struct Field<'a> {
    /// An input's type, or `select` or `textarea`.
    kind: &'static str,
    name: &'a str,
    label: &'a str,
    value: String,
    was_sent: bool,
    problem: Option<&'a str>,
    class: &'static str,
    placeholder: &'a str,
    is_required: bool,
    rows: u32,
    /// Each value, with its label.
    choices: Vec<(String, String)>,
}

impl askama::filters::HtmlSafe for Field<'_> {}

impl Submission {
    /// The page that the form says it was on.
    pub fn page(&self) -> Option<String> {
        form_urlencoded::parse(&self.fields).find(|(name, _)| name == FORM_PAGE).map(|(_, page)| page.into_owned())
    }
}

impl<'a> FormState<'a> {
    pub fn new(action: String, sent: Option<&'a Submission>) -> Self {
        Self { action, sent }
    }

    fn values(&self, name: &'a str) -> impl Iterator<Item = String> {
        let pairs = self.sent.into_iter().flat_map(|sent| form_urlencoded::parse(&sent.fields));
        pairs.filter(move |(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// Whether this box of a list was ticked.
    pub fn has(&self, name: &'a str, value: impl Display) -> bool {
        self.values(name).any(|sent| sent == value.to_string())
    }

    fn field(&self, kind: &'static str, name: &'a str, label: &'a str) -> Field<'a> {
        let failure = self.sent.and_then(|sent| sent.failure.as_ref());
        let problem = failure.filter(|failure| failure.field.as_deref() == Some(name));
        Field {
            kind,
            name,
            label,
            value: self.values(name).next().unwrap_or_default(),
            was_sent: self.sent.is_some(),
            problem: problem.map(|failure| failure.message.as_str()),
            class: "",
            placeholder: "",
            is_required: false,
            rows: 0,
            choices: Vec::new(),
        }
    }

    pub fn text(&self, name: &'a str, label: &'a str) -> Field<'a> {
        self.field("text", name, label)
    }

    pub fn number(&self, name: &'a str, label: &'a str) -> Field<'a> {
        self.field("number", name, label)
    }

    /// It is never written back into a page.
    pub fn secret(&self, name: &'a str, label: &'a str) -> Field<'a> {
        Field { value: String::new(), ..self.field("password", name, label) }
    }

    pub fn select(&self, name: &'a str, label: &'a str) -> Field<'a> {
        self.field("select", name, label)
    }

    pub fn check(&self, name: &'a str, label: &'a str) -> Field<'a> {
        self.field("checkbox", name, label)
    }

    pub fn area(&self, name: &'a str, label: &'a str, rows: u32) -> Field<'a> {
        Field { rows, class: "whole", ..self.field("textarea", name, label) }
    }

    /// A file that is picked takes the place of the text area with the same name, which also shows its problem.
    pub fn file(&self, name: &'a str, label: &'a str) -> Field<'a> {
        Field { value: String::new(), problem: None, class: "whole", ..self.field("file", name, label) }
    }
}

impl<'a> Field<'a> {
    pub fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub fn hint(self, placeholder: &'a str) -> Self {
        Self { placeholder, ..self }
    }

    pub fn class(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    /// Its value until the form has been sent.
    pub fn initially(self, value: impl Display) -> Self {
        if self.was_sent { self } else { Self { value: value.to_string(), ..self } }
    }

    pub fn option(mut self, value: impl Display, label: impl Display) -> Self {
        self.choices.push((value.to_string(), label.to_string()));
        self
    }

    pub fn options(self, values: impl IntoIterator<Item = impl Display>) -> Self {
        values.into_iter().fold(self, |field, value| field.option(&value, &value))
    }

    /// A link can give a value that the list does not have, such as two verdicts.
    fn has_other_value(&self) -> bool {
        !self.value.is_empty() && !self.choices.iter().any(|(value, _)| *value == self.value)
    }

    fn is_chosen(&self, value: &str) -> bool {
        self.value == value
    }
}
