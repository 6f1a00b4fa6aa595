//! One file in compiled form. A call meets few of the rules, so each is decoded only when it could match.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use hookgate_protocol::Verdict;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{ActionKind, Audit, Day, Examples, Exception, Fleet, Output, PolicyError, Rule, file};

/// Everything in a file but its rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// SHA-256 of the source text.
    pub digest: [u8; 32],
    pub default: Option<Verdict>,
    pub includes: Vec<Include>,
    pub trial_until: Option<Day>,
    pub exceptions: Vec<Exception>,
    pub output: Output,
    pub audit: Audit,
    pub fleet: Fleet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Include {
    pub name: String,
    pub span: Range<usize>,
}

/// Compiled bytes that do not decode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a compiled policy is damaged; delete the `.compiled` file beside the policy")]
pub struct Damaged;

#[derive(Debug)]
pub struct RuleSet {
    pub head: Head,
    /// The index, then the rules, then their examples, so that a call touches few pages.
    bytes: Cow<'static, [u8]>,
    slots: Vec<Slot>,
    /// Where the slots' ranges count from.
    rules_at: usize,
}

#[derive(Debug, Serialize, Deserialize)]
struct Slot {
    kind: Option<ActionKind>,
    /// The bits of each program named; all bits where any program could match.
    #[serde(with = "postcard::fixint::le")]
    programs: u64,
    /// The bits of each event covered.
    #[serde(with = "postcard::fixint::le")]
    events: u64,
    rule_at: u32,
    examples_at: u32,
    #[serde(skip)]
    rule: OnceLock<Box<Rule>>,
}

pub fn digest(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

/// A name's bits in a small Bloom filter. A false hit only costs the decoding of one rule.
fn bits(name: &str) -> u64 {
    let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3);
    let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325, fnv).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    1 << (hash >> 58) | 1 << (hash >> 52 & 63) | 1 << (hash >> 46 & 63)
}

fn append(bytes: &mut Vec<u8>, value: &impl Serialize) -> Result<u32, Damaged> {
    let at = u32::try_from(bytes.len()).map_err(|_| Damaged)?;
    bytes.extend(postcard::to_allocvec(value).map_err(|_| Damaged)?);
    Ok(at)
}

impl RuleSet {
    /// Checks and compiles TOML. `file` names it in errors.
    pub fn compile(file: &str, text: &str) -> Result<Self, PolicyError> {
        let (head, rules) = file::parse(file, text)?;
        Self::encode(&head, &rules).and_then(Self::from_bytes).map_err(|error| PolicyError::new(file, error))
    }

    fn encode(head: &Head, rules: &[(Rule, Examples)]) -> Result<Cow<'static, [u8]>, Damaged> {
        let (mut body, mut slots) = (Vec::new(), Vec::new());
        for (rule, _) in rules {
            let programs = rule.conditions.command.as_ref().and_then(|command| command.programs());
            slots.push(Slot {
                kind: rule.conditions.kinds().next(),
                programs: programs.map_or(u64::MAX, |names| names.iter().fold(0, |all, name| all | bits(name))),
                events: rule.covered_events().iter().fold(0, |all, event| all | bits(event.name())),
                rule_at: append(&mut body, rule)?,
                examples_at: 0,
                rule: OnceLock::new(),
            });
        }
        for (slot, (_, examples)) in slots.iter_mut().zip(rules) {
            slot.examples_at = append(&mut body, examples)?;
        }
        let mut bytes = Vec::new();
        append(&mut bytes, &(head, slots))?;
        bytes.append(&mut body);
        Ok(bytes.into())
    }

    pub fn from_bytes(bytes: Cow<'static, [u8]>) -> Result<Self, Damaged> {
        let ((head, slots), body) = postcard::take_from_bytes(&bytes).map_err(|_| Damaged)?;
        Ok(Self { head, slots, rules_at: bytes.len() - body.len(), bytes })
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Every rule that could match an action of this kind and program on this event, and perhaps a few more.
    pub fn candidates(
        &self,
        event: &str,
        kind: Option<ActionKind>,
        program: Option<&str>,
    ) -> impl Iterator<Item = Result<&Rule, Damaged>> {
        let (event, program) = (bits(event), program.map_or(0, bits));
        let could_match = move |slot: &&Slot| {
            slot.events & event == event
                && slot.programs & program == program
                && (slot.kind.is_none() || slot.kind == kind)
        };
        self.slots.iter().filter(could_match).map(|slot| self.rule(slot))
    }

    pub fn rules(&self) -> impl Iterator<Item = Result<&Rule, Damaged>> {
        self.slots.iter().map(|slot| self.rule(slot))
    }

    pub fn rules_with_examples(&self) -> impl Iterator<Item = Result<(&Rule, Examples), Damaged>> {
        self.slots.iter().map(|slot| Ok((self.rule(slot)?, self.decode(slot.examples_at)?)))
    }

    fn rule<'a>(&self, slot: &'a Slot) -> Result<&'a Rule, Damaged> {
        if let Some(rule) = slot.rule.get() {
            return Ok(rule);
        }
        let rule = self.decode(slot.rule_at)?;
        Ok(slot.rule.get_or_init(|| rule))
    }

    fn decode<T: DeserializeOwned>(&self, at: u32) -> Result<T, Damaged> {
        postcard::from_bytes(self.bytes.get(self.rules_at + at as usize..).ok_or(Damaged)?).map_err(|_| Damaged)
    }
}
