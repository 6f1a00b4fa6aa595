//! The access map as HTML. It has no script and no `style` attribute, so a strict content security policy allows it.

use std::fmt::{self, Display, Formatter, Write};

use super::picture::Picture;
use super::{Access, AccessMap};
use crate::printable;

/// The styles of [`AccessMap::to_html_fragment`], all under `.access-map`.
pub const ACCESS_MAP_CSS: &str = include_str!("map.css");

const PAGE_CSS: &str = ":root{color-scheme:light dark}body{max-width:72rem;margin:2rem auto;padding:0 1.25rem;\
font:15px/1.45 system-ui,sans-serif;background:light-dark(#fff,#14171c);color:light-dark(#1c2128,#e3e7ed)}\
h1{margin:0;font-size:1.6rem}";

/// A browser is slow to lay out longer tables.
const ROWS_PER_TABLE: usize = 500;

impl AccessMap {
    /// One element to put in a page that has [`ACCESS_MAP_CSS`].
    pub fn to_html_fragment(&self) -> String {
        Fragment(self).to_string()
    }

    /// A page that needs no other file.
    pub fn to_html_page(&self) -> String {
        format!(
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
             <title>hookgate access map</title><style>{PAGE_CSS}\n{ACCESS_MAP_CSS}</style></head>\n\
             <body><h1>Access map</h1>\n{}</body></html>\n",
            Fragment(self)
        )
    }
}

/// Recorded text, safe in an element or a quoted attribute.
pub(super) struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        printable(self.0).chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

struct Fragment<'a>(&'a AccessMap);

impl Display for Fragment<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let map = self.0;
        writeln!(f, r#"<section class="access-map">"#)?;
        if let (Some(from), Some(to)) = (map.from, map.to) {
            let (from, to) = (from.strftime("%F %R"), to.strftime("%F %R"));
            writeln!(
                f,
                r#"<p class="quiet">What agents tried from {from} to {to} UTC, and what the policy said.</p>"#
            )?;
            tiles(f, map)?;
            writeln!(f, "<figure>{}</figure>", Picture::of(map))?;
        } else {
            writeln!(f, r#"<p class="quiet">No calls were recorded.</p>"#)?;
        }
        let mut refused: Vec<_> = map.accesses.iter().filter(|access| access.attempts.refused > 0).collect();
        if !refused.is_empty() {
            refused.sort_by_key(|access| access.attempts.rank());
            writeln!(f, "<h2>Attempts refused</h2>")?;
            table(f, &refused)?;
        }
        unused_grants(f, map)?;
        if !map.accesses.is_empty() {
            writeln!(f, "<h2>All access</h2>")?;
        }
        for group in map.accesses.chunk_by(|a, b| a.kind == b.kind) {
            let heading = group.first().map_or("", |access| access.kind.heading());
            writeln!(f, r#"<details><summary>{heading} <span class="quiet">{}</span></summary>"#, group.len())?;
            table(f, &group.iter().collect::<Vec<_>>())?;
            writeln!(f, "</details>")?;
        }
        writeln!(f, "</section>")
    }
}

fn tiles(f: &mut Formatter<'_>, map: &AccessMap) -> fmt::Result {
    let outcomes = map.total.named().map(|(name, count)| (name, name, count));
    let grants = map.unused_grants.as_ref().map(|grants| ("plain", "grants never used", grants.len() as u64));
    write!(f, r#"<ul class="tiles">"#)?;
    for (class, label, count) in [("plain", "sessions", map.sessions)].into_iter().chain(outcomes).chain(grants) {
        write!(f, r#"<li class="{class}"><b>{count}</b>{label}</li>"#)?;
    }
    writeln!(f, "</ul>")
}

fn unused_grants(f: &mut Formatter<'_>, map: &AccessMap) -> fmt::Result {
    let Some(grants) = &map.unused_grants else { return Ok(()) };
    writeln!(f, "<h2>Grants never used</h2>")?;
    if grants.is_empty() {
        return writeln!(f, r#"<p class="quiet">None: every allow and approve rule was used.</p>"#);
    }
    write!(f, r#"<p class="quiet">The policy permits these, and no call needed them.</p><ul class="grants">"#)?;
    for grant in grants {
        write!(f, r#"<li><code>{}</code> <span class="quiet">{}</span></li>"#, Text(&grant.id), grant.verdict)?;
    }
    writeln!(f, "</ul>")
}

fn table(f: &mut Formatter<'_>, rows: &[&Access]) -> fmt::Result {
    write!(f, r#"<div class="scroll"><table><thead><tr><th>Who</th><th>Action</th><th>Target</th>"#)?;
    writeln!(
        f,
        r#"<th class="n">Allowed</th><th class="n">Asked</th><th class="n">Refused</th><th>Rules</th></tr></thead>"#
    )?;
    for Access { actor, kind, target, attempts, rules } in rows.iter().take(ROWS_PER_TABLE) {
        let (who, kind, target) = (actor.label(), kind.name(), Text(target));
        write!(f, "<tr><td>{}</td><td>{kind}</td><td><code>{target}</code></td>", Text(&who))?;
        for (class, count) in attempts.named() {
            match count {
                0 => write!(f, r#"<td class="n quiet">·</td>"#)?,
                _ => write!(f, r#"<td class="n {class}">{count}</td>"#)?,
            }
        }
        writeln!(f, "<td><code>{}</code></td></tr>", Text(&rules.join(", ")))?;
    }
    writeln!(f, "</table></div>")?;
    match rows.len().saturating_sub(ROWS_PER_TABLE) {
        0 => Ok(()),
        more => writeln!(f, r#"<p class="quiet">{more} more rows are in the JSON form of this map.</p>"#),
    }
}
