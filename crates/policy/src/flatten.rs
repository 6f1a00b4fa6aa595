//! A layer as one text, for sending to machines that lack the files it includes.

use hookgate_model::Verdict;
use hookgate_rules::{Day, Output, PolicyError, Switch};
use toml::{Table, Value};

use crate::{Layer, Policy, Source, packs, tool_lists};

impl Policy {
    /// The base layer as a text that includes built-in packs only, and judges as the files do.
    pub fn flatten(&self) -> Result<String, PolicyError> {
        let layer = self.base();
        let texts = layer.sources.iter().filter(|source| !source.is_pack()).map(|source| {
            let changed = || PolicyError::new(&source.name, "it changed while it was read").help("try again");
            Ok((source, source.text().ok_or_else(changed)?))
        });
        let texts = texts.collect::<Result<Vec<_>, _>>()?;
        match texts.as_slice() {
            [] => Ok(format!("include = [\"{}\"]\n", layer.sources.first().map_or(packs::FALLBACK, |pack| &pack.name))),
            [(_, text)] => Ok(text.clone()),
            _ => with_trial_of_default(layer, merged(layer, &texts, self.undo())?),
        }
    }
}

fn merged(layer: &Layer, texts: &[(&Source, String)], undo: hookgate_rules::Undo) -> Result<Table, PolicyError> {
    let packs = layer.sources.iter().filter(|source| source.is_pack());
    let includes = packs.map(|pack| match pack.trial_until {
        Some(day) => table([("name", Some(pack.name.as_str().into())), ("trial_until", Some(date(day)))]).into(),
        None => Value::from(pack.name.as_str()),
    });
    let (mut rules, mut exceptions, mut adjustments) = (Vec::new(), Vec::new(), Vec::new());
    for (source, text) in texts {
        let mut table: Table = text.parse().map_err(|error| PolicyError::new(&source.name, error))?;
        let mut take = |key| if let Some(Value::Array(items)) = table.remove(key) { items } else { Vec::new() };
        exceptions.extend(take("exception"));
        adjustments.extend(take("adjust"));
        for (mut written, rule) in take("rule").into_iter().zip(source.rules()) {
            let rule = rule.map_err(|damaged| PolicyError::new(&source.name, damaged))?;
            if let (Value::Table(written), Some(day)) = (&mut written, source.trial_of(rule)) {
                written.insert("trial_until".to_owned(), date(day));
            }
            rules.push(written);
        }
    }
    let retention = layer.retention().map(|bytes| table([("retention", Some(format!("{bytes} B").into()))]).into());
    let a_file_has_default = texts.iter().any(|(source, _)| source.rules.head.default.is_some());
    Ok(table([
        ("default", layer.default().filter(|_| a_file_has_default).map(|verdict| verdict.name().into())),
        ("include", Some(list(includes))),
        ("output", Some(output_table(layer)?.into())),
        ("audit", retention),
        ("undo", Some(undo_table(undo)).filter(|table| !table.is_empty()).map(Value::from)),
        ("fleet", Some(fleet_table(layer).into())),
        // An older hookgate knows none of these keys, so they are written only where they are used.
        ("contact", layer.contact().map(Value::from)),
        ("approval", layer.approval_keys().next().map(|_| table([("keys", Some(list(layer.approval_keys())))]).into())),
        ("adjust", (!adjustments.is_empty()).then(|| adjustments.into())),
        ("rule", Some(rules.into())),
        ("exception", Some(exceptions.into())),
    ]))
}

/// Each file can have a `default` on its own trial, but one text has only one. This finds the `default_trial_until`
/// that gives the same default as the files do on every day.
fn with_trial_of_default(layer: &Layer, mut merged: Table) -> Result<String, PolicyError> {
    let name = layer.file().unwrap_or("the policy");
    let mut last_days: Vec<Option<Day>> = layer.sources.iter().map(Source::trial_of_default).chain([None]).collect();
    last_days.sort_unstable();
    last_days.dedup();
    let after_each_trial = |layer: &Layer| -> Vec<Option<Verdict>> {
        let after = |ended: &Option<Day>| layer.default_during_trial(|last_day| last_day > *ended).or(layer.default());
        last_days.iter().map(after).collect()
    };
    for last_day in &last_days {
        merged.extend(last_day.map(|day| ("default_trial_until".to_owned(), date(day))));
        let text = merged.to_string();
        if last_days.len() == 1 || after_each_trial(Policy::from_text(name, &text)?.base()) == after_each_trial(layer) {
            return Ok(text);
        }
    }
    let error =
        PolicyError::new(name, "its files have different `default`s on different trials, which a bundle cannot hold");
    Err(error.help("set `default` in the top file only"))
}

fn date(day: Day) -> Value {
    day.to_string().into()
}

fn fleet_table(layer: &Layer) -> Table {
    let agents = layer.fleet_agents();
    table([
        ("upload_content", Some(layer.uploads_content().into())),
        ("agents", (!agents.is_empty()).then(|| list(agents.into_iter()))),
    ])
}

fn undo_table(undo: hookgate_rules::Undo) -> Table {
    table([
        ("enabled", undo.enabled.map(Value::from)),
        ("budget", undo.budget.map(|bytes| format!("{bytes} B").into())),
        ("days", undo.days.map(|days| days.get().into())),
    ])
}

fn output_table(layer: &Layer) -> Result<Table, PolicyError> {
    let output = &layer.output;
    let switch = |key, of: fn(&Output) -> &Switch| {
        let lists: Vec<&Switch> = layer.sources.iter().map(|source| of(&source.rules.head.output)).collect();
        let tools = tool_lists::union(&lists).map_err(|glob| {
            let message = format!(
                "one file's `{key}` has `!{glob}`, and another's may turn some of those tools on, which a bundle cannot hold"
            );
            PolicyError::new(layer.file().unwrap_or("the policy"), message).help(format!("set `{key}` in one file only"))
        })?;
        Ok::<_, PolicyError>((key, (!tools.is_empty()).then(|| list(tools.into_iter()))))
    };
    let patterns = output.patterns.iter().map(|pattern| {
        table([("name", Some(pattern.name.as_str().into())), ("regex", Some(pattern.regex.as_str().into()))])
    });
    Ok(table([
        switch("redact", |output| &output.redact)?,
        switch("compact", |output| &output.compact)?,
        switch("normalize", |output| &output.normalize)?,
        ("personal_data", Some(output.personal_data.into())),
        ("patterns", Some(list(patterns))),
        ("allow", Some(list(output.allow.iter().map(|regex| regex.as_str())))),
        ("recipient", output.recipient.as_deref().map(Value::from)),
    ]))
}

fn table<const N: usize>(entries: [(&str, Option<Value>); N]) -> Table {
    entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

fn list(items: impl Iterator<Item = impl Into<Value>>) -> Value {
    Value::Array(items.map(Into::into).collect())
}
