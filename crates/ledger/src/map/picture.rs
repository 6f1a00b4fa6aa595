//! The map's picture: actors on the left, resources on the right, and a line for each outcome between them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use super::html::Text;
use super::{AccessMap, Attempts};
use crate::{ActionKind, printable};

const ACTORS: usize = 10;
/// For each kind: this many of the most refused or questioned resources, and as many of the most used.
const RESOURCES_EACH_WAY: usize = 3;

const WIDTH: usize = 1100;
const ROW: usize = 22;
const ACTOR_WIDTH: usize = 270;
const ACTOR_HEIGHT: usize = 46;
const RESOURCE_X: usize = 540;
const BAR_X: usize = 900;
const BAR_WIDTH: f64 = 140.0;

pub(super) struct Picture {
    actors: Vec<Node>,
    headings: Vec<(usize, ActionKind)>,
    resources: Vec<Resource>,
    height: usize,
}

#[derive(Clone, Default)]
struct Node {
    label: String,
    attempts: Attempts,
    y: usize,
}

#[derive(Default)]
struct Resource {
    node: Node,
    /// By the actor's place in the picture.
    links: BTreeMap<usize, Attempts>,
}

impl Picture {
    pub fn of(map: &AccessMap) -> Self {
        let (mut actors, places) = busiest_actors(map);
        let mut kinds: BTreeMap<ActionKind, BTreeMap<&str, Resource>> = BTreeMap::new();
        for access in &map.accesses {
            let resource = kinds.entry(access.kind).or_default().entry(&access.target).or_default();
            resource.node.attempts.add(access.attempts);
            let place = places.get(&access.actor).copied().unwrap_or_default();
            resource.links.entry(place).or_default().add(access.attempts);
        }
        let (mut headings, mut resources, mut y) = (Vec::new(), Vec::new(), 0);
        for (kind, targets) in kinds {
            y += ROW;
            headings.push((y, kind));
            for mut resource in notable(targets) {
                y += ROW;
                resource.node.y = y;
                resources.push(resource);
            }
            y += ROW / 2;
        }
        let height = (y + ROW / 2).max(actors.len() * (ACTOR_HEIGHT + 14));
        let step = height / actors.len().max(1);
        for (place, actor) in actors.iter_mut().enumerate() {
            actor.y = place * step + step / 2;
        }
        Self { actors, headings, resources, height }
    }

    fn draw_resource(&self, f: &mut Formatter<'_>, Resource { node, links }: &Resource, most: f64) -> fmt::Result {
        let Node { label, attempts: Attempts { allowed, asked, refused }, y } = node;
        // By square root, so that one refusal still shows beside thousands of ordinary calls.
        let share = |count: u64| (count as f64 / most).sqrt();
        write!(
            f,
            "<g class=\"resource\"><title>{}: {allowed} allowed, {asked} asked, {refused} refused</title>",
            Text(label)
        )?;
        for (actor, attempts) in links.iter().filter_map(|(&place, attempts)| Some((self.actors.get(place)?, attempts)))
        {
            for (lane, (class, count)) in attempts.named().into_iter().enumerate().filter(|(_, (_, count))| *count > 0)
            {
                let (from, middle) = (actor.y + lane * 10 - 10, (ACTOR_WIDTH + RESOURCE_X) / 2);
                let path = format!("M{ACTOR_WIDTH} {from}C{middle} {from} {middle} {y} {RESOURCE_X} {y}");
                write!(f, r#"<path class="{class}" stroke-width="{:.1}" d="{path}"/>"#, 1.2 + 7.0 * share(count))?;
            }
        }
        let worst =
            node.attempts.named().into_iter().rfind(|(_, count)| *count > 0).map_or("allowed", |(name, _)| name);
        write!(f, r#"<circle class="{worst}" cx="{RESOURCE_X}" cy="{y}" r="4.5"/>"#)?;
        write!(f, r#"<text class="target" x="{}" y="{}">{}</text>"#, RESOURCE_X + 12, y + 4, Text(&fit(label, 44)))?;
        let (total, mut x) = (node.attempts.sum(), BAR_X as f64);
        for (class, count) in node.attempts.named().into_iter().filter(|(_, count)| *count > 0) {
            let width = (BAR_WIDTH * share(total) * count as f64 / total as f64).max(3.0);
            write!(f, r#"<rect class="{class}" x="{x:.1}" y="{}" width="{width:.1}" height="10"/>"#, y - 5)?;
            x += width;
        }
        writeln!(f, r#"<text class="quiet" x="{:.1}" y="{}">{total}</text></g>"#, x + 6.0, y + 4)
    }
}

impl Display for Picture {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let label = "Who used which resources. The tables below hold the same facts.";
        writeln!(f, r#"<svg viewBox="0 0 {WIDTH} {}" role="img" aria-label="{label}">"#, self.height)?;
        for (y, kind) in &self.headings {
            writeln!(f, r#"<text class="heading" x="{}" y="{}">{}</text>"#, RESOURCE_X + 12, y + 4, kind.heading())?;
        }
        let most = self.resources.iter().map(|resource| resource.node.attempts.sum()).max().unwrap_or(1);
        for resource in &self.resources {
            self.draw_resource(f, resource, most as f64)?;
        }
        for Node { label, attempts, y } in &self.actors {
            let (top, width) = (y - ACTOR_HEIGHT / 2, ACTOR_WIDTH - 1);
            write!(f, r#"<g class="actor"><title>{}</title>"#, Text(label))?;
            write!(f, r#"<rect x="1" y="{top}" width="{width}" height="{ACTOR_HEIGHT}" rx="7"/>"#)?;
            write!(f, r#"<text class="name" x="12" y="{}">{}</text>"#, y - 3, Text(&fit(label, 28)))?;
            let (total, refused) = (attempts.sum(), attempts.refused);
            writeln!(f, r#"<text class="quiet" x="12" y="{}">{total} tried, {refused} refused</text></g>"#, y + 14)?;
        }
        write!(f, "</svg>")
    }
}

/// The actors to draw, with the rest merged into the last, and the place of each actor among them.
fn busiest_actors(map: &AccessMap) -> (Vec<Node>, BTreeMap<&super::Actor, usize>) {
    let mut totals: BTreeMap<_, Attempts> = BTreeMap::new();
    for access in &map.accesses {
        totals.entry(&access.actor).or_default().add(access.attempts);
    }
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|(_, attempts)| Reverse(attempts.sum()));
    let (count, mut nodes, mut places) = (totals.len(), Vec::<Node>::new(), BTreeMap::new());
    for (rank, (actor, attempts)) in totals.into_iter().enumerate() {
        match nodes.last_mut() {
            Some(rest) if rank >= ACTORS => {
                rest.label = format!("{} others", count - ACTORS + 1);
                rest.attempts.add(attempts);
            }
            _ => nodes.push(Node { label: actor.label(), attempts, y: 0 }),
        }
        places.insert(actor, nodes.len() - 1);
    }
    (nodes, places)
}

/// The resources to draw, with the rest merged into one.
fn notable(targets: BTreeMap<&str, Resource>) -> Vec<Resource> {
    let label = |(target, resource): (&str, Resource)| Resource {
        node: Node { label: target.into(), ..resource.node },
        ..resource
    };
    let mut resources: Vec<_> = targets.into_iter().map(label).collect();
    resources.sort_by_key(|resource| resource.node.attempts.rank());
    if resources.len() <= RESOURCES_EACH_WAY * 2 + 1 {
        return resources;
    }
    if let Some(rest) = resources.get_mut(RESOURCES_EACH_WAY..) {
        rest.sort_by_key(|resource| Reverse(resource.node.attempts.sum()));
    }
    let mut rest = Resource::default();
    rest.node.label = format!("and {} more", resources.len() - RESOURCES_EACH_WAY * 2);
    for resource in resources.drain(RESOURCES_EACH_WAY * 2..) {
        rest.node.attempts.add(resource.node.attempts);
        for (place, attempts) in resource.links {
            rest.links.entry(place).or_default().add(attempts);
        }
    }
    resources.push(rest);
    resources
}

/// Shortens from the middle, since the end of a path says most. A wide character takes two columns.
fn fit(text: &str, columns: usize) -> String {
    let chars: Vec<char> = printable(text).chars().collect();
    let width = |c: char| if c >= '\u{2e80}' { 2 } else { 1 };
    if chars.iter().copied().map(width).sum::<usize>() <= columns {
        return chars.into_iter().collect();
    }
    let within = |mut left: usize| move |c: &&char| left.checked_sub(width(**c)).map(|rest| left = rest).is_some();
    let start = chars.iter().take_while(within(columns / 3));
    let end: Vec<_> = chars.iter().rev().take_while(within(columns - columns / 3 - 1)).collect();
    start.chain(&['…']).chain(end.into_iter().rev()).collect()
}
