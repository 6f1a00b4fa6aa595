//! One file in compiled form. A call meets few of the rules, so each is decoded only when it could match.

use std::fs::File;
use std::sync::OnceLock;

use hookgate_actions::Action;
use hookgate_model::{Event, Request};
use serde::Serialize;

use crate::copy::CompiledCopy;
use crate::index::Index;
use crate::layout;
use crate::parts::Parts;
use crate::screen::Screen;
use crate::{Adjustment, Damaged, Examples, Head, PolicyError, Rule, adjustment, file, screen};

/// Its parts are the head, the index, the screen, each rule, and all the examples.
#[derive(Debug)]
pub struct RuleSet {
    pub head: Head,
    index: Index,
    screen: Screen,
    decoded: Vec<OnceLock<Box<Rule>>>,
    /// Applied to each rule as it is decoded.
    adjustments: Vec<Adjustment>,
    parts: Parts,
}

/// The rules of a set, but for those that cannot match one call.
pub struct RulesForCall<'r> {
    rules: &'r RuleSet,
    ruled_out: Vec<usize>,
}

/// Compiles the source again. It gives nothing if the source is no longer the one that the copy was made from.
pub type Recompile = Box<dyn Fn() -> Option<RuleSet> + Send + Sync>;

const FIRST_RULE: usize = 3;

fn encoded(value: &impl Serialize) -> Result<Vec<u8>, Damaged> {
    postcard::to_allocvec(value).map_err(|_| Damaged)
}

impl RuleSet {
    /// Checks and compiles TOML. `file` names it in errors.
    pub fn compile(file: &str, text: &str) -> Result<Self, PolicyError> {
        let (head, rules) = file::parse(file, text)?;
        Self::held(&head, &rules).map_err(|error| PolicyError::new(file, error))
    }

    /// Compiles a built-in pack, as if each rule had `match_unknown = false`. The packs guard all of everyday work, where
    /// `git add "$file"` must pass, and have `unknown` rules for what is dangerous not to know.
    pub fn compile_pack(file: &str, text: &str) -> Result<Self, PolicyError> {
        let (head, mut rules) = file::parse(file, text)?;
        rules.iter_mut().for_each(|(rule, _)| rule.match_unknown = false);
        Self::held(&head, &rules).map_err(|error| PolicyError::new(file, error))
    }

    fn held(head: &Head, rules: &[(Rule, Examples)]) -> Result<Self, Damaged> {
        Self::open(Parts::Held(Self::encode(head, rules)?))
    }

    /// Takes the bytes of [`Self::to_bytes`].
    pub fn built_in(bytes: &'static [u8]) -> Result<Self, Damaged> {
        Self::open(Parts::BuiltIn(bytes))
    }

    /// Takes a file with the bytes of [`Self::to_file_bytes`], whose header the caller has compared. The file is read
    /// and checked as rules are needed, and `recompile` is called if one turns out to be damaged.
    pub fn in_file(file: File, header: &[u8], recompile: Recompile) -> Result<Self, Damaged> {
        let recompile = Box::new(move || recompile()?.to_bytes().ok());
        Self::open(Parts::InFile(Box::new(CompiledCopy::open(file, header, recompile)?)))
    }

    fn encode(head: &Head, rules: &[(Rule, Examples)]) -> Result<Vec<u8>, Damaged> {
        let (rules, examples): (Vec<_>, Vec<_>) = rules.iter().map(|(rule, examples)| (rule, examples)).unzip();
        let front = [encoded(head), Ok(Index::encode(rules.iter().copied())), screen::encode(rules.iter().copied())];
        let parts = front.into_iter().chain(rules.iter().map(encoded)).chain([encoded(&examples)]);
        layout::join(&parts.collect::<Result<Vec<_>, _>>()?)
    }

    fn open(parts: Parts) -> Result<Self, Damaged> {
        let decoded = vec![OnceLock::new(); parts.count()?.checked_sub(FIRST_RULE + 1).ok_or(Damaged)?];
        Ok(Self {
            head: parts.decode(0)?,
            index: Index(parts.read(1)?),
            screen: Screen::new(parts.read(2)?),
            decoded,
            adjustments: Vec::new(),
            parts,
        })
    }

    /// From now on its rules are as these adjustments leave them.
    pub fn adjust(&mut self, adjustments: Vec<Adjustment>) {
        self.decoded.fill_with(OnceLock::new);
        self.adjustments = adjustments;
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>, Damaged> {
        layout::join(&self.parts.all()?)
    }

    /// `header`, and then the rules with checksums.
    pub fn to_file_bytes(&self, header: &[u8]) -> Result<Vec<u8>, Damaged> {
        CompiledCopy::encode(header, self.parts.all()?)
    }

    /// Replaces the index and the screen with ones that rule nothing out. Tests hold the real ones to the result.
    pub fn scan_every_rule(&mut self) {
        (self.index, self.screen) = (Index::of_every_rule(self.decoded.len()), Screen::default());
    }

    pub fn for_call(&self, request: &Request<'_>) -> Result<RulesForCall<'_>, Damaged> {
        Ok(RulesForCall { rules: self, ruled_out: self.screen.ruled_out(request)? })
    }

    pub fn rules(&self) -> impl Iterator<Item = Result<&Rule, Damaged>> {
        (0..self.decoded.len()).map(|number| self.rule(number))
    }

    pub fn history_rules(&self) -> impl Iterator<Item = Result<&Rule, Damaged>> {
        self.head.history_rules.iter().map(|number| self.rule(*number))
    }

    /// Each rule's, in order.
    pub fn examples(&self) -> Result<Vec<Examples>, Damaged> {
        self.parts.decode(FIRST_RULE + self.decoded.len())
    }

    fn rule(&self, number: usize) -> Result<&Rule, Damaged> {
        let slot = self.decoded.get(number).ok_or(Damaged)?;
        if let Some(rule) = slot.get() {
            return Ok(rule);
        }
        let mut rule: Box<Rule> = self.parts.decode(FIRST_RULE + number)?;
        adjustment::apply(&self.adjustments, &mut rule);
        Ok(slot.get_or_init(|| rule))
    }
}

impl<'r> RulesForCall<'r> {
    /// Every rule that could match the action on this event, and perhaps a few more.
    pub fn candidates(&self, event: &Event, action: &Action) -> impl Iterator<Item = Result<&'r Rule, Damaged>> {
        let numbers = self.rules.index.candidates(event, action);
        numbers.filter(|number| self.ruled_out.binary_search(number).is_err()).map(|number| self.rules.rule(number))
    }
}
