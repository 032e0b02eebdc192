//! Hides the cuts in polygons that come from vector tiles.

use std::collections::BTreeSet;

use glam::DVec2;
use rayon::prelude::*;

use super::runs::edges;
use crate::source::tiles::Borders;
use crate::sphere::fixed::{self, Position, UNITS_PER_DEGREE};

/// If an edge runs along a tile's border, the axis that is constant on it.
pub(super) fn border_axis(borders: Borders, start: Position, end: Position) -> Option<usize> {
    let corner = || borders.nearest_corner(start.map(|units| units as f64 / UNITS_PER_DEGREE));
    (0..2).find(|&axis| start[axis] == end[axis] && start[axis] == fixed::from_degrees(DVec2::from(corner()))[axis])
}

/// Gives the two sides of each border the same vertices. They then cancel exactly, where a projection would bend each
/// a little differently and open a seam.
pub(super) fn match_sides(rings: &mut [Vec<Position>], borders: Borders) {
    let key = |axis: usize, position: Position| (axis, position[axis], position[1 - axis]);
    let ends_on_border = |(start, end)| border_axis(borders, start, end).map(|axis| [key(axis, start), key(axis, end)]);
    let stops: BTreeSet<_> =
        rings.par_iter().flat_map_iter(|ring| edges(ring).filter_map(ends_on_border).flatten()).collect();
    rings.par_iter_mut().for_each(|ring| {
        let mut matched = Vec::with_capacity(ring.len());
        for (start, end) in edges(ring) {
            matched.push(start);
            let Some([from, to]) = ends_on_border((start, end)) else { continue };
            let first = matched.len();
            let between = stops.range(from.min(to)..from.max(to)).skip(1);
            matched.extend(between.map(|&(axis, line, along)| if axis == 0 { [line, along] } else { [along, line] }));
            if from > to {
                matched[first..].reverse();
            }
        }
        *ring = matched;
    });
}
