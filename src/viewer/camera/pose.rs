//! One projection, framed for the window.

use glam::{DVec2, DVec3, UVec2};

use super::{direction, wrapped};
use crate::map::{MARGIN, STILL_SIDE};
use crate::projection::{Extent, Family, Frame};
use crate::scene::Framing;
use crate::sphere::{RADIUS, Region};
use crate::{Center, Map, Mapping, Projection, Result, View};

const LEAST_ZOOM: f64 = 0.5;
const MOST_ZOOM: f64 = 1e6;
/// Up to this zoom, a map reads as one of the whole world.
const WORLD_ZOOM: f64 = 1.5;
/// From this zoom on, a change of projection keeps the scale rather than the zoom.
const LOCAL_ZOOM: f64 = 4.0;

/// How much of the map is shown, in one of the ways that a scene can say it.
#[derive(Clone, Copy, Debug)]
enum Reach {
    Zoom(f64),
    /// Grown to the window's shape.
    Extent(Extent),
}

/// A still view that can be moved, and written back as a scene's framing.
#[derive(Clone, Debug)]
pub struct Pose {
    projection: Projection,
    center: Center,
    reach: Reach,
    margin: f64,
    view: View,
}

impl Pose {
    /// As [`View::zoomed`].
    pub fn zoomed(projection: Projection, center: Center, zoom: f64, size: UVec2, margin: f64) -> Self {
        Self::new(projection, center, Reach::Zoom(zoom), size, margin)
    }

    fn new(projection: Projection, center: Center, reach: Reach, size: UVec2, margin: f64) -> Self {
        let view = match reach {
            Reach::Zoom(zoom) => View::zoomed(&projection, center, zoom, size, margin),
            Reach::Extent(extent) => {
                let extent = extent.fitted(size, 0.0);
                View::new(Frame { projection: projection.clone(), center, extent, is_customary: false }, size)
            }
        };
        Self { projection, center, reach, margin, view }
    }

    /// What a map's scene frames, at a size in pixels.
    pub fn of(map: &Map, size: UVec2) -> Result<Self> {
        let framing = map.scene().framing.at_pixels(size);
        let view = map.view_with(&framing, STILL_SIDE)?;
        let margin = if map.scene().setting.bare == Some(true) { 0.0 } else { MARGIN };
        let (projection, center) = (framing.projection.unwrap_or_default(), framing.center.unwrap_or_default());
        let zoomed = Self::zoomed(projection, center, framing.zoom.unwrap_or(1.0), size, margin);
        if zoomed.view == view {
            return Ok(zoomed);
        }
        let frame = view.frame().clone();
        let framed = Self::new(frame.projection, frame.center, Reach::Extent(frame.extent), size, margin);
        Ok(if zoomed.projection.is_adaptive() { framed.in_projection(zoomed.projection) } else { framed })
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn projection(&self) -> &Projection {
        &self.projection
    }

    pub fn center(&self) -> Center {
        self.center
    }

    /// Whether dragging turns the globe under the map. Otherwise the map slides like a sheet of paper, which leaves
    /// a regional projection's meridian and parallels where they were put.
    pub fn turns(&self) -> bool {
        let is_about_origin = |extent: Extent| extent.min.max_element() < 0.0 && extent.max.min_element() > 0.0;
        is_centred(&self.projection)
            && match self.reach {
                Reach::Zoom(_) => true,
                Reach::Extent(extent) => is_azimuthal(&self.projection) && is_about_origin(extent),
            }
    }

    /// 1 is the whole map.
    pub fn zoom(&self) -> f64 {
        match self.reach {
            Reach::Zoom(zoom) => zoom,
            Reach::Extent(_) => self.whole().fitted(self.view.size(), self.margin).size().x / self.shown().size().x,
        }
    }

    /// The angle on the ground that a pixel in the middle spans, in radians.
    pub fn resolution(&self) -> f64 {
        let middle = 0.5 * self.view.size().as_dvec2();
        let at = |offset: DVec2| self.view.mapping().unproject(middle + offset).map(direction);
        let across = |axis: DVec2| Some(at(0.5 * axis)? - at(-0.5 * axis)?);
        let area = across(DVec2::X).zip(across(DVec2::Y)).map(|(x, y)| x.cross(y).length());
        area.filter(|area| *area > 0.0)
            .map_or(self.units_per_pixel() * self.projection.metres_per_unit() / RADIUS, f64::sqrt)
    }

    pub fn resized(&self, size: UVec2) -> Self {
        Self::new(self.projection.clone(), self.center, self.reach, size, self.margin)
    }

    /// With degrees of longitude, latitude and roll added to the centre.
    pub fn turned(&self, by: DVec3) -> Self {
        let Center { lon, lat, roll } = self.center;
        let center =
            Center { lon: wrapped(lon + by.x), lat: (lat + by.y).clamp(-90.0, 90.0), roll: wrapped(roll + by.z) };
        let is_extent_fixed =
            matches!(self.reach, Reach::Extent(_)) || (self.turns() && !self.projection.is_adaptive());
        if !is_extent_fixed {
            return self.with(center, self.reach);
        }
        // This spares measuring the whole map again, which would be most of the cost of a drag.
        let view = View::new(Frame { center, ..self.view.frame().clone() }, self.view.size());
        Self { center, view, projection: self.projection.clone(), ..*self }
    }

    /// Moved like a sheet of paper, but never until the map is out of sight.
    pub fn slid(&self, pixels: DVec2) -> Self {
        let (shown, whole) = (self.shown(), self.whole());
        let (middle, slack) = (shown.middle(), 0.4 * shown.size());
        let moved = middle + pixels * DVec2::new(-1.0, 1.0) * self.units_per_pixel();
        let moved = moved.max((whole.min - slack).min(middle)).min((whole.max + slack).max(middle));
        self.with(self.center, Reach::Extent(Extent::centred(moved, shown.size())))
    }

    /// Closer by a factor, within limits. A sheet closes in on a pixel, and a map that turns on its centre.
    pub fn magnified(&self, factor: f64, pixel: DVec2) -> Self {
        let zoom = self.zoom();
        let target = (zoom * factor).max(LEAST_ZOOM.min(zoom)).min(MOST_ZOOM.max(zoom));
        let shown = self.shown();
        let fixed = match (self.reach, self.turns()) {
            (Reach::Zoom(_), true) => return self.with(self.center, Reach::Zoom(target)),
            (Reach::Extent(_), true) => DVec2::ZERO,
            (_, false) => DVec2::new(shown.min.x, shown.max.y) + pixel * DVec2::new(1.0, -1.0) * self.units_per_pixel(),
        };
        let [min, max] = [shown.min, shown.max].map(|corner| fixed.lerp(corner, zoom / target));
        self.with(self.center, Reach::Extent(Extent { min, max }))
    }

    /// The same part of the world in another projection.
    pub fn in_projection(&self, projection: Projection) -> Self {
        let (size, zoom) = (self.view.size(), self.zoom());
        let is_plain = matches!(self.reach, Reach::Zoom(_)) && self.turns();
        let mut center = if is_plain { self.center } else { self.middle() };
        if !is_plain && !is_azimuthal(&projection) && !projection.is_adaptive() && zoom > WORLD_ZOOM {
            return self.as_sheet(&projection);
        }
        // A globe is nearly always tilted, and a world map nearly never is.
        let tilts = |projection: &Projection| is_azimuthal(projection) || projection.is_adaptive();
        if zoom <= WORLD_ZOOM && !tilts(&projection) && (tilts(&self.projection) || !is_plain) {
            center = Center::new(center.lon, 0.0);
        }
        if zoom <= WORLD_ZOOM && (!is_centred(&projection) || is_cut_to_suit_the_land(&projection)) {
            return Self::zoomed(projection, Center::default(), 1.0, size, self.margin);
        }
        if !is_centred(&projection) {
            return self.as_sheet(&projection);
        }
        let alike = Self::zoomed(projection, center, zoom.clamp(LEAST_ZOOM, MOST_ZOOM), size, self.margin);
        let factor = (alike.resolution() / self.resolution()).powf(zoom.log(LOCAL_ZOOM).clamp(0.0, 1.0));
        alike.magnified(factor, DVec2::ZERO)
    }

    /// What is in the middle, at the same scale, in a projection set up for that region.
    fn as_sheet(&self, projection: &Projection) -> Self {
        let (middle, size) = (self.middle().place(), self.view.size());
        let half = (0.5 * size.as_dvec2() * self.resolution().to_degrees()).min(DVec2::splat(60.0));
        let (south, north) = ((middle.y - half.y).max(-90.0), (middle.y + half.y).min(90.0));
        let region = Region { west: middle.x - half.x, south, east: middle.x + half.x, north };
        let (projection, center) = Projection::suiting(Some(projection), &region);
        let Some(focus) = Mapping::in_metres(&projection, center).project(middle) else {
            return Self::zoomed(projection, center, 1.0, size, self.margin);
        };
        let extent =
            Extent::centred(focus, size.as_dvec2() * self.resolution() * RADIUS / projection.metres_per_unit());
        let sheet = Self::new(projection, center, Reach::Extent(extent), size, self.margin);
        sheet.magnified(sheet.resolution() / self.resolution(), 0.5 * size.as_dvec2())
    }

    /// With north up and, on a world map, the equator level.
    pub fn upright(&self) -> Self {
        let is_world_map = !is_azimuthal(&self.projection) && self.zoom() <= WORLD_ZOOM;
        self.with(Center::new(self.center.lon, if is_world_map { 0.0 } else { self.center.lat }), self.reach)
    }

    /// The whole map.
    pub fn world(&self) -> Self {
        let Center { lon, lat, .. } = self.middle();
        let center = Center::new(lon, if is_azimuthal(&self.projection) { lat } else { 0.0 });
        let projection = self.plain_projection();
        let center = if is_cut_to_suit_the_land(&projection) { Center::default() } else { center };
        Self::zoomed(projection, center, 1.0, self.view.size(), self.margin)
    }

    /// Closed in on a region.
    pub fn showing(&self, region: &Region) -> Self {
        const ROOM: f64 = 1.4;
        const DEGREES_ROUND_A_POINT: f64 = 6.0;
        if region.spans_the_world() {
            return self.world();
        }
        let (size, middle) = (self.view.size(), region.middle());
        let degrees = region.size() * DVec2::new(middle.y.to_radians().cos(), 1.0);
        let degrees = if degrees.max_element() > 1e-6 { degrees } else { DVec2::splat(DEGREES_ROUND_A_POINT) };
        let wanted = ROOM * (degrees / size.as_dvec2()).max_element().to_radians();
        let near =
            Self::zoomed(self.plain_projection(), Center::new(middle.x, middle.y), LOCAL_ZOOM, size, self.margin);
        let pixel = near.view.mapping().project(middle).unwrap_or(0.5 * size.as_dvec2());
        near.magnified((near.resolution() / wanted).max(LOCAL_ZOOM.recip()), pixel)
    }

    /// Part of the way to another pose of the same projection; `None` if only a morph leads there.
    pub fn towards(&self, other: &Self, share: f64) -> Option<Self> {
        let (Reach::Zoom(start), Reach::Zoom(end)) = (self.reach, other.reach) else { return None };
        let zoom = start * (end / start).powf(share);
        // Most of the way is covered while far out, so that the ground never rushes past.
        let is_level = (end / start).ln().abs() < 1e-3;
        let travelled = if is_level { share } else { (start.recip() - zoom.recip()) / (start.recip() - end.recip()) };
        (self.projection == other.projection)
            .then(|| self.with(self.center.towards(other.center, travelled), Reach::Zoom(zoom)))
    }

    /// The projection, centre and frame that give this view, with no digits that would not show.
    pub fn framing(&self) -> Framing {
        let rounded = |value: f64, pixel: f64| {
            let steps = 10_f64.powf((1000.0 / pixel).log10().ceil().max(0.0));
            (value * steps).round() / steps + 0.0
        };
        let pixels = f64::from(self.view.size().max_element());
        let degrees = self.resolution().to_degrees();
        let Center { lon, lat, roll } = self.center;
        let center = Center { lon: rounded(lon, degrees), lat: rounded(lat, degrees), roll: rounded(roll, degrees) };
        let framing = Framing { projection: Some(self.projection.clone()), center: Some(center), ..Framing::default() };
        match self.reach {
            Reach::Zoom(zoom) => Framing { zoom: Some(rounded(zoom, zoom / pixels)), ..framing },
            Reach::Extent(_) => {
                let corners = [self.shown().min, self.shown().max];
                let [min, max] = corners.map(|corner| corner.map(|value| rounded(value, self.units_per_pixel())));
                Framing { extent: Some(Extent { min, max }), ..framing }
            }
        }
    }

    fn with(&self, center: Center, reach: Reach) -> Self {
        Self::new(self.projection.clone(), center, reach, self.view.size(), self.margin)
    }

    /// Its projection, less any parameters that tie it to a place.
    fn plain_projection(&self) -> Projection {
        if is_centred(&self.projection) { self.projection.clone() } else { self.projection.entry().into() }
    }

    fn middle(&self) -> Center {
        let place = self.view.mapping().unproject(0.5 * self.view.size().as_dvec2());
        place.map_or(self.center, |place| Center::new(place.x, place.y))
    }

    fn shown(&self) -> Extent {
        self.view.frame().extent
    }

    fn whole(&self) -> Extent {
        Frame::whole(self.projection.clone(), self.center).extent
    }

    fn units_per_pixel(&self) -> f64 {
        self.shown().size().x / f64::from(self.view.size().x)
    }
}

fn is_azimuthal(projection: &Projection) -> bool {
    projection.entry().family == Family::Azimuthal
}

/// Whether the centre lands on the projection's origin, or for a bare name on its middle meridian.
fn is_centred(projection: &Projection) -> bool {
    let centre = Mapping::in_metres(projection, Center::default()).project(DVec2::ZERO);
    centre.is_some_and(|centre| centre.x.abs() < 1e-3 && (projection.is_bare() || centre.y.abs() < 1e-3))
}

/// Whether it is best left unturned whatever it shows, as an interrupted map is.
fn is_cut_to_suit_the_land(projection: &Projection) -> bool {
    let off_centre = Region { west: 80.0, south: 10.0, east: 100.0, north: 30.0 };
    projection.is_bare() && Projection::suiting(Some(projection), &off_centre).1 == Center::default()
}
