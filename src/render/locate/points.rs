//! Positions on the device. They are a texture, which a software driver reads in a third of the time of a buffer.

use glam::{IVec2, UVec2};

use crate::Result;
use crate::gpu::{Gpu, extent};

/// As in `layers/locate.wgsl`. A texel holds a pair.
const PAIRS_IN_A_ROW: usize = 1024;
const ROW: usize = 2 * PAIRS_IN_A_ROW;
const GROUP: usize = 256;
/// Every device has textures this tall.
const MOST_ROWS: usize = 2048;
/// Along each side of the box that some points are sorted in.
const CELLS: u32 = 128;

pub(crate) struct Points {
    pub(super) texture: wgpu::TextureView,
    pub(super) count: usize,
}

impl Points {
    /// How many there can be at once. A binding must hold as many, and a row more.
    pub fn most(gpu: &Gpu) -> usize {
        (gpu.binding_limit() as usize / size_of::<[[i32; 2]; ROW]>() - 1).min(MOST_ROWS) * ROW
    }

    /// For counting many times, in no set order.
    pub fn resident(gpu: &Gpu, positions: &[[i32; 2]]) -> Result<Self> {
        let points = Self::new(gpu, &with_neighbours_together(positions), None);
        // Until then, the queue holds a copy.
        gpu.submit(|_| {});
        gpu.wait().map(|()| points)
    }

    /// In the texture of some that are done with, if they fit.
    pub(super) fn new(gpu: &Gpu, positions: &[[i32; 2]], done: Option<Self>) -> Self {
        let (count, size) = (positions.len(), |rows: usize| UVec2::new(PAIRS_IN_A_ROW as u32, rows as u32));
        let texture = done.map(|done| done.texture).filter(|view| view.texture().height() as usize * ROW >= count);
        let texture = texture.unwrap_or_else(|| {
            let (format, usage) = (wgpu::TextureFormat::Rgba32Sint, wgpu::TextureUsages::COPY_DST);
            gpu.texture(size(count.div_ceil(ROW)), 1, format, usage).create_view(&Default::default())
        });
        let (rows, rest) = positions.as_chunks::<ROW>();
        let last: Vec<_> =
            rest.iter().copied().chain([[0; 2]].into_iter().cycle()).take(rest.len().next_multiple_of(ROW)).collect();
        for (top, rows) in
            [(0, rows.as_flattened()), (rows.len(), &last)].into_iter().filter(|(_, rows)| !rows.is_empty())
        {
            let origin = wgpu::Origin3d { y: top as u32, ..wgpu::Origin3d::ZERO };
            let target = wgpu::TexelCopyTextureInfo { origin, ..texture.texture().as_image_copy() };
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(8 * ROW as u32), ..Default::default() };
            gpu.queue.write_texture(target, bytemuck::cast_slice(rows), layout, extent(size(rows.len() / ROW)));
        }
        Self { texture, count }
    }

    /// Of a position or a pixel for each, in whole rows.
    pub(super) fn bytes(&self) -> u64 {
        8 * self.count.next_multiple_of(ROW) as u64
    }

    pub(super) fn groups(&self) -> UVec2 {
        UVec2::new((PAIRS_IN_A_ROW / GROUP) as u32, self.count.div_ceil(ROW) as u32)
    }
}

/// A counting sort into cells. Counts are then in the cache, and a software driver's threads seldom add to the same.
fn with_neighbours_together(positions: &[[i32; 2]]) -> Vec<[i32; 2]> {
    let grown = |[low, high]: [IVec2; 2], &position: &[i32; 2]| [low.min(position.into()), high.max(position.into())];
    let [low, high] = positions.iter().fold([IVec2::MAX, IVec2::MIN], grown);
    let offset = |position: IVec2| position.wrapping_sub(low).as_uvec2();
    let bits = (offset(high) / CELLS).map(|width| u32::BITS - width.leading_zeros());
    let cell = |position: [i32; 2]| (offset(position.into()) >> bits).dot(UVec2::new(1, CELLS)) as usize;
    let mut starts = vec![0; (CELLS * CELLS) as usize + 1];
    positions.iter().for_each(|&position| starts[cell(position) + 1] += 1);
    (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
    let mut sorted = vec![[0; 2]; positions.len()];
    for &position in positions {
        let next = &mut starts[cell(position)];
        (sorted[*next], *next) = (position, *next + 1);
    }
    sorted
}
