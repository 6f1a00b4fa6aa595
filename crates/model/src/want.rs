//! What a request wants done.

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Want<'a> {
    Shell {
        text: &'a str,
        language: Language,
    },
    /// A path as a tool is given it: absolute, relative to the working folder, or starting with `~`.
    File {
        path: &'a str,
        usage: FileUse,
    },
    /// Changes to one file's text, in order. There are none if the tool does not spell them out.
    Patch {
        path: &'a str,
        edits: Vec<Edit<'a>>,
    },
    /// The names of the files below `folder` that match a glob.
    List {
        folder: &'a str,
        glob: &'a str,
    },
    Search(Search<'a>),
    Fetch {
        url: &'a str,
    },
    /// Text that leaves the machine, or goes to someone outside the session.
    Send {
        text: &'a str,
    },
    Mcp {
        server: &'a str,
        tool: &'a str,
        arguments: &'a Value,
    },
    McpResource {
        server: &'a str,
        uri: &'a str,
    },
    /// A prompt for the model. The client sends each file that it mentions along with it.
    Prompt {
        text: &'a str,
        mentions: Vec<&'a str>,
    },
    Message(Message<'a>),
    /// Changed settings are to take effect.
    Settings(SettingsScope<'a>),
}

/// A search in a file, or in the files below a folder that are not ignored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search<'a> {
    pub path: &'a str,
    /// They select files as ripgrep's do, and one that starts with `!` excludes.
    pub globs: Vec<&'a str>,
    /// One of ripgrep's types, such as `py`.
    pub file_type: Option<&'a str>,
    /// In ripgrep's syntax.
    pub pattern: &'a str,
    /// False if it gives only names or counts.
    pub shows_lines: bool,
    pub ignores_case: bool,
    pub spans_lines: bool,
    /// Files that Git ignores are searched too.
    pub takes_ignored: bool,
    /// The most lines that are shown on either side of a match.
    pub context: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Bash,
    PowerShell,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileUse {
    /// The contents are shown or sent.
    Read,
    /// Only names or sizes are shown.
    Inspect,
    /// Nothing that exists is changed.
    Create,
    Delete,
    /// It is given another name.
    Move,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit<'a> {
    /// The file's whole new text.
    Whole(&'a str),
    Replace {
        old: &'a str,
        new: &'a str,
        everywhere: bool,
    },
    /// Whole lines of a patch. The client looks for the old ones loosely.
    Hunk {
        old: &'a str,
        new: &'a str,
    },
    /// Another file takes its place, of which only these lines are known.
    MovedHere(&'a str),
}

impl<'a> Edit<'a> {
    /// The text that it puts into the file.
    pub fn written(self) -> &'a str {
        match self {
            Self::Whole(new) | Self::Replace { new, .. } | Self::Hunk { new, .. } | Self::MovedHere(new) => new,
        }
    }
}

/// Text that the client relays to the model as a prompt, though no person typed it.
#[derive(Clone, Debug, PartialEq)]
pub struct Message<'a> {
    pub text: &'a str,
    pub sender: Sender<'a>,
    /// The tool whose output it is.
    pub tool: &'static str,
    /// What the client would read if a person had typed this text after all.
    pub mentions: Vec<&'a str>,
}

/// Who a message says that it is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender<'a> {
    /// A background task of the session, by its id.
    Task(&'a str),
    /// A subagent of the session.
    Subagent,
    /// Someone outside the session. Nothing shows that the client leaves such a message's mentions unread.
    Outside,
}

/// Which settings file has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingsScope<'a> {
    File(&'a str),
    User,
    Project,
    Local,
}
