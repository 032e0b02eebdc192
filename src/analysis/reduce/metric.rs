//! Lengths and areas on the sphere of what lies inside one tile, from the tile's own units.
//!
//! An edge is straight in Mercator, whose scale at the ordinate `y` is `sech y`. So its length is its planar length times
//! the mean of `sech y` along it, and by Green's theorem a ring's area is the integral of `tanh y` over `x` round it.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

use super::{Damaged, Feature, Tile};
use crate::source::tiles::clip::{is_own, share_inside};
use crate::source::tiles::mvt::Step;
use crate::sphere::RADIUS;

const RADIUS_KM: f64 = RADIUS / 1000.0;
/// From this zoom on, series about a tile's middle are right to 1e-7.
const FIRST_NEAR_ZOOM: u8 = 10;
/// Below this difference of ordinates, a difference of integrals loses too many digits.
const LEVEL: f64 = 1e-2;

/// How the units of one layer of one tile lie on the sphere.
pub(super) struct Metric {
    side: f64,
    is_last: [bool; 2],
    /// Of Mercator, in one unit.
    radians: f64,
    /// The ordinate of the tile's middle. It grows southward, as rows do.
    middle: f64,
    /// There, `sech` and `tanh`.
    near: Option<(f64, f64)>,
}

impl Metric {
    pub fn new(tile: Tile, extent: u32) -> Self {
        let (side, height) = (f64::from(extent), TAU / f64::from(1u32 << tile.zoom));
        let middle = (f64::from(tile.y) + 0.5) * height - PI;
        let near = (tile.zoom >= FIRST_NEAR_ZOOM).then(|| (middle.cosh().recip(), middle.tanh()));
        Self { side, is_last: tile.is_last(), radians: height / side, middle, near }
    }

    pub fn points(&self, feature: &Feature) -> Result<u64, Damaged> {
        let mut count = 0;
        feature.walk(|(Step::Move(point) | Step::Line(_, point))| {
            count += u64::from(is_own(point, self.side, self.is_last))
        })?;
        Ok(count)
    }

    pub fn length_km(&self, feature: &Feature) -> Result<f64, Damaged> {
        let mut units = 0.0;
        feature.walk(|step| {
            if let Step::Line(a, b) = step {
                units += if self.holds(a, b) { self.length(a, b) } else { self.length_inside(a, b) };
            }
        })?;
        Ok(units * self.radians * RADIUS_KM)
    }

    /// A ring that winds as the first does adds to it, and any other is a hole.
    pub fn area_km2(&self, feature: &Feature) -> Result<f64, Damaged> {
        let (mut sum, mut outer, mut planar, mut start, mut pen) = (0.0, 0.0, 0.0, DVec2::ZERO, DVec2::ZERO);
        let mut take = |step| {
            // A ring that its commands leave open is closed.
            let (a, b) = if let Step::Line(a, b) = step { (a, b) } else { (pen, start) };
            planar += (b.x - a.x) * (a.y + b.y);
            sum += if self.holds(a, b) { (b.x - a.x) * self.mean_height(a.y, b.y) } else { self.swept_inside(a, b) };
            pen = b;
            if let Step::Move(next) = step {
                outer = if outer == 0.0 { planar } else { outer };
                (planar, start, pen) = (0.0, next, next);
            }
        };
        feature.walk(&mut take)?;
        take(Step::Move(DVec2::ZERO));
        Ok((sum * outer.signum()).max(0.0) * self.radians * RADIUS_KM * RADIUS_KM)
    }

    #[inline]
    fn holds(&self, a: DVec2, b: DVec2) -> bool {
        (a.min(b).cmpge(DVec2::ZERO) & a.max(b).cmplt(DVec2::splat(self.side))).all()
    }

    #[inline]
    fn length(&self, a: DVec2, b: DVec2) -> f64 {
        let (from, to) = (self.offset(a.y), self.offset(b.y));
        let scale = match self.near {
            Some((sech, tanh)) => sech * (1.0 - tanh * 0.5 * (from + to) + (tanh * tanh - 0.5) * mean_square(from, to)),
            None => self.mean(from, to, |y| y.cosh().recip(), |y| y.sinh().atan()),
        };
        a.distance(b) * scale
    }

    /// An edge along the border of two tiles belongs to the one that a point there would.
    fn length_inside(&self, a: DVec2, b: DVec2) -> f64 {
        let (enters, leaves) = share_inside(a, b, self.side);
        let is_another_tiles = (0..2).any(|axis| a[axis] == self.side && b[axis] == self.side && !self.is_last[axis]);
        if enters < leaves && !is_another_tiles { self.length(a.lerp(b, enters), a.lerp(b, leaves)) } else { 0.0 }
    }

    /// An edge's share of the integral, with the ring pressed into the tile.
    fn swept_inside(&self, a: DVec2, b: DVec2) -> f64 {
        let pressed = |share: f64| a.lerp(b, share).clamp(DVec2::ZERO, DVec2::splat(self.side));
        let crossing = |axis: usize, border: f64| {
            if a[axis] == b[axis] { 0.0 } else { ((border - a[axis]) / (b[axis] - a[axis])).clamp(0.0, 1.0) }
        };
        let mut shares = [0.0, crossing(0, 0.0), crossing(0, self.side), crossing(1, 0.0), crossing(1, self.side), 1.0];
        shares.sort_unstable_by(f64::total_cmp);
        let pieces =
            shares.windows(2).filter(|ends| ends[0] < ends[1]).map(|ends| (pressed(ends[0]), pressed(ends[1])));
        pieces.map(|(from, to)| (to.x - from.x) * self.mean_height(from.y, to.y)).sum()
    }

    /// The mean of `tanh`, less a constant that cancels round a ring and would cost digits.
    #[inline]
    fn mean_height(&self, from: f64, to: f64) -> f64 {
        let (from, to) = (self.offset(from), self.offset(to));
        match self.near {
            Some((sech, tanh)) => {
                let (mean, cubed) = (0.5 * (from + to), 0.5 * (from * from + to * to));
                sech * sech * (mean - tanh * mean_square(from, to) + (tanh * tanh - 1.0 / 3.0) * mean * cubed)
            }
            None => self.mean(from, to, f64::tanh, |y| y.cosh().ln()) - self.middle.tanh(),
        }
    }

    /// Radians south of the middle.
    #[inline]
    fn offset(&self, row: f64) -> f64 {
        (row - 0.5 * self.side) * self.radians
    }

    /// The mean of a function between two offsets, by its integral or, if they are close, by Simpson's rule.
    fn mean(&self, from: f64, to: f64, function: fn(f64) -> f64, integral: fn(f64) -> f64) -> f64 {
        let (from, to) = (self.middle + from, self.middle + to);
        if (to - from).abs() < LEVEL {
            (function(from) + 4.0 * function(from.midpoint(to)) + function(to)) / 6.0
        } else {
            (integral(to) - integral(from)) / (to - from)
        }
    }
}

#[inline]
fn mean_square(from: f64, to: f64) -> f64 {
    (from * from + from * to + to * to) * (1.0 / 3.0)
}
