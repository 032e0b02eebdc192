//! The equidistant cylindrical projection on an ellipsoid (EPSG method 1028), which proj4rs has only on a sphere.
//!
//! It equals the spherical one on the semi-major axis, once each latitude is replaced by its distance from the equator.

use glam::DVec2;
use proj4rs::Proj;

use super::{term, without};

/// Distances along a meridian in semi-major axes, by Helmert's series in the third flattening: good to a millimetre.
#[derive(Clone, Copy)]
pub(super) struct Meridian {
    n: f64,
}

impl Meridian {
    /// For `eqc` on an ellipsoid, its meridian and the spherical projection that goes with it.
    pub fn of(definition: &str) -> Option<(Self, String)> {
        term(definition, "proj").filter(|name| *name == "eqc")?;
        let shape = format!("+proj=longlat {}", without(definition, &["proj"]));
        let (major, minor) = Proj::from_proj_string(&shape).ok()?.ellipse_parameters();
        let meridian = Some(Self { n: (major - minor) / (major + minor) }).filter(|meridian| meridian.n != 0.0)?;
        let angle = |key| term(definition, key).map_or(Some(0.0), |text| text.parse().ok()).map(f64::to_radians);
        // A parallel's radius is the cosine of its parametric latitude.
        let parallel = (minor / major * angle("lat_ts")?.tan()).atan().to_degrees();
        let origin = meridian.distance(angle("lat_0")?).to_degrees();
        Some((meridian, format!("{} +lat_ts={parallel} +lat_0={origin}", without(definition, &["lat_ts", "lat_0"]))))
    }

    /// In radians.
    pub fn to_sphere(self, place: DVec2) -> DVec2 {
        place.with_y(self.distance(place.y))
    }

    /// In radians.
    pub fn to_ellipsoid(self, place: DVec2) -> DVec2 {
        let n = self.n;
        let terms = [1.5 * n - 27.0 / 32.0 * n.powi(3), 21.0 / 16.0 * n * n, 151.0 / 96.0 * n.powi(3)];
        place.with_y(with_sines(place.y / self.radius(), terms))
    }

    fn distance(self, latitude: f64) -> f64 {
        let n = self.n;
        let terms = [-1.5 * n + 9.0 / 16.0 * n.powi(3), 15.0 / 16.0 * n * n, -35.0 / 48.0 * n.powi(3)];
        self.radius() * with_sines(latitude, terms)
    }

    fn radius(self) -> f64 {
        (1.0 + self.n * self.n / 4.0) / (1.0 + self.n)
    }
}

fn with_sines(angle: f64, terms: [f64; 3]) -> f64 {
    angle + [2.0, 4.0, 6.0].into_iter().zip(terms).map(|(times, term)| term * (times * angle).sin()).sum::<f64>()
}
