//! Links the release binary to start quickly, since the hook is a fresh process for every event.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name: &str, value: &str| env::var(name).is_ok_and(|set| set == value);
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("PROFILE", "release") && is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static
    {
        // At a fixed address there is nothing to relocate. With no unsafe code, little rides on a random one.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, libgcc_s need not be loaded.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive");
    }
}
