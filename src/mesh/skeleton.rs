//! What stands in for edges that are out of sight, to keep fills closed.
//!
//! Seen from outside a box, any edges within it that have the same loose ends fill alike. An area that lies wholly in
//! the box has none, so a box of n areas needs about √n edges.

use std::ops::Range;

use super::cell::{Stored, Vertex};
use super::runs::{Run, Sides};
use crate::sphere::Cap;
use crate::sphere::fixed::{self, Position};

/// The stand-in for some consecutive cells.
#[derive(Debug)]
pub(crate) struct Skeleton {
    pub cap: Cap,
    pub cells: usize,
    pub vertices: Range<usize>,
}

/// In order: an owner, a position, and how many more of that owner's edges arrive there than leave.
#[derive(Default)]
pub(super) struct LooseEnds(Vec<((u32, Position), i32)>);

impl LooseEnds {
    pub fn of<'a>(runs: impl Iterator<Item = &'a Run>) -> Self {
        let mut ends = Vec::new();
        for Run { positions, sides: Sides { owners: [left, right], weight }, .. } in runs {
            let (start, end) = (positions[0], positions[positions.len() - 1]);
            for (owner, weight) in [(*left, *weight), (*right, -weight)] {
                if owner != 0 && weight != 0 && start != end {
                    ends.extend([((owner, start), -weight), ((owner, end), weight)]);
                }
            }
        }
        Self::net(ends)
    }

    pub fn joined(self, other: Self) -> Self {
        Self::net([self.0, other.0].concat())
    }

    fn net(mut ends: Vec<((u32, Position), i32)>) -> Self {
        // A stable sort merges two sorted halves in one pass.
        ends.sort_by_key(|(key, _)| *key);
        let sums = ends.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|end| end.1).sum()));
        Self(sums.filter(|(_, sum)| *sum != 0).collect())
    }

    /// Appends an edge from each loose start to an end of the same owner. `link_of` gives an owner's link.
    pub fn store(&self, stored: &mut Stored, link_of: impl Fn(u32) -> i32) -> Range<usize> {
        let first = stored.vertices.len();
        let each = |sign: i32| self.0.iter().flat_map(move |&(key, sum)| (0..sign * sum).map(move |_| key));
        for ((owner, start), (_, end)) in each(-1).zip(each(1)) {
            let vertex = |(position, link)| Vertex { position: fixed::wrapped(position), link };
            stored.vertices.extend([(start, link_of(owner)), (end, 0)].map(vertex));
        }
        stored.padded_from(first)
    }
}
