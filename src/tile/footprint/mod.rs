//! Finds where coats can show, without drawing them.
//!
//! Whatever is not one flat colour is within reach of a *mark*: a straight line in the grid. A tile with no mark near
//! it is filled or empty all over, and so are all the tiles beneath it.

mod marks;
mod shapes;
#[cfg(test)]
mod tests;

use glam::DVec2;
use rayon::prelude::*;

use self::marks::{Mark, Tracer};
use self::shapes::Shape;
use super::grid::Area;
use super::{Grid, Tile};
use crate::projection::Extent;
use crate::render::{Coat, outlines};

/// How far marks may stray from what they stand for, in pixels of the deepest zoom.
const TOLERANCE: f64 = 1.0;

pub(super) struct Footprint {
    grid: Grid,
    deepest: u8,
    /// How far marks may be from what they stand for, in shares.
    stray: f64,
    marks: Vec<Mark>,
    shapes: Vec<Shape>,
}

/// What a tile holds.
#[derive(Clone)]
pub(super) enum Cover<'a> {
    Empty,
    /// One colour, unless it is a raster's.
    Filled,
    Marked(Vec<&'a Mark>),
}

impl Footprint {
    /// The same for coats of which some may be streamed.
    pub fn loading(coats: &[Coat], grid: &Grid, deepest: u8) -> crate::Result<Self> {
        let (coats, stray) = outlines(coats, &grid.level(0), 2_f64.powi(deepest.into()))?;
        let footprint = Self::new(&coats, grid, deepest);
        Ok(Self { stray: footprint.stray + stray * grid.pixel(0), ..footprint })
    }

    pub fn new(coats: &[Coat], grid: &Grid, deepest: u8) -> Self {
        let (shapes, marks): (Vec<_>, Vec<_>) = (coats.par_iter().flat_map_iter(Shape::of))
            .map(|(shape, reach)| {
                let marks = shape.marks(&Tracer::new(grid, TOLERANCE * grid.pixel(deepest), reach));
                (shape, marks)
            })
            .unzip();
        Self {
            grid: grid.clone(),
            deepest,
            stray: 2.0 * TOLERANCE * grid.pixel(deepest),
            marks: marks.concat(),
            shapes,
        }
    }

    /// What [`Footprint::narrowed`] starts from.
    pub fn whole(&self) -> Cover<'_> {
        Cover::Marked(self.marks.iter().collect())
    }

    /// A tile's cover, given its parent's.
    pub fn narrowed<'a>(&self, parent: &Cover<'a>, tile: Tile) -> Cover<'a> {
        let Cover::Marked(marks) = parent else { return parent.clone() };
        let (extent, pixel) = (tile.extent(), self.grid.pixel(tile.zoom));
        let near: Vec<_> =
            marks.iter().copied().filter(|mark| mark.is_near(&extent, mark.reach * pixel + self.stray)).collect();
        if !near.is_empty() {
            return Cover::Marked(near);
        }
        let mut fills = self.shapes.iter().filter(|shape| shape.fills()).peekable();
        let place = fills.peek().and_then(|_| self.grid.mapping().unproject(extent.middle()));
        if place.is_some_and(|place| fills.any(|shape| shape.covers(place))) { Cover::Filled } else { Cover::Empty }
    }

    /// Positions that reach as far as anything shows at the deepest zoom, but for its soft edge.
    pub fn corners(&self) -> impl Iterator<Item = DVec2> {
        let pixel = self.grid.pixel(self.deepest);
        let ends = self.marks.iter().flat_map(move |mark| {
            let margin = ((mark.reach - shapes::SOFT_EDGE) * pixel).min(2.0);
            mark.ends.into_iter().flat_map(move |end| [end - margin, end + margin])
        });
        // The edges of what fills a small grid may all be outside it.
        let corners = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].into_iter().filter(|&corner| {
            let place = self.grid.mapping().unproject(corner.lerp(DVec2::splat(0.5), 1e-9));
            place.is_some_and(|place| self.shapes.iter().any(|shape| shape.fills() && shape.covers(place)))
        });
        ends.chain(corners)
    }

    /// Roughly how many tiles the deepest zoom has, if it has very many, found from a few thousand.
    pub fn least_tiles(&self, area: &Area) -> f64 {
        const MOST_VISITED: usize = 1024;
        let tiles_in = |extent: &Extent| area.overlap(extent) * 4_f64.powi(self.deepest.into());
        let (mut count, mut marked) = (0.0, vec![(Tile::default(), self.whole())]);
        let could_be_many = |marked: &[(Tile, Cover)]| {
            marked.iter().map(|(tile, _)| tiles_in(&tile.extent())).sum::<f64>() > 0.1 * super::MOST_TILES
        };
        while marked.len() < MOST_VISITED && could_be_many(&marked) {
            for (parent, cover) in std::mem::take(&mut marked) {
                for tile in parent.children().into_iter().filter(|&tile| area.touches(tile)) {
                    match self.narrowed(&cover, tile) {
                        Cover::Empty => {}
                        Cover::Filled => count += tiles_in(&tile.extent()),
                        cover => marked.push((tile, cover)),
                    }
                }
            }
        }
        // A mark that reaches everywhere leaves no tile out.
        let is_full =
            |cover: &Cover| matches!(cover, Cover::Marked(marks) if marks.iter().any(|mark| mark.reach.is_infinite()));
        count + marked.iter().filter(|(_, cover)| is_full(cover)).map(|(tile, _)| tiles_in(&tile.extent())).sum::<f64>()
    }
}
