//! Tells which pages a patch cannot show. Caps alone would draw each patch three or four times, and more near a pole.

use glam::{DVec2, UVec2};

use super::pages::pixel_corners;
use crate::projection::Extent;
use crate::projection::survey::Patch;
use crate::render::stage::Stage;
use crate::source::raster::{Raster, Window, level_size};
use crate::sphere::{direction, place_of};

/// In degrees.
const WORLD: DVec2 = DVec2::new(360.0, 180.0);
/// The share by which a patch is grown on each side, to hold its overhang.
const OUTSET: f64 = 0.04;
/// The overhang of a patch with a shorter side, in pixels, may be more than that.
const SHORTEST_SIDE: f64 = 40.0;

/// Whether it is certain that no part of a window lies on a patch.
pub(super) fn misses(stage: &Stage, patch: &Patch, raster: &dyn Raster, window: Window) -> bool {
    let spans_all = |map: glam::DAffine2| (map.matrix2 * raster.size().as_dvec2()).abs().cmpgt(WORLD - 1.0).all();
    let is_everywhere =
        window.size == level_size(raster.size(), window.level) && raster.degrees_from_pixels().is_some_and(spans_all);
    if is_everywhere || patch.pixels.size().min_element() < SHORTEST_SIDE {
        return false;
    }
    let [low, high] = pixel_corners(raster, window);
    pixels_under(stage, patch, raster).is_some_and(|under| under.max.cmplt(low).any() || under.min.cmpgt(high).any())
}

/// A box round the raster's pixels beneath a patch, unless a tear, a pole or a horizon keeps samples from telling.
fn pixels_under(stage: &Stage, Patch { corners: [low, high], .. }: &Patch, raster: &dyn Raster) -> Option<Extent> {
    let (earth_from_chart, mut pixels) = (stage.mapping.chart_from_earth.transpose(), [DVec2::ZERO; 9]);
    for (node, pixel) in (0..).zip(&mut pixels) {
        let share = UVec2::new(node % 3, node / 3).as_dvec2() * (0.5 + OUTSET) - OUTSET;
        *pixel = raster.pixel_of(place_of(earth_from_chart * direction(low + (high - low) * share)))?;
    }
    let lines = [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]];
    let sag = |[start, middle, end]: [usize; 3]| (pixels[start].midpoint(pixels[end]) - pixels[middle]).abs();
    let (sag, extent) = (lines.map(sag).into_iter().fold(DVec2::ZERO, DVec2::max), Extent::around(pixels)?);
    sag.cmple(0.1 * extent.size()).all().then_some(Extent { min: extent.min - 2.0 * sag, max: extent.max + 2.0 * sag })
}
