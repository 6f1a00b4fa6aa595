//! The compiled form of program data. The build script writes it, and includes this file to do so.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program<'a> {
    /// The program and its subcommands, by their main names.
    pub path: &'a str,
    pub aliases: Vec<&'a str>,
    pub style: Option<Style>,
    pub abbreviations: bool,
    pub has_subcommands: bool,
    pub recognisable: bool,
    pub remote: bool,
    pub sends: bool,
    pub connects: bool,
    pub fetches: bool,
    pub partial: bool,
    pub plain_values: bool,
    pub tracks: Vec<&'a str>,
    pub file_prefixes: Vec<&'a str>,
    pub options: Vec<KnownOption<'a>>,
    /// Its entry in `other-options.toml`. It is searched only for an option that `options` lacks.
    pub other_options: &'a str,
    /// Variables that it reads as it would an option.
    pub environment: Vec<KnownOption<'a>>,
    /// The last one has no conditions.
    pub variants: Vec<Variant<'a>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct KnownOption<'a> {
    /// Separated by spaces or commas.
    pub spellings: &'a str,
    /// The role of its value, if it takes one.
    pub role: Option<Role>,
    /// The role of a further value.
    pub second_role: Option<Role>,
    pub attached_only: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variant<'a> {
    #[serde(borrow)]
    pub option: Vec<&'a str>,
    pub without: Vec<&'a str>,
    pub operands: Option<Vec<Slot>>,
    pub default: Option<&'a str>,
    pub recursive: Option<bool>,
    pub stdin: Option<Input>,
    pub output: Option<Output>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Slot {
    pub role: Role,
    pub repeats: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    Gnu,
    Go,
    Tar,
    Cmd,
    Powershell,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Input {
    Shell,
    Powershell,
    Code,
    Sql,
    Patch,
    ApplyPatch,
    Operands,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Output {
    Lines,
    Filter,
    Download,
    Environment,
    Secret,
    Listing,
    Everything,
    Setup,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Text,
    Read,
    Inspect,
    Write,
    Create,
    Attributes,
    Delete,
    Move,
    CopyFrom,
    CopyTo,
    CopyToNew,
    LinkTo,
    AtFile,
    NamedFile,
    Image,
    Revision,
    Refspec,
    Select,
    Chdir,
    Url,
    Host,
    Server,
    Database,
    Route,
    SshOption,
    Helper,
    Sql,
    ApplyPatch,
    Code,
    Shell,
    Command,
    KnownCommand,
    ShellWords,
    PowershellWords,
    CmdWords,
    PowershellBase64,
    Script,
    Entrypoint,
    Variable,
    Keys,
    Package,
    Initializer,
    Project,
    Requirements,
    Registry,
    ExtraRegistry,
    PackageRegistry,
    PackageSource,
}

/// A key of `traits.toml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trait {
    PrintsFiles,
    PrintsValues,
    RunsArguments,
    Searches,
    Unpacks,
    Filters,
    KeepsLines,
    SelectsLines,
    Summarises,
    Tests,
    LoadsVariables,
    RunsBackticks,
}

impl Trait {
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// Sets the traits apart from the programs in the index. No program's table has a slash in its name.
pub const TRAIT_PREFIX: char = '/';

pub fn trait_key(name: &str) -> String {
    format!("{TRAIT_PREFIX}{name}")
}
