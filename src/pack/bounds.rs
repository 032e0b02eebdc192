//! Boxes of positions.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DVec2, DVec3};

use crate::sphere::Cap;
use crate::sphere::fixed::{self, Position, TURN};

/// Its longitudes may run on past ±180.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Bounds {
    pub low: Position,
    pub high: Position,
}

impl Bounds {
    pub fn around<'a>(positions: impl IntoIterator<Item = &'a Position>) -> Self {
        let boxes = positions.into_iter().map(|&at| Self { low: at, high: at });
        boxes.reduce(Self::with).unwrap_or_default()
    }

    fn with(self, other: Self) -> Self {
        Self {
            low: [self.low[0].min(other.low[0]), self.low[1].min(other.low[1])],
            high: [self.high[0].max(other.high[0]), self.high[1].max(other.high[1])],
        }
    }

    /// A box round several, each taken in the turn of the globe that is nearest to those before it.
    pub fn union(boxes: impl IntoIterator<Item = Self>) -> Self {
        let join = |all: Self, mut next: Self| {
            let shift = (all.middle()[0] - next.middle()[0] + TURN / 2).div_euclid(TURN) * TURN;
            (next.low[0], next.high[0]) = (next.low[0] + shift, next.high[0] + shift);
            all.with(next)
        };
        boxes.into_iter().reduce(join).unwrap_or_default()
    }

    pub fn middle(self) -> Position {
        [0, 1].map(|axis| (self.low[axis] + self.high[axis]) >> 1)
    }

    pub fn size(self) -> [i64; 2] {
        [0, 1].map(|axis| self.high[axis] - self.low[axis])
    }

    /// Whether neither side is longer on the ground than so many units of latitude.
    pub fn is_within(self, side: i64) -> bool {
        let [width, height] = self.size();
        let widest = [0, 0.clamp(self.low[1], self.high[1])];
        height <= side && (width <= side || width as f64 * fixed::to_radians(widest).y.cos() <= side as f64)
    }

    pub fn degrees(self) -> [DVec2; 2] {
        [self.low, self.high].map(|corner| fixed::to_radians(corner).map(f64::to_degrees))
    }

    pub fn cap(self) -> Cap {
        let [low, high] = [self.low, self.high].map(fixed::to_radians);
        match () {
            () if high.x - low.x <= PI => Cap::around_box(low, high),
            () if low.y + high.y > 0.0 => Cap::new(DVec3::Z, FRAC_PI_2 - low.y),
            () => Cap::new(DVec3::NEG_Z, FRAC_PI_2 + high.y),
        }
    }
}
