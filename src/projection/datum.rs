//! Draws WGS 84 data on another datum's grid.
//!
//! The CPU shifts each place exactly. Shaders get the rotation and enlargement that match the shift at the middle of
//! the view, which cost them nothing. What is left is a fraction of the view's size, so it shrinks with the view.

use glam::{DMat3, DQuat, DVec2, DVec3};

use super::crs::Crs;
use crate::sphere::{direction_of, place_of};

/// The shift is measured this many radians to each side of the middle.
const STEP: f64 = 1e-3;

/// A datum shift, and the part of it that is folded into a mapping's rotation and flattening.
#[derive(Clone, Debug)]
pub(super) struct Shift {
    datum: Crs,
    pub rotation: DMat3,
    /// About the position `middle`.
    scale: f64,
    middle: DVec2,
}

impl Shift {
    /// With nothing folded in.
    pub fn new(datum: &Crs) -> Self {
        Self { datum: datum.clone(), rotation: DMat3::IDENTITY, scale: 1.0, middle: DVec2::ZERO }
    }

    /// Matched at the position `middle`, which shows `place` in the datum's own degrees.
    pub fn fitted(datum: &Crs, place: DVec2, middle: DVec2) -> Option<Self> {
        let from = direction_of(datum.to_degrees(place)?);
        let shifted = |direction: DVec3| datum.from_degrees(place_of(direction)).map(direction_of);
        let to = shifted(from)?;
        let onto = DQuat::from_axis_angle(from.cross(to).normalize_or(DVec3::Z), from.distance(to));
        let (first, second) = from.any_orthonormal_pair();
        let (mut scale, mut twist) = (0.0, 0.0);
        for axis in [first, second] {
            let slope = (shifted(from + STEP * axis)? - shifted(from - STEP * axis)?) / (2.0 * STEP.atan().sin());
            scale += 0.5 * slope.dot(onto * axis);
            twist += 0.5 * slope.dot(to.cross(onto * axis));
        }
        let rotation = DMat3::from_quat(DQuat::from_axis_angle(to, twist) * onto);
        Some(Self { datum: datum.clone(), rotation, scale, middle })
    }

    /// Moves a direction on WGS 84 by what the rotation leaves undone.
    pub fn before_rotation(&self, direction: DVec3) -> Option<DVec3> {
        Some(self.rotation.transpose() * direction_of(self.datum.from_degrees(place_of(direction))?))
    }

    /// The inverse of [`Shift::before_rotation`], in degrees.
    pub fn place(&self, direction: DVec3) -> Option<DVec2> {
        // Each way drops the height, so the way back misses by up to a decimetre unless it is corrected.
        let goal = self.rotation * direction;
        let guess = self.datum.to_degrees(place_of(goal))?;
        Some(place_of(direction_of(guess) + goal - direction_of(self.datum.from_degrees(guess)?)))
    }

    pub fn scale(&self) -> f64 {
        self.scale
    }

    pub fn enlarged(&self, position: DVec2) -> DVec2 {
        self.middle + (position - self.middle) * self.scale
    }

    pub fn reduced(&self, position: DVec2) -> DVec2 {
        self.middle + (position - self.middle) / self.scale
    }
}

#[cfg(test)]
mod tests {
    use glam::UVec2;

    use crate::projection::{Extent, Frame, View};
    use crate::sphere::{Center, angles, direction_of};

    #[test]
    fn shaders_are_within_a_twentieth_of_a_pixel_at_any_zoom() {
        const SIDE: u32 = 2048;
        for (code, middle) in [("EPSG:27700", [4e5, 6e5]), ("EPSG:31467", [35e5, 56e5]), ("EPSG:27572", [6e5, 22e5])] {
            for width in [2e6, 1e5, 1e3] {
                let extent = Extent::centred(middle.into(), [width; 2].into());
                let frame = Frame { extent, ..Frame::unbounded(code.parse().unwrap(), Center::default()) };
                let view = View::new(frame, UVec2::splat(SIDE));
                let (mapping, flattening) = (view.mapping(), &view.mapping().flattening);
                for corner in [[0, 0], [0, SIDE], [SIDE, 0], [SIDE; 2]].map(|corner| UVec2::from(corner).as_dvec2()) {
                    let chart = angles(mapping.chart_from_earth * direction_of(mapping.unproject(corner).unwrap()));
                    let miss = flattening.pixel(chart, flattening.domain.lobe_of(chart).unwrap()).distance(corner);
                    assert!(miss < 0.05, "{code}, {width} m wide: {miss} pixels");
                }
            }
        }
    }
}
