//! From coordinates to the boundaries and lines that a mesh is made of.

use rayon::prelude::*;

use super::Owned;
use super::runs::Run;
use crate::source::{Features, Part, Shape};
use crate::sphere::fixed::{self, Position};
use crate::sphere::{Edges, arc, direction_of, rings};

/// Great circles that are longer in all, 30 times round the globe, are followed loosely.
const MOST_CLOSE_DEGREES: u64 = 30 * 360;

/// How coordinates are to be taken.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Outlines {
    /// As a file has them, with edges that run so.
    Written(Edges),
    /// As a pack has them: unwrapped and mended, with the inside on their left.
    Ready,
}

impl Outlines {
    /// Each polygon's boundary, and how many of them were ambiguous boxes.
    pub(super) fn polygons(self, features: &Features) -> (Vec<Owned<Vec<Vec<Position>>>>, usize) {
        if let Self::Written(edges) = self {
            return super::polygons(features, edges);
        }
        let polygons = features.parts.par_chunk_by(|_, next| next.shape == Shape::Hole);
        let boundary =
            |parts: &[Part]| (parts.iter().map(|ring| ready(features, ring)).collect(), parts[0].feature + 1);
        (polygons.filter(|parts| parts[0].shape == Shape::Outer).map(boundary).collect(), 0)
    }

    pub(super) fn lines(self, features: &Features) -> Vec<Run> {
        let lines = features.parts.par_iter().filter(|part| part.shape == Shape::Line);
        let steps = lines.clone().flat_map_iter(|part| features.coordinates[part.range.clone()].windows(2));
        let degrees =
            |step: &[[f64; 2]]| arc(direction_of(step[0].into()), direction_of(step[1].into())).to_degrees() as u64;
        let are_many =
            matches!(self, Self::Written(Edges::Geodesic)) && steps.map(degrees).sum::<u64>() > MOST_CLOSE_DEGREES;
        let positions = |part: &Part| match self {
            Self::Written(edges) if are_many => rings::loose_line(&features.coordinates[part.range.clone()], edges),
            Self::Written(edges) => rings::line(&features.coordinates[part.range.clone()], edges),
            Self::Ready => ready(features, part),
        };
        lines.filter_map(|part| Run::line(positions(part), part.feature + 1)).collect()
    }
}

fn ready(features: &Features, part: &Part) -> Vec<Position> {
    features.coordinates[part.range.clone()].iter().map(|&place| fixed::from_degrees(place.into())).collect()
}
