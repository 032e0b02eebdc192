//! Boxes of longitude and latitude.

use glam::DVec2;

use super::wrapped;

/// A box in degrees. It crosses the dateline if `west` is greater than `east`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Region {
    pub west: f64,
    pub south: f64,
    pub east: f64,
    pub north: f64,
}

impl Region {
    /// The narrowest region that holds all of some boxes, each given by its south-west and north-east corners.
    pub(crate) fn around(boxes: impl IntoIterator<Item = [DVec2; 2]>) -> Option<Self> {
        let (mut south, mut north) = (f64::INFINITY, f64::NEG_INFINITY);
        let mut spans = Vec::new();
        for [low, high] in boxes {
            (south, north) = (south.min(low.y), north.max(high.y));
            spans.push((wrapped(low.x), wrapped(low.x) + high.x - low.x));
        }
        spans.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut reached = spans.iter().map(|span| span.1).reduce(f64::max)? - 360.0;
        let mut region = Self { west: -180.0, south, east: 180.0, north };
        let mut widest_gap = 0.0;
        for (west, east) in spans {
            if west - reached > widest_gap {
                widest_gap = west - reached;
                (region.west, region.east) = (west, west + (360.0 - widest_gap).max(0.0));
            }
            reached = reached.max(east);
        }
        Some(Self { east: wrapped(region.east), ..region })
    }

    /// Degrees of longitude and of latitude.
    pub fn size(&self) -> DVec2 {
        let width = self.east - self.west;
        DVec2::new(if width < 0.0 { width.rem_euclid(360.0) } else { width.min(360.0) }, self.north - self.south)
    }

    /// South-west and north-east, with longitude running on past 180 if need be.
    pub(crate) fn corners(&self) -> [DVec2; 2] {
        let low = DVec2::new(self.west, self.south);
        [low, low + self.size()]
    }

    /// The middle longitude and latitude.
    pub fn middle(&self) -> DVec2 {
        let middle = DVec2::new(self.west, self.south) + 0.5 * self.size();
        middle.with_x(wrapped(middle.x))
    }

    /// Places on a grid that covers the region, edges included.
    pub(crate) fn lattice(self) -> impl Iterator<Item = DVec2> {
        const STEPS: u32 = 64;
        let steps = (0..=STEPS).flat_map(|row| (0..=STEPS).map(move |column| glam::uvec2(column, row)));
        steps.map(move |step| DVec2::new(self.west, self.south) + self.size() * step.as_dvec2() / f64::from(STEPS))
    }
}
