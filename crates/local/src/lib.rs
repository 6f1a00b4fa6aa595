//! The gate on a real machine. `hookgate-gate` decides and does no I/O; this crate gives it the machine's policy and
//! files, and writes its records.
//!
//! - [`machine::Machine`] finds the policy, the project and the state folder of the current account.
//! - [`hook::main`] is the hook process: one event in, one reply out, within the deadline.
//! - [`shell_prefix::run`] is the shell wrapper, which governs the output that no hook sees.
//! - [`output_files::OutputFiles`] stores originals and full outputs for both.
//! - [`allow`] makes and revokes grants, and [`grant_files::GrantFiles`] keeps them.
//! - [`approvals`] keeps refused calls for `hookgate request`, and records what becomes of them.
//! - [`secret_sources::LocalSources`] tells the gate which values are secrets on this machine.
//! - [`replay`] decides the calls in the ledger, or in transcripts, again.
//!
//! ```
//! use hookgate_local::machine::Machine;
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("policy.toml");
//! std::fs::write(&file, "[output]\nredact = true")?;
//!
//! let machine = Machine::new(Some(file), Some(folder.path().join("state")));
//! assert!(machine.policy(None)?.outputs().any(|output| output.redact.is_on()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod allow;
pub mod approvals;
pub mod binary_copy;
pub mod checked_client;
pub mod client_files;
pub mod grant_files;
mod history;
pub mod hook;
pub mod machine;
pub mod output_files;
pub mod replay;
mod saved_output;
pub mod saver;
pub mod secret_sources;
mod session;
pub mod shell_prefix;
pub mod undo;
