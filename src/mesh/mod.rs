//! Turns features into the edges that shaders trace, in cells with levels of detail. Knows nothing of projections.
//!
//! An area is not triangulated. It is a set of directed edges, each with a weight: how much more covered its left is
//! than its right. What is inside is thereby decided once, here, and no rotation can change it.

mod borders;
mod cell;
mod crossings;
mod footprint;
mod guides;
mod octants;
mod outlines;
mod repair;
mod runs;
mod simplify;
mod skeleton;
mod tiers;

use glam::DVec2;
use rayon::prelude::*;

pub(crate) use cell::{Cell, GROUP, Vertex};
pub(crate) use outlines::Outlines;
pub(crate) use repair::boundary;
pub(crate) use runs::{Sides, edges, only_closes};

pub(crate) use footprint::EdgeIndex;

use crate::source::{Features, Part, Shape};
use crate::sphere::fixed::{self, Position};
use crate::sphere::{Edges, Region, rings};
use runs::Run;

/// Positions in one styled mesh. Each may begin a run, and every third an area, whose look takes 32 bytes of one binding.
const MOST_STYLED_POSITIONS: usize = 2_500_000;

/// Vector data in the form that is uploaded: it holds for every projection, rotation and zoom.
#[derive(Debug, Default)]
pub struct Mesh {
    pub(crate) vertices: Vec<Vertex>,
    /// In a styled mesh: how far along its line each vertex is, and what each run parts.
    pub(crate) distances: Vec<u32>,
    pub(crate) sides: Vec<Sides>,
    pub(crate) cells: Vec<Cell>,
    pub(crate) points: Vec<[i32; 2]>,
    pub(crate) has_areas: bool,
    pub(crate) has_lines: bool,
    /// How many outer rings were boxes that read both ways round the globe.
    pub(crate) ambiguous_boxes: usize,
}

/// A polygon's boundary or a line, and its owner.
type Owned<T> = (T, u32);

impl Mesh {
    /// Prepares features whose edges run as `edges` says, to be drawn all alike.
    pub fn new(features: &Features, edges: Edges) -> Self {
        Self::plain_from(features, Outlines::Written(edges))
    }

    pub(crate) fn plain_from(features: &Features, outlines: Outlines) -> Self {
        let (polygons, ambiguous_boxes) = outlines.polygons(features);
        let rings = polygons.into_iter().flat_map(|(rings, _)| rings).map(|ring| (ring, 1)).collect();
        let points = features.parts.par_iter().filter(|part| part.shape == Shape::Points);
        Self {
            points: points.flat_map_iter(|part| &features.coordinates[part.range.clone()]).map(point).collect(),
            ambiguous_boxes,
            ..Self::of(rings, outlines.lines(features), features, false)
        }
    }

    /// Prepares areas and lines so that each feature can have its own style. The meshes are to be drawn in order:
    /// there are more than one where areas overlap.
    pub fn styled(features: &Features, edges: Edges) -> Vec<Self> {
        Self::styled_from(features, Outlines::Written(edges))
    }

    pub(crate) fn styled_from(features: &Features, outlines: Outlines) -> Vec<Self> {
        let (polygons, ambiguous_boxes) = outlines.polygons(features);
        let (boundaries, owners): (Vec<_>, Vec<_>) = polygons.into_iter().unzip();
        let mut tiers = vec![Vec::new(); tiers::MOST_TIERS];
        for ((tier, rings), owner) in tiers::of(&boundaries).into_iter().zip(boundaries).zip(owners) {
            tiers[tier].push((rings, owner));
        }
        let areas = tiers.into_iter().flat_map(|tier| batches(tier, |(rings, _)| rings.iter().map(Vec::len).sum()));
        let areas = areas.collect::<Vec<_>>().into_par_iter().map(|batch| {
            let rings = batch.into_iter().flat_map(|(rings, owner)| rings.into_iter().map(move |ring| (ring, owner)));
            Self { ambiguous_boxes, ..Self::of(rings.collect(), Vec::new(), features, true) }
        });
        let lines = batches(outlines.lines(features), |line| line.positions.len());
        areas.chain(lines.into_par_iter().map(|batch| Self::of(Vec::new(), batch, features, true))).collect()
    }

    pub(crate) fn is_styled(&self) -> bool {
        !self.sides.is_empty()
    }

    fn of(rings: Vec<Owned<Vec<Position>>>, lines: Vec<Run>, features: &Features, is_styled: bool) -> Self {
        let (mut rings, owners): (Vec<_>, Vec<_>) = rings.into_iter().unzip();
        if let Some(borders) = features.borders {
            borders::match_sides(&mut rings, borders);
        }
        let mut runs = runs::dissolve(&rings, &owners, features.borders);
        let (has_areas, has_lines) = (!runs.is_empty(), !lines.is_empty());
        runs.extend(lines);
        let (cells, cell::Stored { vertices, distances, sides }) = cell::build(octants::split(runs), is_styled);
        Self { cells, vertices, distances, sides, has_areas, has_lines, ..Self::default() }
    }

    /// The narrowest box of longitudes and latitudes that holds everything.
    pub fn region(&self) -> Option<Region> {
        let mut boxes: Vec<[DVec2; 2]> = self.points.iter().map(|&point| [degrees(point); 2]).collect();
        boxes.extend(self.cells.iter().flat_map(|cell| &cell.run_boxes));
        Region::around(boxes)
    }

    /// Enough of its places, in degrees, to frame it to within `tolerance` radians.
    pub(crate) fn extremities(&self, tolerance: f64) -> impl Iterator<Item = DVec2> {
        let vertices = self.cells.iter().flat_map(move |cell| &self.vertices[cell.within(tolerance)]);
        vertices.map(|vertex| vertex.position).chain(self.points.iter().copied()).map(degrees)
    }
}

pub(crate) fn degrees(position: [i32; 2]) -> DVec2 {
    DVec2::from(position.map(f64::from)) / fixed::UNITS_PER_DEGREE
}

/// A longitude and latitude as it is stored.
pub(crate) fn point(degrees: &[f64; 2]) -> [i32; 2] {
    // Adding this leaves the nearest whole number in the low bits, several times as fast as rounding and wrapping.
    const NO_FRACTION: f64 = (3_u64 << 51) as f64;
    degrees.map(|angle| (angle * fixed::UNITS_PER_DEGREE + NO_FRACTION).to_bits() as i32)
}

/// What each polygon's rings mean, with the row of its feature.
pub(crate) fn read_polygons(features: &Features, edges: Edges) -> impl ParallelIterator<Item = (u32, rings::Polygon)> {
    let coordinates = |part: &Part| &features.coordinates[part.range.clone()];
    let polygons = features.parts.par_chunk_by(|_, next| next.shape == Shape::Hole);
    let polygons = polygons.filter(|parts| parts[0].shape == Shape::Outer);
    polygons
        .map(move |parts| (parts[0].feature, rings::polygon(parts.iter().map(coordinates), edges, features.winding)))
}

/// Each polygon's boundary, and how many of them were ambiguous boxes.
fn polygons(features: &Features, edges: Edges) -> (Vec<Owned<Vec<Vec<Position>>>>, usize) {
    let polygons = read_polygons(features, edges)
        .map(|(row, polygon)| (usize::from(polygon.is_ambiguous), (repair::boundary(polygon), row + 1)));
    let (ambiguous, polygons): (Vec<_>, _) = polygons.unzip();
    (polygons, ambiguous.iter().sum())
}

fn batches<T>(items: Vec<T>, positions: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let (mut batches, mut held) = (Vec::<Vec<T>>::new(), 0);
    for item in items {
        held += positions(&item);
        match batches.last_mut() {
            Some(batch) if held <= MOST_STYLED_POSITIONS => batch.push(item),
            _ => {
                held = positions(&item);
                batches.push(vec![item]);
            }
        }
    }
    batches
}
