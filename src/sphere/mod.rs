//! Positions, rotations and what a ring means, in f64. Knows nothing of files or the GPU.

mod cap;
mod center;
pub(crate) mod crossing;
pub(crate) mod cube;
mod edges;
pub(crate) mod fixed;
mod geodesic;
mod region;
pub(crate) mod rings;

use glam::{DVec2, DVec3};

pub(crate) use cap::Cap;
pub use center::Center;
pub use edges::{Edges, Winding};
pub use region::Region;

/// The Earth's mean radius in metres: the sphere that a projection's bare name is on.
pub const RADIUS: f64 = 6_371_008.8;

/// The unit vector at a longitude and latitude in radians: x towards (0, 0), z towards the north pole.
pub(crate) fn direction(radians: DVec2) -> DVec3 {
    let ((sin_lon, cos_lon), (sin_lat, cos_lat)) = (radians.x.sin_cos(), radians.y.sin_cos());
    DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat)
}

/// The longitude and latitude of a direction, in radians.
pub(crate) fn angles(direction: DVec3) -> DVec2 {
    DVec2::new(direction.y.atan2(direction.x), direction.z.atan2(direction.truncate().length()))
}

/// [`direction`] for degrees.
pub(crate) fn direction_of(degrees: DVec2) -> DVec3 {
    direction(degrees.map(f64::to_radians))
}

/// [`angles`] in degrees.
pub(crate) fn place_of(direction: DVec3) -> DVec2 {
    angles(direction).map(f64::to_degrees)
}

/// The angle between two unit vectors, accurate also when it is tiny.
pub(crate) fn arc(a: DVec3, b: DVec3) -> f64 {
    a.cross(b).length().atan2(a.dot(b))
}

/// The same longitude, or turn, between -180° and 180°.
pub(crate) fn wrapped(degrees: f64) -> f64 {
    if degrees.abs() <= 180.0 { degrees } else { degrees - 360.0 * (degrees / 360.0).round() }
}
