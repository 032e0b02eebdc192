//! Reads a window from a raster that is stored in separate chunks, with or without overviews.

use std::ops::Range;

use glam::{DVec2, UVec2};
use rayon::prelude::*;

use super::bands::Samples;
use super::cache::{Cache, Texels};
use super::paint::Painter;
use super::reduce::{Reducer, span};
use super::{Dataset, Window};
use crate::{Error, Result};

/// The least piece of a window, in pixels, that is worth a task of its own.
const LEAST_TASK: UVec2 = UVec2::new(512, 32);
/// Bounds on one window's source. Only a vast, sparse raster that lacks overviews reaches them.
const MOST_CHUNKS: u64 = 1 << 24;
const MOST_COLUMNS: usize = 1 << 24;

/// The raster at one stored resolution, cut into a regular grid of chunks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    /// Columns and rows of pixels.
    pub size: UVec2,
    /// Columns and rows of a chunk. Those at the right and the bottom are cut to `size`.
    pub chunk: UVec2,
    /// Pixels of this grid in one pixel of the raster.
    pub scale: DVec2,
    /// Where the raster's top left corner lies in this grid.
    pub corner: DVec2,
}

/// A file that decodes one chunk at a time, from any thread.
pub(super) trait Chunks: Send + Sync {
    /// Full resolution first, then ever smaller overviews.
    fn grids(&self) -> &[Grid];

    /// The samples of a chunk, or `None` where the file stores nothing.
    fn chunk(&self, grid: usize, origin: UVec2, size: UVec2) -> Result<Option<Samples>>;

    /// The same file, if it stores each of its bands or time steps apart.
    fn apart(&self) -> Option<&dyn Apart> {
        None
    }

    /// Makes chunks hold only some bands, in that order, if the rest can then be left undecoded. Says whether it did.
    fn keep_only(&mut self, _bands: &[usize]) -> bool {
        false
    }
}

/// A file that can decode some of its bands or time steps without the rest.
pub(super) trait Apart {
    /// Passes on the number and the samples of each, in a chunk at full resolution.
    fn layers(&self, layers: Range<usize>, origin: UVec2, size: UVec2, take: &mut TakeLayer) -> Result<()>;
}

pub(super) type TakeLayer<'a> = dyn FnMut(usize, Option<Samples>) + 'a;

impl Grid {
    /// A grid that spans the raster exactly.
    pub fn spanning(raster: UVec2, size: UVec2, chunk: UVec2) -> Self {
        Self { size, chunk: chunk.min(size), scale: size.as_dvec2() / raster.as_dvec2(), corner: DVec2::ZERO }
    }

    /// The origin and size of the chunk in a column and row.
    pub fn rectangle(&self, index: UVec2) -> (UVec2, UVec2) {
        let origin = index * self.chunk;
        (origin, self.chunk.min(self.size - origin))
    }

    /// The pixel edges of a window's texels along one axis.
    pub fn edges(&self, raster: UVec2, window: Window, axis: usize) -> Vec<u32> {
        let block = f64::from(window.level).exp2();
        let position = |pixel: f64| (self.corner[axis] + pixel * self.scale[axis]).round() as u32;
        let end = position(raster[axis].into()).min(self.size[axis]);
        let count = (f64::from(raster[axis]) / block).ceil() as u32;
        let texels = window.origin[axis]..=window.origin[axis] + window.size[axis];
        // Every later texel keeps at least one pixel, however thin the raster's last block is.
        texels.map(|texel| position(f64::from(texel) * block).min(end - (count - texel))).collect()
    }

    /// Whether a level can be made from this grid without moving it by more than a quarter of a texel or so.
    fn serves(&self, raster: UVec2, level: u32) -> bool {
        let block = f64::from(level).exp2();
        let pixels = self.scale * block;
        let is_aligned = pixels.fract() == DVec2::ZERO && self.corner.fract() == DVec2::ZERO;
        let stored = (self.corner + raster.as_dvec2() * self.scale).round() - self.corner.round();
        stored.cmpge((raster.as_dvec2() / block).ceil()).all() && (is_aligned || pixels.min_element() >= 1.9)
    }
}

/// Everything that one read needs.
pub(super) struct Reading<'a> {
    pub dataset: &'a Dataset,
    pub chunks: &'a dyn Chunks,
    pub painter: &'a Painter,
    pub cache: &'a Cache,
    pub nearest: bool,
    pub uses_overviews: bool,
}

impl Reading<'_> {
    pub fn read(&self, window: Window) -> Result<Vec<[u8; 4]>> {
        let (raster, grids) = (self.dataset.size, self.chunks.grids());
        let index =
            grids.iter().rposition(|grid| self.uses_overviews && grid.serves(raster, window.level)).unwrap_or(0);
        let grid = &grids[index];
        let (columns, rows) = (grid.edges(raster, window, 0), grid.edges(raster, window, 1));
        let count = |edges: &[u32], chunk: u32| (span(edges).len() as u64).div_ceil(chunk.into());
        if span(&columns).len() > MOST_COLUMNS
            || count(&columns, grid.chunk.x) * count(&rows, grid.chunk.y) > MOST_CHUNKS
        {
            return Err(Error::file(
                &self.dataset.path,
                "it is too large to reduce; add overviews or lower zoom levels",
            ));
        }

        let width = window.size.x as usize;
        let mut texels = vec![[0; 4]; width * window.size.y as usize];
        let across = split(&columns, grid.chunk.x, LEAST_TASK.x);
        let mut rest = texels.as_mut_slice();
        let mut bands = Vec::new();
        for rows in split(&rows, grid.chunk.y, LEAST_TASK.y) {
            let (band, below) = rest.split_at_mut((rows.len() - 1) * width);
            bands.push((rows, band));
            rest = below;
        }
        let failure = bands.into_par_iter().find_map_first(|(rows, band)| {
            let pieces: Vec<_> = across.par_iter().map(|columns| self.piece(index, columns, rows)).collect();
            let mut x = 0;
            for (columns, piece) in across.iter().zip(pieces) {
                let Ok(piece) = piece else { return piece.err() };
                for (row, part) in band.chunks_mut(width).zip(piece.chunks(columns.len() - 1)) {
                    row[x..x + part.len()].copy_from_slice(part);
                }
                x += columns.len() - 1;
            }
            None
        });
        failure.map_or(Ok(texels), Err)
    }

    /// Reduces a rectangle of texels, holding one row of its chunks at a time.
    fn piece(&self, index: usize, columns: &[u32], rows: &[u32]) -> Result<Vec<[u8; 4]>> {
        let grid = &self.chunks.grids()[index];
        let (xs, ys) = (span(columns), span(rows));
        let mut reducer = Reducer::new(columns, rows, self.nearest);
        for row in ys.start / grid.chunk.y..ys.end.div_ceil(grid.chunk.y) {
            let mut found = Vec::new();
            for column in xs.start / grid.chunk.x..xs.end.div_ceil(grid.chunk.x) {
                let (origin, size) = grid.rectangle(UVec2::new(column, row));
                let end = origin + size;
                let is_used_up = origin.x >= xs.start && origin.y >= ys.start && end.x <= xs.end && end.y <= ys.end;
                if let Some(pixels) = self.painted(index, UVec2::new(column, row), !is_used_up)? {
                    found.push((origin, size.x as usize, pixels));
                }
            }
            for y in ys.start.max(row * grid.chunk.y)..ys.end.min((row + 1) * grid.chunk.y) {
                for (origin, width, pixels) in &found {
                    reducer.add(origin.x, &pixels[(y - origin.y) as usize * width..][..*width]);
                }
                reducer.end_row();
            }
        }
        Ok(reducer.finish())
    }

    fn painted(&self, index: usize, chunk: UVec2, keep: bool) -> Result<Option<Texels>> {
        let id = [index as u32, chunk.x, chunk.y];
        if let Some(pixels) = self.cache.block(id) {
            return Ok(Some(pixels));
        }
        let (origin, size) = self.chunks.grids()[index].rectangle(chunk);
        let Some(samples) = self.chunks.chunk(index, origin, size)? else { return Ok(None) };
        let mut pixels = vec![[0; 4]; size.x as usize * size.y as usize];
        self.painter.paint(&samples.bytes, &mut pixels);
        for (pixel, _) in pixels.iter_mut().zip(&samples.mask).filter(|(_, valid)| **valid == 0) {
            *pixel = [0; 4];
        }
        let pixels = Texels::new(pixels);
        if keep {
            self.cache.keep(id, &pixels);
        }
        Ok(Some(pixels))
    }
}

/// Cuts a run of texel edges where they cross into a new group of chunks, so that few chunks serve two tasks.
fn split(edges: &[u32], chunk: u32, least: u32) -> Vec<&[u32]> {
    let group = least.next_multiple_of(chunk);
    let (mut runs, mut start) = (Vec::new(), 0);
    for (index, edge) in edges.iter().enumerate().skip(1) {
        if edge / group != edges[start] / group || index == edges.len() - 1 {
            runs.push(&edges[start..=index]);
            start = index;
        }
    }
    runs
}
