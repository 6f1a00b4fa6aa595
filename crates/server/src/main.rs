//! The `hookgate-server` binary.

fn main() -> std::process::ExitCode {
    hookgate_server::main()
}
