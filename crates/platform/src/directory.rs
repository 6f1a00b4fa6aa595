//! Accounts that come from a directory service, such as LDAP or Active Directory.
//!
//! Asking the directory means starting `getent`, which takes longer than the rest of a hook. So its answers are kept in
//! files of `/etc/passwd`'s format. An answer decides where the ledger is, so a file counts only if whoever can write it
//! could switch the gate off anyway.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use crate::locations::own_account_path;
use crate::passwd::{self, Entry};
use crate::{Readers, account_list_path, name_service, open_if_as_protected_as, write_as_protected_as, write_atomic};

/// How long the copy beside an account's own binary stands in for the directory.
const OWN_COPY_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// Where the `systemd` module looks for accounts.
const SYSTEMD_SOURCES: &str = "/run/systemd/userdb /etc/userdb /run/userdb /run/host/userdb /usr/lib/userdb";

/// The account of this process, from the administrator's list, the account's own copy or the directory.
pub(crate) fn current(uid: u32) -> Option<Entry> {
    let listed = kept_entry(&passwd::read(&account_list_path()), uid);
    listed.or_else(|| own_copy(uid)).or_else(|| {
        let entry = ask(&[uid]).pop()?;
        // This fails unless the account owns the binary, and then the next call asks again.
        let _ = keep_own_copy(&entry);
        Some(entry)
    })
}

/// The entries that the directory has for `uids`.
pub(crate) fn ask(uids: &[u32]) -> Vec<Entry> {
    if uids.is_empty() || !is_configured(&passwd::read(Path::new("/etc/nsswitch.conf")), has_systemd_sources) {
        return Vec::new();
    }
    let keys: Vec<String> = uids.iter().map(u32::to_string).collect();
    passwd::entries(&name_service::ask("passwd", &keys).unwrap_or_default()).collect()
}

/// Whether accounts can come from anywhere but `/etc/passwd`.
fn is_configured(nsswitch: &str, has_systemd_sources: fn() -> bool) -> bool {
    let lists = nsswitch.lines().filter_map(|line| line.split('#').next()?.trim_start().strip_prefix("passwd"));
    let mut modules = lists.flat_map(|list| list.split([' ', '\t', ':']));
    modules.any(|module| match module {
        "" | "files" => false,
        "systemd" => has_systemd_sources(),
        _ => true,
    })
}

fn has_systemd_sources() -> bool {
    SYSTEMD_SOURCES.split(' ').any(|folder| Path::new(folder).exists())
}

/// An entry is out of date once its home is no longer the account's.
fn kept_entry(list: &str, uid: u32) -> Option<Entry> {
    passwd::entries(list).find(|entry| entry.uid == uid).filter(owns_its_home)
}

fn owns_its_home(entry: &Entry) -> bool {
    entry.home.as_deref().and_then(owner) == Some(entry.uid)
}

fn owner(path: &Path) -> Option<u32> {
    Some(path.metadata().ok()?.uid())
}

fn own_copy(uid: u32) -> Option<Entry> {
    let binary = env::current_exe().ok()?;
    let mut file = open_if_as_protected_as(&own_account_path(&binary), &binary)?;
    let age = file.metadata().ok()?.modified().ok()?.elapsed().ok()?;
    let mut list = String::new();
    file.read_to_string(&mut list).ok()?;
    kept_entry(&list, uid).filter(|_| age < OWN_COPY_LIFETIME)
}

fn keep_own_copy(entry: &Entry) -> io::Result<()> {
    let binary = env::current_exe()?;
    if owns_its_home(entry) {
        write_as_protected_as(&own_account_path(&binary), entry.to_string().as_bytes(), &binary)?;
    }
    Ok(())
}

/// Writes the administrator's list anew, with each account that has a home here, is logged in, or was listed before.
pub fn refresh_account_list() -> io::Result<()> {
    let (path, local) = (account_list_path(), passwd::local(Path::new("/")));
    let before = passwd::read(&path);
    let mut uids: BTreeSet<u32> = passwd::entries(&before).map(|entry| entry.uid).chain(present_accounts()).collect();
    uids.retain(|&uid| uid != 0 && local.iter().all(|entry| entry.uid != uid));
    let answers = ask(&Vec::from_iter(uids.iter().copied()));
    // The directory may be out of reach for now, which must not move anyone's ledger.
    let entry = |uid| answers.iter().find(|entry| entry.uid == uid).cloned().or_else(|| kept_entry(&before, uid));
    let after: String = uids.into_iter().filter_map(entry).map(|entry| entry.to_string()).collect();
    if after == before { Ok(()) } else { write_atomic(&path, after.as_bytes(), Readers::Everyone) }
}

/// A directory does not list its accounts, so they are found by the folders that they own.
fn present_accounts() -> impl Iterator<Item = u32> {
    let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    // Winbind puts the homes of a domain in a folder of root's.
    let domains = inside("/home".into()).filter(|folder| owner(folder) == Some(0));
    let folders = ["/home".into(), "/run/user".into()].into_iter().chain(domains).flat_map(inside);
    folders.filter_map(|folder| owner(&folder)).chain(env::var("SUDO_UID").ok().and_then(|uid| uid.parse().ok()))
}

#[cfg(test)]
mod tests {
    use super::is_configured;

    #[test]
    fn only_a_module_that_can_know_other_accounts_counts_as_a_directory() {
        for local in ["", "passwd: files\ngroup: files sss", "#passwd: sss\npasswd:\tfiles systemd # ldap\r\n"] {
            assert!(!is_configured(local, || false), "{local}");
        }
        for directory in ["passwd: files sss", " passwd:winbind", "passwd : compat", "passwd files ldap"] {
            assert!(is_configured(directory, || false), "{directory}");
        }
        assert!(is_configured("passwd: files systemd", || true));
    }
}
