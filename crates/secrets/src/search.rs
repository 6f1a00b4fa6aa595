//! What the detectors share during one pass over a text.

use std::ops::Range;

use crate::alphabet::part;
use crate::names::Meaning;
use crate::values::{Style, is_secret};
use crate::{Finding, Kind, private_keys, tables};

/// The state of a pass. Each `_from` is where a detector's last look ended: it never reads a stretch twice, which
/// keeps the pass linear on text made of nothing but near misses.
#[derive(Default)]
pub(crate) struct Search<'t> {
    pub text: &'t [u8],
    pub formats_from: usize,
    pub names_from: usize,
    pub commands_from: usize,
    pub cookies_from: usize,
    pub keys_from: usize,
    pub sources_from: usize,
    pub records_from: usize,
    pub blocks_from: usize,
    pub manifests_from: usize,
    pub json_manifests_from: usize,
    pub expressions_from: usize,
    pub statements_from: usize,
    pub phrases_from: usize,
    pub tables: tables::Progress,
    /// Markers that failed on a long run of their alphabet, and where that run ends.
    pub failed_runs: Vec<(usize, usize)>,
    pub findings: Vec<Finding>,
}

impl Search<'_> {
    pub(crate) fn report(&mut self, range: Range<usize>, kind: Kind, rule: &'static str, certain: bool) {
        self.findings.push(Finding { range, kind, rule: rule.into(), certain });
    }

    /// Reports the value of a secret name, unless it is a stand-in or code. A private key has a detector of its own.
    pub(crate) fn report_if_secret(
        &mut self,
        name: &[u8],
        meaning: Meaning,
        value: Range<usize>,
        style: Style,
        rule: &'static str,
    ) -> bool {
        let is_found = is_secret(name, meaning, part(self.text, value.clone()), style)
            && !private_keys::opens_at(self.text, value.start);
        if is_found {
            self.report(value, meaning.kind, rule, false);
        }
        is_found
    }
}
