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
mod repair;
mod runs;
mod simplify;

use glam::DVec2;
use rayon::prelude::*;

pub(crate) use cell::{Cell, GROUP, Vertex};

pub(crate) use footprint::EdgeIndex;

use crate::source::{Features, Part, Shape};
use crate::sphere::{Edges, Region, fixed, rings};
use runs::Run;

/// Vector data in the form that is uploaded: it holds for every projection, rotation and zoom.
#[derive(Debug, Default)]
pub struct Mesh {
    pub(crate) vertices: Vec<Vertex>,
    pub(crate) cells: Vec<Cell>,
    pub(crate) points: Vec<[i32; 2]>,
    pub(crate) has_areas: bool,
    pub(crate) has_lines: bool,
    /// How many outer rings were boxes that read both ways round the globe.
    pub(crate) ambiguous_boxes: usize,
}

impl Mesh {
    /// Prepares features whose edges run as `edges` says.
    pub fn new(features: &Features, edges: Edges) -> Self {
        let coordinates = |part: &Part| &features.coordinates[part.range.clone()];
        let of_shape = |shape| features.parts.par_iter().filter(move |part| part.shape == shape);

        let polygons = features.parts.par_chunk_by(|_, next| next.shape == Shape::Hole);
        let (rings, ambiguous): (Vec<_>, Vec<bool>) = polygons
            .filter(|parts| parts[0].shape == Shape::Outer)
            .map(|parts| rings::polygon(parts.iter().map(coordinates), edges, features.winding))
            .map(|polygon| (polygon.is_ambiguous, repair::boundary(polygon)))
            .map(|(is_ambiguous, boundary)| (boundary, is_ambiguous))
            .unzip();
        let mut rings: Vec<_> = rings.into_iter().flatten().collect();
        if let Some(borders) = features.borders {
            borders::match_sides(&mut rings, borders);
        }
        let mut runs = runs::dissolve(&rings, features.borders);
        let area_runs = runs.len();
        runs.par_extend(of_shape(Shape::Line).filter_map(|part| Run::line(rings::line(coordinates(part), edges))));

        let point = |&[lon, lat]: &[f64; 2]| fixed::wrapped(fixed::from_degrees(DVec2::new(lon % 360.0, lat)));
        Self {
            points: of_shape(Shape::Points).flat_map_iter(coordinates).map(point).collect(),
            has_areas: area_runs > 0,
            has_lines: runs.len() > area_runs,
            ambiguous_boxes: ambiguous.iter().filter(|&&is_ambiguous| is_ambiguous).count(),
            ..Self::of_runs(runs)
        }
    }

    fn of_runs(runs: Vec<Run>) -> Self {
        let (cells, vertices) = cell::build(octants::split(runs));
        Self { cells, vertices, ..Self::default() }
    }

    /// The narrowest box of longitudes and latitudes that holds everything.
    pub fn region(&self) -> Option<Region> {
        let mut boxes: Vec<[DVec2; 2]> = self.points.iter().map(|&point| [degrees(point); 2]).collect();
        boxes.extend(self.cells.iter().flat_map(|cell| &cell.run_boxes));
        Region::around(boxes)
    }

    /// Whether an area holds a place, in degrees, that is well clear of every edge.
    pub(crate) fn covers(&self, place: DVec2) -> bool {
        const TOLERANCE: f64 = 0.01;
        let [lon, lat] = fixed::wrapped(fixed::from_degrees(place));
        let cells = self.cells.iter().filter(|cell| (cell.octant.z < 0.0) == (lat < 0));
        // Counts the edges between the place and the equator, where every octant is closed.
        let weights = cells.flat_map(|cell| self.vertices[cell.within(TOLERANCE)].windows(2)).filter_map(|edge| {
            let [start, end] = [0, 1].map(|end| edge[end].position[0].wrapping_sub(lon));
            let is_astride = (start < 0) != (end < 0) && start.abs_diff(end) < 1 << 30;
            (is_astride && edge[0].position[1].abs() < lat.abs())
                .then(|| (edge[0].link >> 1) * if start < 0 { 1 } else { -1 })
        });
        weights.sum::<i32>() != 0
    }

    /// Enough of its places, in degrees, to frame it to within `tolerance` radians.
    pub(crate) fn extremities(&self, tolerance: f64) -> impl Iterator<Item = DVec2> {
        let vertices = self.cells.iter().flat_map(move |cell| &self.vertices[cell.within(tolerance)]);
        vertices.map(|vertex| vertex.position).chain(self.points.iter().copied()).map(degrees)
    }
}

fn degrees(position: [i32; 2]) -> DVec2 {
    DVec2::from(position.map(f64::from)) / fixed::UNITS_PER_DEGREE
}
