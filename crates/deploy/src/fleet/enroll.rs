//! Trading an enrolment token for this machine's own credentials.

use std::env;
use std::path::PathBuf;

use anyhow::ensure;
use hookgate_fleet::PublicKey;
use hookgate_fleet::wire::{Enrolled, Enrolment};
use hookgate_platform::{Os, host_name};

use super::client::Client;
use super::membership::{FleetDir, Membership};
use super::telemetry::{Routing, collectors, variables};
use super::trust;
use crate::places::Root;
use crate::sources::Sources;
use crate::support_file::SupportFile;

pub struct EnrollRequest {
    pub server: String,
    pub token: String,
    /// The keys that the fleet's bundles may be signed with.
    pub public_keys: Vec<PublicKey>,
    /// PEM certificates to trust in place of the system's authorities.
    pub authorities: Option<String>,
    /// The name in the console. Without one, the host name.
    pub name: Option<String>,
    /// Replace an earlier enrolment.
    pub force: bool,
}

pub struct EnrollReport {
    pub enrolled: Enrolled,
    /// What the enrolment means for this machine's proxy, authorities and other collectors.
    pub notes: Vec<String>,
}

/// A bundle is refused on a machine that lacks the binary that it names, so this one is copied to the usual place if
/// none is there. `on_copy` hears how that went. A failure does not stop the enrolment: bundles may name another place.
pub fn enroll(
    root: &Root,
    request: EnrollRequest,
    on_copy: impl FnOnce(anyhow::Result<PathBuf>),
) -> anyhow::Result<EnrollReport> {
    let mut applicant = Membership::new(&request.server, &request.token, request.public_keys, request.authorities);
    if applicant.authorities.is_none() {
        applicant.extra_authorities = trust::added_by_environment()?;
    }
    let client = Client::new(&applicant)?;
    applicant.proxy.clone_from(&client.proxy);
    // Whatever can fail on this machine is tried before the token is spent.
    let dir = FleetDir::open(root)?;
    ensure!(request.force || !dir.is_enrolled(), "this machine is already enrolled; pass --force to enrol it again");
    if root.system_binary().is_none() {
        let binary = SupportFile::own_binary(crate::binary::managed_copy(root))?;
        on_copy(binary.write_shared(root).map(|()| binary.path));
    }

    let notes = notes(root, &applicant)?;

    let name = request.name.unwrap_or_else(host_name);
    let past = super::identity::past(root, &dir, &applicant)?;
    let enrolled = client.enroll(&Enrolment { name, os: env::consts::OS.to_owned(), past })?;
    // The token goes into a program that every user runs, and the server is not trusted to write programs.
    ensure!(is_token(&enrolled.telemetry_token), "the server's answer holds no usable token");
    let (token, telemetry_token) = (enrolled.host_token.clone(), enrolled.telemetry_token.clone());
    let membership = Membership { token, telemetry_token, ..applicant };
    dir.save_membership(&membership)?;
    // An earlier enrolment may have had an authority that this one has not.
    root.remove_if_there(trust::CLIENT_AUTHORITIES.as_ref())?;
    membership.client_files()?.iter().try_for_each(|file| file.write_shared(root))?;
    super::request::renew_access_file(root, &membership)?;
    Ok(EnrollReport { enrolled, notes })
}

fn notes(root: &Root, applicant: &Membership) -> anyhow::Result<Vec<String>> {
    let (server, mut notes) = (&applicant.server, Vec::new());
    if applicant.proxy.is_some() {
        notes.push("`hookgate sync` will use the same proxy".to_owned());
    }
    notes.extend(applicant.private_authorities().map(|_| match Os::current() {
        Os::Linux => format!("Claude Code will trust the same authorities, from {}", trust::CLIENT_AUTHORITIES),
        Os::Macos | Os::Windows => {
            "add the server's authority to the system's store, or Claude Code will send it no telemetry".to_owned()
        }
    }));
    notes.extend(Routing::default().refreshed(root, None)?.other_collectors(server).iter().map(|host| {
        format!("managed settings send telemetry to {host}. They stay in force until the server forwards it there")
    }));
    let in_shell =
        env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let personal = Sources::read(root)?.personal.into_iter().map(|source| (source.name, variables(&source.settings)));
    for (place, variables) in personal.chain([("this shell's variables".to_owned(), in_shell.collect())]) {
        notes.extend(collectors(&variables, server).iter().map(|host| {
            format!(
                "{place} send telemetry to {host}. A bundle's collector outranks them, so have the server forward it"
            )
        }));
    }
    Ok(notes)
}

/// Whether `text` has only the characters of the server's tokens, none of which means anything to a shell.
pub fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
