//! Finds the polygons that hold a position, exactly.
//!
//! A quadtree. A square lists the zones that first cover it wholly, and a leaf has the edges that touch it and knows
//! whether its corner is inside each of their polygons. So only the edges between that corner and a position count.

use std::cmp::Ordering;

use crate::sphere::crossing::{crossing, side};
use crate::sphere::fixed::{Position, TURN};

const LEAF_EDGES: usize = 6;
/// How often an edge may be stored, on average. Edges that coincide would otherwise be divided for ever.
const COPIES: f64 = 8.0;
/// Further copies for all the edges together, so that a few long ones are divided finely.
const FREE_COPIES: f64 = 1e6;
/// It reaches past the poles, so its corner is outside everything.
const ROOT: Square = Square { corner: [-TURN / 2; 2], side: TURN };

type Edge = [Position; 2];

/// What a square sees of one polygon.
pub(super) struct Outline {
    zone: u32,
    holds_corner: bool,
    edges: Vec<Edge>,
}

pub(super) struct Index(Node);

struct Node {
    covering: Box<[u32]>,
    contents: Contents,
}

enum Contents {
    Outlines(Box<[Outline]>),
    Quarters(Box<[Node; 4]>),
}

#[derive(Clone, Copy)]
struct Square {
    corner: Position,
    side: i64,
}

impl Outline {
    /// Of rings that combine even-odd, in whichever turns of the globe they lie.
    pub fn new(zone: u32, rings: &[Vec<Position>]) -> Self {
        let pairs = rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
        let edges = pairs.flat_map(|(&start, &end)| {
            let turn_of = |lon: i64| (lon + TURN / 2).div_euclid(TURN);
            let turns = turn_of(start[0].min(end[0]) - 1)..=turn_of(start[0].max(end[0]));
            turns.map(move |turn| [start, end].map(|[lon, lat]| [lon - turn * TURN, lat]))
        });
        Self { zone, holds_corner: false, edges: edges.collect() }
    }

    /// The position is in the same square as the corner.
    fn holds(&self, corner: Position, position: Position) -> bool {
        let bend = [position[0], corner[1]];
        let crossings = self.edges.iter().map(|&edge| crossing(edge, corner, bend) + crossing(edge, bend, position));
        self.holds_corner != (crossings.sum::<i32>() % 2 != 0)
    }

    fn touches(&self, corners: [Position; 2]) -> bool {
        self.edges.iter().any(|&edge| touches(edge, corners))
    }

    fn within(&self, square: Square, quarter: Square) -> Self {
        Self {
            zone: self.zone,
            holds_corner: self.holds(square.corner, quarter.corner),
            edges: self.edges.iter().copied().filter(|&edge| touches(edge, quarter.corners())).collect(),
        }
    }
}

impl Index {
    pub fn new(outlines: Vec<Outline>) -> Self {
        let copies = COPIES + FREE_COPIES / count_edges(&outlines).max(1) as f64;
        Self(Node::new(ROOT, outlines, copies))
    }

    /// Replaces `zones` with those that hold a position within ±180°, each once.
    ///
    /// A position on a border is in one of the zones that meet there, even if only one does.
    pub fn find(&self, position: Position, zones: &mut Vec<u32>) {
        zones.clear();
        let (mut node, mut square) = (&self.0, ROOT);
        let outlines = loop {
            zones.extend(node.covering.iter().copied());
            match &node.contents {
                Contents::Outlines(outlines) => break outlines,
                Contents::Quarters(quarters) => {
                    let is_beyond = |axis: usize| usize::from(position[axis] >= square.corner[axis] + square.side / 2);
                    let quarter = is_beyond(0) + 2 * is_beyond(1);
                    (node, square) = (&quarters[quarter], square.quarter(quarter));
                }
            }
        };
        let (mut first_bordering, mut is_taken) = (None, false);
        for outline in outlines {
            let is_held = outline.holds(square.corner, position);
            zones.extend(is_held.then_some(outline.zone));
            if outline.touches([position; 2]) {
                (first_bordering, is_taken) = (first_bordering.or(Some(outline.zone)), is_taken || is_held);
            }
        }
        zones.extend(first_bordering.filter(|_| !is_taken));
        if zones.len() > 1 {
            zones.sort_unstable();
            zones.dedup();
        }
    }

    /// Whether an edge touches a box within ±180°.
    pub fn has_edge_in(&self, corners: [Position; 2]) -> bool {
        self.0.has_edge_in(ROOT, corners)
    }
}

impl Node {
    /// Its leaves hold at most `copies` times as many edges as it is given.
    fn new(square: Square, mut outlines: Vec<Outline>, copies: f64) -> Self {
        let whole = outlines.iter().filter(|outline| outline.edges.is_empty() && outline.holds_corner);
        let covering = whole.map(|outline| outline.zone).collect();
        outlines.retain(|outline| !outline.edges.is_empty());
        let edges = count_edges(&outlines);
        if edges > LEAF_EDGES && square.side > 1 {
            let [a, b, c, d] = [0, 1, 2, 3].map(|quarter| square.quarter(quarter)).map(|quarter| {
                let seen = outlines.iter().map(|outline| outline.within(square, quarter));
                (quarter, Vec::from_iter(seen.filter(|outline| outline.holds_corner || !outline.edges.is_empty())))
            });
            let stored: usize = [&a, &b, &c, &d].iter().map(|(_, outlines)| count_edges(outlines)).sum();
            let copies = copies * edges as f64 / stored.max(edges) as f64;
            if copies >= 1.0 {
                drop(outlines);
                let node = |(quarter, outlines)| Self::new(quarter, outlines, copies);
                let (south, north) = match edges > 4096 {
                    true => rayon::join(|| rayon::join(|| node(a), || node(b)), || rayon::join(|| node(c), || node(d))),
                    false => ((node(a), node(b)), (node(c), node(d))),
                };
                return Self { covering, contents: Contents::Quarters(Box::new([south.0, south.1, north.0, north.1])) };
            }
        }
        outlines.iter_mut().for_each(|outline| outline.edges.shrink_to_fit());
        Self { covering, contents: Contents::Outlines(outlines.into()) }
    }

    fn has_edge_in(&self, square: Square, corners: [Position; 2]) -> bool {
        overlap(square.corners(), corners)
            && match &self.contents {
                Contents::Outlines(outlines) => outlines.iter().any(|outline| outline.touches(corners)),
                Contents::Quarters(nodes) => (0..4).any(|at| nodes[at].has_edge_in(square.quarter(at), corners)),
            }
    }
}

impl Square {
    fn quarter(self, quarter: usize) -> Self {
        let (side, [lon, lat]) = (self.side / 2, self.corner);
        Self { corner: [lon + side * (quarter & 1) as i64, lat + side * (quarter >> 1) as i64], side }
    }

    fn corners(self) -> [Position; 2] {
        [self.corner, self.corner.map(|low| low + self.side)]
    }
}

fn count_edges(outlines: &[Outline]) -> usize {
    outlines.iter().map(|outline| outline.edges.len()).sum()
}

/// Whether the box round two positions meets another, given by its low and high corners.
fn overlap([a, b]: [Position; 2], [low, high]: [Position; 2]) -> bool {
    let along = |axis: usize| (a[axis].min(b[axis]) <= high[axis]) & (a[axis].max(b[axis]) >= low[axis]);
    along(0) & along(1)
}

/// Whether an edge meets a box or its rim.
fn touches(edge: Edge, [low, high]: [Position; 2]) -> bool {
    let rises = (edge[1][0] > edge[0][0]) == (edge[1][1] > edge[0][1]);
    // The two corners that lie farthest to either side of it.
    let [one, other] = if rises { [[low[0], high[1]], [high[0], low[1]]] } else { [low, high] };
    overlap(edge, [low, high]) && {
        let first = side(edge, one);
        first == Ordering::Equal || first != side(edge, other)
    }
}
