//! One spelling for every path: absolute, with forward slashes, and a Windows drive as `/c/`.
//!
//! A path whose beginning cannot be known starts with a hole instead of a slash.

use crate::marked::{Marked, ToMarked, marked};
use crate::marks;

pub fn segments(path: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    // With a list, each character is compared in place. A lone `char` makes two calls for each of these short names.
    path.split(['/']).filter(|name| !matches!(*name, "" | "."))
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn is_hidden(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with('.') && !matches!(name, "." | "..")
}

pub fn parent(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/",
        Some((parent, _)) => parent,
        None if path.starts_with('/') => "/",
        None => ".",
    }
}

/// An absolute path, and each folder above it but the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(parent(path)).filter(|above| above.len() > 1))
}

/// The drive letter of a path such as `/c/Users`, and what follows it.
pub fn drive(path: &str) -> Option<(char, &str)> {
    let mut chars = path.strip_prefix('/')?.chars();
    let letter = chars.next().filter(char::is_ascii_alphabetic)?;
    matches!(chars.next(), None | Some('/')).then_some((letter, chars.as_str()))
}

/// Rewrites `C:\x`, `\\?\C:\x`, `\\localhost\c$\x` and the WSL and Cygwin mounts as `/c/x`.
pub fn from_windows(path: &str) -> Option<Marked> {
    if let Some(mounted) = path.strip_prefix("/mnt").or_else(|| path.strip_prefix("/cygdrive")) {
        return drive(mounted).map(|_| mounted.to_marked());
    }
    let prefixes = [r"\\?\", r"\\.\", "//?/", r"\\localhost\", r"\\127.0.0.1\"];
    let bare = prefixes.iter().find_map(|prefix| path.strip_prefix(prefix));
    let mut chars = bare.unwrap_or(path).chars();
    let letter = chars.next().filter(char::is_ascii_alphabetic)?.to_ascii_lowercase();
    chars.next().filter(|&c| c == ':' || (c == '$' && bare.is_some()))?;
    matches!(chars.next(), None | Some('/' | '\\')).then(|| marked!("/{letter}/{}", chars.as_str().replace('\\', "/")))
}

/// The path as seen from `cwd`. Its `..` stay, since what they mean depends on links.
pub fn join(cwd: &str, path: &str) -> Marked {
    if let Some(windows) = from_windows(path) {
        return windows;
    }
    let on_windows = drive(cwd).is_some() || path.starts_with(r"\\");
    let path = if on_windows { path.replace('\\', "/").to_marked() } else { path.to_marked() };
    if path.starts_with('/') || path.starts_with(marks::is_hole) { path } else { marked!("{cwd}/{path}") }
}

/// As [`join`], for plain text such as the disk gives.
pub fn join_plain(folder: &str, path: &str) -> String {
    join(&Marked::new(folder), &Marked::new(path)).plain().into_owned()
}

/// Whether an absolute path surely has its one spelling already, as nearly all have.
pub(crate) fn is_tidy(path: &str) -> bool {
    let Some(below_root) = path.strip_prefix('/') else { return false };
    let is_special = ["proc/", "mnt/", "cygdrive/"].iter().any(|folder| below_root.starts_with(folder));
    let is_name = |name: &[u8]| !matches!(name, b"" | b"." | b"..");
    !is_special && drive(path).is_none() && below_root.as_bytes().split(|byte| *byte == b'/').all(is_name)
}

/// Removes `.`, `..` and doubled slashes without looking at the disk.
pub fn tidy(path: &str) -> Marked {
    if is_tidy(path) {
        return path.to_marked();
    }
    let rooted = path.starts_with('/');
    let on_windows = drive(path).is_some();
    let mut kept: Vec<&str> = Vec::new();
    for name in segments(path) {
        match name {
            ".." if rooted || kept.len() > 1 => _ = kept.pop(),
            ".." => {}
            // Windows opens `.env`, `.env.` and `.env::$DATA` as the same file.
            _ if on_windows => kept.push(name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' '])),
            _ => kept.push(name),
        }
    }
    if let ["proc", _, "root", _, ..] = kept.as_slice() {
        kept.drain(..3);
    }
    [if rooted { "/" } else { "" }, &kept.join("/")].concat().to_marked()
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    let mut names = segments(path);
    segments(folder).all(|wanted| names.next().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
}

/// The variable in PowerShell's `env:NAME`.
pub(crate) fn environment_drive(path: &str) -> Option<Marked> {
    Some(path.to_ascii_uppercase().strip_prefix("ENV:")?.trim_start_matches(['/', '\\']).to_marked())
}
