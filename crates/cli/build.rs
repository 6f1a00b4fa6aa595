//! Links the release binary to start quickly, since the hook is a fresh process for every event.

use std::path::PathBuf;
use std::{env, error::Error, fs};

/// Patterns for the symbols that ordinary events run, from `scripts/list-hot-code`. A stale list only costs time.
const HOT_CODE: &str = include_str!("hot-code.txt");

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=hot-code.txt");
    let has = |name: &str, value: &str| env::var(name).is_ok_and(|set| set.contains(value));
    let is_dynamic_glibc = has("TARGET", "-linux-gnu") && !has("CARGO_CFG_TARGET_FEATURE", "crt-static");
    // mold reads no linker script of this kind.
    if !has("PROFILE", "release") || !is_dynamic_glibc || has("CARGO_ENCODED_RUSTFLAGS", "mold") {
        return Ok(());
    }
    // At a fixed address there is nothing to relocate. With no unsafe code of ours, little rides on a random one.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // With the unwinder linked in, libgcc_s need not be loaded.
    println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive");

    // Side by side, the hook's code takes a third of the page faults.
    let sections: String =
        HOT_CODE.lines().map(|symbol| format!("*(.text.{symbol} .text.unlikely.{symbol})\n")).collect();
    let start = "*crt1.o(.text) *crtbegin*.o(.text) *(.text.main .text.startup)";
    let script = PathBuf::from(env::var("OUT_DIR")?).join("hot-code.ld");
    fs::write(&script, format!("SECTIONS {{ .text.hot : {{ {start}\n{sections} }} }} INSERT BEFORE .text;"))?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    Ok(())
}
