//! The whole way from the Earth to a plane, and back.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::OnceLock;

use glam::{DMat2, DMat3, DQuat, DVec2, DVec3};

use super::datum::Shift;
use super::domain::{Domain, Hemisphere, Lobe};
use super::flattening::{End, Flattening, Shape};
use super::inverse::Guesses;
use super::{Frame, Projection};
use crate::sphere::{Center, angles, direction, direction_of, place_of};

/// Converts between degrees and a plane, in f64, by the same formulas as the shaders.
///
/// ```
/// use terrella::{Center, Mapping};
/// let mapping = Mapping::in_metres(&"mercator".parse()?, Center::default());
/// let metres = mapping.project([90.0, 0.0].into()).unwrap();
/// assert!((metres.x - 10_007_557.2).abs() < 0.1);
/// # Ok::<(), terrella::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mapping {
    pub(crate) chart_from_earth: DMat3,
    pub(crate) flattening: Flattening,
    /// What the two above only approximate, on a datum other than WGS 84.
    shift: Option<Shift>,
    guesses: OnceLock<Guesses>,
}

/// A frame with the scale and offset that take its projected coordinates to the plane.
pub(super) type Placement<'a> = (&'a Frame, DVec2, DVec2);

impl Mapping {
    /// To the projection's own coordinates, with x east and y north: metres, unless a PROJ string says otherwise.
    pub fn in_metres(projection: &Projection, center: Center) -> Self {
        Self::unframed(&Frame::unbounded(projection.clone(), center))
    }

    pub(super) fn unframed(frame: &Frame) -> Self {
        Self::still((frame, DVec2::ONE, DVec2::ZERO))
    }

    pub(super) fn new(chart_from_earth: DMat3, flattening: Flattening) -> Self {
        Self { chart_from_earth, flattening, shift: None, guesses: OnceLock::new() }
    }

    pub(super) fn still(placement @ (frame, scale, offset): Placement) -> Self {
        let Some(shift) = shift(placement) else { return Self::unshifted(placement) };
        let enlarged = Self::unshifted((frame, scale * shift.scale(), shift.enlarged(offset)));
        Self { chart_from_earth: enlarged.chart_from_earth * shift.rotation, shift: Some(shift), ..enlarged }
    }

    /// From the longitudes and latitudes of the projection's own datum.
    fn unshifted(placement: Placement) -> Self {
        let (frame, end) = (placement.0, end(placement, 1.0));
        let is_polar = frame.projection.is_azimuthal();
        let slit_latitude = frame.projection.entry.lobes.slit_latitude.to_radians();
        let cuts = [(hemispheres(&frame.projection, &end), 1.0)];
        let mut domain = Domain::new(end.limits, &cuts, slit_latitude, !is_polar);
        hide_folds(&mut domain, &[(frame, 1.0)]);
        let pixels_per_radian = end.pixels_per_radius.abs().max_element();
        Self::new(frame.chart_from_earth(is_polar), Flattening { shape: Shape::Still(end), domain, pixels_per_radian })
    }

    /// `blend` is the second's weight, strictly between 0 and 1.
    pub(super) fn morph(placements: [Placement; 2], blend: f64) -> Self {
        let frames = placements.map(|placement| placement.0);
        let weights = [1.0 - blend, blend];
        let is_polar = frames.iter().all(|frame| frame.projection.is_azimuthal());
        let mut ends = [0, 1].map(|index| end(placements[index], weights[index]));
        let pixels_per_radian = ends.iter().map(|end| end.pixels_per_radius.abs().max_element()).sum();
        let mut limits = DVec2::new(ends[0].limits.x.min(ends[1].limits.x), ends[0].limits.y.max(ends[1].limits.y));
        for index in (0..2).filter(|&index| !is_polar && frames[index].projection.is_azimuthal()) {
            // Aitoff's trick: halving longitudes brings the far side round to the front, and doubling x makes up for it.
            let squeeze = (0.5 + 0.5 * weights[index].powi(2)).min(0.99995);
            ends[index].tilt_and_squeeze = Some((frames[index].projection.parameters().lat_0, squeeze));
            ends[index].pixels_per_radius.x /= squeeze;
            limits = DVec2::new(-FRAC_PI_2, FRAC_PI_2);
        }
        let cuts = [0, 1].map(|index| (hemispheres(&frames[index].projection, &ends[index]), weights[index]));
        let mut domain = Domain::new(limits, &cuts, slit_latitude(frames, weights), !is_polar);
        hide_folds(&mut domain, &[0, 1].map(|index| (frames[index], weights[index])));
        let [from, to] = placements.map(|placement| {
            let onto_datum = shift(placement).map_or(DMat3::IDENTITY, |shift| shift.rotation);
            DQuat::from_mat3(&(placement.0.chart_from_earth(is_polar) * onto_datum))
        });
        let flattening = Flattening { shape: Shape::Morph(ends, blend), domain, pixels_per_radian };
        Self::new(DMat3::from_quat(from.slerp(to, blend).normalize()), flattening)
    }

    /// Where a longitude and latitude land, unless they are hidden.
    pub fn project(&self, place: DVec2) -> Option<DVec2> {
        self.project_direction(direction_of(place))
    }

    pub(crate) fn project_direction(&self, direction: DVec3) -> Option<DVec2> {
        self.chart(direction).map(|(chart, lobe)| self.flatten(chart, lobe))
    }

    /// Where a place is in the chart, unless it is hidden.
    pub(crate) fn chart(&self, direction: DVec3) -> Option<(DVec2, &Lobe)> {
        let direction = self.shift.as_ref().map_or(Some(direction), |shift| shift.before_rotation(direction))?;
        let chart = angles(self.chart_from_earth * direction);
        Some((chart, self.flattening.domain.lobe_of(chart)?))
    }

    pub(crate) fn flatten(&self, chart: DVec2, lobe: &Lobe) -> DVec2 {
        let position = self.flattening.pixel(chart, lobe);
        self.shift.as_ref().map_or(position, |shift| shift.reduced(position))
    }

    /// How a place moves on the plane for a radian's step on the ground, in each of two directions at right angles.
    pub(crate) fn stretch_at(&self, direction: DVec3) -> Option<DMat2> {
        let chart = angles(self.chart_from_earth * direction);
        let chart = chart.with_y(chart.y.clamp(1e-3 - FRAC_PI_2, FRAC_PI_2 - 1e-3));
        let lobe = self.flattening.domain.lobe_of(chart)?;
        let [low, high] = self.flattening.domain.corners(lobe);
        let (nudge, here) = ((low.midpoint(high) - chart).signum() * 1e-6, self.flattening.pixel(chart, lobe));
        let slope = |axis: DVec2| (self.flattening.pixel(chart + nudge * axis, lobe) - here) / nudge.dot(axis);
        Some(DMat2::from_cols(slope(DVec2::X) / chart.y.cos(), slope(DVec2::Y)))
    }

    /// How far beyond the map's limits a place is, in radians; not above zero if it shows.
    pub(crate) fn depth_hidden(&self, direction: DVec3) -> f64 {
        let (lat, limits) =
            ((self.chart_from_earth * direction).z.clamp(-1.0, 1.0).asin(), self.flattening.domain.limits);
        (limits.x - lat).max(lat - limits.y)
    }

    /// Whether a place is so near to going out of sight, as at the edge of a globe, that it cannot be made out.
    pub(crate) fn is_near_horizon(&self, direction: DVec3) -> bool {
        let DVec2 { x: horizon, y: centre } = self.flattening.domain.limits;
        let has_horizon = horizon > -1.0 && centre >= FRAC_PI_2;
        has_horizon && (self.chart_from_earth * direction).z < (horizon + 0.12 * (centre - horizon)).sin()
    }

    /// The longitude and latitude at a position, unless it is off the map.
    pub fn unproject(&self, position: DVec2) -> Option<DVec2> {
        let position = self.shift.as_ref().map_or(position, |shift| shift.enlarged(position));
        let chart = self.guesses.get_or_init(|| Guesses::new(&self.flattening)).invert(&self.flattening, position)?;
        let direction = self.chart_from_earth.transpose() * direction(chart);
        self.shift.as_ref().map_or(Some(place_of(direction)), |shift| shift.place(direction))
    }
}

fn shift(placement @ (frame, scale, offset): Placement) -> Option<Shift> {
    let datum = frame.projection.datum()?;
    let middle = frame.extent.middle() * scale + offset;
    let place = (frame.extent.size() != DVec2::ZERO).then(|| Mapping::unshifted(placement).unproject(middle)).flatten();
    Some(place.and_then(|place| Shift::fitted(datum, place, middle)).unwrap_or_else(|| Shift::new(datum)))
}

fn end((frame, scale, offset): Placement, weight: f64) -> End {
    let (formula, parameters) = (frame.projection.formula(), frame.projection.parameters());
    let (units_per_radius, origin) = frame.projection.scale_and_origin();
    let limits = (frame.projection.entry.limits)(parameters);
    End {
        formula,
        k: (formula.constants)(parameters),
        pixels_per_radius: weight * scale * units_per_radius,
        origin_pixel: weight * (origin * scale + offset),
        limits: DVec2::from(if frame.is_customary { limits.customary } else { limits.furthest }).map(f64::to_radians),
        tilt_and_squeeze: None,
    }
}

fn hemispheres(projection: &Projection, end: &End) -> [Hemisphere; 2] {
    let lobes = projection.entry.lobes;
    // Lobes meet along the equator, so each is drawn where its central meridian crosses that. As in PROJ, x is then
    // moved so that the first northern lobe's central meridian lies at its longitude.
    let x_on_equator = |lon: f64| if lon == 0.0 { 0.0 } else { (end.formula.forward)(lon, 0.0, end.k).x };
    let first = lobes.north[0][0].to_radians();
    let lobe = |lobe: &[f64; 2]| match lobe.map(f64::to_radians) {
        // Adding the meridian parts the lobes' ranges of longitude, so that the formula can tell them apart.
        [meridian, east] if lobes.is_folded => [-meridian, 0.0, east],
        [meridian, east] => [meridian, x_on_equator(meridian) + first - x_on_equator(first), east],
    };
    [lobes.south, lobes.north].map(|lobes| lobes.iter().map(lobe).collect())
}

/// Where a morph's interruptions open. An end that has none has no say.
fn slit_latitude(frames: [&Frame; 2], weights: [f64; 2]) -> f64 {
    let lobes = frames.map(|frame| frame.projection.entry.lobes);
    let weights = DVec2::from(weights) * DVec2::from(lobes.map(|lobes| f64::from(lobes.south.len() > 1)));
    let latitudes = DVec2::from(lobes.map(|lobes| lobes.slit_latitude.to_radians()));
    latitudes.dot(weights) / weights.element_sum().max(f64::MIN_POSITIVE)
}

/// Takes the outline off the northern cuts of a folded map, as far as the other end of a morph has not opened them.
fn hide_folds(domain: &mut Domain, ends: &[(&Frame, f64)]) {
    let lobes = ends.iter().map(|(frame, weight)| (frame.projection.entry.lobes, *weight));
    if lobes.clone().any(|(lobes, _)| lobes.is_folded) {
        let ink = |cut: f64| {
            let is_cut = |&[_, east]: &[f64; 2]| cut.abs() == PI || east.to_radians() == cut;
            let open = lobes.clone().filter(|(lobes, _)| !lobes.is_folded && lobes.north.iter().any(is_cut));
            (5.0 * open.map(|(_, weight)| weight).sum::<f64>()).min(1.0)
        };
        domain.lobes.iter_mut().filter(|lobe| lobe.is_north).for_each(|lobe| lobe.side_inks = lobe.sides.map(ink));
    }
}
