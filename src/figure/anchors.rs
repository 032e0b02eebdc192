//! Where on a feature its name can go.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::{DVec2, DVec3, IVec2};
use rayon::prelude::*;

use crate::source::vector::Vector;
use crate::source::{Part, Shape};
use crate::sphere::fixed::{self, Position};
use crate::sphere::{Edges, arc, direction, direction_of, rings};

/// Cells along the longer side of an area's box.
const GRID: f64 = 48.0;
const MOST_PARTS: usize = 4;
const MOST_ANCHORS: usize = 96;

/// The main part of a feature: its largest area, else its longest line, else its first point.
pub(crate) struct Site {
    pub feature: u32,
    pub shape: Shape,
    /// Steradians, radians, or 0.
    pub size: f64,
    vector: Arc<Vector>,
    parts: Range<usize>,
    edges: Edges,
    /// Its next largest parts, for when this one is out of sight or crowded.
    others: Vec<Self>,
    anchors: OnceLock<Vec<DVec3>>,
}

/// One for each feature that has a geometry, in order.
pub(crate) fn sites(vector: &Arc<Vector>, edges: Edges) -> Vec<Arc<Site>> {
    let features = vector.features.parts.par_chunk_by(|a, b| a.feature == b.feature);
    features.filter_map(|parts| Site::of(vector, parts, edges).map(Arc::new)).collect()
}

impl Site {
    /// Of one feature, given its parts in a vector.
    pub fn of(vector: &Arc<Vector>, parts: &[Part], edges: Edges) -> Option<Self> {
        let shapes = parts.chunk_by(|_, next| next.shape == Shape::Hole).filter(|parts| !parts[0].range.is_empty());
        let sites = shapes.filter_map(|parts| {
            let first = vector.features.parts.element_offset(&parts[0])?;
            let (Part { feature, shape, .. }, parts) = (parts[0].clone(), first..first + parts.len());
            let site = Site {
                feature,
                shape,
                size: 0.0,
                vector: vector.clone(),
                parts,
                edges,
                others: Vec::new(),
                anchors: OnceLock::new(),
            };
            Some(Site { size: site.measure(), ..site })
        });
        let rank = |site: &Site| (site.shape == Shape::Outer, site.shape == Shape::Line, site.size);
        let mut others: Vec<_> = sites.collect();
        others.sort_by(|a, b| rank(b).partial_cmp(&rank(a)).unwrap_or(std::cmp::Ordering::Equal));
        others.truncate(MOST_PARTS);
        let main = (!others.is_empty()).then(|| others.remove(0))?;
        others.retain(|other| other.shape == main.shape && other.size > 0.1 * main.size);
        Some(Site { others, ..main })
    }

    /// Directions on the Earth, the best first. There is at least one.
    pub fn anchors(&self) -> &[DVec3] {
        self.anchors.get_or_init(|| {
            let mut anchors = match self.shape {
                Shape::Points => Vec::new(),
                Shape::Line => self.along(),
                _ => within(&self.rings()),
            };
            anchors.extend(anchors.is_empty().then(|| self.corner()));
            anchors.extend(self.others.iter().flat_map(Self::anchors));
            anchors
        })
    }

    /// A place on it that takes no time to find.
    pub(super) fn corner(&self) -> DVec3 {
        direction_of(self.vector.features.coordinates[self.own_parts()[0].range.start].into())
    }

    /// Those of the main part.
    pub fn own_parts(&self) -> &[Part] {
        &self.vector.features.parts[self.parts.clone()]
    }

    fn rings(&self) -> Vec<Vec<Position>> {
        let features = &self.vector.features;
        let rings = self.own_parts().iter().map(|part| &features.coordinates[part.range.clone()]);
        rings::polygon(rings, self.edges, features.winding).rings
    }

    fn line(&self) -> Vec<DVec3> {
        let line = rings::loose_line(&self.vector.features.coordinates[self.own_parts()[0].range.clone()], self.edges);
        line.into_iter().map(|position| direction(fixed::to_radians(position))).collect()
    }

    fn measure(&self) -> f64 {
        match self.shape {
            Shape::Points => 0.0,
            Shape::Line => self.line().windows(2).map(|edge| arc(edge[0], edge[1])).sum(),
            // Where the first ring only goes round a pole, a later one is the coast.
            _ => self
                .rings()
                .iter()
                .map(|ring| {
                    let corners = ring.iter().chain(ring.first()).map(|&position| fixed::to_radians(position));
                    let base = fixed::to_radians(ring[0]).y.sin();
                    let flat: Vec<_> = corners.map(|corner| corner.with_y(corner.y.sin() - base)).collect();
                    0.5 * flat
                        .windows(2)
                        .map(|edge| (edge[1].x - edge[0].x) * (edge[0].y + edge[1].y))
                        .sum::<f64>()
                        .abs()
                })
                .fold(0.0, f64::max),
        }
    }

    /// The middle of a line, then its quarters and eighths.
    fn along(&self) -> Vec<DVec3> {
        let line = self.line();
        let at = |eighths: f64| {
            let mut rest = self.size * eighths / 8.0;
            line.windows(2).find_map(|edge| {
                let length = arc(edge[0], edge[1]);
                rest -= length;
                (rest < 0.0).then(|| edge[1].lerp(edge[0], -rest / length).try_normalize()).flatten()
            })
        };
        [4.0, 2.0, 6.0, 3.0, 5.0, 1.0, 7.0].into_iter().filter_map(at).collect()
    }
}

/// Places well inside a polygon: first the one with most room near its middle, then others spread over it.
fn within(rings: &[Vec<Position>]) -> Vec<DVec3> {
    let corners = rings.iter().flatten().map(|&position| [fixed::to_radians(position); 2]);
    let Some([low, high]) = corners.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) else { return Vec::new() };
    // Names are wide, so room from east to west counts for more.
    let ground = (high - low) * DVec2::new(0.6 * low.midpoint(high).y.cos(), 1.0);
    let size = (GRID * ground / ground.max_element()).ceil().max(DVec2::splat(3.0)).as_ivec2();
    let cell = (high - low) / size.as_dvec2();
    // A border of empty cells lies all round.
    let index = |at: IVec2| ((at.y + 1) * (size.x + 2) + at.x + 1) as usize;
    let mut crossings = vec![0_u32; index(size) + 1];
    for ring in rings {
        let in_cells = |&position: &Position| (fixed::to_radians(position) - low) / cell - 0.5;
        ring.iter().map(in_cells).fold(in_cells(&ring[ring.len() - 1]), |a, b| {
            for row in a.y.min(b.y).ceil() as i32..a.y.max(b.y).ceil() as i32 {
                let x = a.x + (b.x - a.x) * (f64::from(row) - a.y) / (b.y - a.y);
                crossings[index(IVec2::new(x.ceil() as i32, row).clamp(IVec2::ZERO, size))] += 1;
            }
            b
        });
    }
    let mut inside = Vec::new();
    for y in 0..size.y {
        let parities = (0..size.x).map(|x| IVec2::new(x, y)).scan(0, |sum, at| {
            *sum += crossings[index(at)];
            Some((at, *sum % 2 == 1))
        });
        inside.extend(parities.filter(|(_, is_inside)| *is_inside).map(|(at, _)| at));
    }

    // The distance to the outside, in two sweeps: Borgefors (1986).
    let mut room = vec![0.0_f64; crossings.len()];
    inside.iter().for_each(|&at| room[index(at)] = f64::INFINITY);
    for (&at, sign) in inside.iter().zip(std::iter::repeat(1)).chain(inside.iter().rev().zip(std::iter::repeat(-1))) {
        let (here, row) = (index(at), (sign * (size.x + 2)) as isize);
        let behind = |back: isize| room[here.wrapping_add_signed(-back)];
        let (straight, diagonal) = (behind(sign as isize).min(behind(row)), behind(row - 1).min(behind(row + 1)));
        room[here] = room[here].min(straight + 1.0).min(diagonal + std::f64::consts::SQRT_2);
    }
    let middle = inside.iter().map(|at| at.as_dvec2()).sum::<DVec2>() / inside.len() as f64;
    let merit = |at: IVec2| room[index(at)] - 0.25 * at.as_dvec2().distance(middle);
    inside.sort_by_cached_key(|&at| (-1000.0 * merit(at)) as i64);
    let mut chosen: Vec<IVec2> = Vec::new();
    for at in inside {
        let is_apart = || chosen.iter().rev().all(|other| other.distance_squared(at) >= 9);
        // Every other cell each way is fine enough for the rest.
        let is_second_best = at % 2 == IVec2::ZERO && room[index(at)] > 1.5;
        if chosen.is_empty() || (chosen.len() < MOST_ANCHORS && is_second_best && is_apart()) {
            chosen.push(at);
        }
    }
    chosen.into_iter().map(|at| direction(low + cell * (at.as_dvec2() + 0.5))).collect()
}
