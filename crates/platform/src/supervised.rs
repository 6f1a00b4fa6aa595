//! Standing between a shell and its caller without either noticing: signals, the way it ended, and its pipes.

use std::fs::File;
use std::io;
use std::process::{Command, ExitStatus};

pub use imp::{
    end_as, forward_signals_to, is_same_file, readable, replace_process, standard_input, standard_outputs, user_id,
};

/// Whether this system has what the shell-prefix wrapper needs.
pub const CAN_SUPERVISE: bool = cfg!(unix);

#[cfg(unix)]
mod imp {
    use std::io::PipeReader;
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::time::Duration;

    use nix::errno::Errno;
    use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
    use nix::sys::signal::{SigSet, Signal, kill, raise};
    use nix::unistd::Pid;

    use super::{Command, ExitStatus, File, io};

    /// Becomes the command. Returns only if it could not be started.
    pub fn replace_process(command: &mut Command) -> io::Error {
        command.exec()
    }

    /// From now on, a signal that asks this process to end goes to `child` instead. Call it before any other thread
    /// is started, since a thread keeps the mask that it was born with.
    pub fn forward_signals_to(child: u32) -> io::Result<()> {
        use Signal::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
        let signals = SigSet::from_iter([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]);
        signals.thread_block()?;
        let forward =
            move || while signals.wait().and_then(|signal| kill(Pid::from_raw(child.cast_signed()), signal)).is_ok() {};
        std::thread::Builder::new().stack_size(64 << 10).spawn(forward).map(drop)
    }

    /// Ends this process with the child's exit code, or by the signal that ended the child.
    pub fn end_as(status: ExitStatus) -> ! {
        if let Some(signal) = status.signal().and_then(|number| Signal::try_from(number).ok()) {
            // Rust handles a few signals itself; those end in the exit code that a shell would report.
            let _ = SigSet::from(signal).thread_unblock().and_then(|()| raise(signal));
        }
        std::process::exit(status.code().or(status.signal().map(|number| 128 + number)).unwrap_or(1))
    }

    /// Waits until a pipe can be read without blocking, and says of each whether it can.
    pub fn readable(pipes: &[&PipeReader], patience: Duration) -> io::Result<Vec<bool>> {
        let mut polled: Vec<_> = pipes.iter().map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)).collect();
        match poll(&mut polled, PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX)) {
            Ok(_) | Err(Errno::EINTR) => Ok(polled.iter().map(|pipe| pipe.any() == Some(true)).collect()),
            Err(cause) => Err(cause.into()),
        }
    }

    /// This process's stdin, unbuffered, where it is a pipe.
    pub fn standard_input() -> io::Result<PipeReader> {
        Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
    }

    pub fn user_id() -> u32 {
        nix::unistd::getuid().as_raw()
    }

    /// This process's stdout and stderr, unbuffered.
    pub fn standard_outputs() -> io::Result<[File; 2]> {
        Ok([io::stdout().as_fd().try_clone_to_owned()?.into(), io::stderr().as_fd().try_clone_to_owned()?.into()])
    }

    pub fn is_same_file(one: &File, other: &File) -> bool {
        let identity = |file: &File| file.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()));
        identity(one).is_some() && identity(one) == identity(other)
    }
}

#[cfg(not(unix))]
mod imp {
    use super::{Command, ExitStatus, File, io};

    pub fn replace_process(command: &mut Command) -> io::Error {
        command.status().map_or_else(|cause| cause, |status| end_as(status))
    }

    pub fn forward_signals_to(_: u32) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn end_as(status: ExitStatus) -> ! {
        std::process::exit(status.code().unwrap_or(1))
    }

    pub fn readable(_: &[&io::PipeReader], _: std::time::Duration) -> io::Result<Vec<bool>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn standard_outputs() -> io::Result<[File; 2]> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn standard_input() -> io::Result<io::PipeReader> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn user_id() -> u32 {
        0
    }

    pub fn is_same_file(_: &File, _: &File) -> bool {
        false
    }
}
