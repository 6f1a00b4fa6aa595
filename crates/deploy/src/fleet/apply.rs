//! Putting a bundle in force, and keeping it so.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use hookgate_fleet::wire::{DRIFT_MENDED, Forward};
use hookgate_fleet::{Bundle, Manifest, Standing};
use hookgate_ledger::Timestamp;
use hookgate_platform::{is_elevated, managed_policy_path, user_writable_part};
use hookgate_policy::Policy;
use hookgate_settings::{Document, Endpoint, Handler, Os, Settings, handlers, move_binary};

use super::agents::{Agents, Applied};
use super::headers_helper;
use super::membership::{FleetDir, Membership};
use super::telemetry::{Fitted, Routing, override_path};
use crate::places::{Root, Scope, read_if_there};
use crate::support_file::SupportFile;
use crate::wrapper;

pub(super) const LAST_GOOD: &str = "bundle.json";
/// The highest version that was in force before the last good bundle. After a signed move it is above that bundle's.
const FLOOR: &str = "floor";

pub struct Deployment<'a> {
    root: &'a Root,
    dir: &'a FleetDir,
    membership: &'a Membership,
    routing: Routing,
    /// The last good bundle. It stays in force when it expires.
    pub current: Option<Manifest>,
    floor: u32,
}

impl<'a> Deployment<'a> {
    pub fn open(root: &'a Root, dir: &'a FleetDir, membership: &'a Membership) -> anyhow::Result<Self> {
        let (current, floor) = stored(dir, membership)?;
        headers_helper::upgrade(root, membership)?;
        Ok(Self { root, dir, membership, routing: Routing::stored(dir)?, current, floor })
    }

    pub fn version(&self) -> u32 {
        self.current.as_ref().map_or(0, |current| current.version)
    }

    pub fn standing(&self) -> Standing {
        self.current.as_ref().map(|current| Standing::of(current, self.floor)).unwrap_or_default()
    }

    pub fn uploads_content(&self) -> bool {
        self.current.as_ref().and_then(|current| load(current).ok()).is_some_and(|policy| policy.uploads_content())
    }

    /// Rewrites each file that differs from the enrolment or the current bundle, and returns a line about each.
    pub fn repair_drift(&self) -> anyhow::Result<Vec<String>> {
        let (bundle_files, mut drift) =
            (self.current.as_ref().map(|current| self.files(current)).transpose()?, Vec::new());
        for file in self.membership.client_files()?.into_iter().chain(bundle_files.unwrap_or_default()) {
            if let Some(writable) =
                (self.root.is_this_machine() && is_elevated()).then(|| user_writable_part(&file.path)).flatten()
            {
                drift.push(format!("a user can write {}", writable.display()));
            }
            let what = match self.read(&file) {
                Some(present) if present == file.bytes => continue,
                Some(_) => "had been edited",
                None => "was missing",
            };
            let repair =
                file.write_shared(self.root).map_or_else(|error| format!("{error:#}"), |()| DRIFT_MENDED.into());
            drift.push(format!("{} {what}: {repair}", file.path.display()));
        }
        if let Some(current) = &self.current {
            drift.extend(self.check_binary(current).err().map(|error| error.to_string()));
            drift.extend(self.remove_unused_overrides().err().map(|error| format!("{error:#}")));
            self.compile();
        }
        let Applied { changed, problems } = self.apply_to_agents();
        Ok([drift, changed, problems].concat())
    }

    /// Puts the current bundle in force for the agents other than Claude Code.
    pub fn apply_to_agents(&self) -> Applied {
        let agents = |manifest| Agents { root: self.root, manifest, membership: self.membership }.apply();
        self.current.as_ref().map(agents).unwrap_or_default()
    }

    /// Follows a change in the machine's other telemetry settings, or in where the server forwards to.
    pub fn route_telemetry(&mut self, forwards: Option<&[Forward]>) -> anyhow::Result<()> {
        let routing = self.routing.refreshed(self.root, forwards)?;
        if routing != self.routing {
            self.routing = routing;
            self.repair_drift()?;
            self.routing.store(self.dir)?;
        }
        Ok(())
    }

    /// Why the settings in force send the server no telemetry.
    pub fn telemetry_problem(&self) -> Option<String> {
        self.fitted_telemetry()?.problem
    }

    fn fitted_telemetry(&self) -> Option<Fitted> {
        Some(self.routing.fit(&self.membership.server, &mut self.settings(self.current.as_ref()?).ok()?))
    }

    fn remove_unused_overrides(&self) -> anyhow::Result<()> {
        let is_used = self.fitted_telemetry().is_none_or(|fitted| fitted.overrides.is_some());
        if is_used { Ok(()) } else { self.root.remove_if_there(&override_path()) }
    }

    /// Applies all of a bundle, or changes nothing.
    pub fn replace(&mut self, text: &str) -> anyhow::Result<()> {
        let Bundle { manifest, .. } = Bundle::open_trusted(text, &self.membership.public_keys)?;
        let standing = self.standing();
        standing.admits(&manifest, Timestamp::now())?;
        load(&manifest).with_context(|| format!("this hookgate cannot load bundle {}", manifest.version))?;
        self.check_binary(&manifest)?;
        if self.root.is_this_machine() {
            crate::sandbox::ensure_programs(&self.settings(&manifest)?)
                .with_context(|| format!("bundle {} was not applied", manifest.version))?;
        }
        let files = self.files(&manifest)?;
        let before: Vec<_> = files.iter().map(|file| self.read(file)).collect();
        self.dir.write(FLOOR, &standing.floor.to_string())?;
        self.floor = standing.floor;
        // Storing the bundle commits the change: after a crash before it, the next sync puts the last good files back.
        let written = files.iter().try_for_each(|file| file.write_shared(self.root));
        if let Err(error) = written.and_then(|()| self.dir.write(LAST_GOOD, text)) {
            for (file, before) in files.into_iter().zip(before).rev() {
                // What cannot be undone now is repaired by the next sync.
                let _ = match before {
                    Some(bytes) => SupportFile { bytes, ..file }.write_shared(self.root),
                    None => self.root.locate(&file.path).and_then(|path| Ok(fs::remove_file(path)?)),
                };
            }
            return Err(error);
        }
        self.current = Some(manifest);
        // The next sync tries again, and reports a failure.
        drop(self.remove_unused_overrides());
        self.compile();
        Ok(())
    }

    /// In the order of writing. The settings come last, so that they never name a file that is not there yet; they
    /// are a drop-in, which leaves the machine's other managed settings to their owner.
    fn files(&self, manifest: &Manifest) -> anyhow::Result<Vec<SupportFile>> {
        let plain =
            |path: &Path, text: String| SupportFile { path: path.into(), bytes: text.into(), is_program: false };
        let (mut files, mut settings) =
            (vec![plain(managed_policy_path(), manifest.policy.clone())], self.settings(manifest)?);
        let overrides = self.routing.fit(&self.membership.server, &mut settings).overrides;
        let needs_wrapper = load(manifest).is_ok_and(|policy| wrapper::is_needed(self.root, Scope::Managed, &policy));
        if let Some(endpoint) = handlers(&settings).iter().find_map(Handler::endpoint).filter(|_| needs_wrapper) {
            let others = read_if_there(&self.root.locate(&Scope::Managed.settings_file()?)?)?.unwrap_or_default();
            let others = Document::parse(&others).map(|document| document.settings().clone()).unwrap_or_default();
            files.extend(wrapper::add(self.root, Scope::Managed, &endpoint, &others, &mut settings)?);
        }
        files.extend(super::request::access_file(self.membership, load(manifest).ok().as_ref())?);
        files.push(plain(Os::current().drop_in().as_ref(), serde_json::to_string_pretty(&settings)? + "\n"));
        if let Some(overrides) = overrides {
            files.push(plain(&override_path(), serde_json::to_string_pretty(&overrides)? + "\n"));
        }
        Ok(files)
    }

    /// The bundle's settings, naming the binary where this host has it: a package puts it elsewhere than `enroll` does.
    fn settings(&self, manifest: &Manifest) -> anyhow::Result<Settings> {
        let os = std::env::consts::OS;
        let settings = manifest.settings.get(os).and_then(|settings| settings.as_object()).cloned();
        let mut settings = settings.with_context(|| format!("bundle {} has no settings for {os}", manifest.version))?;
        if let Some(present) = self.root.system_binary() {
            for absent in Os::current().binaries().into_iter().filter(|usual| !self.root.has_lasting(usual)) {
                move_binary(&mut settings, absent, present);
            }
        }
        Ok(settings)
    }

    fn read(&self, file: &SupportFile) -> Option<Vec<u8>> {
        fs::read(self.root.locate(&file.path).ok()?).ok()
    }

    /// Settings that name a missing binary refuse every call.
    fn check_binary(&self, manifest: &Manifest) -> anyhow::Result<()> {
        for handler in handlers(&self.settings(manifest)?) {
            if let Some(Endpoint::Command { binary, .. }) = handler.endpoint() {
                let version = manifest.version;
                ensure!(self.root.has_file(&binary), "bundle {version} runs {binary}, which is not here");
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

/// The last good bundle, and the highest version that has been in force. A bundle whose key is no longer pinned is
/// ignored, so any version can replace it. Until then its files stay.
pub(super) fn stored(dir: &FleetDir, membership: &Membership) -> anyhow::Result<(Option<Manifest>, u32)> {
    let bundle = dir.read(LAST_GOOD)?.and_then(|text| Bundle::open_trusted(&text, &membership.public_keys).ok());
    let Some(Bundle { manifest, .. }) = bundle else { return Ok((None, 0)) };
    let floor = dir.read(FLOOR)?.map_or(Ok(0), |text| text.trim().parse());
    let floor = floor.with_context(|| format!("{} is not a version number", dir.path.join(FLOOR).display()))?;
    let floor = manifest.version.max(floor);
    Ok((Some(manifest), floor))
}

fn load(manifest: &Manifest) -> anyhow::Result<Policy> {
    Ok(Policy::from_text("policy.toml", &manifest.policy)?)
}
