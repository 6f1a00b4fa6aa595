//! An administrator's side of the fleet: making the signing key, and signing a policy with its managed settings.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, ensure};
use hookgate_fleet::{Audience, CONTENT_ADVISORY, Manifest, PublicKey, SecretKey};
use hookgate_platform::{Readers, private_file, write_atomic};
use hookgate_policy::{Policy, Signing};
use hookgate_settings::{Endpoint, Os};
use jiff::Timestamp;

use super::signing_options;
use crate::advice;
use crate::managed_options::ManagedOptions;

const NO_COLLECTOR: &str =
    "without --collector the server gets no telemetry, so it cannot find calls that run past the gate";

pub struct SignRequest<'a> {
    pub policy: &'a Path,
    pub version: u32,
    pub audience: Audience,
    /// The options that were given. Each outranks the policy's `[signing]` table, and is saved there.
    pub options: Signing,
    pub managed: ManagedOptions,
}

pub struct SignedBundle {
    pub text: String,
    /// What the administrator should know before publishing it.
    pub advisories: BTreeSet<String>,
    /// The keys that were written to the policy's `[signing]` table.
    pub saved: Vec<String>,
}

/// Makes a key pair. An existing `secret_file` is never replaced.
pub fn create_key_files(secret_file: &Path, public_file: &Path) -> anyhow::Result<PublicKey> {
    let key = SecretKey::generate()?;
    private_file()
        .write(true)
        .create_new(true)
        .open(secret_file)
        .and_then(|mut file| writeln!(file, "{}", key.expose()).and_then(|()| file.sync_all()))
        .with_context(|| format!("cannot create {}", secret_file.display()))?;
    write_atomic(public_file, format!("{}\n", key.public()).as_bytes(), Readers::Everyone)
        .with_context(|| format!("cannot write {}", public_file.display()))?;
    Ok(key.public())
}

pub fn sign(request: &SignRequest<'_>, key: &SecretKey) -> anyhow::Result<SignedBundle> {
    let written = Policy::from_file(request.policy)?;
    let given = request.options.clone().or(signing_options::of_managed(&request.managed)?);
    let stored = signing_options::stored(&written)?;
    let changes = signing_options::changes(request.policy, &given, &stored);
    let options = given.or(stored);
    let managed = signing_options::managed(&options)?;
    let text = signing_options::without_table(written.flatten()?)?;
    // Loaded as a host will load it.
    let policy = Policy::from_text(&request.policy.display().to_string(), &text)?;
    ensure!(
        !policy.base().approval_keys().any(|granting| granting.parse() == Ok(key.public())),
        "`[approval] keys` names the key that signs bundles; give it the server's, from `hookgate fleet grant-key`"
    );

    let (mut settings, mut advisories) = (BTreeMap::new(), BTreeSet::new());
    for (os, binary) in
        [(Os::Linux, &options.bin), (Os::Macos, &options.macos_bin), (Os::Windows, &options.windows_bin)]
    {
        let binary = binary.as_deref().unwrap_or(os.binary());
        ensure!(!hookgate_settings::is_user_area(binary), "{binary} is where users can replace it");
        let endpoint = Endpoint::Command {
            binary: binary.to_owned(),
            policy: Some(os.managed_policy().to_owned()),
            state_dir: None,
        };
        let mut plan = managed.plan(endpoint, os, &policy)?;
        if let Some(telemetry) = &mut plan.telemetry {
            // A helper of the organisation's own is for the system whose kind of path it has.
            telemetry.headers_helper.take_if(|helper| !os.is_absolute(helper));
            telemetry.headers_helper.get_or_insert_with(|| os.headers_helper());
            advisories.extend(telemetry.capture.iter().map(|kind| format!("telemetry carries {}", kind.content())));
        }
        let rendered = plan.render()?;
        super::agents::add_to_bundle(&policy, &plan, key_in_manifest(os), &mut settings, &mut advisories)?;
        advisories.extend(rendered.lost.into_iter().chain(rendered.sandbox_notes));
        settings.insert(key_in_manifest(os).to_owned(), rendered.settings.into());
    }
    advisories.extend(policy.uploads_content().then(|| CONTENT_ADVISORY.to_owned()));
    advisories.extend(options.collector.is_none().then(|| NO_COLLECTOR.to_owned()));
    advisories.extend(advice::on_whole(&written)?.iter().map(ToString::to_string));

    let signed = Timestamp::now();
    let manifest = Manifest {
        version: request.version,
        signed,
        expires: signed.checked_add(signing_options::life(&options)?)?,
        policy: text,
        settings,
        audience: request.audience.clone(),
    };
    let text = manifest.sign(key)?;

    let mut saved: Vec<_> = changes.iter().map(|(key, _)| key.clone()).collect();
    if !changes.is_empty()
        && let Err(cause) = signing_options::save(request.policy, &changes)
    {
        let (file, keys) = (request.policy.display(), std::mem::take(&mut saved).join(", "));
        advisories.insert(format!("cannot save {keys} in {file} ({cause:#}); give the same options next time"));
    }
    Ok(SignedBundle { text, advisories, saved })
}

const fn key_in_manifest(os: Os) -> &'static str {
    match os {
        Os::Linux => "linux",
        Os::Macos => "macos",
        Os::Windows => "windows",
    }
}
