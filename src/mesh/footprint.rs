//! Where a mesh has edges and what it covers, exactly, for those who would skip the rest.

use std::ops::Range;
use std::sync::Arc;

use glam::DVec2;
use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use rustc_hash::FxHashMap;

use super::{Cell, GROUP, Mesh, Sides, Vertex, degrees, point};
use crate::sphere::crossing::crossing;
use crate::sphere::fixed::{Position, QUARTER_TURN, UNITS_PER_DEGREE};
use crate::sphere::place_of;

/// The ends of an edge, in degrees. Each longitude is within ±180.
type Ends = [DVec2; 2];

/// Consecutive vertices, and the place in the middle of their octant.
type Group = (Range<usize>, DVec2);

/// The edges of a mesh at full detail, by place.
pub(crate) struct EdgeIndex {
    mesh: Arc<Mesh>,
    groups: RTree<GeomWithData<Rectangle<[f64; 2]>, Group>>,
}

impl Mesh {
    /// Every edge at which a stroke or a fill can show.
    pub(crate) fn visible_edges(&self) -> impl ParallelIterator<Item = Ends> {
        // Fills are closed along the octants' borders by pairs of edges that cancel.
        let mut closings = FxHashMap::<_, i32>::default();
        let key = |edge: &[Vertex]| (edge[0].position, edge[1].position, self.sides_of(edge).owners);
        let of_cell = |cell: &Cell| self.vertices[cell.within(0.0)].windows(2);
        for edge in self.cells.iter().flat_map(of_cell).filter(|edge| closes_octant(edge)) {
            *closings.entry(key(edge)).or_default() += self.sides_of(edge).weight;
        }
        let shows = move |edge: &[Vertex]| edge[0].link != 0 && !(closes_octant(edge) && closings[&key(edge)] == 0);
        let edges = self.cells.par_iter().flat_map_iter(move |cell| {
            let middle = place_of(cell.octant);
            of_cell(cell).map(move |edge| (edge, middle))
        });
        edges.filter(move |(edge, _)| shows(edge)).map(|(edge, middle)| ends(edge, middle))
    }

    /// Whether an area holds a place, in degrees, that is well clear of every edge.
    pub(crate) fn covers(&self, place: DVec2) -> bool {
        const TOLERANCE: f64 = 0.01;
        self.holds(self.cells.iter().map(|cell| (cell.within(TOLERANCE), place_of(cell.octant))), point(&place.into()))
    }

    /// The edges between a position and the equator, where every octant is closed, decide. `groups` has all of them.
    fn holds(&self, groups: impl Iterator<Item = Group>, position: [i32; 2]) -> bool {
        let [lon, lat] = position.map(i64::from);
        let outside = [lon, if lat < 0 { 0 } else { -1 }];
        let weights = groups.filter(|(_, middle)| (middle.y < 0.0) == (lat < 0)).flat_map(|(vertices, middle)| {
            let edges = self.vertices[vertices].windows(2);
            edges.map(move |edge| match crossing(positions(edge, middle), outside, [lon, lat]) {
                0 => 0,
                way => way * self.weight_of(edge),
            })
        });
        weights.sum::<i32>() != 0
    }

    fn sides_of(&self, edge: &[Vertex]) -> Sides {
        let number = edge[0].link >> 1;
        if self.is_styled() { self.sides[number as usize] } else { Sides { owners: [1, 0], weight: number } }
    }

    /// How many more areas cover an edge's left than its right, whoever owns them.
    fn weight_of(&self, edge: &[Vertex]) -> i32 {
        let Sides { owners: [left, right], weight } = self.sides_of(edge);
        weight * (i32::from(left != 0) - i32::from(right != 0))
    }
}

impl EdgeIndex {
    pub fn new(mesh: &Arc<Mesh>) -> Self {
        let groups = mesh.cells.par_iter().flat_map_iter(|cell| {
            let (level, middle) = (cell.within(0.0), place_of(cell.octant));
            level.clone().step_by(GROUP).filter_map(move |first| {
                let vertices = first..level.end.min(first + GROUP + 1);
                let edges = mesh.vertices[vertices.clone()].windows(2).filter(|edge| edge[0].link != 0);
                let places = edges.flat_map(|edge| ends(edge, middle)).map(|place| [place; 2]);
                let [low, high] = places.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
                Some(GeomWithData::new(Rectangle::from_corners(low.into(), high.into()), (vertices, middle)))
            })
        });
        Self { mesh: mesh.clone(), groups: RTree::bulk_load(groups.collect()) }
    }

    /// Whether an edge may enter a box of degrees.
    pub fn may_enter(&self, corners: [DVec2; 2]) -> bool {
        self.groups_in(corners).next().is_some()
    }

    /// Whether an area holds a place.
    pub fn covers(&self, place: DVec2) -> bool {
        let position = point(&place.into());
        let groups = self.groups_in([degrees(position), degrees([position[0], 0])]);
        self.mesh.holds(groups.cloned(), position)
    }

    fn groups_in(&self, [one, other]: [DVec2; 2]) -> impl Iterator<Item = &Group> {
        self.groups
            .locate_in_envelope_intersecting(AABB::from_corners(one.into(), other.into()))
            .map(|group| &group.data)
    }
}

fn closes_octant(edge: &[Vertex]) -> bool {
    let [start, end] = [edge[0].position, edge[1].position];
    let is_along = |axis: usize| start[axis] == end[axis] && i64::from(start[axis]) % QUARTER_TURN == 0;
    edge[0].link != 0 && edge[0].link % 2 == 0 && (is_along(0) || is_along(1))
}

fn ends(edge: &[Vertex], middle: DVec2) -> Ends {
    positions(edge, middle).map(|[lon, lat]| DVec2::new(lon as f64, lat as f64) / UNITS_PER_DEGREE)
}

/// Stored longitudes do not tell 180° from -180°, but the octant does.
fn positions(edge: &[Vertex], middle: DVec2) -> [Position; 2] {
    let middle = (middle.x * UNITS_PER_DEGREE) as i32;
    let unwrapped = |[lon, lat]: [i32; 2]| [i64::from(middle) + i64::from(lon.wrapping_sub(middle)), lat.into()];
    [edge[0].position, edge[1].position].map(unwrapped)
}
