//! Chooses the windows and levels of a raster that a view needs.

use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2};

use super::texels::LEVELS;
use crate::projection::survey::Patch;
use crate::render::stage::Stage;
use crate::source::raster::{Raster, Window, level_size};
use crate::sphere::{Cap, arc, direction_of};

/// A level with no longer side is one page, so a map of the world is usually a single draw.
const WHOLE_SIDE: u32 = 4096;
/// So is the next finer, up to this size, for a view that would draw most of its area from that anyway.
const MOST_WHOLE_TEXELS: f64 = (1 << 24) as f64;
const MOST_WHOLE_SIDE: u32 = 8160;
/// Finer levels are divided into pages of this side.
const PAGE_SIDE: u32 = 1024;
/// A whole level is read this much finer than its area calls for, so that what is stretched one way stays sharp.
const SPARE_LEVELS: u32 = 2;

pub(in crate::render) struct Page {
    pub raster: Arc<dyn Raster>,
    pub window: Window,
    /// At its level.
    pub texels_per_radian: f64,
    /// The indices of the stage's patches that it is drawn on.
    pub patches: Vec<usize>,
}

/// A raster's address, and a window of it.
pub(super) type PageKey = (usize, Window);

impl Page {
    pub(super) fn key(&self) -> PageKey {
        (Arc::as_ptr(&self.raster).addr(), self.window)
    }
}

/// In the order of the rasters, and for each from coarse to fine.
pub(in crate::render) fn pages_in_sight(stage: &Stage, rasters: &[Arc<dyn Raster>]) -> Vec<Page> {
    let mut pages = Vec::new();
    for raster in rasters {
        let level = (0..32).find(|&level| level_size(raster.size(), level).max_element() <= WHOLE_SIDE).unwrap_or(32);
        let level = level - u32::from(wants_next_whole(stage, &**raster, level));
        visit(stage, raster, whole_level(&**raster, level), &Vec::from_iter(0..stage.patches.len()), &mut pages);
    }
    pages
}

fn wants_next_whole(stage: &Stage, raster: &dyn Raster, level: u32) -> bool {
    let fits =
        |size: UVec2| size.max_element() <= MOST_WHOLE_SIDE && size.as_dvec2().element_product() <= MOST_WHOLE_TEXELS;
    let is_too_coarse = |(_, texels_per_radian): (Cap, f64)| {
        let vote = |patch: &Patch| {
            patch.pixels.size().element_product() * if texels_per_radian < 0.9 * patch.scale { 1.0 } else { -1.0 }
        };
        stage.patches.iter().map(vote).sum::<f64>() > 0.0
    };
    level > 0
        && fits(level_size(raster.size(), level - 1))
        && footprint(raster, whole_level(raster, level)).is_some_and(is_too_coarse)
}

fn whole_level(raster: &dyn Raster, level: u32) -> Window {
    Window { level, origin: UVec2::ZERO, size: level_size(raster.size(), level) }
}

fn visit(stage: &Stage, raster: &Arc<dyn Raster>, window: Window, patches: &[usize], pages: &mut Vec<Page>) {
    let Some((cap, texels_per_radian)) = footprint(&**raster, window) else { return };
    let cap = cap.turned(&stage.mapping.chart_from_earth);
    let texels_per_pixel = |&patch: &usize| texels_per_radian / stage.patches[patch].scale;
    let near = patches.iter().filter(|&&patch| stage.patches[patch].cap.overlaps(&cap));
    let near = near.filter(|&&patch| !super::reach::misses(stage, &stage.patches[patch], &**raster, window));
    let (patches, finer): (Vec<_>, Vec<_>) =
        near.partition(|patch| window.level == 0 || texels_per_pixel(patch) >= 0.9);

    if let Some(fewest) = patches.iter().map(texels_per_pixel).reduce(f64::min) {
        let is_whole = window == whole_level(&**raster, window.level);
        // One stretched rim must not call for a page so fine that its own levels stop short of what the rest needs.
        let nominal = texels_per_radian / stage.mapping.flattening.pixels_per_radian;
        let most = patches.iter().map(texels_per_pixel).fold(0.0, f64::max).min(nominal);
        let least_coarser = (most.log2().ceil() as u32).saturating_sub(LEVELS - 1);
        let coarser = (fewest.log2() as u32).saturating_sub(SPARE_LEVELS).max(least_coarser);
        let coarser = if is_whole { coarser.min(16) } else { 0 };
        let window = if is_whole { whole_level(&**raster, window.level + coarser) } else { window };
        pages.push(Page {
            raster: raster.clone(),
            window,
            texels_per_radian: texels_per_radian / f64::from(1 << coarser),
            patches,
        });
    }
    if !finer.is_empty() {
        let end = (2 * (window.origin + window.size)).min(level_size(raster.size(), window.level - 1));
        for y in (2 * window.origin.y..end.y).step_by(PAGE_SIDE as usize) {
            for x in (2 * window.origin.x..end.x).step_by(PAGE_SIDE as usize) {
                let origin = UVec2::new(x, y);
                let child =
                    Window { level: window.level - 1, origin, size: (end - origin).min(UVec2::splat(PAGE_SIDE)) };
                visit(stage, raster, child, &finer, pages);
            }
        }
    }
}

/// A window's top left and bottom right corners, in pixels of the whole raster.
pub(super) fn pixel_corners(raster: &dyn Raster, window: Window) -> [DVec2; 2] {
    let in_pixels = |texel: UVec2| (texel.as_dvec2() * f64::from(window.level).exp2()).min(raster.size().as_dvec2());
    [window.origin, window.origin + window.size].map(in_pixels)
}

/// The places at `steps` + 1 by `steps` + 1 positions across a window, row by row.
pub(super) fn lattice(raster: &dyn Raster, window: Window, steps: u32) -> Vec<Option<DVec2>> {
    let [low, high] = pixel_corners(raster, window);
    let nodes = (0..=steps).flat_map(|row| (0..=steps).map(move |column| UVec2::new(column, row)));
    nodes.map(|node| raster.place_of(low + (high - low) * node.as_dvec2() / f64::from(steps))).collect()
}

/// A cap round a window, and its texels to a radian where they are largest; `None` if it is off the Earth.
fn footprint(raster: &dyn Raster, window: Window) -> Option<(Cap, f64)> {
    const STEPS: usize = 8;
    let directions: Vec<_> =
        lattice(raster, window, STEPS as u32).into_iter().map(|place| place.map(direction_of)).collect();
    let known = || directions.iter().flatten().copied();
    let centre = known().sum::<DVec3>().try_normalize().or(known().next())?;
    let step = |index: usize, stride: usize| Some(arc(directions[index]?, (*directions.get(index + stride)?)?));
    let across = (0..directions.len()).filter(|index| index % (STEPS + 1) < STEPS).filter_map(|index| step(index, 1));
    let down = (0..directions.len()).filter_map(|index| step(index, STEPS + 1));
    let longest_steps = DVec2::new(across.fold(0.0, f64::max), down.fold(0.0, f64::max));

    let [low, high] = pixel_corners(raster, window);
    let texels_per_step = (high - low) / f64::from(window.level).exp2() / STEPS as f64;
    let radius = known().map(|direction| arc(centre, direction)).fold(0.0, f64::max);
    // Beside the edge of a disc or an oval, much may lie between the last sample and nothing.
    let slack = if known().count() < directions.len() { 0.5 } else { 0.5 * longest_steps.max_element() };
    Some((Cap::new(centre, radius + slack), (texels_per_step / longest_steps).min_element().min(1e12)))
}
