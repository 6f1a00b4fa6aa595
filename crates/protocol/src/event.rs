//! The one table of events. Replies, decisions, registration, lint and the docs page all read it.

use crate::{Payload, Verdict};

/// What a hook is for on an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The client waits for the answer before it acts.
    Gating,
    /// The action has happened; the answer can at most inform the model.
    Context,
    /// The answer is not read.
    Observe,
    /// Not in the table, so treated as a gate.
    Unknown,
}

impl Class {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Gating => "gating",
            Self::Context => "context",
            Self::Observe => "observe",
            Self::Unknown => "unknown",
        }
    }
}

/// The shape of refusal that the client honours on an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mechanism {
    /// `hookSpecificOutput.permissionDecision`.
    PermissionDecision,
    /// `hookSpecificOutput.decision.behavior`, with exit 0.
    DecisionBehavior,
    /// Top-level `decision: "block"`.
    Block,
    /// `decision: "block"` once the tool has run: the model is told, and still sees the output.
    PostToolBlock,
    /// `hookSpecificOutput.action: "decline"`.
    Decline,
    /// Top-level `continue: false`.
    Discontinue,
    /// Both at once, since neither alone stops every known gate.
    PermissionDecisionAndExit2,
    /// A block would keep the agent running, so none is ever sent.
    Inverted,
    /// The event cannot be refused.
    Nothing,
}

/// The answer when no rule matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unmatched {
    PolicyDefault,
    Deny,
    Neutral,
}

/// The answer when hookgate itself cannot decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFault {
    Deny,
    Neutral,
}

/// Whether the hook is put on an event in the client's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Registration {
    Always,
    /// Only when a rule names it: the event fires too often to pay for by default.
    OnRequest,
    /// A hook here replaces the client's own behaviour.
    Never,
}

/// One row of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventSpec {
    pub class: Class,
    pub mechanism: Mechanism,
    pub unmatched: Unmatched,
    pub on_fault: OnFault,
    pub registration: Registration,
    /// The event takes `additionalContext` without changing what the agent does next.
    pub accepts_context: bool,
    /// A rule without `events` covers it, and it can carry `ask` and `approve`.
    pub tool_gate: bool,
    /// The payload has `tool_name` and `tool_input`.
    pub names_a_tool: bool,
    /// The payload is a prompt, whose `@file` mentions the client reads with no tool event.
    pub mentions_files: bool,
    /// The client uses stdout as text, so a neutral reply prints nothing.
    pub silent_when_neutral: bool,
}

impl EventSpec {
    const fn passive(class: Class) -> Self {
        Self {
            class,
            mechanism: Mechanism::Nothing,
            unmatched: Unmatched::Neutral,
            on_fault: OnFault::Neutral,
            registration: Registration::Always,
            accepts_context: false,
            tool_gate: false,
            names_a_tool: false,
            mentions_files: false,
            silent_when_neutral: false,
        }
    }

    const fn lifecycle(mechanism: Mechanism, on_fault: OnFault) -> Self {
        Self { mechanism, on_fault, ..Self::passive(Class::Gating) }
    }

    const fn classic(class: Class, mechanism: Mechanism) -> Self {
        Self { class, unmatched: Unmatched::PolicyDefault, ..Self::lifecycle(mechanism, OnFault::Deny) }
    }

    const fn tool(mechanism: Mechanism) -> Self {
        Self { tool_gate: true, ..Self::classic(Class::Gating, mechanism).about_a_tool() }
    }

    const fn about_a_tool(self) -> Self {
        Self { names_a_tool: true, ..self }
    }

    const fn with_context(self) -> Self {
        Self { accepts_context: true, ..self }
    }

    const fn registered(self, registration: Registration) -> Self {
        Self { registration, ..self }
    }

    /// Whether the event has a refusal at all.
    pub const fn can_refuse(self) -> bool {
        !matches!(self.mechanism, Mechanism::Inverted | Mechanism::Nothing)
    }

    /// Whether a refusal keeps the action from happening.
    pub const fn enforceable(self) -> bool {
        self.can_refuse() && !matches!(self.mechanism, Mechanism::PostToolBlock)
    }

    /// Whether a rule that names the event may give this verdict.
    pub const fn carries(self, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Allow => true,
            Verdict::Deny => self.can_refuse(),
            Verdict::Ask => self.tool_gate || matches!(self.mechanism, Mechanism::PermissionDecision),
            Verdict::Approve => self.tool_gate,
        }
    }
}

const CONTEXT: EventSpec = EventSpec::passive(Class::Context);
const OBSERVE: EventSpec = EventSpec::passive(Class::Observe);
const BLOCKS: EventSpec = EventSpec::lifecycle(Mechanism::Block, OnFault::Deny);
const PROMPT: EventSpec = EventSpec { mentions_files: true, ..BLOCKS.with_context() };
const DECLINES: EventSpec = EventSpec::lifecycle(Mechanism::Decline, OnFault::Deny);
const INVERTED: EventSpec = EventSpec::lifecycle(Mechanism::Inverted, OnFault::Neutral);
/// Refusing these on a fault would trap a session that is trying to finish or to free its context.
const BLOCKS_BY_RULE: EventSpec = EventSpec::lifecycle(Mechanism::Block, OnFault::Neutral);

macro_rules! events {
    ($($name:ident => $spec:expr,)*) => {
        /// A hook event, by the client's name for it.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Event {
            $($name,)*
            /// A name that the table lacks. `inverted` when its payload marks it as one of the Stop family.
            Unknown { name: String, inverted: bool },
        }

        impl Event {
            /// Every event in the table.
            pub const KNOWN: &[Self] = &[$(Self::$name,)*];

            pub fn named(name: &str) -> Self {
                match name {
                    $(stringify!($name) => Self::$name,)*
                    _ => Self::Unknown { name: name.to_owned(), inverted: false },
                }
            }

            pub fn name(&self) -> &str {
                match self {
                    $(Self::$name => stringify!($name),)*
                    Self::Unknown { name, .. } => name,
                }
            }

            pub const fn spec(&self) -> EventSpec {
                match self {
                    $(Self::$name => $spec,)*
                    Self::Unknown { inverted: true, .. } => EventSpec { class: Class::Unknown, ..INVERTED },
                    Self::Unknown { inverted: false, .. } => {
                        EventSpec::classic(Class::Unknown, Mechanism::PermissionDecisionAndExit2)
                    }
                }
            }
        }
    };
}

events! {
    PreToolUse => EventSpec::tool(Mechanism::PermissionDecision).with_context(),
    PreSkillShellCommand => EventSpec::tool(Mechanism::PermissionDecision),
    PermissionRequest => EventSpec::tool(Mechanism::DecisionBehavior),
    PostToolUse => EventSpec::classic(Class::Context, Mechanism::PostToolBlock).about_a_tool().with_context(),
    ConfigChange => EventSpec { unmatched: Unmatched::Deny, ..BLOCKS },
    UserPromptSubmit => PROMPT,
    UserPromptExpansion => PROMPT,
    PostToolBatch => BLOCKS.with_context(),
    TaskCreated => BLOCKS,
    PreModelSwitch => EventSpec::lifecycle(Mechanism::PermissionDecision, OnFault::Deny),
    Elicitation => DECLINES,
    ElicitationResult => DECLINES,
    PreCompact => EventSpec { silent_when_neutral: true, ..BLOCKS_BY_RULE },
    TaskCompleted => BLOCKS_BY_RULE,
    TeammateIdle => EventSpec::lifecycle(Mechanism::Discontinue, OnFault::Neutral),
    Stop => INVERTED,
    SubagentStop => INVERTED,
    SessionStart => CONTEXT.with_context(),
    // Its reply has a place for context, but the client never passes that to the model.
    Setup => CONTEXT,
    SubagentStart => CONTEXT.with_context(),
    PostToolUseFailure => CONTEXT.about_a_tool().with_context(),
    PostModelSwitch => CONTEXT.with_context(),
    PermissionDenied => CONTEXT.about_a_tool(),
    MessageDisplay => CONTEXT.registered(Registration::OnRequest),
    PostCompact => CONTEXT,
    InstructionsLoaded => CONTEXT,
    Notification => OBSERVE,
    SessionEnd => OBSERVE,
    StopFailure => OBSERVE,
    Interrupt => OBSERVE,
    CwdChanged => OBSERVE,
    DirectoryAdded => OBSERVE,
    FileChanged => OBSERVE,
    WorktreeRemove => OBSERVE.registered(Registration::Never),
    WorktreeCreate => OBSERVE.registered(Registration::Never),
}

impl Event {
    /// The event of input that names none. It is refused in the shape that stops the most gates.
    pub fn unnamed() -> Self {
        Self::named("Unknown")
    }

    /// Whether a refusal of this very call keeps it from happening. The client lets no hook block managed settings.
    pub fn can_be_stopped(&self, payload: &Payload) -> bool {
        self.spec().enforceable() && !(*self == Self::ConfigChange && payload.text("source") == Some("policy_settings"))
    }

    pub const fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown { .. })
    }
}
