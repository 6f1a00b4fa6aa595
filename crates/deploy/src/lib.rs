//! Puts hookgate in force on a machine, keeps it so, and checks that it is. Each command is one function, which
//! returns a report for its caller to print.
//!
//! - [`places::Root`] is the file system to work on: this machine's, or a folder that stands for another's.
//!   [`places::Scope`] says whose settings are meant.
//! - [`install::install`] and [`uninstall::uninstall`] change those settings. [`render::render`] makes managed
//!   settings for another tool to deliver.
//! - [`agent`] has the same three for Codex, Copilot and Gemini.
//! - [`doctor::doctor`] checks that the gate is in force, and [`verify::verify`] that the client honours it.
//! - [`fleet::enroll::enroll`] joins a fleet, and [`fleet::sync::sync`] applies its bundle and uploads the ledgers.
//!   [`fleet::signing::sign`] makes a bundle.
//!
//! ```
//! use hookgate_deploy::install::{InstallRequest, install};
//! use hookgate_deploy::places::{Root, Scope};
//! use hookgate_deploy::uninstall::uninstall;
//!
//! let image = tempfile::tempdir()?;
//! let root = Root::new(Some(image.path()))?;
//! let request = InstallRequest {
//!     scope: Scope::Managed,
//!     binary: Some(hookgate_platform::Os::current().binary().into()),
//!     policy: None,
//!     state_dir: None,
//!     client: None,
//!     managed: Default::default(),
//! };
//!
//! let installed = install(&root, &request)?;
//! assert!(std::fs::read_to_string(&installed.settings)?.contains("PreToolUse"));
//!
//! uninstall(&root, Scope::Managed)?;
//! assert!(!installed.settings.exists());
//! # Ok::<(), anyhow::Error>(())
//! ```

pub mod advice;
pub mod agent;
pub mod binary;
pub mod client;
pub mod doctor;
mod file_changes;
pub mod findings;
pub mod fleet;
pub mod install;
mod install_record;
mod installation;
mod lock;
pub mod managed_options;
mod placement;
pub mod places;
mod plugin;
mod policy_text;
pub mod redaction;
pub mod render;
mod sandbox;
mod sources;
pub mod starter;
mod support_file;
pub mod uninstall;
pub mod verify;
mod wrapper;
