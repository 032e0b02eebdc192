//! A task for each block of pixels, which leaves that block's compressed tiles as a part.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::line::Line;
use super::{Options, Trend};
use crate::Result;
use crate::analysis::workspace::Parts;
use crate::error::OnDisk;
use crate::export::{FloatLayout, FloatTiff};
use crate::job::{self, Job, Output, Plan, Planned, Stage, Stop, Workshop};
use crate::source::raster::Rectangle;

/// What is made of each series.
pub(super) trait Kernel: Sync {
    /// The name of each result, and its units.
    fn bands(&self) -> Vec<(String, Option<String>)>;

    /// Fills a plane of `results` for each band. Pixels that are not `wanted` may be left out.
    fn compute(&self, piece: Rectangle, wanted: &[bool], results: &mut [f32]) -> Result<()>;
}

pub(super) struct Blocks<'a> {
    trend: &'a Trend,
    kernel: &'a dyn Kernel,
    parts: Parts,
    bands: Vec<(String, Option<String>)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(super) options: Options,
    pub(super) parts: Parts,
}

impl job::Recipe for Recipe {
    const KIND: &str = "trend";

    fn paths(&self) -> Vec<PathBuf> {
        [self.options.files(), vec![self.parts.folder.clone()]].concat()
    }

    fn rebuild(self, workshop: Workshop) -> Result<()> {
        let trend = Trend::new(&self.options)?;
        let line = Line::new(&trend.stack, &workshop.gpu()?);
        workshop.serve(&Blocks::new(&trend, &line, self.parts))
    }
}

impl<'a> Blocks<'a> {
    pub fn new(trend: &'a Trend, kernel: &'a dyn Kernel, parts: Parts) -> Self {
        Self { trend, kernel, parts, bands: kernel.bands() }
    }

    /// A block's tiles, each with its band, in the order of its part.
    fn tiles(&self, block: u32) -> impl Iterator<Item = (usize, Rectangle)> {
        self.trend
            .stack
            .block(block)
            .divided(self.trend.stack.tile())
            .flat_map(|tile| (0..self.bands.len()).map(move |band| (band, tile)))
    }

    /// A plane for each band.
    fn compute(&self, pixels: Rectangle) -> Result<Vec<f32>> {
        let Trend { stack, within, .. } = self.trend;
        let (mut planes, mut results) = (vec![f32::NAN; self.bands.len() * pixels.area()], Vec::new());
        for piece in stack.pieces(pixels) {
            let mut wanted = vec![true; piece.area()];
            if let Some(regions) = within {
                regions.divide(stack.grid(), piece, &mut |part, zones| {
                    piece.rows_of(part).for_each(|row| wanted[row].fill(!zones.is_empty()));
                });
            }
            if !wanted.contains(&true) {
                continue;
            }
            results.resize(self.bands.len() * piece.area(), 0.0);
            self.kernel.compute(piece, &wanted, &mut results)?;
            for (plane, results) in planes.chunks_mut(pixels.area()).zip(results.chunks(piece.area())) {
                for (to, from) in pixels.rows_of(piece).zip(piece.rows_of(piece)) {
                    for ((slot, result), is_wanted) in
                        plane[to].iter_mut().zip(&results[from.clone()]).zip(&wanted[from])
                    {
                        // Every NaN is made the same one, so that the bytes do not depend on how it arose.
                        *slot = if *is_wanted && !result.is_nan() { *result } else { f32::NAN };
                    }
                }
            }
        }
        Ok(planes)
    }

    /// Joins the parts, given the lengths of the tiles in each.
    pub fn write(&self, path: &Path, lengths: Vec<Vec<u32>>, stop: &Stop) -> Result<()> {
        let (grid, transform) = (self.trend.stack.grid(), self.trend.transform);
        let layout = FloatLayout {
            size: grid.size(),
            tile: self.trend.stack.tile(),
            bands: &self.bands,
            transform,
            system: grid.system(),
        };
        let mut tiff = FloatTiff::create(path, layout)?;
        for (block, lengths) in (0..).zip(lengths) {
            stop.check()?;
            let tiles = self.tiles(block).zip(lengths).map(|((band, tile), length)| (band, tile.origin, length));
            tiff.append(tiles, self.parts.open(block)?)?;
        }
        tiff.finish()
    }
}

impl Job for Blocks<'_> {
    type Task = u32;
    type Receipt = Vec<u32>;
    const STAGES: &'static [Stage] = &[Stage::new("fit", "pixels")];

    fn plan(&self, plan: &mut dyn Plan<u32>) -> Result<()> {
        let planned = |block| Planned { work: self.trend.stack.block(block).area() as u32, ..Planned::new(0, block) };
        (0..self.trend.stack.blocks()).try_for_each(|block| plan.add(planned(block)).map(drop))
    }

    fn run(&self, &block: &u32, _: &[&[u8]]) -> Result<Output<Vec<u32>>> {
        let (pixels, mut lengths) = (self.trend.stack.block(block), Vec::new());
        let planes = self.compute(pixels)?;
        self.parts.write(block, |output| {
            let write = |(band, tile): (usize, _)| {
                let rows = pixels.rows_of(tile).map(|row| &planes[band * pixels.area()..][row]);
                let bytes = FloatTiff::compress(self.trend.stack.tile(), rows)?;
                lengths.push(bytes.len() as u32);
                output.write_all(&bytes)
            };
            self.tiles(block).try_for_each(write).on_disk(&self.parts.folder)
        })?;
        Ok(Output::receipt(lengths))
    }

    fn describe(&self, &block: &u32) -> String {
        let Rectangle { origin, size } = self.trend.stack.block(block);
        format!("the {} x {} pixels from column {}, row {}", size.x, size.y, origin.x, origin.y)
    }

    fn is_intact(&self, &block: &u32, lengths: &Vec<u32>) -> Result<bool> {
        Ok(self.parts.has(block, lengths.iter().map(|&length| u64::from(length)).sum()))
    }
}
