use std::io::Write;
use std::process::ExitCode;

use hookgate_ledger::printable;
use hookgate_model::Verdict;
use hookgate_policy::{Layer, LayerKind, Policy, Rule, Source};
use serde_json::{Value, json};

use super::inspection::Inspection;
use crate::terminal::{self, DIM, verdict_style};

pub(super) fn run(args: &Inspection) -> anyhow::Result<ExitCode> {
    let policy = args.chosen.load()?;
    if args.json {
        terminal::print_json(&as_json(&policy)?)?;
    } else {
        policy.layers().try_for_each(|layer| print_layer(&policy, layer))?;
        writeln!(terminal::stdout(), "policy hash {}", policy.hash())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn default_of(policy: &Policy, layer: &Layer) -> Option<Verdict> {
    layer.default().or((layer.kind == policy.base().kind && layer.kind != LayerKind::Project).then_some(Verdict::Deny))
}

fn print_layer(policy: &Policy, layer: &Layer) -> anyhow::Result<()> {
    let mut out = terminal::buffered_stdout();
    let default = default_of(policy, layer).map_or("no opinion", Verdict::name);
    writeln!(out, "{} layer, {}; default: {default}", layer.kind, layer.file().unwrap_or("no file"))?;
    let output = &layer.output;
    for (name, switch) in [("redact", &output.redact), ("compact", &output.compact), ("normalize", &output.normalize)] {
        if switch.is_on() {
            writeln!(out, "  output   {name}: {}", printable(&switch.tools().collect::<Vec<_>>().join(", ")))?;
        }
    }
    for source in &layer.sources {
        for rule in source.rules() {
            let rule = rule?;
            let style = rule.verdict.map(verdict_style).unwrap_or_default();
            let other = rule.context.as_ref().map(|_| "context").or(rule.history.mark.as_ref().map(|_| "mark"));
            let verdict = rule.verdict.map(Verdict::name).or(other).unwrap_or("off");
            let trial = source.trial_of(rule).map(|day| format!(", on trial until {day}"));
            let liftable = rule.r#override.as_ref().map(|own| format!(", override: {own}")).unwrap_or_default();
            let origin =
                format!("{}, {}{}{}{liftable}", layer.kind, source.name, history_keys(rule), trial.unwrap_or_default());
            writeln!(out, "  {style}{verdict:8}{style:#} {:40} {DIM}{}{DIM:#}", rule.id, printable(&origin))?;
        }
    }
    for exception in layer.exceptions() {
        let until = exception.expires.map(|day| format!(" until {day}")).unwrap_or_default();
        let line = format!("{}{until}: {}", exception.rules.entries().join(", "), exception.reason);
        writeln!(out, "  lifts    {}", printable(&line))?;
    }
    for adjustment in layer.adjustments() {
        let verdict = adjustment.verdict.map(|verdict| format!("verdict {verdict}"));
        let changes: Vec<_> =
            verdict.into_iter().chain(adjustment.r#override.as_ref().map(|own| format!("override {own}"))).collect();
        let line = format!("{}: {}", adjustment.rules.entries().join(", "), changes.join(", "));
        writeln!(out, "  adjusts  {}", printable(&line))?;
    }
    layer.approval_keys().try_for_each(|key| writeln!(out, "  grants   {}", key.trim()))?;
    if let Some(contact) = layer.contact() {
        writeln!(out, "  contact  {}", printable(contact))?;
    }
    writeln!(out)?;
    Ok(out.flush()?)
}

fn history_keys(rule: &Rule) -> String {
    let keys = &rule.history;
    let given = [
        ("after", keys.after.clone()),
        ("over", keys.over.map(|calls| calls.to_string())),
        ("marks", keys.mark.clone()),
    ];
    given.into_iter().filter_map(|(key, value)| Some(format!(", {key} {}", value?))).collect()
}

fn as_json(policy: &Policy) -> anyhow::Result<Value> {
    let (mut layers, mut rules) = (Vec::new(), Vec::new());
    for layer in policy.layers() {
        layers.push(json!({
            "layer": layer.kind,
            "file": layer.file(),
            "default": default_of(policy, layer),
            "trial_until": layer.own_trial(),
            "output": layer.output,
            "contact": layer.contact(),
            "approval_keys": layer.approval_keys().collect::<Vec<_>>(),
            "adjustments": layer.adjustments().collect::<Vec<_>>(),
            "exceptions": layer.exceptions().collect::<Vec<_>>(),
        }));
        for source in &layer.sources {
            for rule in source.rules() {
                rules.push(rule_json(layer, source, rule?));
            }
        }
    }
    Ok(without_nulls(json!({ "hash": policy.hash(), "layers": layers, "rules": rules })))
}

fn rule_json(layer: &Layer, source: &Source, rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "layer": layer.kind,
        "source": source.name,
        "verdict": rule.verdict,
        "override": rule.r#override,
        "reason": rule.reason,
        "context": rule.context,
        "events": rule.covered_events().iter().map(|event| event.name()).collect::<Vec<_>>(),
        "trial_until": source.trial_of(rule),
        "mark": rule.history.mark,
        "after": rule.history.after,
        "over": rule.history.over,
        "conditions": rule.conditions,
        "unless": rule.unless,
    })
}

/// A rule leaves most conditions out, and they would bury the ones that it has.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => {
            let given = fields.into_iter().filter(|(_, value)| !value.is_null() && *value != json!({}));
            given.map(|(key, value)| (key, without_nulls(value))).collect()
        }
        scalar => scalar,
    }
}
