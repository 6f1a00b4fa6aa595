//! Putting rendered settings among someone's own, and taking them out again.

use std::collections::HashSet;

use hookgate_model::ClientVersion;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Endpoint, Handler, Settings, handlers};

/// What a merge changed, so that exactly that can be undone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt(Vec<Change>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Change {
    /// The keys that lead to the object that changed.
    within: Vec<String>,
    key: String,
    #[serde(flatten)]
    edit: Edit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Edit {
    /// A new key with this value. A list or an object starts out empty.
    Created(Value),
    Replaced {
        before: Value,
        after: Value,
    },
    Appended(Value),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{place}` should be {expected}")]
pub struct MergeError {
    place: String,
    expected: &'static str,
}

/// Adds `addition` to `settings`: objects key by key, lists without repeats, and other values in place of the old.
/// After an error, `settings` is partly changed.
pub fn merge(settings: &mut Settings, addition: &Settings) -> Result<Receipt, MergeError> {
    let mut receipt = Receipt::default();
    receipt.merge(settings, addition, &mut Vec::new())?;
    Ok(receipt)
}

/// Undoes a merge, except where someone has changed the value since, and removes any other hook that runs hookgate.
pub fn unmerge(settings: &mut Settings, receipt: &Receipt) {
    unmerge_with(settings, receipt, remove_gate);
}

/// Like [`unmerge`], for a client whose hooks `remove_gate` knows.
pub fn unmerge_with(settings: &mut Settings, receipt: &Receipt, remove_gate: fn(&mut Settings)) {
    // Hooks go before the lists that were made for them, but a list that was there before must stay.
    let steps = receipt.0.chunk_by(Change::appends_with);
    let kept = steps.rev().filter(|changes| !undo(changes, settings)).collect::<Vec<_>>();
    remove_gate(settings);
    for changes in kept {
        undo(changes, settings);
    }
}

impl Receipt {
    /// The keys that changed, such as `hooks.Stop`.
    pub fn places(&self) -> Vec<String> {
        let place = |change: &Change| [change.within.as_slice(), std::slice::from_ref(&change.key)].concat().join(".");
        let mut places: Vec<String> = self.0.iter().map(place).collect();
        places.dedup();
        places
    }

    fn merge(&mut self, into: &mut Settings, from: &Settings, within: &mut Vec<String>) -> Result<(), MergeError> {
        for (key, value) in from {
            let mut note = |edit| self.0.push(Change { within: within.clone(), key: key.clone(), edit });
            let blank = match value {
                Value::Object(_) => Value::Object(Settings::new()),
                Value::Array(_) => Value::Array(Vec::new()),
                single => single.clone(),
            };
            let slot = into.entry(key).or_insert_with(|| {
                note(Edit::Created(blank.clone()));
                blank.clone()
            });
            let is_single = !value.is_object() && !value.is_array();
            if (is_single || slot.is_null()) && *slot != blank && !is_higher_minimum(key, slot, value) {
                note(Edit::Replaced { before: std::mem::replace(slot, blank.clone()), after: blank });
            }
            match (slot, value) {
                (Value::Object(inner), Value::Object(addition)) => {
                    within.push(key.clone());
                    self.merge(inner, addition, within)?;
                    within.pop();
                }
                (Value::Array(items), Value::Array(additions)) => {
                    let mut seen: HashSet<&Value> = items.iter().collect();
                    let new: Vec<Value> = additions.iter().filter(|item| seen.insert(item)).cloned().collect();
                    new.iter().for_each(|item| note(Edit::Appended(item.clone())));
                    items.extend(new);
                }
                _ if is_single => {}
                _ => {
                    let place = within.iter().chain([key]).cloned().collect::<Vec<_>>().join(".");
                    return Err(MergeError { place, expected: if value.is_array() { "a list" } else { "an object" } });
                }
            }
        }
        Ok(())
    }
}

fn is_higher_minimum(key: &str, present: &Value, ours: &Value) -> bool {
    let version = |value: &Value| value.as_str()?.parse::<ClientVersion>().ok();
    key == "requiredMinimumVersion" && version(present) > version(ours)
}

impl Change {
    fn appended(&self) -> Option<&Value> {
        if let Edit::Appended(item) = &self.edit { Some(item) } else { None }
    }

    /// Whether both add an item to the same list.
    fn appends_with(&self, other: &Self) -> bool {
        self.appended().and(other.appended()).is_some() && (&self.within, &self.key) == (&other.within, &other.key)
    }
}

/// Undoes one change, or all the additions to one list in a single pass. Says whether the value was still as the merge
/// left it.
fn undo(changes: &[Change], settings: &mut Settings) -> bool {
    let Some(change) = changes.first() else { return true };
    let parent = change.within.iter().try_fold(settings, |object, key| object.get_mut(key)?.as_object_mut());
    let Some(parent) = parent else { return false };
    match (&change.edit, parent.get_mut(&change.key)) {
        (Edit::Created(ours), Some(present)) if present == ours => drop(parent.shift_remove(&change.key)),
        (Edit::Replaced { before, after }, Some(present)) if present == after => *present = before.clone(),
        (Edit::Appended(_), Some(Value::Array(items))) => {
            let ours: HashSet<&Value> = changes.iter().filter_map(Change::appended).collect();
            items.retain(|item| !ours.contains(item));
        }
        _ => return false,
    }
    true
}

/// Removes the hooks that run the binary, with each list and object that this leaves empty.
fn remove_gate(settings: &mut Settings) {
    let is_gate = |handler: &Handler| matches!(handler.endpoint(), Some(Endpoint::Command { .. }));
    let places: Vec<_> = handlers(settings)
        .into_iter()
        .filter(is_gate)
        .map(|gate| (gate.event.to_owned(), gate.group, gate.index))
        .collect();
    for (event, group, index) in places.into_iter().rev() {
        remove_hook(settings, &event, group, index);
    }
}

pub(crate) fn remove_hook(settings: &mut Settings, event: &str, group: usize, index: usize) -> Option<()> {
    let events = settings.get_mut("hooks")?.as_object_mut()?;
    let groups = events.get_mut(event)?.as_array_mut()?;
    // Copilot has no groups: the item is the hook itself.
    if let Some(hooks) = groups.get_mut(group)?.get_mut("hooks").and_then(Value::as_array_mut) {
        hooks.remove(index);
        hooks.is_empty().then_some(())?;
    }
    groups.remove(group);
    groups.is_empty().then(|| events.shift_remove(event))?;
    events.is_empty().then(|| drop(settings.shift_remove("hooks")))
}
