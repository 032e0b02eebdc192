//! Where and when a feed's records are, as far as they have been read.

use glam::{DVec2, IVec2, UVec2};
use rustc_hash::FxHashMap;

use super::places::Places;
use crate::query::Calendar;
use crate::sphere::Region;
use crate::{Result, mesh};

/// Positions that agree in all but so many bits share a box: they are within 1.4°.
const BOX_BITS: i32 = 24;

#[derive(Default)]
pub(super) struct Survey {
    boxes: FxHashMap<[i32; 2], [IVec2; 2]>,
    pub positions: u64,
    pub calendar: Calendar,
}

impl Survey {
    pub fn add(&mut self, places: &Places) -> Result<()> {
        let corners = places.shapes.coordinates.iter().map(mesh::point);
        places.points.iter().copied().chain(corners).for_each(|point| self.grow([point.into(); 2]));
        self.positions += places.positions() as u64;
        self.calendar.add(places.clock, places.times.iter().copied())
    }

    pub fn merge(&mut self, other: Self) -> Result<()> {
        other.boxes.into_values().for_each(|corners| self.grow(corners));
        self.positions += other.positions;
        self.calendar.merge(other.calendar)
    }

    fn grow(&mut self, corners @ [low, high]: [IVec2; 2]) {
        let known = self.boxes.entry((low >> BOX_BITS).into()).or_insert(corners);
        *known = [known[0].min(low), known[1].max(high)];
    }

    fn corners(&self) -> impl Iterator<Item = [DVec2; 2]> {
        self.boxes.values().map(|corners| corners.map(|corner| mesh::degrees(corner.into())))
    }

    pub fn region(&self) -> Option<Region> {
        Region::around(self.corners())
    }

    /// Places that reach as far as the records do in any projection: the middles and corners of the boxes' sides.
    pub fn extremities(&self) -> Vec<DVec2> {
        let lattice = |[low, high]: [DVec2; 2]| {
            (0..9).map(move |node| low + (high - low) * UVec2::new(node % 3, node / 3).as_dvec2() / 2.0)
        };
        self.corners().flat_map(lattice).collect()
    }
}
