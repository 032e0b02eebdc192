//! One band's measurements on a grid of bounded size.

use glam::{DVec2, UVec2};
use rayon::prelude::*;

use super::{Dataset, Store};
use crate::{Error, Result};

/// A larger raster is reduced to the means of square blocks.
const LONGEST_SIDE: u32 = 2048;
const MOST_CHUNKS: u64 = 1 << 24;

pub(super) struct Surface {
    /// Row by row, with NaN where there is no data.
    pub values: Vec<f64>,
    /// The centre of each column and of each row, in the raster's pixels.
    pub centres: [Vec<f64>; 2],
}

/// The sum and count of the values in each of a rectangle of blocks.
struct Sums {
    first: UVec2,
    width: usize,
    block: u32,
    sums: Vec<(f64, f64)>,
}

impl Surface {
    pub fn read(dataset: &Dataset, band: usize, nodata: Option<f64>, uses_overviews: bool) -> Result<Self> {
        let add = |sums: &mut Sums, origin, bytes: &[u8], mask: &[u8]| {
            let mut values = Vec::new();
            dataset.bands.measurements(bytes, mask, band, nodata, &mut values);
            sums.add(origin, &values);
        };
        let block_for = |size: UVec2| size.max_element().div_ceil(LONGEST_SIDE);
        let (size, all) = match &dataset.store {
            Store::Image(image) => {
                let (mut all, mut y) = (Sums::new(UVec2::ZERO, dataset.size, block_for(dataset.size)), 0);
                image.scan(dataset.size.y, &mut |row| {
                    add(&mut all, UVec2::new(0, y), row, &[]);
                    y += 1;
                })?;
                (dataset.size, all)
            }
            Store::Chunked(chunks) => {
                let grids = chunks.grids();
                let serves = |size: UVec2| uses_overviews && size.max_element() >= LONGEST_SIDE;
                let index = grids.iter().rposition(|grid| serves(grid.size)).unwrap_or(0);
                let (grid, block) = (grids[index], block_for(grids[index].size));
                let counts = (grid.size + grid.chunk - 1) / grid.chunk;
                if u64::from(counts.x) * u64::from(counts.y) > MOST_CHUNKS {
                    return Err(Error::file(&dataset.path, "it is too large to reduce; add overviews"));
                }
                let reduce = |number: u32| {
                    let (origin, size) = grid.rectangle(UVec2::new(number % counts.x, number / counts.x));
                    let Some(samples) = chunks.chunk(index, origin, size)? else { return Ok(None) };
                    let (mut sums, width) = (Sums::new(origin, size, block), size.x as usize);
                    let mut masks = samples.mask.chunks(width);
                    for (y, row) in (0..size.y).zip(samples.bytes.chunks(width * dataset.bands.pixel_size())) {
                        add(&mut sums, origin + UVec2::Y * y, row, masks.next().unwrap_or_default());
                    }
                    Ok(Some(sums))
                };
                // Sums are added in a fixed order, so that the lines are the same on every run.
                let (mut all, count) = (Sums::new(UVec2::ZERO, grid.size, block), counts.element_product());
                for first in (0..count).step_by(64) {
                    let parts: Vec<Result<_>> = (first..count.min(first + 64)).into_par_iter().map(reduce).collect();
                    parts.into_iter().try_for_each(|part| part.map(|part| part.iter().for_each(|at| all.merge(at))))?;
                }
                (grid.size, all)
            }
        };
        let (packing, stretch): (_, DVec2) = (dataset.label(band).packing, dataset.size.as_dvec2() / size.as_dvec2());
        let centres = [0, 1].map(|axis| {
            let centre = |start: u32| f64::from(start + size[axis].min(start + all.block)) / 2.0 * stretch[axis];
            (0..size[axis]).step_by(all.block as usize).map(centre).collect()
        });
        Ok(Self { values: all.sums.into_iter().map(|(sum, count)| packing.unpack(sum / count)).collect(), centres })
    }
}

impl Sums {
    /// Empty sums for the blocks that a rectangle of pixels touches.
    fn new(origin: UVec2, size: UVec2, block: u32) -> Self {
        let first = origin / block;
        let count = (origin + size - 1) / block + 1 - first;
        Self { first, width: count.x as usize, block, sums: vec![(0.0, 0.0); count.element_product() as usize] }
    }

    fn add(&mut self, origin: UVec2, values: &[f64]) {
        let row = &mut self.sums[(origin.y / self.block - self.first.y) as usize * self.width..][..self.width];
        let (head, rest) = values.split_at(values.len().min((self.block - origin.x % self.block) as usize));
        for ((sum, count), values) in row.iter_mut().zip([head].into_iter().chain(rest.chunks(self.block as usize))) {
            for value in values.iter().filter(|value| !value.is_nan()) {
                (*sum, *count) = (*sum + value, *count + 1.0);
            }
        }
    }

    fn merge(&mut self, part: &Self) {
        for (row, more) in
            self.sums.chunks_mut(self.width).skip(part.first.y as usize).zip(part.sums.chunks(part.width))
        {
            for (sums, more) in row[part.first.x as usize..].iter_mut().zip(more) {
                *sums = (sums.0 + more.0, sums.1 + more.1);
            }
        }
    }
}
