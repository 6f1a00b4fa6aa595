//! Resource limits.

/// Makes a write past `ulimit -f` on this thread fail like any other, instead of killing the process unanswered.
pub fn survive_file_size_limit() {
    // Blocking a valid signal cannot fail.
    #[cfg(unix)]
    let _ = nix::sys::signal::SigSet::from(nix::sys::signal::SIGXFSZ).thread_block();
}
