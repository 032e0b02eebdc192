//! Runs `layers/locate/count.wgsl`: counts resident points in each pixel.

use bytemuck::{cast_slice, pod_collect_to_vec};
use glam::UVec2;
use rayon::prelude::*;

use super::{Points, Shader, exactly};
use crate::projection::View;
use crate::render::shaders::Finding;
use crate::{Renderer, Result};

/// Before the positions that are in doubt comes their number.
const HEADER_BYTES: u64 = 8;
/// A larger view is streamed in blocks, which a small GPU has room for.
const MOST_COUNT_BYTES: u64 = 128 << 20;

/// Its counts are those of a [`Locator`](super::Locator)'s pixels.
pub(crate) struct Counter {
    view: View,
    margin: u32,
    shader: Shader,
}

impl Renderer {
    /// For a view and `margin` pixels round it, unless those are too many or too fine for the device.
    pub(crate) fn counter(&mut self, view: &View, margin: u32) -> Option<Counter> {
        let fits = 4.0 * (view.size() + 2 * margin).as_dvec2().element_product()
            <= self.gpu.binding_limit().min(MOST_COUNT_BYTES) as f64;
        let shader = fits.then(|| self.locating(view, margin, Finding::Counts))??;
        Some(Counter { view: view.clone(), margin, shader })
    }
}

impl Counter {
    /// The counts in rows, margins and all. An error from `check`, which is called now and then, ends it.
    pub fn count(&self, all: &[Points], check: &dyn Fn() -> Result<()>) -> Result<Vec<u32>> {
        let (gpu, size) = (&self.shader.gpu, self.view.size() + 2 * self.margin);
        let bytes = 4 * u64::from(size.element_product());
        self.shader.with_buffers(|buffers| {
            let counts = buffers.counts.reserve(gpu, bytes);
            gpu.submit(|encoder| encoder.clear_buffer(counts, 0, Some(bytes)));
            let (mut doubts, mut settled) = (Vec::new(), Vec::new());
            for points in all {
                check()?;
                let list = buffers.list.reserve(gpu, HEADER_BYTES + points.bytes());
                gpu.submit(|encoder| encoder.clear_buffer(list, 0, Some(HEADER_BYTES)));
                self.shader.run(points, &[list, counts]);
                // The last points' doubts are settled while the device counts these.
                settled.par_extend(self.indices(&doubts, size));
                let count =
                    gpu.read(list, HEADER_BYTES, &mut buffers.staging, |header| cast_slice::<_, u32>(header)[0])?;
                let positions = |list: &[u8]| pod_collect_to_vec(&list[HEADER_BYTES as usize..]);
                doubts = gpu.read(list, HEADER_BYTES + 8 * u64::from(count), &mut buffers.staging, positions)?;
            }
            settled.par_extend(self.indices(&doubts, size));
            let mut counts: Vec<u32> = gpu.read(counts, bytes, &mut buffers.staging, |own| cast_slice(own).to_vec())?;
            settled.into_iter().for_each(|index| counts[index as usize] += 1);
            Ok(counts)
        })
    }

    fn indices(&self, positions: &[[i32; 2]], size: UVec2) -> impl ParallelIterator<Item = u32> {
        positions.par_iter().with_min_len(1024).filter_map(move |&position| {
            let pixel = exactly(&self.view, position).as_uvec2().wrapping_add(UVec2::splat(self.margin));
            pixel.cmplt(size).all().then(|| pixel.y * size.x + pixel.x)
        })
    }
}
