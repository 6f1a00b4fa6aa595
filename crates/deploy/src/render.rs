//! Managed settings as a document for an administrator to deliver.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use hookgate_gate::ShellOutput;
use hookgate_policy::Policy;
use hookgate_settings::{Endpoint, Finding, Format, Os, Tier, is_user_area, lint, lock, managed_wrapper};

use crate::managed_options::ManagedOptions;
use crate::places::{Root, absolute_text, own_binary};
use crate::{advice, wrapper};

/// Lint findings that only repeat what the notes say an old client lacks.
const FINDINGS_OF_OLD_CLIENT: [&str; 4] =
    ["minimum-version", "fails-open", "gate-not-registered", "event-not-recorded"];
const WITHOUT_WRAPPER: &str =
    "the output of a command typed after `!` is not redacted, and the end of a long failure is cut off";

pub struct RenderRequest {
    /// The policy on this machine. Without one, the machine's managed policy or else `standard`.
    pub policy: Option<PathBuf>,
    /// Where the policy will be on the machines that get the settings. So too for `binary` and `state_dir`.
    pub policy_path: Option<String>,
    pub binary: Option<String>,
    pub state_dir: Option<String>,
    /// A server to send events to, in place of a binary.
    pub http: Option<Endpoint>,
    pub delivery: Delivery,
    /// Whether the settings name the shell wrapper.
    pub wrapper: bool,
    /// Without one, the delivery's own system, or else this one.
    pub os: Option<Os>,
    pub managed: ManagedOptions,
}

/// How the settings reach the client.
#[derive(Clone, Copy)]
pub enum Delivery {
    File,
    DropIn,
    Server,
    Profile,
    Registry,
    /// Not the settings, but the shell wrapper's script that they name.
    Wrapper,
}

pub struct RenderReport {
    pub text: String,
    /// What the settings cannot do, how to deliver them, and advice on the policy.
    pub notes: Vec<String>,
    pub findings: Vec<Finding>,
}

pub fn render(request: &RenderRequest) -> anyhow::Result<RenderReport> {
    let (format, own_os) = match request.delivery {
        Delivery::File | Delivery::DropIn | Delivery::Server | Delivery::Wrapper => (Format::Json, None),
        Delivery::Profile => (Format::Profile, Some(Os::Macos)),
        Delivery::Registry => (Format::Registry, Some(Os::Windows)),
    };
    let os = request.os.or(own_os).unwrap_or_else(Os::current);
    ensure!(own_os.is_none_or(|own| own == os), "a profile is for macOS, and a registry file for Windows");
    let policy = request.load_policy()?;
    let plan = request.managed.plan(request.endpoint(os)?, os, &policy)?;
    let mut rendered = plan.render()?;
    if matches!(request.delivery, Delivery::Wrapper) {
        let (text, notes) = (wrapper_script(&plan.endpoint, os)?, request.delivery_notes(&plan.endpoint, os));
        return Ok(RenderReport { text, notes, findings: Vec::new() });
    }

    let mut notes = rendered.lost.iter().map(|loss| format!("lost: {loss}")).collect::<Vec<_>>();
    notes.extend(request.delivery_notes(&plan.endpoint, os));
    if request.wrapper {
        wrapper_script(&plan.endpoint, os)?;
        let path = managed_wrapper(os);
        notes.push(format!(
            "deploy {path} first, too: no Bash call runs without it. This command prints it with --format wrapper"
        ));
        wrapper::register(path, &mut rendered.settings);
    } else if ShellOutput::of(&policy).needs_wrapper() {
        notes.push(wrapper_script(&plan.endpoint, os).map_or_else(
            |cause| format!("{cause}: {WITHOUT_WRAPPER}"),
            |_| format!("these settings have no shell-prefix wrapper, which --wrapper adds: {WITHOUT_WRAPPER}"),
        ));
    }
    notes.push(lock::features(&rendered.settings));
    notes.append(&mut rendered.sandbox_notes);
    notes.extend(advice::on_whole(&policy)?.iter().map(ToString::to_string));
    let mut findings = lint(Format::Json.write(&rendered.settings).as_bytes(), Tier::Managed);
    findings.retain(|finding| !FINDINGS_OF_OLD_CLIENT.contains(&finding.code));
    Ok(RenderReport { text: format.write(&rendered.settings), notes, findings })
}

fn wrapper_script(endpoint: &Endpoint, os: Os) -> anyhow::Result<String> {
    ensure!(os != Os::Windows, "there is no shell-prefix wrapper for Windows");
    wrapper::script(endpoint, &None).context("there is no shell-prefix wrapper without a binary on the machine")
}

impl RenderRequest {
    pub(crate) fn load_policy(&self) -> anyhow::Result<Policy> {
        if let Some(file) = self.policy.as_ref().filter(|file| !file.exists()) {
            bail!("{} does not exist: --policy is read here, and --policy-path says where it will be", file.display());
        }
        Root::new(None)?.base_policy(self.policy.as_deref(), Tier::Managed)
    }

    pub(crate) fn endpoint(&self, os: Os) -> anyhow::Result<Endpoint> {
        if let Some(endpoint) = &self.http {
            return Ok(endpoint.clone());
        }
        let is_here = os == Os::current();
        let on_target = |path: &String| if is_here { absolute_text(Path::new(path)) } else { Ok(path.clone()) };
        let own = Some(absolute_text(&own_binary()?)?).filter(|own| is_here && !is_user_area(own));
        let policy = match (&self.policy_path, &self.policy) {
            (Some(path), _) => Some(path.clone()),
            // A relative path names the author's own copy, which the machines do not have.
            (None, Some(file)) if is_here && file.is_absolute() => Some(absolute_text(file)?),
            (None, Some(_)) => Some(os.managed_policy().to_owned()),
            (None, None) => None,
        };
        Ok(Endpoint::Command {
            binary: self.binary.as_ref().map(on_target).transpose()?.or(own).unwrap_or_else(|| os.binary().to_owned()),
            policy,
            state_dir: self.state_dir.as_ref().map(on_target).transpose()?,
        })
    }

    fn delivery_notes(&self, endpoint: &Endpoint, os: Os) -> Vec<String> {
        let saving = match self.delivery {
            Delivery::File => format!("save this as {}", os.managed_settings()),
            Delivery::DropIn => format!("save this as {}; a later file's single values win", os.drop_in()),
            Delivery::Server => "server-managed settings displace every other managed source, hold one path for all \
                                 systems, and do not reach a client that uses another provider or base URL"
                .to_owned(),
            Delivery::Profile | Delivery::Registry => {
                "this displaces managed-settings.json and its drop-ins".to_owned()
            }
            Delivery::Wrapper => format!("save this as {}, owned by root, with mode 755", managed_wrapper(os)),
        };
        let reaches_cloud = matches!((self.delivery, endpoint), (Delivery::Server, Endpoint::Command { .. }));
        let cloud = "server-managed settings also reach cloud sessions, CI and the Agent SDK, which refuse every prompt \
                     unless they have the binary: install it there first, or render with --http";
        [saving, what_to_deploy(endpoint, os)].into_iter().chain(reaches_cloud.then(|| cloud.to_owned())).collect()
    }
}

/// What must be on the machines before the settings.
pub(crate) fn what_to_deploy(endpoint: &Endpoint, os: Os) -> String {
    match endpoint {
        Endpoint::Http { token_variable, .. } => {
            format!("every call is refused until {token_variable} holds a token")
        }
        Endpoint::Command { binary, policy: Some(policy), .. } => {
            format!("deploy {binary} and {policy} first: every call is refused while either is missing")
        }
        Endpoint::Command { binary, policy: None, .. } => format!(
            "deploy {binary} first. With no --policy, a machine that lacks {} goes by each user's own policy",
            os.managed_policy()
        ),
    }
}
