//! `auto`: a projection that changes with zoom and place, after Jenny, Adaptive composite map projections (2012).
//!
//! Hammer's world closes into Lambert's azimuthal for a continent. A region in the middle latitudes gets Albers' cone,
//! tangent at its centre, while polar and equatorial ones stay azimuthal. Towns are stereographic, which is conformal.

use glam::{DVec2, FloatExt, UVec2};

use super::{Extent, Frame, Mapping, Projection, View};
use crate::sphere::Center;

/// The zooms between which each change happens.
const WORLD_TILTS: [f64; 2] = [1.0, 2.5];
const WORLD_CLOSES: [f64; 2] = [1.5, 4.0];
const CONE_ARRIVES: [f64; 2] = [6.0, 9.0];
const CONE_LEAVES: [f64; 2] = [24.0, 32.0];
const BECOMES_CONFORMAL: [f64; 2] = [32.0, 48.0];
/// The latitudes between which the cone takes over, and those between which it gives way to the pole's plane.
const CONE_FROM_EQUATOR: [f64; 2] = [15.0, 25.0];
const CONE_TO_POLE: [f64; 2] = [55.0, 65.0];

fn progress(value: f64, [start, end]: [f64; 2]) -> f64 {
    let share = ((value - start) / (end - start)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// `span` is the width and height shown, in metres.
pub(super) fn view(center: Center, zoom: f64, span: DVec2, size: UVec2) -> View {
    let centred = |projection: Projection, turned: Center, pull: f64| {
        let focus = Mapping::in_metres(&projection, turned).project(center.place()).unwrap_or_default() * pull;
        View::new(Frame { extent: Extent::centred(focus, span), ..Frame::unbounded(projection, turned) }, size)
    };
    if zoom < WORLD_CLOSES[1] {
        let hammer = Projection::named("hammer").with(&[("W", 0.5.lerp(0.999, progress(zoom, WORLD_CLOSES)))]);
        let tilt = progress(zoom, WORLD_TILTS);
        return centred(hammer, Center { lat: center.lat * tilt, ..center }, tilt);
    }
    let lat = center.lat;
    let by_zoom = progress(zoom, CONE_ARRIVES) - progress(zoom, CONE_LEAVES);
    let cone = by_zoom * (progress(lat.abs(), CONE_FROM_EQUATOR) - progress(lat.abs(), CONE_TO_POLE));
    // The cone stands upright, so a rolled map does without it.
    if cone > 0.0 && center.roll == 0.0 {
        let meridian = Center::new(center.lon, 0.0);
        let plane = centred(Projection::named("laea").with(&[("lat_0", lat)]), meridian, 1.0);
        let albers = Projection::named("aea").with(&[("lat_0", lat), ("lat_1", lat), ("lat_2", lat)]);
        return plane.morphed(&centred(albers, meridian, 1.0), cone);
    }
    let [plane, conformal] = ["laea", "stere"].map(|name| centred(Projection::named(name), center, 1.0));
    plane.morphed(&conformal, progress(zoom, BECOMES_CONFORMAL))
}
