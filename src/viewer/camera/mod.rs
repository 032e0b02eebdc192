//! What the window looks at, and how that moves. Knows nothing of windows or the GPU.

mod motion;
mod pose;
#[cfg(test)]
mod tests;

use glam::{DMat2, DQuat, DVec2, DVec3, EulerRot, UVec2};

pub use motion::Navigator;
pub use pose::Pose;

use crate::{Center, View};

/// How near the pointer a held place must come, in pixels.
const NEAR_ENOUGH: f64 = 0.01;
const MOST_STEPS: usize = 24;
/// In radians. Longer steps could leap to the other solution, in which the globe hangs over its pole.
const LONGEST_STEP: f64 = 0.5;

/// A pose, or a moment in a morph to it from another.
#[derive(Clone, Debug)]
pub struct Camera {
    pub pose: Pose,
    /// Where the morph began, and the share of it that is done.
    pub morph: Option<(Pose, f64)>,
}

impl From<Pose> for Camera {
    fn from(pose: Pose) -> Self {
        Self { pose, morph: None }
    }
}

impl Camera {
    pub fn view(&self) -> View {
        match &self.morph {
            Some((start, share)) => start.view().morphed(self.pose.view(), *share),
            None => self.pose.view().clone(),
        }
    }

    /// The end of the morph that it is nearer to.
    pub fn nearer(&self) -> &Pose {
        self.morph.as_ref().filter(|(_, share)| *share <= 0.5).map_or(&self.pose, |(start, _)| start)
    }

    pub fn place_at(&self, pixel: DVec2) -> Option<DVec2> {
        self.view().mapping().unproject(pixel)
    }

    pub fn resized(&self, size: UVec2) -> Self {
        self.each(|pose| pose.resized(size))
    }

    /// With degrees of longitude, latitude and roll added to the centre.
    pub fn turned(&self, by: DVec3) -> Self {
        self.each(|pose| pose.turned(by))
    }

    /// With the middle of the map moved by about so many pixels.
    pub fn shifted(&self, pixels: DVec2) -> Self {
        if !self.turns() {
            return self.each(|pose| pose.slid(pixels));
        }
        let (pose, resolution) = (self.nearer(), self.nearer().resolution());
        let Center { lat, roll, .. } = pose.center();
        let ground = DVec2::from_angle(roll.to_radians()).rotate(pixels) * resolution.to_degrees();
        // Round a pole, the parallel that matters is the one at the window's edge.
        let edge = (0.5 * resolution * f64::from(pose.view().size().min_element())).min(1.0);
        self.turned(DVec3::new(-ground.x / lat.to_radians().cos().max(edge), ground.y, 0.0))
    }

    /// Closer by a factor, with `place` still at `pixel`.
    pub fn magnified(&self, factor: f64, pixel: DVec2, place: Option<DVec2>) -> Self {
        let closer = self.each(|pose| pose.magnified(factor, pixel));
        place.filter(|_| self.turns()).and_then(|place| closer.holding(place, pixel)).unwrap_or(closer)
    }

    pub fn turns(&self) -> bool {
        self.pose.turns() && self.morph.as_ref().is_none_or(|(start, _)| start.turns())
    }

    /// Turned the shortest way that brings a place to a pixel, whichever way north then points.
    pub fn tumbled(&self, place: DVec2, pixel: DVec2) -> Option<Self> {
        let Center { lon, lat, roll } = self.nearer().center();
        let before = DQuat::from_euler(EulerRot::XYZ, roll.to_radians(), lat.to_radians(), -lon.to_radians());
        let (from, to) = (direction(place), direction(self.place_at(pixel)?));
        // `from_rotation_arc` takes the tiny arcs of a close view for none at all.
        let arc = DQuat::from_vec4(from.cross(to).extend(1.0 + from.dot(to)).try_normalize()?);
        let (new_roll, new_lat, new_lon) = (before * arc).to_euler(EulerRot::XYZ);
        let after = DVec3::new(-new_lon, new_lat, new_roll).map(f64::to_degrees);
        self.turned(after - DVec3::new(lon, lat, roll)).holding(place, pixel)
    }

    /// Turned, with no roll, until a place is at a pixel or as near as it can come. `None` if the pixel is off the map.
    ///
    /// This is Levenberg and Marquardt's method. The miss is measured on the sphere, where it neither jumps at a cut
    /// nor ends at a horizon, as one in pixels would.
    pub fn holding(&self, place: DVec2, pixel: DVec2) -> Option<Self> {
        let miss_of = |camera: &Self| Some(direction(camera.place_at(pixel)?) - direction(place));
        let turn = |camera: &Self, radians: DVec2| camera.turned(radians.map(f64::to_degrees).extend(0.0));
        let resolution = self.nearer().resolution();
        let (mut camera, mut miss, mut damping) = (self.clone(), miss_of(self)?, 1e-6);
        for _ in 0..MOST_STEPS {
            if miss.length() < NEAR_ENOUGH * resolution || damping > 1e3 {
                break;
            }
            // Towards the equator, as the latitude stops at the poles.
            let nudge = -0.1 * resolution.copysign(camera.nearer().center().lat);
            let slope = |axis: DVec2| Some((miss_of(&turn(&camera, nudge * axis))? - miss) / nudge);
            let Some((east, north)) = slope(DVec2::X).zip(slope(DVec2::Y)) else { break };
            let across = east.dot(north);
            let normal =
                DMat2::from_cols_array(&[east.dot(east) + damping, across, across, north.dot(north) + damping]);
            let step = normal.inverse() * -DVec2::new(east.dot(miss), north.dot(miss));
            let next = turn(&camera, step.clamp_length_max(LONGEST_STEP));
            match miss_of(&next).filter(|next_miss| next_miss.length() < miss.length()) {
                Some(next_miss) if next_miss.length() > 0.9999 * miss.length() => return Some(next),
                Some(next_miss) => (camera, miss, damping) = (next, next_miss, (0.1 * damping).max(1e-9)),
                None => damping = 10.0 * damping.max(1e-3),
            }
        }
        Some(camera)
    }

    fn each(&self, change: impl Fn(&Pose) -> Pose) -> Self {
        Self { pose: change(&self.pose), morph: self.morph.as_ref().map(|(start, share)| (change(start), *share)) }
    }
}

/// The unit vector at a longitude and latitude in degrees.
fn direction(place: DVec2) -> DVec3 {
    let (sin, cos) = place.y.to_radians().sin_cos();
    (DVec2::from_angle(place.x.to_radians()) * cos).extend(sin)
}

fn wrapped(degrees: f64) -> f64 {
    degrees - 360.0 * (degrees / 360.0).round()
}
