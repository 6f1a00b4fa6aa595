//! The packs in `packs/`, as the build script compiled them.

const PACKS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/packs.rs"));

/// The base layer on a machine with no policy file.
pub(crate) const FALLBACK: &str = "standard";

pub fn pack_names<'a>() -> impl Iterator<Item = &'a str> {
    PACKS.iter().map(|(name, _)| *name)
}

pub(crate) fn compiled(name: &str) -> Option<&'static [u8]> {
    PACKS.iter().find(|(pack, _)| *pack == name).map(|(_, bytes)| *bytes)
}
