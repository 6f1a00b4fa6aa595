//! Putting a bundle in force, and keeping it so.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hookgate_fleet::{Bundle, Manifest, PublicKey};
use hookgate_ledger::Timestamp;
use hookgate_platform::managed_policy_path;
use hookgate_policy::Policy;
use hookgate_settings::{Endpoint, Os, handlers};

use super::{FleetDir, write_shared};
use crate::deploy::places::Root;

const LAST_GOOD: &str = "bundle.json";

pub struct Deployment<'a> {
    root: &'a Root,
    dir: &'a FleetDir,
    keys: &'a [PublicKey],
    /// The last good bundle. It stays in force when it expires.
    pub held: Option<Manifest>,
}

/// A managed file as a bundle has it.
struct Wanted {
    name: &'static Path,
    file: PathBuf,
    text: String,
}

impl<'a> Deployment<'a> {
    /// A bundle under a key that is no longer pinned holds nothing back; its files stay until another comes.
    pub fn open(root: &'a Root, dir: &'a FleetDir, keys: &'a [PublicKey]) -> anyhow::Result<Self> {
        let held = dir.read(LAST_GOOD)?.and_then(|text| Bundle::open_trusted(&text, keys).ok());
        Ok(Self { root, dir, keys, held: held.map(|bundle| bundle.manifest) })
    }

    pub fn version(&self) -> u32 {
        self.held.as_ref().map_or(0, |held| held.version)
    }

    pub fn uploads_content(&self) -> bool {
        self.held.as_ref().and_then(|held| load(held).ok()).is_some_and(|policy| policy.uploads_content())
    }

    /// Puts back the files that differ from the bundle held, and says which did.
    pub fn mend(&self) -> anyhow::Result<Vec<String>> {
        let (Some(held), mut drift) = (&self.held, Vec::new()) else { return Ok(Vec::new()) };
        for Wanted { name, file, text } in self.files(held)? {
            let what = match fs::read(&file) {
                Ok(present) if present == text.as_bytes() => continue,
                Ok(_) => "had been edited",
                Err(_) => "was missing",
            };
            let mended =
                write_shared(&file, text.as_bytes()).map_or_else(|error| format!("{error:#}"), |()| "put back".into());
            drift.push(format!("{} {what}: {mended}", name.display()));
        }
        drift.extend(self.check_binary(held).err().map(|error| error.to_string()));
        self.compile();
        Ok(drift)
    }

    /// Takes a bundle whole, or changes nothing.
    pub fn replace(&mut self, text: &str) -> anyhow::Result<()> {
        let Bundle { manifest, .. } = Bundle::open_trusted(text, self.keys)?;
        manifest.may_replace(self.version(), Timestamp::now())?;
        load(&manifest).with_context(|| format!("this hookgate cannot load bundle {}", manifest.version))?;
        self.check_binary(&manifest)?;
        let files = self.files(&manifest)?;
        let before: Vec<_> = files.iter().map(|wanted| fs::read(&wanted.file).ok()).collect();
        // The policy goes first, so that the settings never name one that is not there. Keeping the bundle is the
        // commit: after a crash before it, the next sync puts the last good files back and starts again.
        let written = files.iter().try_for_each(|wanted| write_shared(&wanted.file, wanted.text.as_bytes()));
        if let Err(error) = written.and_then(|()| self.dir.write(LAST_GOOD, text)) {
            for (Wanted { file, .. }, before) in files.iter().zip(before).rev() {
                // What cannot be undone now is mended by the next sync.
                let _ = before.map_or_else(|| Ok(fs::remove_file(file)?), |bytes| write_shared(file, &bytes));
            }
            return Err(error);
        }
        self.held = Some(manifest);
        self.compile();
        Ok(())
    }

    /// The settings are a drop-in, which leaves the machine's other managed settings to their owner.
    fn files(&self, manifest: &Manifest) -> anyhow::Result<[Wanted; 2]> {
        let wanted = |name: &'static Path, text| anyhow::Ok(Wanted { name, file: self.root.locate(name)?, text });
        let settings = serde_json::to_string_pretty(settings(manifest)?)? + "\n";
        Ok([
            wanted(managed_policy_path(), manifest.policy.clone())?,
            wanted(Os::current().drop_in().as_ref(), settings)?,
        ])
    }

    /// Settings that name a missing binary refuse every call.
    fn check_binary(&self, manifest: &Manifest) -> anyhow::Result<()> {
        for handler in handlers(settings(manifest)?) {
            if let Some(Endpoint::Command { binary, .. }) = handler.endpoint() {
                let version = manifest.version;
                ensure!(
                    self.root.locate(binary.as_ref())?.is_file(),
                    "bundle {version} runs {binary}, which is not here"
                );
            }
        }
        Ok(())
    }

    /// Users cannot write the compiled copy themselves. Without it the policy is only slower.
    fn compile(&self) {
        let policy = self.root.locate(managed_policy_path()).ok().and_then(|file| Policy::from_file(&file).ok());
        drop(policy.map(|policy| policy.keep_compiled()));
    }
}

fn load(manifest: &Manifest) -> anyhow::Result<Policy> {
    Ok(Policy::from_text("policy.toml", &manifest.policy)?)
}

fn settings(manifest: &Manifest) -> anyhow::Result<&hookgate_settings::Settings> {
    let os = std::env::consts::OS;
    let settings = manifest.settings.get(os).and_then(|settings| settings.as_object());
    settings.with_context(|| format!("bundle {} has no settings for {os}", manifest.version))
}
