//! Deep zoom. In f32 a projection is good to a few metres, so a closer view gets a chart centred on itself, where
//! small angles keep their digits, and a quadratic fitted in f64 in place of the projection.
//!
//! If a cut or a crease is in view, the chart is centred on that instead, and each side has its own quadratic.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DMat2, DMat3, DVec2, UVec2};

use super::Mapping;
use super::domain::Domain;
use super::flattening::{Flattening, Shape};
use super::formula::{Lens, through_lens};
use crate::sphere::fixed::{self, Position};
use crate::sphere::{Center, angles, direction, direction_of, place_of};

/// About how far f32 misplaces a point, in radians.
const F32_ERROR: f64 = 4e-7;
/// An error of fewer pixels than this needs no lens.
const UNNOTICED: f64 = 0.05;
/// Where Goode's sinusoidal and Mollweide parts meet, in degrees.
const GOODE_CREASE: f64 = 40.736_614_8;

impl Mapping {
    /// The mapping that shaders should use for an image, with the place that its chart is measured from. That is this
    /// one, unless f32 would show and a lens is nearer the truth. Things up to `margin` outside the image can show.
    pub(crate) fn for_shaders(&self, size: UVec2, margin: f64) -> (Self, Position) {
        let error = F32_ERROR * self.flattening.pixels_per_radian;
        let fitting = Fitting { mapping: self, size: size.as_dvec2(), margin, tolerance: error.min(2.0) };
        (error > UNNOTICED).then(|| fitting.best()).flatten().unwrap_or_else(|| (self.clone(), [0, 0]))
    }

    /// How many pixels from the truth shaders may put a place in an image, by a mapping [for them](Self::for_shaders).
    pub(crate) fn doubt(&self, for_shaders: &Self, size: UVec2) -> f64 {
        const STEPS: u32 = 12;
        let shaded = Self::new(for_shaders.chart_from_earth, for_shaders.flattening.clone());
        let is_lens = matches!(shaded.flattening.shape, Shape::Lens(_));
        let doubt = |pixel: DVec2| {
            let direction = direction_of(self.unproject(pixel)?);
            let stretch = self.stretch_at(direction)?;
            let rounding = if is_lens { 0.0 } else { F32_ERROR * stretch.x_axis.length().max(stretch.y_axis.length()) };
            Some(shaded.project_direction(direction)?.distance(self.project_direction(direction)?) + rounding)
        };
        let nodes =
            (0..STEPS * STEPS).map(|node| UVec2::new(node % STEPS, node / STEPS).as_dvec2() / f64::from(STEPS - 1));
        let greatest = nodes.filter_map(|share| doubt((0.001 + 0.998 * share) * size.as_dvec2())).fold(0.0, f64::max);
        2.0 * (greatest + f64::from(size.max_element()) * f64::from(f32::EPSILON))
    }
}

struct Fitting<'a> {
    mapping: &'a Mapping,
    size: DVec2,
    margin: f64,
    /// In pixels.
    tolerance: f64,
}

/// Five by five shares from 0 to 1, starting from the middle.
fn grid() -> impl Iterator<Item = DVec2> + Clone {
    (12..37).map(|node| UVec2::new(node % 5, node / 5 % 5).as_dvec2() / 4.0)
}

impl Fitting<'_> {
    fn best(&self) -> Option<(Mapping, Position)> {
        let (mapping, domain) = (self.mapping, &self.mapping.flattening.domain);
        let (pixel, place) =
            grid().map(|share| share * self.size).find_map(|pixel| Some((pixel, mapping.unproject(pixel)?)))?;
        let seen = angles(mapping.chart_from_earth * direction_of(place));
        let lobe = domain.lobe_of(seen)?;

        // The image's corners and more, as directions on the Earth, by the slopes towards the inside of the lobe.
        let earth_from_near = self.lens_from_earth(seen).transpose();
        let [low, high] = domain.corners(lobe);
        let nudge = (low.midpoint(high) - seen).signum() / mapping.flattening.pixels_per_radian;
        let slope = |axis: DVec2| {
            Some((mapping.project_direction(earth_from_near * direction(nudge * axis))? - pixel) / nudge.dot(axis))
        };
        let near_from_pixels = DMat2::from_cols(slope(DVec2::X)?, slope(DVec2::Y)?).inverse();
        let tests: Vec<_> =
            grid().map(|share| earth_from_near * direction(near_from_pixels * (share * self.size - pixel))).collect();

        let side = usize::from(seen.x > 0.5 * lobe.sides.element_sum());
        let fifth = (seen.y.to_degrees() / 5.0).round() * 5.0;
        let creases =
            [fifth.to_radians(), GOODE_CREASE.to_radians().copysign(seen.y), domain.slit_latitude.copysign(seen.y)];
        let within = tests.iter().map(|test| test.distance(direction_of(place))).fold(0.0, f64::max);
        let lats = [None].into_iter().chain(creases.into_iter().filter(|lat| (lat - seen.y).abs() < within).map(Some));
        let cut = Some(lobe.sides[side]).filter(|lon| (lon - seen.x).abs() * seen.y.cos() < within);
        lats.flat_map(|lat| [None].into_iter().chain(cut.map(Some)).map(move |lon| (lon, lat))).find_map(
            |(lon, lat)| {
                let centre = DVec2::new(lon.unwrap_or(seen.x), lat.unwrap_or(seen.y));
                self.fit(centre, lon.map(|_| lobe.side_inks[side]), lat.is_some(), &tests)
            },
        )
    }

    fn lens_from_earth(&self, centre: DVec2) -> DMat3 {
        Center::new(centre.x.to_degrees(), centre.y.to_degrees()).rotation() * self.mapping.chart_from_earth
    }

    /// A lens about a chart position, which may be on a cut with some ink and on a crease, if it is true at `tests`.
    fn fit(
        &self,
        centre: DVec2,
        cut_ink: Option<f64>,
        is_creased: bool,
        tests: &[glam::DVec3],
    ) -> Option<(Mapping, Position)> {
        let lens_from_earth = self.lens_from_earth(centre);
        let truth = |near: DVec2| self.mapping.project_direction(lens_from_earth.transpose() * direction(near));
        let tests: Vec<_> = tests.iter().map(|&test| angles(lens_from_earth * test)).collect();
        let span = tests.iter().fold(DVec2::ZERO, |span, near| span.max(near.abs()));
        let reach = span * (4.0 + 4.0 * self.margin / self.size.min_element());
        // A parallel curves away from the lens's equator, and samples must keep to their own side of it.
        let clearance = DVec2::new(0.0, span.x * span.x * centre.y.tan().abs()) + 1e-10;
        let splits = DVec2::new(cut_ink.is_some().into(), is_creased.into());
        let [south_west, south_east, north_west, north_east] = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]]
            .map(|signs| {
                let step = span * (0.8 - 0.3 * splits);
                Some(Lens { reach, ..quadratic(truth, DVec2::from(signs) * splits * (step + clearance), step)? })
            });
        let lenses = [south_west?, south_east?, north_west?, north_east?];

        let through =
            |near: DVec2| through_lens(near, lenses[usize::from(near.x > 0.0) + 2 * usize::from(near.y > 0.0)]);
        let is_on_split = |near: &DVec2| (near.abs() - clearance * splits).min_element() < 0.0;
        let is_true = |&near: &DVec2| truth(near).is_some_and(|pixel| pixel.distance(through(near)) < self.tolerance);
        let is_out_of_sight =
            |pixel: DVec2| ((pixel - 0.5 * self.size).abs() - 0.5 * self.size).max_element() > self.margin;
        let mut border = grid().map(|share| 2.0 * share - 1.0).filter(|signs| signs.abs().max_element() == 1.0);
        if !(tests.iter().filter(|near| !is_on_split(near)).all(is_true)
            && border.all(|signs| is_out_of_sight(through(signs * reach))))
        {
            return None;
        }

        let half: Vec<_> = cut_ink.map(|_| [0.0; 3]).into_iter().chain([[0.0, 0.0, PI]]).collect();
        let mut domain = Domain::new(DVec2::new(-FRAC_PI_2, FRAC_PI_2), &[([half.clone(), half], 1.0)], 0.0, false);
        domain.lobes.iter_mut().for_each(|lobe| lobe.side_inks *= cut_ink.unwrap_or(0.0));
        let flattening = Flattening { shape: Shape::Lens(Box::new(lenses)), domain, ..self.mapping.flattening };
        Some((Mapping::new(lens_from_earth, flattening), fixed::from_degrees(place_of(lens_from_earth.row(0)))))
    }
}

/// The quadratic about (0, 0) that agrees with `truth` at `middle` and a step to each side.
fn quadratic(truth: impl Fn(DVec2) -> Option<DVec2>, middle: DVec2, step: DVec2) -> Option<Lens> {
    let at = |east: f64, north: f64| truth(middle + DVec2::new(east, north) * step);
    let [centre, east, west, north, south] =
        [at(0.0, 0.0)?, at(1.0, 0.0)?, at(-1.0, 0.0)?, at(0.0, 1.0)?, at(0.0, -1.0)?];
    let east_east = (east + west - 2.0 * centre) / (2.0 * step.x * step.x);
    let north_north = (north + south - 2.0 * centre) / (2.0 * step.y * step.y);
    let east_north = (at(1.0, 1.0)? + at(-1.0, -1.0)? - at(1.0, -1.0)? - at(-1.0, 1.0)?) / (4.0 * step.x * step.y);
    let (east, north) = ((east - west) / (2.0 * step.x), (north - south) / (2.0 * step.y));
    let about_middle =
        Lens { centre, east, north, east_east, east_north, north_north, reach: DVec2::MAX, ..Lens::default() };
    Some(Lens {
        centre: through_lens(-middle, about_middle),
        east: east - 2.0 * middle.x * east_east - middle.y * east_north,
        north: north - 2.0 * middle.y * north_north - middle.x * east_north,
        ..about_middle
    })
}
