//! How far some pieces reach: their box, and positions to frame a map by.

use std::collections::BTreeMap;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::bounds::Bounds;
use super::content::{Kind, Piece};
use crate::mesh::{degrees, edges};
use crate::sphere::Region;
use crate::sphere::fixed::{self, Position, TURN};

/// The strips of longitude, and of latitude, whose ends are kept.
const STRIPS: usize = 256;

/// What a map of some features is framed by.
pub(crate) struct Extent {
    pub region: Region,
    /// Places that reach as far as they do, in degrees.
    pub places: Vec<DVec2>,
}

impl Extent {
    pub(super) fn new([west, south, east, north]: [f64; 4], extremities: &[Position]) -> Self {
        let places = extremities.iter().map(|&position| degrees(fixed::wrapped(position))).collect();
        Self { region: Region { west, south, east, north }, places }
    }

    pub(super) fn of<'a>(pieces: impl Iterator<Item = Piece<'a>> + Clone) -> Option<Self> {
        let mut span = Span::default();
        pieces.clone().for_each(|piece| span.add(piece.bounds()));
        span.0.first_key_value()?;
        let bounds = Span::of_all([&span].into_iter());
        let mut extremities = Extremities::new(bounds);
        pieces.for_each(|piece| extremities.add_piece(&piece));
        Some(Self::new(bounds, &extremities.finish()))
    }
}

/// By their western edges in whole degrees, boxes that hold some pieces.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Span(BTreeMap<i64, [Position; 2]>);

impl Span {
    pub fn add(&mut self, Bounds { low, high }: Bounds) {
        let west = i64::from(fixed::wrapped(low)[0]);
        let own = [[west, low[1]], [west + (high[0] - low[0]).min(TURN), high[1]]];
        let known = self.0.entry(west * 360 / TURN).or_insert(own);
        let Bounds { low, high } = Bounds::around(known.iter().chain(&own));
        *known = [low, high];
    }

    /// West, south, east and north.
    pub fn of_all<'a>(spans: impl Iterator<Item = &'a Self>) -> [f64; 4] {
        let boxes = spans.flat_map(|span| span.0.values()).map(|&[low, high]| Bounds { low, high }.degrees());
        Region::around(boxes).map_or([0.0; 4], |Region { west, south, east, north }| [west, south, east, north])
    }
}

/// The southernmost and northernmost position in each strip of longitude, and likewise west and east.
pub(super) struct Extremities {
    corner: Position,
    strips_per_unit: [f64; 2],
    /// By axis and strip, counted from the corner.
    ends: [Vec<Option<[Position; 2]>>; 2],
}

impl Extremities {
    /// Within a west, south, east and north.
    pub fn new([west, south, east, north]: [f64; 4]) -> Self {
        let [low, high] = Region { west, south, east, north }.corners().map(fixed::from_degrees);
        let strips_per_unit = [0, 1].map(|axis| STRIPS as f64 / (high[axis] - low[axis] + 2) as f64);
        Self { corner: [low[0] - 1, low[1]], strips_per_unit, ends: [(); 2].map(|()| vec![None; STRIPS]) }
    }

    pub fn add_piece(&mut self, piece: &Piece) {
        piece.positions.iter().for_each(|&position| self.add(position));
        // A projection may bend a long edge out beyond its ends.
        let count = piece.positions.len() - usize::from(piece.tag.kind != Kind::Ring);
        for (start, end) in edges(piece.positions).take(count).filter(|_| piece.tag.kind != Kind::Skeleton) {
            let steps = (end[0] - start[0]).abs().max((end[1] - start[1]).abs()) / (TURN / 64) + 1;
            (1..steps)
                .for_each(|step| self.add([0, 1].map(|axis| start[axis] + (end[axis] - start[axis]) * step / steps)));
        }
    }

    pub fn add(&mut self, [lon, lat]: Position) {
        let offset = [(lon - self.corner[0]).rem_euclid(TURN), lat - self.corner[1]];
        for (axis, other) in [(0, 1), (1, 0)] {
            let strip = ((offset[axis] as f64 * self.strips_per_unit[axis]) as usize).min(STRIPS - 1);
            let [least, greatest] = self.ends[axis][strip].get_or_insert([offset; 2]);
            if offset[other] < least[other] {
                *least = offset;
            } else if offset[other] > greatest[other] {
                *greatest = offset;
            }
        }
    }

    pub fn finish(self) -> Vec<Position> {
        let offsets = self.ends.into_iter().flatten().flatten().flatten();
        let mut all = Vec::from_iter(offsets.map(|[lon, lat]| [self.corner[0] + lon, self.corner[1] + lat]));
        all.sort_unstable();
        all.dedup();
        all
    }
}
