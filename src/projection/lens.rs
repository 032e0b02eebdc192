//! Deep zoom. In f32 a projection is good to a few metres, so a closer view gets a chart centred on itself, where
//! small angles keep their digits, and a quadratic fitted in f64 in place of the projection.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DMat2, DVec2, UVec2};

use super::Mapping;
use super::domain::Domain;
use super::flattening::{Flattening, Shape};
use super::formula::{Lens, through_lens};
use crate::sphere::fixed::{self, Position};
use crate::sphere::{Center, direction};

/// About how far f32 misplaces a point, in radians.
const F32_ERROR: f64 = 4e-7;
/// An error of fewer pixels than this needs no lens.
const UNNOTICED: f64 = 0.05;

impl Mapping {
    /// The mapping that shaders should use for an image, with the place that its chart is measured from.
    /// That is this one, unless f32 would show and a quadratic is nearer the truth all over the image.
    pub(crate) fn for_shaders(&self, size: UVec2) -> (Self, Position) {
        let error = F32_ERROR * self.flattening.pixels_per_radian;
        (error > UNNOTICED)
            .then(|| self.lens(size.as_dvec2(), error))
            .flatten()
            .unwrap_or_else(|| (self.clone(), [0, 0]))
    }

    fn lens(&self, size: DVec2, tolerance: f64) -> Option<(Self, Position)> {
        let origin = fixed::from_degrees(self.unproject(0.5 * size)?);
        let place = fixed::to_radians(origin).map(f64::to_degrees);
        let chart_from_earth = Center::new(place.x, place.y).rotation();
        let truth = |chart: DVec2| self.project_direction(chart_from_earth.transpose() * direction(chart));

        let step = 0.35 * size.min_element() / self.flattening.pixels_per_radian;
        let at = |east: f64, north: f64| truth(DVec2::new(east, north) * step);
        let centre = at(0.0, 0.0)?;
        let [east, west, north, south] = [at(1.0, 0.0)?, at(-1.0, 0.0)?, at(0.0, 1.0)?, at(0.0, -1.0)?];
        let twist = at(1.0, 1.0)? + at(-1.0, -1.0)? - at(1.0, -1.0)? - at(-1.0, 1.0)?;
        let mut lens = Lens {
            centre,
            east: (east - west) / (2.0 * step),
            north: (north - south) / (2.0 * step),
            east_east: (east + west - 2.0 * centre) / (2.0 * step * step),
            east_north: twist / (4.0 * step * step),
            north_north: (north + south - 2.0 * centre) / (2.0 * step * step),
            ..Lens::default()
        };

        let chart_from_pixels = DMat2::from_cols(lens.east, lens.north).inverse();
        let tests =
            (0..25).map(|node| chart_from_pixels * (size * glam::ivec2(node % 5, node / 5).as_dvec2() / 4.0 - centre));
        lens.reach = 2.0 * tests.clone().fold(DVec2::ZERO, |reach, chart| reach.max(chart.abs()));
        let is_true =
            |chart| truth(chart).is_some_and(|pixel| pixel.distance(through_lens(chart, lens)) < tolerance.min(2.0));
        if !tests.clone().all(is_true) {
            return None;
        }
        let whole = [vec![[0.0, 0.0, PI]], vec![[0.0, 0.0, PI]]];
        let domain = Domain::new(DVec2::new(-FRAC_PI_2, FRAC_PI_2), &[(whole, 1.0)], 0.0, false);
        let flattening = Flattening { shape: Shape::Lens(lens), domain, ..self.flattening };
        Some((Self::new(chart_from_earth, flattening), origin))
    }
}
