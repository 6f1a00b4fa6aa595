//! What hosts, tokens and groups may be called.

use crate::failure::Failure;

pub fn checked_name(name: &str) -> Result<&str, Failure> {
    let name = name.trim();
    let fits = (1..=253).contains(&name.len()) && !name.contains(char::is_control);
    fits.then_some(name)
        .ok_or_else(|| Failure::bad_request("a name has 1 to 253 bytes and no control characters").at("name"))
}

pub fn checked_group(group: Option<&str>) -> Result<&str, Failure> {
    let group = group.unwrap_or("default");
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let fits = (1..=64).contains(&group.len()) && group.bytes().all(plain);
    fits.then_some(group).ok_or_else(|| Failure::bad_request("a group is named with 1 to 64 of A-Z, a-z, 0-9, -, _, ."))
}
