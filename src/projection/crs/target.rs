//! What drawing a map in a coordinate system needs to know of it.

use super::{Crs, registry};
use crate::sphere::Region;

/// A system with an EPSG or Esri code.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Registered {
    /// Such as `EPSG:27700`. For a system with heights, that of its horizontal part.
    pub code: &'static str,
    /// A PROJ string, with the datum's shift.
    pub definition: String,
    pub degrees_per_unit: f64,
    /// Where it is meant to be used.
    pub area: Option<Region>,
}

impl Registered {
    pub fn find(code: &str) -> Option<Self> {
        let entry = registry::system(code)?;
        let entry = if entry.horizontal.is_empty() { entry } else { registry::system(entry.horizontal)? };
        let shift = if entry.shift.is_empty() { String::new() } else { format!(" +towgs84={}", entry.shift) };
        let sides: Vec<f64> = entry.area.split(',').filter_map(|side| side.parse().ok()).collect();
        let area =
            <[f64; 4]>::try_from(sides).ok().map(|[west, south, east, north]| Region { west, south, east, north });
        let definition = format!("{}{shift}", entry.definition);
        Some(Self { code: entry.code, definition, degrees_per_unit: entry.degrees_per_unit, area })
    }
}

impl Crs {
    /// The ellipsoid's, in metres.
    pub(crate) fn semi_axes(&self) -> [f64; 2] {
        self.0.forward.ellipse_parameters().into()
    }

    /// Degrees east of Greenwich.
    pub(crate) fn prime_meridian(&self) -> f64 {
        self.0.forward.from_greenwich().to_degrees()
    }
}
