//! Running the examples that rules carry.

use hookgate_actions::actions_of;
use hookgate_model::{Agent, Delivery, Event, Verdict};
use hookgate_rules::{Damaged, Example, PolicyError, Rule};
use jiff::Timestamp;

use crate::judge::{Judge, Trials};
use crate::{Case, History, Policy};

/// One example, tried against its rule.
#[derive(Debug)]
pub struct ExampleResult<'a> {
    pub rule: &'a Rule,
    pub failure: Option<PolicyError>,
}

impl Policy {
    /// Examples run on [`hookgate_actions::HostMachine::example`] with the facts that they state, so that they give the same result on every machine.
    pub fn run_examples(&self, agent: &dyn Agent) -> Result<Vec<ExampleResult<'_>>, Damaged> {
        let mut results = Vec::new();
        for source in self.sources() {
            for (rule, examples) in source.rules().zip(source.rules.examples()?) {
                let rule = rule?;
                for (examples, should_match) in [(examples.matching, true), (examples.missing, false)] {
                    for example in &examples {
                        let failure = self.try_example(agent, rule, example, should_match).err().map(|(what, help)| {
                            source.error(&rule.span, format!("`{}` {what} `{example}`", rule.id)).help(help)
                        });
                        results.push(ExampleResult { rule, failure });
                    }
                }
            }
        }
        Ok(results)
    }
}

/// Decodes one call of an example, which is of `event` unless it names its own.
fn with_case<T>(
    agent: &dyn Agent,
    call: &Example,
    event: &Event,
    history: &History,
    work: impl FnOnce(Case<'_>) -> Result<T, Damaged>,
) -> Result<T, Failure> {
    let (payload, host) = call.call(event).map_err(|error| ("cannot read", error.to_string()))?;
    // An example need only have the keys that its rule is about, so the request's own error is passed over.
    let request = agent.decode(&payload, Delivery::default());
    let actions = actions_of(&request, &host).map_err(|limit| ("cannot judge", limit.to_string()))?;
    let case = Case { request: &request, actions: &actions, host: &host, now: Timestamp::UNIX_EPOCH, history };
    work(case).map_err(|damaged| ("cannot judge", damaged.to_string()))
}

/// What went wrong with an example, and the help for it.
type Failure = (&'static str, String);

impl Policy {
    /// A call that a rule denies leaves no history. A `default` does not count, since a file is often tested without the
    /// one that includes it.
    fn history_after(&self, case: Case<'_>, before: &History) -> Result<History, Damaged> {
        let decision = Judge::new(case, Trials::Over).recall_and_decide(self)?;
        let is_refused =
            decision.verdict() == Some(Verdict::Deny) && case.request.can.stop && !decision.rule_ids().is_empty();
        Ok(match decision.history {
            Some(_) if is_refused => before.without(case.request),
            step => before.with(case.request, &step.unwrap_or_default()),
        })
    }

    fn try_example(
        &self,
        agent: &dyn Agent,
        rule: &Rule,
        example: &Example,
        should_match: bool,
    ) -> Result<(), Failure> {
        let ((earlier, last), mut history) = (example.earlier_and_last(), History::default());
        for call in &earlier {
            history = with_case(agent, call, &Event::PreToolUse, &history, |case| self.history_after(case, &history))?;
        }
        let events = rule.covered_events();
        with_case(agent, &last, events.first().unwrap_or(&Event::PreToolUse), &history, |case| {
            let mut judge = Judge::new(case, Trials::Over);
            if rule.history.restrict() {
                judge.recall(self)?;
            }
            let event = &case.request.event;
            let applies = rule.covers(event) || (rule.history.mark.is_some() && rule.watches(event));
            let matched = case.actions.iter().find(|action| applies && judge.matches(rule, action));
            Ok(match (matched, judge.recalled.admits(rule), should_match) {
                (Some(action), true, false) => Err(("should miss", format!("it matches the action: {action}"))),
                (Some(_), false, true) => {
                    let help = "its `after` or `over` does not hold; write the example as a list, with the earlier calls first";
                    Err(("should match", help.to_owned()))
                }
                (None, _, true) => {
                    let actions: Vec<String> = case.actions.iter().map(ToString::to_string).collect();
                    Err(("should match", format!("its actions are: {}", actions.join("; "))))
                }
                _ => Ok(()),
            })
        })?
    }
}
