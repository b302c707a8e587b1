//! The geometry of pictures: a document's graph where Spoon placed it, and the bars of timelines.

use std::time::Duration;

use samovar_server::repository::{Graph, Node};

/// Spoon's places leave little room for the counters under a name.
const SPREAD: f64 = 1.15;
const MARGIN: (f64, f64) = (75.0, 30.0);
/// How far from a box's middle an arrow begins and ends.
const CLEARANCE: f64 = 25.0;
const LABEL_WIDTH: usize = 22;
/// The first word that a step's type holds gives its icon.
const ICONS: [(&str, &str); 16] = [
    ("special", "start"),
    ("success", "check"),
    ("abort", "stop"),
    ("trans", "transformation"),
    ("job", "job"),
    ("sql", "table"),
    ("table", "table"),
    ("update", "table"),
    ("lookup", "search"),
    ("input", "file"),
    ("output", "file"),
    ("filter", "filter"),
    ("switch", "filter"),
    ("group", "sum"),
    ("calc", "sum"),
    ("sort", "sort"),
];

/// In percent.
pub(super) struct Bar {
    pub start: f64,
    pub length: f64,
}

impl Bar {
    pub fn within(whole: Duration, offset: Duration, length: Duration) -> Self {
        let share = |part: Duration| 100.0 * part.as_secs_f64() / whole.as_secs_f64().max(0.001);
        let length = share(length).clamp(0.35, 100.0);
        Self { start: share(offset).min(100.0 - length), length }
    }
}

pub(super) struct Drawing {
    pub width: f64,
    pub height: f64,
    pub boxes: Vec<Shape>,
    pub arrows: Vec<Arrow>,
}

pub(super) struct Shape {
    pub x: f64,
    pub y: f64,
    pub name: String,
    pub copy: u32,
    pub kind: String,
    pub label: String,
    pub icon: &'static str,
    /// A status or a change.
    pub tone: &'static str,
    /// Lines under the name.
    pub note: String,
    pub mark: String,
}

pub(super) struct Arrow {
    pub class: String,
    pub transform: String,
    pub length: f64,
}

/// A Chinese character is as wide as two letters.
fn shortened(name: &str) -> String {
    let mut width = 0;
    let fits = |c: &char| {
        width += if c.is_ascii() { 1 } else { 2 };
        width <= LABEL_WIDTH
    };
    let short: String = name.chars().take_while(fits).collect();
    if short.len() < name.len() { short + "…" } else { short }
}

fn shape(node: &Node, (x, y): (f64, f64)) -> Shape {
    let icon = ICONS.iter().find(|(word, _)| node.kind.to_lowercase().contains(word)).map_or("step", |(_, icon)| icon);
    let name = node.name.clone();
    let kind = node.kind.clone();
    let tone = node.change.map_or("", |change| change.as_str());
    Shape {
        x,
        y,
        label: shortened(&name),
        name,
        copy: node.copy,
        kind,
        icon,
        tone,
        note: String::new(),
        mark: String::new(),
    }
}

impl Drawing {
    pub fn of(graph: &Graph) -> Self {
        // A file that a program made may have no places at all.
        let is_placed = graph.nodes.iter().any(|node| (node.x, node.y) != (0, 0));
        let raw = |(index, node): (usize, &Node)| {
            if is_placed {
                (f64::from(node.x), f64::from(node.y))
            } else {
                (130.0 * (index % 6) as f64, 90.0 * (index / 6) as f64)
            }
        };
        let places: Vec<(f64, f64)> = graph.nodes.iter().enumerate().map(raw).collect();
        let (left, top) = places.iter().fold((f64::MAX, f64::MAX), |(left, top), (x, y)| (left.min(*x), top.min(*y)));
        let placed =
            |(x, y): &(f64, f64)| (((x - left) * SPREAD + MARGIN.0).round(), ((y - top) * SPREAD + MARGIN.1).round());
        let boxes: Vec<Shape> =
            graph.nodes.iter().zip(places.iter().map(placed)).map(|(node, at)| shape(node, at)).collect();
        let arrow = |hop: &samovar_server::repository::Hop| {
            let from = &boxes[hop.from];
            let to = &boxes[hop.to];
            let across = to.x - from.x;
            let down = to.y - from.y;
            let transform = format!(
                "translate({} {}) rotate({:.1}) translate({CLEARANCE})",
                from.x,
                from.y,
                down.atan2(across).to_degrees()
            );
            let class = format!("{} {}", hop.kind, hop.change.map_or("", |change| change.as_str()));
            Arrow { class, transform, length: (across.hypot(down) - 2.0 * CLEARANCE).max(6.0).round() }
        };
        let (right, bottom) =
            boxes.iter().fold((0.0f64, 0.0f64), |(right, bottom), it| (right.max(it.x), bottom.max(it.y)));
        Self {
            width: right + MARGIN.0,
            height: bottom + 2.4 * MARGIN.1,
            arrows: graph.hops.iter().map(arrow).collect(),
            boxes,
        }
    }
}
