//! Uploads a window of a raster with a margin and coarser levels, so that filtering finds no edge.

use glam::{IVec2, UVec2};
use rayon::prelude::*;

use crate::Result;
use crate::gpu::Gpu;
use crate::source::raster::{Raster, Window, level_size};

pub(super) const LEVELS: u32 = 5;
/// One texel of the coarsest level.
pub(super) const MARGIN: u32 = 1 << (LEVELS - 1);

type Texel = [u8; 4];

/// Whether a raster's rows go once round the Earth, so that its left edge meets its right.
fn goes_round(raster: &dyn Raster) -> bool {
    raster.degrees_from_pixels().is_some_and(|map| {
        let step = map.matrix2.x_axis;
        step.y == 0.0 && (step.x.abs() * f64::from(raster.size().x) - 360.0).abs() < 0.1 * step.x.abs()
    })
}

pub(super) fn covers_the_world(raster: &dyn Raster) -> bool {
    goes_round(raster) && matches!(raster.bounds(), [_, south, _, north] if north - south > 180.0 - 1e-6)
}

/// A page in main memory.
pub(super) struct Texels {
    size: UVec2,
    /// Each half the size of the one before.
    levels: Vec<Vec<Texel>>,
    pub is_opaque: bool,
}

impl Texels {
    pub fn read(raster: &dyn Raster, window: Window) -> Result<Self> {
        let size = window.size.map(|side| side.next_multiple_of(MARGIN) + 2 * MARGIN);
        let mut levels = vec![with_margin(raster, window, size)?];
        for level in 0..if raster.is_categorical() { 0 } else { LEVELS - 1 } {
            levels.push(halved(&levels[level as usize], size >> level));
        }
        let is_opaque = levels[0].iter().fold(u32::MAX, |all, texel| all & u32::from_le_bytes(*texel)) >> 24 == 0xff;
        Ok(Self { size, levels, is_opaque })
    }

    pub fn upload(&self, gpu: &Gpu) -> wgpu::Texture {
        let texture = gpu.texture(
            self.size,
            self.levels.len() as u32,
            wgpu::TextureFormat::Rgba8Unorm,
            wgpu::TextureUsages::COPY_DST,
        );
        for (level, texels) in (0..).zip(&self.levels) {
            gpu.write_level(&texture, level, self.size >> level, texels);
        }
        texture
    }
}

/// Beyond the raster's edge, texels come from its other side if it goes round, and otherwise repeat the last.
fn with_margin(raster: &dyn Raster, window: Window, size: UVec2) -> Result<Vec<Texel>> {
    let whole = level_size(raster.size(), window.level).as_ivec2();
    let start = window.origin.as_ivec2() - MARGIN as i32;
    let (low, high) = (start.max(IVec2::ZERO), (start + size.as_ivec2()).min(whole));
    let read = |left: i32, right: i32| {
        let (origin, end) = (IVec2::new(left, low.y), IVec2::new(right, high.y));
        raster
            .read(Window { origin: origin.as_uvec2(), size: (end - origin).as_uvec2(), ..window })
            .map(|texels| (left..right, texels))
    };
    let source = |x: i32| if goes_round(raster) { x.rem_euclid(whole.x) } else { x.clamp(0, whole.x - 1) };
    let outside: Vec<_> =
        (start.x..low.x).chain(high.x..start.x + size.x as i32).map(|x| (x - start.x, source(x))).collect();
    let far_side = outside.iter().map(|(_, x)| *x).filter(|x| !(low.x..high.x).contains(x));
    let mut parts = vec![read(low.x, high.x)?];
    if let (Some(left), Some(right)) = (far_side.clone().min(), far_side.max()) {
        parts.push(read(left, right + 1)?);
    }

    let mut texels = vec![[0; 4]; size.element_product() as usize];
    texels.par_chunks_mut(size.x as usize).enumerate().for_each(|(y, row)| {
        let y = ((start.y + y as i32).clamp(low.y, high.y - 1) - low.y) as usize;
        let row_of = |part: usize| &parts[part].1[y * parts[part].0.len()..][..parts[part].0.len()];
        row[(low.x - start.x) as usize..(high.x - start.x) as usize].copy_from_slice(row_of(0));
        for &(target, x) in &outside {
            let part = usize::from(!parts[0].0.contains(&x));
            row[target as usize] = row_of(part)[(x - parts[part].0.start) as usize];
        }
    });
    Ok(texels)
}

fn halved(texels: &[Texel], size: UVec2) -> Vec<Texel> {
    let width = size.x as usize;
    let mut halved = vec![[0; 4]; texels.len() / 4];
    halved.par_chunks_mut(width / 2).zip(texels.par_chunks(2 * width)).for_each(|(row, pair)| {
        let (upper, lower) = (pair[..width].as_chunks::<2>().0, pair[width..].as_chunks::<2>().0);
        for ((texel, [a, b]), [c, d]) in row.iter_mut().zip(upper).zip(lower) {
            // Two channels at a time, each with a byte to spare for the sum.
            let mean = |shift: u32| {
                let sum: u32 =
                    [a, b, c, d].iter().map(|texel| u32::from_le_bytes(**texel) >> shift & 0x00ff_00ff).sum();
                ((sum + 0x0002_0002) >> 2 & 0x00ff_00ff) << shift
            };
            *texel = (mean(0) | mean(8)).to_le_bytes();
        }
    });
    halved
}
