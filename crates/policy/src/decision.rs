//! A verdict, with what is behind it.

use hookgate_model::Verdict;
use hookgate_rules::{Override, Rule};

use crate::Layer;

/// Why an action has its verdict.
#[derive(Clone, Copy, Debug)]
pub struct Ground<'a> {
    pub layer: &'a Layer,
    /// None for the layer's `default`, or the event's.
    pub rule: Option<&'a Rule>,
}

impl<'a> Ground<'a> {
    /// Whether the user may lift it with a grant.
    pub fn is_grantable(&self) -> bool {
        !self.layer.binds_user || self.rule.is_some_and(|rule| rule.r#override == Some(Override::User))
    }

    /// The group whose members may lift it for someone else.
    pub fn approvers(&self) -> Option<&'a str> {
        self.rule.filter(|_| self.layer.binds_user)?.r#override.as_ref()?.approvers()
    }
}

#[derive(Clone, Debug, Default)]
pub struct ActionVerdict<'a> {
    /// None where no rule matched and the event is neutral without one.
    pub verdict: Option<Verdict>,
    /// Everything that gave that verdict.
    pub grounds: Vec<Ground<'a>>,
    /// The milder verdicts behind an ask or a deny, which decide if a grant lifts it.
    outranked: Vec<(Verdict, Ground<'a>)>,
}

impl<'a> ActionVerdict<'a> {
    pub(crate) fn new(verdict: Verdict, layer: &'a Layer, rule: Option<&'a Rule>) -> Self {
        Self { verdict: Some(verdict), grounds: vec![Ground { layer, rule }], outranked: Vec::new() }
    }

    /// Keeps whichever ranks higher, and the grounds of both when they agree.
    pub(crate) fn keep_highest<R: Ord>(&mut self, mut other: Self, rank: impl Fn(Verdict) -> R) {
        let order = other.verdict.map(&rank).cmp(&self.verdict.map(&rank));
        if order.is_gt() {
            std::mem::swap(self, &mut other);
        }
        if order.is_eq() {
            self.grounds.append(&mut other.grounds);
        }
        if self.verdict.is_some_and(Verdict::objects) {
            self.outranked.extend(other.all());
        }
    }

    /// Without the rules that deny it, an action that no other rule of the layer matches has the layer's default.
    pub(crate) fn fall_back_on(&mut self, default: Verdict, layer: &'a Layer) {
        if self.outranked.is_empty() {
            self.outranked.push((default, Ground { layer, rule: None }));
        }
    }

    fn all(&self) -> impl Iterator<Item = (Verdict, Ground<'a>)> {
        let deciding = self.grounds.iter().filter_map(|ground| Some((self.verdict?, *ground)));
        deciding.chain(self.outranked.iter().copied())
    }

    /// Everything that denies the action or asks about it, whether or not it gave the verdict.
    pub fn objections(&self) -> impl Iterator<Item = (Verdict, Ground<'a>)> {
        self.all().filter(|(verdict, _)| verdict.objects())
    }

    /// Takes objections away. With none left the action is allowed, and never approved.
    fn lift(&mut self, mut is_lifted: impl FnMut(Ground<'a>) -> bool) {
        if self.verdict.is_some_and(Verdict::objects) {
            let left: Vec<_> = self.objections().filter(|(_, ground)| !is_lifted(*ground)).collect();
            *self = Self { verdict: Some(Verdict::Allow), ..Self::default() };
            for (verdict, ground) in left {
                self.keep_highest(Self::new(verdict, ground.layer, ground.rule), |verdict| verdict);
            }
        }
    }

    pub fn rules(&self) -> impl Iterator<Item = &'a Rule> {
        self.grounds.iter().filter_map(|ground| ground.rule)
    }
}

/// What a policy says of a call.
#[derive(Clone, Debug, Default)]
pub struct Decision<'a> {
    /// One for each action, in order.
    pub actions: Vec<ActionVerdict<'a>>,
    /// The rules that exceptions lifted.
    pub lifted: Vec<&'a Rule>,
    /// The matching rules that have context for the model.
    pub context: Vec<&'a Rule>,
    /// What the call adds to the session's history. None if no rule needed that history.
    pub history: Option<crate::Step>,
    /// What would have been decided without the trials, where that differs.
    pub after_trial: Option<Box<Self>>,
}

impl<'a> Decision<'a> {
    /// The strictest action's.
    pub fn verdict(&self) -> Option<Verdict> {
        self.actions.iter().filter_map(|action| action.verdict).max()
    }

    /// Each ground of the verdict, with the index of its action.
    pub fn grounds(&self) -> impl Iterator<Item = (usize, Ground<'a>)> {
        let verdict = self.verdict();
        let decisive = self.actions.iter().enumerate().filter(move |(_, action)| action.verdict == verdict);
        decisive.flat_map(|(index, action)| action.grounds.iter().map(move |ground| (index, *ground)))
    }

    /// Takes away the objections for which `is_lifted` holds. It is given the index of each one's action.
    pub fn lift(&mut self, is_lifted: &dyn Fn(usize, Ground<'a>) -> bool) {
        for (index, action) in self.actions.iter_mut().enumerate() {
            action.lift(|ground| is_lifted(index, ground));
        }
        self.after_trial = self.after_trial.take().and_then(|mut after| {
            after.lift(is_lifted);
            ((after.verdict(), after.rule_ids()) != (self.verdict(), self.rule_ids())).then_some(after)
        });
    }

    /// The ids of the rules behind the verdict, sorted.
    pub fn rule_ids(&self) -> Vec<String> {
        let ids = self.grounds().filter_map(|(_, ground)| Some(ground.rule?.id.as_str()));
        ids.collect::<std::collections::BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    }
}
