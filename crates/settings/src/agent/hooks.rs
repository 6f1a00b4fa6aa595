//! Finding the gate among a client's hooks. An event's list holds groups of hooks, or for Copilot the hooks themselves.

use std::collections::HashSet;

use serde_json::Value;

use super::shell_form;
use crate::hook::label;
use crate::{Endpoint, Os, Settings};

/// A hook that runs hookgate, or posts to its server.
pub struct GateHook<'a> {
    pub event: &'a str,
    /// The program and its arguments, if it runs one.
    pub words: Vec<String>,
    pub endpoint: Endpoint,
    pub(super) hook: Hook<'a>,
}

#[derive(Clone, Copy)]
pub(super) struct Hook<'a> {
    pub event: &'a str,
    /// The item of the event's list.
    pub group: &'a Value,
    pub fields: &'a Value,
    /// The place of the group in the list, and of the hook in the group.
    pub place: (usize, usize),
}

impl GateHook<'_> {
    pub fn has_own_policy(&self) -> bool {
        self.words.iter().any(|word| word == "--own-policy")
    }
}

pub(super) fn all_hooks(settings: &Settings) -> Vec<Hook<'_>> {
    let mut found = Vec::new();
    for (event, groups) in settings.get("hooks").and_then(Value::as_object).into_iter().flatten() {
        for (group_index, group) in groups.as_array().into_iter().flatten().enumerate() {
            let hooks = group.get("hooks").and_then(Value::as_array).map_or(std::slice::from_ref(group), Vec::as_slice);
            let hook = |(index, fields)| Hook { event, group, fields, place: (group_index, index) };
            found.extend(hooks.iter().enumerate().map(hook));
        }
    }
    found
}

pub fn gate_hooks(settings: &Settings) -> Vec<GateHook<'_>> {
    let as_gate = |hook: Hook<'_>| {
        let words = words_of(hook.fields);
        Endpoint::run_by(&words.iter().map(String::as_str).collect::<Vec<_>>())
            .or_else(|| server_of(hook))
            .map(|endpoint| (words, endpoint))
    };
    let gates = all_hooks(settings).into_iter().filter_map(|hook| Some((hook, as_gate(hook)?)));
    gates.map(|(hook, (words, endpoint))| GateHook { event: hook.event, words, endpoint, hook }).collect()
}

/// A short name for each hook that is not the gate.
pub fn other_hooks(settings: &Settings) -> Vec<String> {
    let gates: HashSet<_> = gate_hooks(settings).iter().map(|gate| (gate.event, gate.hook.place)).collect();
    let others = all_hooks(settings).into_iter().filter(|hook| !gates.contains(&(hook.event, hook.place)));
    let name = |hook: Hook<'_>| {
        let words = words_of(hook.fields);
        Some(label(hook.event, hook.fields.as_object()?, words.iter().map(String::as_str)))
    };
    others.filter_map(name).collect()
}

fn server_of(hook: Hook<'_>) -> Option<Endpoint> {
    let (base_url, _) = hook.fields.get("url")?.as_str()?.split_once(&format!("/hook/{}?agent=", hook.event))?;
    let token_variable = hook.fields.pointer("/allowedEnvVars/0")?.as_str()?.to_owned();
    Some(Endpoint::Http { base_url: base_url.to_owned(), token_variable })
}

fn words_of(hook: &Value) -> Vec<String> {
    let text = |key| hook.get(key).and_then(Value::as_str);
    let Some(program) = text("exec") else {
        return text("command").or(text("bash")).map(shell_form::split).unwrap_or_default();
    };
    let args = hook.get("args").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    [program].into_iter().chain(args).map(str::to_owned).collect()
}

/// Removes the hooks that run hookgate, with each list and object that this leaves empty.
pub fn remove_gate(settings: &mut Settings) {
    let places: Vec<_> = gate_hooks(settings).iter().map(|gate| (gate.event.to_owned(), gate.hook.place)).collect();
    for (event, (group, index)) in places.into_iter().rev() {
        crate::merge::remove_hook(settings, &event, group, index);
    }
}

/// Makes the hooks that run the binary `from` run `to`.
pub fn move_binary(settings: &mut Settings, from: &str, to: &str, os: Os) {
    let [old, new] = [from, to].map(|binary| shell_form::join(&[binary, "hook"], os));
    crate::hook::replace_texts(settings, |text| match text.strip_prefix(&old) {
        Some(rest) => Some(format!("{new}{rest}")),
        None => (text == from).then(|| to.to_owned()),
    });
}
