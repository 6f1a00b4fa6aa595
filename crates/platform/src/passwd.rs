//! The system's list of accounts.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use hookgate_model::text::decode;

use crate::account_list_path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub name: String,
    pub uid: u32,
    pub gid: u32,
    /// None unless it is absolute.
    pub home: Option<PathBuf>,
}

/// One line of `/etc/passwd`.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let home = self.home.as_deref().unwrap_or(Path::new("")).display();
        writeln!(f, "{}:x:{}:{}::{home}:", self.name, self.uid, self.gid)
    }
}

/// The accounts in `etc/passwd` below `root`.
pub(crate) fn local(root: &Path) -> Vec<Entry> {
    entries(&read(&root.join("etc/passwd"))).collect()
}

/// Those, and the directory's accounts in the administrator's list.
pub(crate) fn listed(root: &Path) -> Vec<Entry> {
    let list = account_list_path();
    let list = read(&root.join(list.strip_prefix("/").unwrap_or(&list)));
    local(root).into_iter().chain(entries(&list)).collect()
}

pub(crate) fn find_local(uid: u32) -> Option<Entry> {
    entries(&read(Path::new("/etc/passwd"))).find(|entry| entry.uid == uid)
}

/// The name service is slow, so it is asked only for an account that is not local.
pub(crate) fn find(uid: u32) -> Option<Entry> {
    find_local(uid).or_else(|| from_name_service(uid))
}

pub(crate) fn read(path: &Path) -> String {
    decode(&fs::read(path).unwrap_or_default()).text.into_owned()
}

pub(crate) fn entries(passwd: &str) -> impl Iterator<Item = Entry> {
    passwd.lines().filter(|line| !line.starts_with(['#', '+', '-'])).filter_map(|line| {
        let mut fields = line.split(':');
        Some(Entry {
            name: fields.next()?.to_owned(),
            uid: fields.nth(1)?.parse().ok()?,
            gid: fields.next()?.parse().ok()?,
            home: absolute(fields.nth(1)?.into()),
        })
    })
}

fn absolute(home: PathBuf) -> Option<PathBuf> {
    home.is_absolute().then_some(home)
}

#[cfg(target_os = "linux")]
fn from_name_service(uid: u32) -> Option<Entry> {
    crate::directory::ask(&[uid]).pop()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn from_name_service(uid: u32) -> Option<Entry> {
    let user = nix::unistd::User::from_uid(uid.into()).ok()??;
    Some(Entry { name: user.name, uid, gid: user.gid.as_raw(), home: absolute(user.dir) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_broken_lines_are_passed_over() {
        let passwd =
            "#old:x:7:7::/old:/bin/sh\nbad\n+::::::\ndev:x:7:8:Dev:/home/dev:/bin/sh\nsvc:x:8:7:::/bin/false\n";
        let dev = Entry { name: "dev".into(), uid: 7, gid: 8, home: Some("/home/dev".into()) };
        let service = Entry { name: "svc".into(), uid: 8, gid: 7, home: None };
        assert_eq!(entries(passwd).collect::<Vec<_>>(), [dev, service]);
    }

    #[test]
    fn an_entry_is_written_as_it_is_read() {
        let entry = Entry { name: r"CORP\dev".into(), uid: 7, gid: 8, home: Some("/home/CORP/dev".into()) };
        assert_eq!(entries(&entry.to_string()).collect::<Vec<_>>(), [entry]);
    }
}
