//! Meshes that show the projection itself: the graticule and Tissot's indicatrices.

use glam::DVec2;

use super::Mesh;
use crate::source::{Features, Part, Shape};
use crate::sphere::{Center, Edges, direction_of, place_of};

/// An indicatrix's radius, as a share of their spacing.
const INDICATRIX_RADIUS: f64 = 0.15;
const INDICATRIX_SIDES: u32 = 96;

impl Mesh {
    /// Meridians and parallels every `step` degrees, counted from Greenwich and the equator.
    pub fn graticule(step: f64) -> Self {
        let meridians = longitudes(step).map(|lon| vec![[lon, -90.0], [lon, 90.0]]);
        let parallels = latitudes(step).map(|lat| vec![[-180.0, lat], [180.0, lat]]);
        Self::of_parts(Shape::Line, meridians.chain(parallels), Edges::Planar)
    }

    /// Circles of one size on the ground, every `step` degrees and at the poles, whose shapes show the distortion.
    pub fn indicatrices(step: f64) -> Self {
        let radius = INDICATRIX_RADIUS * step;
        // Where meridians crowd, circles are thinned out so that none touches another.
        let row = |lat: f64| {
            let stride = (2.2 * INDICATRIX_RADIUS / lat.to_radians().cos()).ceil();
            longitudes(step * stride).map(move |lon| Center::new(lon, lat))
        };
        let rows = latitudes(step).filter(|lat| lat.abs() < 90.0 - 2.0 * radius).flat_map(row);
        let circle = |centre: Center| {
            let earth_from_polar = Center { lat: centre.lat - 90.0, ..centre }.rotation().transpose();
            let corner = |side| DVec2::new(360.0 * f64::from(side) / f64::from(INDICATRIX_SIDES), 90.0 - radius);
            (0..INDICATRIX_SIDES).map(|side| place_of(earth_from_polar * direction_of(corner(side))).into()).collect()
        };
        Self::of_parts(
            Shape::Outer,
            rows.chain([-90.0, 90.0].map(|lat| Center::new(0.0, lat))).map(circle),
            Edges::Straight,
        )
    }

    fn of_parts(shape: Shape, parts: impl Iterator<Item = Vec<[f64; 2]>>, edges: Edges) -> Self {
        let mut features = Features::default();
        for part in parts {
            let start = features.coordinates.len();
            features.parts.push(Part { shape, range: start..start + part.len(), feature: 0 });
            features.coordinates.extend(part);
        }
        Self::new(&features, edges)
    }
}

fn multiples(step: f64, limit: f64) -> impl Iterator<Item = f64> {
    let count = (limit / step + 1e-9) as i32;
    (-count..=count).map(move |index| f64::from(index) * step)
}

fn longitudes(step: f64) -> impl Iterator<Item = f64> {
    multiples(step, 180.0).filter(|&lon| lon > -180.0)
}

fn latitudes(step: f64) -> impl Iterator<Item = f64> {
    multiples(step, 90.0).filter(|lat| lat.abs() < 90.0)
}
