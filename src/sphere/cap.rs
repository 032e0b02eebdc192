//! Bounding circles on the sphere.

use std::f64::consts::PI;

use glam::{DMat3, DVec2, DVec3};

use super::{arc, direction};

/// All directions within an angle of a centre.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cap {
    pub centre: DVec3,
    /// Of half the angle, which stays accurate for a cap the size of a street.
    sin_cos: (f64, f64),
}

impl Cap {
    pub fn new(centre: DVec3, radius: f64) -> Self {
        Self { centre, sin_cos: (0.5 * radius.min(PI)).sin_cos() }
    }

    /// The cap round a box of longitudes and latitudes, in radians, at most half a turn wide.
    pub fn around_box(low: DVec2, high: DVec2) -> Self {
        let centre = direction(low.midpoint(high));
        Self::new(centre, arc(centre, direction(low)).max(arc(centre, direction(high))))
    }

    /// A key that is the same only for the same cap.
    pub fn bits(&self) -> [u64; 4] {
        self.centre.extend(self.sin_cos.0).to_array().map(f64::to_bits)
    }

    pub fn turned(self, rotation: &DMat3) -> Self {
        Self { centre: *rotation * self.centre, ..self }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let ((sin_a, cos_a), (sin_b, cos_b)) = (self.sin_cos, other.sin_cos);
        let chord = 2.0 * (sin_a * cos_b + cos_a * sin_b);
        cos_a * cos_b <= sin_a * sin_b || self.centre.distance_squared(other.centre) <= chord * chord
    }
}
