//! How the globe is turned before it is projected.

use glam::{DMat3, DQuat, DVec2};

use super::{arc, direction_of, place_of, wrapped};

/// The place turned to the middle of the map, and a roll about it, in degrees.
/// The rotation is that of `d3.geoRotation([-lon, -lat, roll])`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Center {
    /// Longitude.
    pub lon: f64,
    /// Latitude. Any but 0 tilts the world.
    pub lat: f64,
    /// Turns the map anticlockwise.
    pub roll: f64,
}

impl Center {
    /// Centres a place, with north up.
    pub const fn new(lon: f64, lat: f64) -> Self {
        Self { lon, lat, roll: 0.0 }
    }

    /// Longitude and latitude.
    pub fn place(self) -> DVec2 {
        DVec2::new(self.lon, self.lat)
    }

    /// A share of the way to `other`: along the great circle, and rolling the short way.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let roll = self.roll + wrapped(other.roll - self.roll) * share;
        // At a pole, longitude says which way up the map is, which a great circle cannot know.
        if self.lat.abs().max(other.lat.abs()) >= 90.0 {
            let lon = self.lon + wrapped(other.lon - self.lon) * share;
            return Self { lon, lat: self.lat + (other.lat - self.lat) * share, roll };
        }
        let (start, end) = (direction_of(self.place()), direction_of(other.place()));
        let axis = start.cross(end).try_normalize().unwrap_or_else(|| start.any_orthonormal_vector());
        let place = place_of(DQuat::from_axis_angle(axis, share * arc(start, end)) * start);
        Self { lon: place.x, lat: place.y, roll }
    }

    /// Takes directions on the Earth to the rotated frame.
    pub(crate) fn rotation(self) -> DMat3 {
        DMat3::from_rotation_x(self.roll.to_radians())
            * DMat3::from_rotation_y(self.lat.to_radians())
            * DMat3::from_rotation_z(-self.lon.to_radians())
    }
}
