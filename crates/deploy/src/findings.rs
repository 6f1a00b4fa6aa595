//! Summing up the lint findings of a settings file.

use hookgate_settings::{Finding, Severity};

/// Each distinct finding, with the number of further places that have it.
pub fn grouped(findings: &[Finding]) -> Vec<(&Finding, usize)> {
    let mut groups: Vec<(&Finding, usize)> = Vec::new();
    let mut places = std::collections::HashMap::new();
    for finding in findings {
        let place = *places.entry((finding.code, &finding.message, &finding.fix)).or_insert(groups.len());
        match groups.get_mut(place) {
            Some((_, repeats)) => *repeats += 1,
            None => groups.push((finding, 0)),
        }
    }
    groups
}

/// Whether any of them lets a call past the gate.
pub fn weakens(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.severity == Severity::Error)
}

/// The first few, and how many more there are.
pub(crate) fn abridged(places: &[String]) -> String {
    const SHOWN: usize = 6;
    match places.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => format!("{}, and {} more", shown.join(", "), rest.len()),
        _ => places.join(", "),
    }
}
