//! Chooses the zooms that suit a map's data.

use glam::{DVec2, UVec2};

use super::{Grid, Zooms};
use crate::Map;
use crate::map::Data;
use crate::projection::Extent;
use crate::source::raster::Raster;
use crate::sphere::Region;

/// Vectors show no more beyond the zoom of a street.
const DEEPEST_FOR_VECTORS: f64 = 18.0;
/// The deepest zoom of vectors has about one tile for this many vertices, over the whole of their extent.
const VERTICES_PER_TILE: f64 = 8.0;
/// A plot shows most where many records share a pixel.
const POSITIONS_PER_PLOTTED_TILE: f64 = 1024.0;
/// The share of a zoom by which imagery may be coarsened, rather than take four times as many tiles.
const SLACK: f64 = 0.1;

/// Where a viewer should look first, in shares of the grid.
pub(super) struct Focus(pub Extent);

impl Focus {
    /// The data, or the box that is asked for if that is smaller.
    pub fn of(map: &Map, grid: &Grid) -> Self {
        let data = Region::around(own_data(map).filter_map(Data::region).map(|region| region.corners()));
        let extents = data.into_iter().chain(map.scene().framing.bbox).filter_map(|region| larger_part(grid, region));
        Self(extents.min_by(|a, b| side(a).total_cmp(&side(b))).unwrap_or(super::grid::SQUARE))
    }
}

/// From the zoom at which the focus is a tile wide to that at which the finest input shows in full.
pub(super) fn suiting(map: &Map, grid: &Grid, focus: &Focus) -> Zooms {
    let of_vectors = |data: &Data, vertices: f64, per_tile: f64| {
        let tiles = (vertices / per_tile).max(16.0);
        Some((tiles.sqrt() / side(&larger_part(grid, data.region()?)?)).log2().min(DEEPEST_FOR_VECTORS))
    };
    let finest = |data: &Data| match data {
        Data::Raster(raster) => Some((grid.pixel(0) / pixel_of(&**raster, grid)?).log2() - SLACK),
        Data::Vector(vectors) => of_vectors(data, vectors.vertices() as f64, VERTICES_PER_TILE),
        Data::Plot(feed) => of_vectors(data, feed.positions() as f64, POSITIONS_PER_PLOTTED_TILE),
    };
    let deepest = (own_data(map).filter_map(finest).fold(0.0, f64::max).ceil() as u8).min(grid.deepest_zoom());
    // A lone place has no size to go by.
    let widest = if side(&focus.0) > 1e-9 { -side(&focus.0).log2() } else { 0.0 };
    Zooms { shallowest: (widest as u8).min(deepest), deepest }
}

/// Built-in layers count only if there are no others.
fn own_data(map: &Map) -> impl Iterator<Item = &Data> {
    let layers = map.layers().filter(|(layer, _)| !layer.hidden);
    layers.filter(|(layer, _)| layer.input.path().is_some() || map.region().is_none()).map(|(_, data)| data)
}

fn larger_part(grid: &Grid, region: Region) -> Option<Extent> {
    grid.extents_of(region).into_iter().max_by(|a, b| side(a).total_cmp(&side(b)))
}

fn side(extent: &Extent) -> f64 {
    extent.size().max_element()
}

/// The shorter side of a typical pixel, in shares. The median is not misled by a pole or a cut.
fn pixel_of(raster: &dyn Raster, grid: &Grid) -> Option<f64> {
    let share_of = |pixel: DVec2| grid.mapping().project(raster.place_of(pixel)?);
    let side = |node: u32| {
        let pixel = (UVec2::new(node % 8, node / 8).as_dvec2() + 0.5) / 8.0 * raster.size().as_dvec2();
        let step = |axis: DVec2| Some(share_of(pixel)?.distance(share_of(pixel + 0.01 * axis)?) * 100.0);
        Some(step(DVec2::X)?.min(step(DVec2::Y)?))
    };
    let mut sides: Vec<_> = (0..64).filter_map(side).collect();
    sides.sort_by(f64::total_cmp);
    sides.get(sides.len() / 2).copied()
}
