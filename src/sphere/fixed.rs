//! Positions as whole numbers: 2^32 units to a turn, so a unit is 9 mm and 32-bit longitudes wrap by themselves.

use std::f64::consts::TAU;

use glam::DVec2;

pub const TURN: i64 = 1 << 32;
pub const QUARTER_TURN: i64 = TURN / 4;
pub const RADIANS_PER_UNIT: f64 = TAU / TURN as f64;
pub const UNITS_PER_DEGREE: f64 = TURN as f64 / 360.0;

/// Longitude, which may run on past ±180, and latitude.
pub type Position = [i64; 2];

pub fn from_degrees(degrees: DVec2) -> Position {
    // Rounding half up, unlike half away from zero, gives the same place for longitudes a turn apart.
    degrees.to_array().map(|angle| (angle * UNITS_PER_DEGREE + 0.5).floor() as i64)
}

pub fn to_radians(position: Position) -> DVec2 {
    DVec2::new(position[0] as f64, position[1] as f64) * RADIANS_PER_UNIT
}

/// The form that shaders read.
pub fn wrapped(position: Position) -> [i32; 2] {
    position.map(|units| units as i32)
}
