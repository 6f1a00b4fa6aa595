//! Redacts and tidies one result, and stores its original before anything changed is let out.

use std::borrow::Cow;
use std::mem;

use hookgate_ledger::{Digest, Entry, OutputChange, Transform};
use hookgate_model::packed::to_json;
use hookgate_model::{ResultShape, texts_in};
use hookgate_output::{self as output, Redactor, Tally, Visit};
use hookgate_secrets::Scanner;
use serde_json::Value;

use super::large::{self, Persisted};
use super::notice::NOTE_START;
use super::settings::Settings;
use super::stream::Excerpt;
use super::subject::Subject;
use super::tidying::Tidying;
use super::{OutputStore, known_values, lossless, oversized, spared};
use crate::Fault;

/// The path of the full output is known only once it is stored. Allowing for it first saves storing it for nothing.
const USUAL_PATH_LENGTH: usize = 160;

#[derive(Default)]
pub(super) struct Rewrite {
    /// The result for the model, if it differs from the original.
    pub shown: Option<Value>,
    pub change: Option<OutputChange>,
    has_secrets: bool,
    /// The line that tells the model of the change.
    pub note: Option<String>,
}

/// A result before and after redaction.
struct Redaction<'a> {
    original: &'a Value,
    shown: Value,
    found: Tally,
    /// The raw bytes behind the main text of `original`, which is their [`lossless`] form.
    exact: Option<&'a [u8]>,
}

impl Rewrite {
    pub fn of_result(subject: Subject<'_>, settings: &Settings<'_>, store: &dyn OutputStore) -> Result<Self, Fault> {
        let result = subject.result.value;
        let mut whole = Cow::Borrowed(result);
        let is_shell = subject.result.shape == ResultShape::Shell;
        let persisted = (is_shell && large::saved_output_path(result).is_some())
            .then(|| Persisted::expand(whole.to_mut(), store))
            .flatten();
        if is_shell
            && persisted.is_none()
            && let Some(rewrite) = Self::of_oversized(subject, settings, store, result)?
        {
            return Ok(rewrite);
        }
        let (shown, found) = redact(subject, settings, &whole, |redactor, visit| {
            let mut shown = Value::clone(&whole);
            let found = redactor.redact_and_visit(&mut shown, visit);
            (shown, found)
        })?;
        let redaction =
            Redaction { original: &whole, shown, found, exact: persisted.as_ref().map(|file| &*file.bytes) };
        let mut rewrite = Self::of(subject, settings, store, redaction, persisted.as_ref())?;
        if let Some(Value::String(failure)) = &rewrite.shown {
            rewrite.shown = Some(subject.scope.request.agent.showing(subject.result, failure));
        }
        Ok(rewrite)
    }

    /// What is shown is [`lossless`] text.
    pub fn of_stream(
        subject: Subject<'_>,
        settings: &Settings<'_>,
        store: &dyn OutputStore,
        excerpt: Excerpt<'_>,
    ) -> Result<Self, Fault> {
        let original = Value::from(lossless::decode(excerpt.bytes));
        let (shown, found) = redact(subject, settings, &original, |redactor, visit| {
            let (text, found) = excerpt.redact(redactor, visit);
            (text.into(), found)
        })?;
        Self::of(
            subject,
            settings,
            store,
            Redaction { original: &original, shown, found, exact: Some(excerpt.bytes) },
            None,
        )
    }

    /// Redacts, and does not tidy. `None` unless the result has a saved output that is too large to read whole and
    /// has a secret in it.
    fn of_oversized(
        subject: Subject<'_>,
        settings: &Settings<'_>,
        store: &dyn OutputStore,
        result: &Value,
    ) -> Result<Option<Self>, Fault> {
        let Some(path) = large::saved_output_path(result).filter(|_| settings.redact) else { return Ok(None) };
        let Some(mut file) = store.open_oversized(path)? else { return Ok(None) };
        let redactor = subject.scope.redactor(settings)?;
        let mut copy = oversized::redact(&mut *file, &redactor)?;
        if copy.found.is_empty() {
            return Ok(None);
        }
        let original = Some(file.replace(subject.scope.context.id, settings.sealing(true))?);
        let mut shown = result.clone();
        large::attach(&mut shown, &copy.start, &path.to_string_lossy(), copy.change.bytes_after);
        for (rule, count) in redactor.redact(&mut shown) {
            *copy.found.entry(rule).or_default() += count;
        }
        let change = OutputChange { transforms: transforms(copy.found, &[]), original, ..copy.change };
        let note = Some(note(subject, settings, &change));
        Ok(Some(Self { shown: Some(shown), note, change: Some(change), has_secrets: true }))
    }

    fn of(
        subject: Subject<'_>,
        settings: &Settings<'_>,
        store: &dyn OutputStore,
        Redaction { original, mut shown, found: redacted, exact }: Redaction<'_>,
        persisted: Option<&Persisted>,
    ) -> Result<Self, Fault> {
        let mut tidying = Tidying::of(subject, settings, &shown);
        // A redaction has its note in any case.
        let note_length = if redacted.is_empty() { note_length(subject, settings, &tidying) } else { 0 };
        let expected_path = (tidying.has_folds() || persisted.is_some()).then_some(USUAL_PATH_LENGTH);
        if !tidying.logs.is_empty() && !tidying.is_shorter(&shown, note_length, expected_path) {
            tidying = Tidying::default();
        }
        if redacted.is_empty() && tidying.logs.is_empty() {
            let change = tidying.guard_dropped.then(|| OutputChange { guard_dropped: true, ..OutputChange::default() });
            return Ok(Self { change, ..Self::default() });
        }

        let place = changed_place(subject, original, &shown, &tidying);
        let exact = exact.filter(|_| matches!(place.as_deref(), Some("" | "/stdout")));
        let before = exact.map_or_else(|| bytes_at(original, place.as_deref()), Cow::Borrowed);
        // An original with a secret is sealed even if the secret is allowed, or redaction is off.
        let has_secrets = !redacted.is_empty() || has_any_secret(subject, original)?;
        let location = store.store_original(subject.scope.context.id, &before, settings.sealing(has_secrets))?;

        let over = persisted.filter(|_| !redacted.is_empty()).map(|persisted| &*persisted.file);
        let is_compacted = tidying.has_folds();
        let needs_file = is_compacted || persisted.is_some();
        let full =
            needs_file.then(|| store.store_full(subject.scope.context.id, &full_text(subject, &shown), over)).flatten();
        let is_longer =
            !tidying.logs.is_empty() && !tidying.is_shorter(&shown, note_length, full.as_ref().map(String::len));
        // If the model cannot read the full output, folding would hide text from it for good.
        if (is_compacted && full.is_none()) || is_longer {
            tidying = Tidying::default();
            if redacted.is_empty() {
                return Ok(Self::default());
            }
        }
        let is_tidied = !tidying.logs.is_empty();
        tidying.apply(&mut shown, full.as_deref());
        let after = match (exact, place.as_deref().and_then(|pointer| shown.pointer(pointer)?.as_str())) {
            (Some(_), Some(text)) => Cow::Owned(lossless::encode(text)),
            _ => bytes_at(&shown, place.as_deref()),
        };
        let after = (after.len(), Digest::of(&after));
        if persisted.is_some() {
            large::contract(&mut shown, full.as_deref().filter(|_| !is_tidied));
        }

        let change = OutputChange {
            transforms: transforms(redacted, &tidying.changes),
            bytes_before: before.len() as u64,
            bytes_after: after.0 as u64,
            sha256_before: Digest::of(&before).to_string(),
            sha256_after: after.1.to_string(),
            original: Some(location),
            guard_dropped: tidying.guard_dropped,
        };
        Ok(Self { shown: Some(shown), note: Some(note(subject, settings, &change)), change: Some(change), has_secrets })
    }

    pub fn record_in(&self, entry: &mut Entry) {
        entry.output.clone_from(&self.change);
        if let Some(change) = entry.output.as_mut().filter(|_| self.has_secrets) {
            entry.content.get_or_insert_default().secret_sha256_before = Some(mem::take(&mut change.sha256_before));
        }
    }
}

/// `original` as it is, if redaction is off.
fn redact(
    subject: Subject<'_>,
    settings: &Settings<'_>,
    original: &Value,
    attempt: impl Fn(&Redactor, &mut Visit<'_>) -> (Value, Tally),
) -> Result<(Value, Tally), Fault> {
    if !settings.redact {
        return Ok((original.clone(), Tally::new()));
    }
    spared::redact(subject.scope, subject.scope.redactor(settings)?, &texts_in(subject.result.input), attempt)
}

fn has_any_secret(subject: Subject<'_>, original: &Value) -> Result<bool, Fault> {
    let redactor = Redactor::new(vec![Scanner::default()]);
    let known = known_values::load(subject.scope, &redactor)?;
    Ok(!redactor.knowing(known).redact(&mut original.clone()).is_empty())
}

/// The pointer of the one text that changes, which is then what is stored. `None` if more than that does.
fn changed_place(subject: Subject<'_>, original: &Value, redacted: &Value, tidying: &Tidying) -> Option<String> {
    let others = ["", "/file/content", "/content", "/result"].map(str::to_owned);
    subject.logs(original).into_iter().chain(others).find(|pointer| {
        original.pointer(pointer).is_some_and(Value::is_string)
            && tidying.logs.iter().all(|(tidied, _)| tidied == pointer)
            && differs_only_at(original, redacted, pointer)
    })
}

fn differs_only_at(one: &Value, other: &Value, pointer: &str) -> bool {
    let Some(path) = pointer.strip_prefix('/') else { return true };
    let (step, deeper) = path.split_at(path.find('/').unwrap_or(path.len()));
    let agree = |key: &str, one, other| if key == step { differs_only_at(one, other, deeper) } else { one == other };
    match (one, other) {
        (Value::Object(one), Value::Object(other)) => {
            one.iter().all(|(key, field)| other.get(key).is_some_and(|other| agree(key, field, other)))
        }
        (Value::Array(one), Value::Array(other)) => {
            one.iter().zip(other).enumerate().all(|(at, (one, other))| agree(&at.to_string(), one, other))
        }
        _ => false,
    }
}

/// The text at `place`, else the whole result as JSON.
fn bytes_at<'v>(result: &'v Value, place: Option<&str>) -> Cow<'v, [u8]> {
    let text = place.and_then(|pointer| result.pointer(pointer)?.as_str());
    text.map_or_else(|| to_json(result).into_bytes().into(), |text| text.as_bytes().into())
}

fn full_text(subject: Subject<'_>, result: &Value) -> Vec<u8> {
    let logs = subject.logs(result).into_iter().filter_map(|pointer| result.pointer(&pointer)?.as_str());
    lossless::encode(&logs.filter(|log| !log.is_empty()).collect::<Vec<_>>().join("\n"))
}

fn transforms(redacted: Tally, changes: &[output::Change]) -> Vec<Transform> {
    let redactions = redacted.into_iter().map(|((rule, kind), count)| Transform {
        kind: "redact".to_owned(),
        rule: rule.into(),
        reason: kind.name().to_owned(),
        count,
    });
    let tidied = changes.iter().map(|change| Transform {
        kind: change.kind.name().to_owned(),
        rule: change.rule.to_owned(),
        reason: change.reason.to_owned(),
        count: change.count as u64,
    });
    redactions.chain(tidied).collect()
}

/// With the brackets and line ends that the shell-prefix wrapper puts around it.
fn note_length(subject: Subject<'_>, settings: &Settings<'_>, tidying: &Tidying) -> usize {
    if tidying.logs.is_empty() {
        return 0;
    }
    let change = OutputChange { transforms: transforms(Tally::new(), &tidying.changes), ..OutputChange::default() };
    note(subject, settings, &change).len() + "\n[]\n".len()
}

fn note(subject: Subject<'_>, settings: &Settings<'_>, change: &OutputChange) -> String {
    let done = [("redact", "values redacted"), ("compact", "lines folded"), ("normalize", "details normalized")];
    let done = done.into_iter().filter_map(|(kind, what)| {
        let of_kind = change.transforms.iter().filter(|transform| transform.kind == kind);
        Some(of_kind.map(|transform| transform.count).sum::<u64>())
            .filter(|&count| count > 0)
            .map(|count| format!("{what}: {count}"))
    });
    let done = done.collect::<Vec<_>>().join(", ");
    format!("{NOTE_START} ({done}) under {}; audit record {}.", settings.policy_name(), subject.scope.context.id)
}
