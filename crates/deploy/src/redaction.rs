//! Turning redaction on in a policy file, for a user who has asked for that.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context;
use hookgate_platform::{Account, Readers, managed_policy_path, user_policy_path, write_atomic};
use hookgate_policy::Policy;

use crate::places::{Root, Scope};
use crate::policy_text::{edited, set, with_table_at_end};

/// The same rules as hold where there is no policy at all.
const STANDARD: &str = "version = 1\ninclude = [\"standard\"]\n";

/// The policy file in which redaction can be turned on for an installation.
pub struct RedactionOffer {
    pub file: PathBuf,
    /// Whether the file is the base policy. A new base policy must include `standard`, which it replaces.
    is_base: bool,
}

impl RedactionOffer {
    /// `None` if a policy has turned redaction on already, or there is no home to keep one in. `named` is the policy
    /// that was installed with `--policy`.
    pub fn find(root: &Root, scope: Scope, named: Option<&Path>) -> anyhow::Result<Option<Self>> {
        let base = root.base_policy(named, scope.tier())?;
        let redacts = |policy: &Policy| policy.outputs().any(|output| output.redact.is_on());
        // A project's policy has no say in `[output]`.
        let users = if scope == Scope::Managed { Vec::new() } else { root.own_policies(Scope::User)? };
        if redacts(&base) || users.iter().any(redacts) {
            return Ok(None);
        }
        let managed = root.locate(managed_policy_path())?;
        Ok(match named {
            Some(file) => Some(Self { file: file.to_owned(), is_base: true }),
            None if scope == Scope::Managed => Some(Self { file: managed, is_base: true }),
            None => user_policy(root)?.map(|file| Self { file, is_base: !managed.exists() }),
        })
    }

    /// Sets `redact = true`, and keeps the rest of the file as it is.
    pub fn accept(&self) -> anyhow::Result<()> {
        let edit = || -> anyhow::Result<()> {
            let bytes = match fs::read(&self.file) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => (if self.is_base { STANDARD } else { "" }).into(),
                read => read?,
            };
            let edited = with_redaction(&bytes)?;
            fs::create_dir_all(self.file.parent().unwrap_or(&self.file))?;
            Ok(write_atomic(&self.file, edited.as_bytes(), Readers::Owner)?)
        };
        edit()
            .with_context(|| format!("hookgate is installed, but cannot turn on redaction in {}", self.file.display()))
    }
}

/// The one that the hook reads: it looks in the account's own home first, which is the last of the homes.
fn user_policy(root: &Root) -> anyhow::Result<Option<PathBuf>> {
    let homes = Account::current().homes();
    let files = homes.iter().map(|home| root.locate(&user_policy_path(home))).collect::<anyhow::Result<Vec<_>>>()?;
    Ok(files.iter().rfind(|file| file.exists()).or(files.first()).cloned())
}

fn with_redaction(policy: &[u8]) -> anyhow::Result<String> {
    edited(policy, |mut document| {
        let Some(output) = document.get_mut("output") else {
            return Ok(with_table_at_end(&document, "[output]\nredact = true\n"));
        };
        set(output.as_table_like_mut().context("`output` is not a table")?, "redact", true.into());
        Ok(document.to_string())
    })
}

#[cfg(test)]
mod tests {
    use super::with_redaction;

    #[test]
    fn only_the_one_setting_changes() {
        for (before, after) in [
            ("", "[output]\nredact = true\n"),
            ("# mine\nversion = 1\n# [output]", "# mine\nversion = 1\n# [output]\n\n[output]\nredact = true\n"),
            ("[output]\n# why\nredact  =  false # later\n", "[output]\n# why\nredact  =  true # later\n"),
            ("[output] # a\ncompact = true\n\n[[rule]]\n", "[output] # a\ncompact = true\nredact = true\n\n[[rule]]\n"),
            ("output = { redact = [] }\n", "output = { redact = true }\n"),
            ("output.compact = true\n", "output.compact = true\noutput.redact = true\n"),
            ("[[output.patterns]]\nname = 'a'\n", "[output]\nredact = true\n[[output.patterns]]\nname = 'a'\n"),
            ("\u{feff}# a\r\n[output]\r\n", "\u{feff}# a\r\n[output]\r\nredact = true\r\n"),
        ] {
            assert_eq!(with_redaction(before.as_bytes()).unwrap(), after);
        }
    }
}
