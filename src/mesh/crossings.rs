//! Finds out quickly whether a polygon needs repair, and how its rings nest.

use crate::sphere::crossing::{crossing, side};
use crate::sphere::fixed::Position;

const LEAF_EDGES: usize = 8;
/// Box tests allowed for each edge. Shapes that need more are left to the repair's sweep, which is never quadratic.
const EFFORT: usize = 16;

#[derive(Clone, Copy)]
struct Bounds {
    low: Position,
    high: Position,
}

impl Bounds {
    const EMPTY: Self = Self { low: [i64::MAX; 2], high: [i64::MIN; 2] };

    fn union(self, other: Self) -> Self {
        Self {
            low: [self.low[0].min(other.low[0]), self.low[1].min(other.low[1])],
            high: [self.high[0].max(other.high[0]), self.high[1].max(other.high[1])],
        }
    }

    fn meets(&self, other: &Self) -> bool {
        (self.low[0] <= other.high[0])
            & (other.low[0] <= self.high[0])
            & (self.low[1] <= other.high[1])
            & (other.low[1] <= self.high[1])
    }
}

struct Edge {
    start: Position,
    end: Position,
    bounds: Bounds,
    ring: u32,
    next: u32,
}

/// Boxes over runs of edges in ring order, which is spatial order enough. Node `n` has children `2n` and `2n + 1`.
pub(super) struct EdgeTree {
    edges: Vec<Edge>,
    nodes: Vec<Bounds>,
}

impl EdgeTree {
    pub fn new(rings: &[Vec<Position>]) -> Self {
        let mut edges = Vec::with_capacity(rings.iter().map(Vec::len).sum());
        for (ring, positions) in (0..).zip(rings) {
            let first = edges.len();
            edges.extend(positions.iter().enumerate().map(|(index, &start)| {
                let next = if index + 1 < positions.len() { index + 1 } else { 0 };
                let end = positions[next];
                let bounds = Bounds { low: start, high: start }.union(Bounds { low: end, high: end });
                Edge { start, end, bounds, ring, next: (first + next) as u32 }
            }));
        }
        let leaves = edges.len().div_ceil(LEAF_EDGES).next_power_of_two();
        let mut nodes = vec![Bounds::EMPTY; 2 * leaves];
        for (node, leaf) in nodes[leaves..].iter_mut().zip(edges.chunks(LEAF_EDGES)) {
            *node = leaf.iter().fold(Bounds::EMPTY, |bounds, edge| bounds.union(edge.bounds));
        }
        for node in (1..leaves).rev() {
            nodes[node] = nodes[2 * node].union(nodes[2 * node + 1]);
        }
        Self { edges, nodes }
    }

    /// False only if no two edges meet, other than each with the next.
    pub fn may_touch_itself(&self) -> bool {
        self.may_touch(1, 1, &mut (EFFORT * self.edges.len()))
    }

    fn may_touch(&self, a: usize, b: usize, effort: &mut usize) -> bool {
        if !self.nodes[a].meets(&self.nodes[b]) {
            return false;
        }
        let Some(left) = effort.checked_sub(1) else { return true };
        *effort = left;
        if let (Some(these), Some(those)) = (self.leaf(a), self.leaf(b)) {
            let mut near = these.filter(|&this| self.edges[this].bounds.meets(&self.nodes[b]));
            return near.any(|this| (those.start.max(this + 1)..those.end).any(|that| self.touch(this, that)));
        }
        let pairs = [(0, 0), (0, 1), (1, 1), (1, 0)];
        pairs[..if a == b { 3 } else { 4 }].iter().any(|(i, j)| self.may_touch(2 * a + i, 2 * b + j, effort))
    }

    fn leaf(&self, node: usize) -> Option<std::ops::Range<usize>> {
        let first = node.checked_sub(self.nodes.len() / 2)? * LEAF_EDGES;
        Some(first..self.edges.len().min(first + LEAF_EDGES))
    }

    fn touch(&self, this: usize, that: usize) -> bool {
        let (a, b) = (&self.edges[this], &self.edges[that]);
        let side = |edge: &Edge, position| side([edge.start, edge.end], position) as i32;
        let straddles = |a: &Edge, b: &Edge| side(a, b.start) * side(a, b.end) <= 0;
        a.next as usize != that
            && a.bounds.meets(&b.bounds)
            && b.next as usize != this
            && straddles(a, b)
            && straddles(b, a)
    }

    /// Whether the rings other than `ring` hold a position an odd number of times.
    pub fn is_inside_other_rings(&self, position: Position, ring: usize) -> bool {
        let ray = Bounds { low: position, high: [self.nodes[1].high[0] + 1, position[1]] };
        let (mut is_inside, mut pending) = (false, vec![1]);
        while let Some(node) = pending.pop() {
            match self.leaf(node) {
                _ if !self.nodes[node].meets(&ray) => {}
                None => pending.extend([2 * node, 2 * node + 1]),
                Some(leaf) => {
                    for edge in self.edges[leaf].iter().filter(|edge| edge.ring as usize != ring) {
                        is_inside ^= crossing([edge.start, edge.end], position, ray.high) != 0;
                    }
                }
            }
        }
        is_inside
    }
}
