//! Tells areas that tile the ground, as parcels and districts do, from those that stand apart.

use rustc_hash::FxHashSet;

use super::bounds::Bounds;
use super::content::{FACE_LEVEL, Kind, Piece};
use crate::mesh::edges;
use crate::sphere::cube::{self, CubeCell};
use crate::sphere::direction;
use crate::sphere::fixed::{self, Position};

/// Neighbours tile the ground if they share this much of their edges. Houses in a terrace share up to half.
const TILING_SHARE: f64 = 0.6;

/// The areas of one cell of the cube map.
pub(super) struct Tiling {
    /// By their fingerprints.
    edges: FxHashSet<i64>,
    /// Whether those that touch mostly lie side by side.
    is_tight: bool,
    level: u8,
}

/// A quarter of the size of its edge, which makes a set of them several times as quick.
fn fingerprint(start: Position, end: Position) -> i64 {
    let mix = |all: i64, units: &i64| (all.rotate_left(29) ^ units).wrapping_mul(0x5851_f42d_4c95_7f2d);
    start.iter().chain(&end).fold(0, mix)
}

impl Tiling {
    pub fn of(pieces: &[Piece], level: u8) -> Self {
        let rings = || pieces.iter().filter(|piece| matches!(piece.tag.kind, Kind::Ring | Kind::Arc));
        let mut all =
            FxHashSet::with_capacity_and_hasher(rings().map(|ring| ring.positions.len()).sum(), Default::default());
        all.extend(rings().flat_map(|ring| edges(ring.positions)).map(|(start, end)| fingerprint(start, end)));
        let all = Self { edges: all, is_tight: false, level };
        let shares = rings().map(|ring| all.shared(ring) as f64 / ring.positions.len() as f64);
        let excess: f64 = shares.filter(|share| *share > 0.0).map(|share| share - TILING_SHARE).sum();
        Self { is_tight: excess > 0.0, ..all }
    }

    /// What was part of a tiling at a finer level stays so until it is seen to stand alone.
    pub fn holds(&self, polygon: &[Piece]) -> bool {
        polygon.iter().filter(|piece| piece.tag.kind == Kind::Ring).any(|ring| match ring.tag.amount {
            0 => self.is_tight && self.shared(ring) > 0,
            _ => self.shared(ring) > 0 || self.may_have_neighbours_elsewhere(ring),
        })
    }

    fn shared(&self, ring: &Piece) -> usize {
        edges(ring.positions).filter(|&(start, end)| self.edges.contains(&fingerprint(end, start))).count()
    }

    fn may_have_neighbours_elsewhere(&self, ring: &Piece) -> bool {
        let (Bounds { low, high }, margin) = (ring.bounds(), 2 << self.level);
        let ([west, south], [east, north]) = (low.map(|units| units - margin), high.map(|units| units + margin));
        let depth = FACE_LEVEL.saturating_sub(self.level);
        let cell = |corner| CubeCell::holding(cube::key(direction(fixed::to_radians(corner))), depth);
        [[east, south], [east, north], [west, north]].map(cell) != [cell([west, south]); 3]
    }
}
