//! Follows curves on the Earth into the grid, as straight marks.

use glam::DVec2;
use rayon::prelude::*;

use crate::projection::{Extent, Mapping};
use crate::sphere::{direction, place_of};
use crate::tile::Grid;
use crate::tile::grid::{SQUARE, intersection};

/// A curve with hidden samples this many degrees apart can show only beside the rim, which has marks of its own.
const SHORTEST_HIDDEN: f64 = 0.05;
/// The rim is kept or dropped in pieces of at least this many degrees.
const SHORTEST_RIM: f64 = 0.05;
/// How far to either side of a cut the shaders may take a place, in degrees.
const LEEWAY: f64 = 1e-4;

/// A straight line in the grid, and how many pixels from it something can show.
#[derive(Clone, Copy, Debug)]
pub(in crate::tile) struct Mark {
    pub(super) ends: [DVec2; 2],
    pub(super) reach: f64,
}

impl Mark {
    /// Whether it enters a rectangle that is grown by a margin.
    pub(super) fn is_near(&self, extent: &Extent, margin: f64) -> bool {
        let ([start, end], half) = (self.ends, 0.5 * extent.size() + margin);
        let (offset, along) = (start.midpoint(end) - extent.middle(), 0.5 * (end - start));
        let is_beside_line = offset.perp_dot(along).abs() > half.dot(along.perp().abs());
        offset.abs().cmple(half + along.abs()).all() && !is_beside_line
    }
}

/// A position for each share of the way from 0 to 1, unless it is hidden.
type Curve<'a> = &'a dyn Fn(f64) -> Option<DVec2>;

pub(super) struct Tracer<'a> {
    mapping: &'a Mapping,
    /// In shares.
    tolerance: f64,
    reach: f64,
    /// Beyond this, nothing reaches into the grid at any zoom.
    relevant: Extent,
    /// Where a curve leaps a cut, it is divided down to this many degrees.
    shortest: f64,
}

impl<'a> Tracer<'a> {
    pub fn new(grid: &'a Grid, tolerance: f64, reach: f64) -> Self {
        let (mapping, margin) = (grid.mapping(), reach * grid.pixel(0));
        let relevant = Extent { min: SQUARE.min - margin, max: SQUARE.max + margin };
        let shortest = (0.01 * tolerance / mapping.flattening.pixels_per_radian).to_degrees();
        Self { mapping, tolerance, reach, relevant, shortest }
    }

    /// Edges that are straight in degrees.
    pub fn edges(&self, edges: impl ParallelIterator<Item = [DVec2; 2]>) -> Vec<Mark> {
        let marks = edges.fold(Vec::new, |mut marks, [start, end]| {
            self.curve(&|share| Some(start.lerp(end, share)), start.distance(end), &mut marks);
            marks
        });
        marks.collect::<Vec<_>>().concat()
    }

    /// Points that are close together share a mark.
    pub fn points(&self, places: impl ParallelIterator<Item = DVec2>) -> Vec<Mark> {
        let banks = |place: DVec2| {
            let [own, west, east] = [0.0, -LEEWAY, LEEWAY].map(|step| self.mapping.project(place + DVec2::X * step));
            let is_apart = |other: &DVec2| own.is_none_or(|own| own.distance(*other) > 1e-3);
            [own, west.filter(is_apart), east.filter(is_apart)].into_iter().flatten()
        };
        let positions = places.flat_map_iter(banks).filter(|&position| self.is_relevant([position]));
        let mut nodes: Vec<_> =
            positions.map(|at| (at / self.tolerance).round().to_array().map(|steps| steps as i64)).collect();
        nodes.par_sort_unstable();
        nodes.dedup();
        let position = |node: [i64; 2]| DVec2::from(node.map(|steps| steps as f64)) * self.tolerance;
        nodes.into_iter().map(|node| Mark { ends: [position(node); 2], reach: self.reach }).collect()
    }

    /// They come as near to every other tile as a rectangle within one tile does.
    pub fn diagonals(&self, [low, high]: [DVec2; 2]) -> [Mark; 2] {
        [[low, high], [low.with_x(high.x), high.with_x(low.x)]].map(|ends| Mark { ends, reach: self.reach })
    }

    /// A curve of places, some degrees long.
    pub fn curve(&self, places: Curve, degrees: f64, marks: &mut Vec<Mark>) {
        // Exactly along a cut or through a pole, rounding would toss it from bank to bank.
        let nudged = |place: DVec2| DVec2::new(place.x - 1.3e-10, place.y * (1.0 - 1e-11) + 0.7e-10);
        let positions = |share| self.mapping.project(nudged(places(share)?));
        self.follow(&positions, [0.0, 1.0].map(|share| (share, positions(share))), degrees, marks);
    }

    /// The parts of the map's own outline at which a shape may show, and so be cut off.
    pub fn rim(
        &self,
        may_have_edge: &dyn Fn([DVec2; 2]) -> bool,
        is_all_over: &dyn Fn(DVec2) -> bool,
        marks: &mut Vec<Mark>,
    ) {
        let flattening = &self.mapping.flattening;
        let mut pending: Vec<_> = flattening.domain.rim().collect();
        while let Some(([start, end], lobe)) = pending.pop() {
            let (middle, degrees) = (start.midpoint(end), start.distance(end).to_degrees());
            let place = place_of(self.mapping.chart_from_earth.transpose() * direction(middle));
            let is_mixed = may_have_edge(box_around(place, 0.5 * degrees + LEEWAY));
            if is_mixed && degrees > SHORTEST_RIM {
                pending.extend([([start, middle], lobe), ([middle, end], lobe)]);
            } else if is_mixed || is_all_over(place) {
                let positions = |share| Some(flattening.pixel(start.lerp(end, share), lobe));
                self.follow(&positions, [0.0, 1.0].map(|share| (share, positions(share))), degrees, marks);
            }
        }
    }

    /// Divides a stretch of a curve in three until it is straight. One sample would miss a bend like an S.
    fn follow(&self, curve: Curve, [from, to]: [(f64, Option<DVec2>); 2], degrees: f64, marks: &mut Vec<Mark>) {
        if let (Some(start), Some(end)) = (from.1, to.1)
            && degrees < SHORTEST_HIDDEN
            && start.distance(end) < self.tolerance
        {
            return self.add([start, end], marks);
        }
        let [first, second] =
            [1.0, 2.0].map(|thirds| from.0 + (to.0 - from.0) * thirds / 3.0).map(|at| (at, curve(at)));
        let samples = [from, first, second, to];
        let mut shown = samples.iter().filter_map(|(_, position)| *position);
        match samples.map(|(_, position)| position) {
            [Some(start), Some(first), Some(second), Some(end)] => {
                let stray = first.distance(start.lerp(end, 1.0 / 3.0)).max(second.distance(end.lerp(start, 1.0 / 3.0)));
                if !self.is_relevant([start, first, second, end]) {
                    return;
                } else if stray < 0.8 * self.tolerance {
                    return self.add([start, end], marks);
                }
            }
            [None, None, None, None] if degrees < 3.0 * SHORTEST_HIDDEN => return,
            _ => {}
        }
        if degrees < self.shortest {
            return shown.by_ref().for_each(|position| self.add([position; 2], marks));
        }
        samples.windows(2).for_each(|pair| self.follow(curve, [pair[0], pair[1]], degrees / 3.0, marks));
    }

    /// Whether a curve through some positions may come near the grid.
    fn is_relevant<const N: usize>(&self, positions: [DVec2; N]) -> bool {
        let extent = Extent::around(positions).unwrap_or_default();
        let grown = Extent::centred(extent.middle(), DVec2::splat(3.0 * extent.size().max_element()));
        intersection(&grown, &self.relevant).is_some()
    }

    fn add(&self, ends: [DVec2; 2], marks: &mut Vec<Mark>) {
        let is_covered = |last: &Mark| ends.iter().all(|end| end.distance(last.ends[1]) < self.tolerance);
        if !marks.last().is_some_and(is_covered) && self.is_relevant(ends) {
            marks.push(Mark { ends, reach: self.reach });
        }
    }
}

/// A box that holds all places within some degrees of one.
fn box_around(place: DVec2, degrees: f64) -> [DVec2; 2] {
    let furthest = (place.y.abs() + degrees).min(90.0).to_radians();
    let half = DVec2::new((degrees / furthest.cos()).min(360.0), degrees);
    [place - half, place + half]
}
